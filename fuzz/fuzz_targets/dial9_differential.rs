#![no_main]

use tracewire_properties::{Drawn, dial9};

libfuzzer_sys::fuzz_target!(|case: Drawn<dial9::DifferentialCase>| dial9::differential(case.0));
