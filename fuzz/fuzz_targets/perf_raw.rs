#![no_main]

use tracewire_properties::{Bytes, perf};

libfuzzer_sys::fuzz_target!(|input: Bytes| perf::raw(&input.0));
