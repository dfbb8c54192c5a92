#![no_main]

#[path = "../mutator.rs"]
mod mutator;

use tracewire_properties::{Bytes, dial9};

libfuzzer_sys::fuzz_target!(|input: Bytes| dial9::raw(&input.0));
