//! A C interface to the dial9 decoder and encoder. `include/tracewire.h` is generated from it.
//!
//! Every function has the same contract, which the header states first: a pointer is null, or it
//! is valid for its type or its length; results overlap no other argument; and a decoder or an
//! encoder is used by one thread at a time. The safety comments call this "the contract".

#![cfg_attr(not(feature = "std"), no_std)]
#![deny(clippy::undocumented_unsafe_blocks, clippy::arithmetic_side_effects)]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::cast_possible_truncation)]
#![allow(clippy::missing_safety_doc, reason = "all functions share the contract above")]
#![allow(non_camel_case_types, reason = "enumerators have the names that C sees")]

pub mod arg;
pub mod decoder;
pub mod encoder;
pub mod memory;
pub mod pointer;
pub mod status;
mod stream;
mod text;
pub mod value;

/// `scripts/c` checks that nothing in the archive can reach this.
#[cfg(not(feature = "std"))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: this is the signature that C gives `abort`.
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
