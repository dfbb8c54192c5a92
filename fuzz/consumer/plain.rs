//! The consumer under libFuzzer's own mutations.

#![no_main]

mod polls;

libfuzzer_sys::fuzz_target!(|trace: &[u8]| polls::consume(trace));
