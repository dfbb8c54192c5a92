//! For WebAssembly, under `runners/wasm.js`.

#![no_std]
#![no_main]

use core::fmt::Write;

use tracewire_cross::{Output, run};

#[link(wasm_import_module = "runner")]
unsafe extern "C" {
    fn read(buffer: *mut u8, len: usize) -> usize;
    fn write(bytes: *const u8, len: usize);
}

// SAFETY: The runner reads only the bytes of the slice.
const OUTPUT: Output = Output(|bytes| unsafe { write(bytes.as_ptr(), bytes.len()) });

#[unsafe(no_mangle)]
extern "C" fn start() {
    // SAFETY: This is the only call, and the runner writes only to the buffer.
    unsafe { run(|buffer| read(buffer.as_mut_ptr(), buffer.len()), OUTPUT) }
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    _ = writeln!({ OUTPUT }, "{info}");
    core::arch::wasm32::unreachable()
}
