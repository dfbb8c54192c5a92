#![no_main]

use tracewire_properties::{Drawn, link};

libfuzzer_sys::fuzz_target!(|case: Drawn<link::RecorderCase>| link::recorder(case.0));
