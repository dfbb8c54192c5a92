#![no_main]

use tracewire_properties::{Drawn, dial9};

libfuzzer_sys::fuzz_target!(|case: Drawn<dial9::RoundTripCase>| dial9::round_trip(case.0));
