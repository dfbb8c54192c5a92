#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| tracewire_properties::dial9::tracer(data));
