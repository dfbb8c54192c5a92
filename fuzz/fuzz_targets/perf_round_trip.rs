#![no_main]

use tracewire_properties::{from_bytes, perf};

libfuzzer_sys::fuzz_target!(|data: &[u8]| perf::round_trip(from_bytes(data)));
