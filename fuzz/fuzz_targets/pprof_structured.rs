#![no_main]

use tracewire_properties::{Drawn, pprof};

libfuzzer_sys::fuzz_target!(|case: Drawn<pprof::Case>| pprof::structured(case.0));
