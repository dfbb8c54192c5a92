#![no_main]

use tracewire_properties::{Bytes, eventheader};

libfuzzer_sys::fuzz_target!(|input: Bytes| eventheader::raw(&input.0));
