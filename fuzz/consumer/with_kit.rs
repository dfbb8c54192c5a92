//! The consumer under the kit's mutations.

#![no_main]

mod polls;

libfuzzer_sys::fuzz_target!(|trace: &[u8]| polls::consume(trace));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    tracewire::dial9::generate::mutate(data, size, max_size, seed)
});
