//! What the stream decoders of the formats other than dial9 are made of.

pub(crate) mod assembler;
#[cfg(feature = "_sized-frames")]
mod framed;

#[cfg(feature = "_sized-frames")]
pub(crate) use framed::{Framed, Stream, stream_methods};
