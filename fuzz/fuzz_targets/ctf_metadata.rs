#![no_main]

use tracewire_properties::{Bytes, ctf};

libfuzzer_sys::fuzz_target!(|input: Bytes| ctf::metadata(&input.0));
