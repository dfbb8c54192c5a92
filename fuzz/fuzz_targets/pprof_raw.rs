#![no_main]

use tracewire_properties::{Bytes, pprof};

libfuzzer_sys::fuzz_target!(|input: Bytes| pprof::raw(&input.0));
