#![no_main]

use tracewire_properties::Bytes;

libfuzzer_sys::fuzz_target!(|data: Bytes| tracewire_host_properties::ceiling(&data.0));
