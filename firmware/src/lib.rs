//! What the programs share.

#![no_std]

pub mod board;
pub mod digest;
pub mod footprint;
pub mod semihosting;

/// This cannot link, so no program here has a panic path.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_path_survived() -> !;
    }
    a_panic_path_survived()
}
