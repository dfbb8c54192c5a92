#![no_main]

use tracewire_properties::{eventheader, from_bytes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| eventheader::round_trip(from_bytes(data)));
