//! Calls tracewire's public API with no allocator and a panic handler that cannot link, so this
//! program links only if the optimizer finds no way to reach a panic. It is never run.
//!
//! Each format has a module that hands [`any`] arguments to every public function and [`keep`]s
//! what comes back. `Display`, `Debug` and serde stay out, because `core`'s own formatting can panic.

#![no_std]
#![no_main]

mod cells;
mod common;
mod ctf;
mod derive;
mod dial9;
mod embedded;
mod eventheader;
mod link;
mod perf;
mod pprof;

use core::hint::black_box;

/// Each check is compiled as a function of its own.
const CHECKS: &[&[fn()]] = &[
    common::CHECKS,
    dial9::CHECKS,
    derive::CHECKS,
    pprof::CHECKS,
    cells::CHECKS,
    ctf::CHECKS,
    embedded::CHECKS,
    eventheader::CHECKS,
    link::CHECKS,
    perf::CHECKS,
    #[cfg(feature = "control")]
    &[|| keep(any::<&[u8]>()[any::<usize>()])],
];

/// A value of which the optimizer knows only the type, so the verdict holds for every input and
/// for every state that a decoder can be in.
fn any<T>() -> T {
    // SAFETY: the program is linked and never run.
    unsafe { black_box(core::ptr::dangling::<T>()).read() }
}

/// Keeps the code that computes `value`.
fn keep<T>(value: T) {
    black_box(value);
}

/// Keeps the code that runs an iterator, by steps and by folding.
fn drain(mut items: impl Iterator) {
    keep(black_box(&mut items).next());
    black_box(items).for_each(keep);
}

#[unsafe(no_mangle)]
extern "C" fn _start() {
    keep(CHECKS);
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_path_survived() -> !;
    }
    a_panic_path_survived()
}
