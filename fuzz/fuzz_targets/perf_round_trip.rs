#![no_main]

use tracewire_properties::{Drawn, perf};

libfuzzer_sys::fuzz_target!(|case: Drawn<perf::Case>| perf::round_trip(case.0));
