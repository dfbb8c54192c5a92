#![no_main]

use tracewire_properties::{from_bytes, pprof};

libfuzzer_sys::fuzz_target!(|data: &[u8]| pprof::structured(from_bytes(data)));
