#![no_main]

use tracewire_properties::{Bytes, link};

libfuzzer_sys::fuzz_target!(|input: Bytes| link::raw(&input.0));
