#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tracewire_host_properties::ceiling(data));
