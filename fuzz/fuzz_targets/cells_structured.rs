#![no_main]

use tracewire_properties::{Drawn, cells};

libfuzzer_sys::fuzz_target!(|case: Drawn<cells::Case>| cells::structured(case.0));
