#![no_main]

use tracewire_properties::{cells, from_bytes};

libfuzzer_sys::fuzz_target!(|data: &[u8]| cells::structured(from_bytes(data)));
