//! For the targets whose input is a file: one mutation in four of a dial9 trace is the kit's.

use tracewire::dial9::{HEADER, generate};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    if seed.is_multiple_of(4) && data[..size].starts_with(&HEADER) {
        generate::mutate(data, size, max_size, seed)
    } else {
        libfuzzer_sys::fuzzer_mutate(data, size, max_size)
    }
});
