#![no_main]

use tracewire_properties::{Drawn, eventheader};

libfuzzer_sys::fuzz_target!(|case: Drawn<eventheader::Case>| eventheader::round_trip(case.0));
