#![no_main]

use tracewire_properties::{Drawn, dial9};

libfuzzer_sys::fuzz_target!(|case: Drawn<dial9::SymbolsCase>| dial9::symbols(case.0));
