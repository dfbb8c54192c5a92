#![no_main]

use tracewire_properties::{Drawn, link};

libfuzzer_sys::fuzz_target!(|case: Drawn<link::DefinitionsCase>| link::definitions(case.0));
