#![no_main]

use tracewire_properties::{Drawn, dial9};

libfuzzer_sys::fuzz_target!(|case: Drawn<dial9::HeadersCase>| dial9::headers(case.0));
