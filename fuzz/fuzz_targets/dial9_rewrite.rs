#![no_main]

use tracewire_properties::{Drawn, dial9};

libfuzzer_sys::fuzz_target!(|case: Drawn<dial9::RewriteCase>| dial9::rewrite(case.0));
