#![no_main]

use tracewire_properties::{dial9, from_bytes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| dial9::rewrite(from_bytes(data)));
