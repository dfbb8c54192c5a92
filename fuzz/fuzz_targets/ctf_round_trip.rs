#![no_main]

use tracewire_properties::{Bytes, ctf};

libfuzzer_sys::fuzz_target!(|input: Bytes| ctf::round_trip(&input.0));
