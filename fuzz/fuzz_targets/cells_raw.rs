#![no_main]

use tracewire_properties::{Bytes, cells};

libfuzzer_sys::fuzz_target!(|input: Bytes| cells::raw(&input.0));
