//! The properties of the dial9 decoders and encoders.

mod chunking;
mod differential;
mod encoder;
mod headers;
mod input;
mod kit;
mod outcome;
mod raw;
mod recovery;
mod rewrite;
mod round_trip;
mod storage;
mod strategy;
mod symbols;
mod truncation;
mod typed;

pub use chunking::{Case as ChunkingCase, chunking};
pub use differential::{Case as DifferentialCase, differential};
pub use encoder::{Case as EncoderCase, encoder};
pub use headers::{Case as HeadersCase, headers};
pub use input::Input;
pub use kit::{Case as KitCase, kit};
pub use raw::raw;
pub use recovery::{Case as RecoveryCase, recovery};
pub use rewrite::{Case as RewriteCase, rewrite};
pub use round_trip::{Case as RoundTripCase, round_trip};
pub use storage::{Case as StorageCase, storage};
pub use symbols::{Case as SymbolsCase, symbols};
pub use truncation::{Case as TruncationCase, truncation};
pub use typed::{Case as TypedCase, typed};
