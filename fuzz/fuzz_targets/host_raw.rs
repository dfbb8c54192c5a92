#![no_main]

#[path = "../mutator.rs"]
mod mutator;

use tracewire_properties::Bytes;

libfuzzer_sys::fuzz_target!(|data: Bytes| tracewire_host_properties::raw(&data.0));
