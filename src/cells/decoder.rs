//! Reads a run of chunks.

use super::{Chunk, Layout};
use crate::invariant::Bounded;
use crate::wire::to_offset;
use crate::{Error, Limits};

/// Reads the chunks of the prototype format. Empty input holds no cells.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    offset: u64,
    layout: Layout,
    limits: Limits,
}

impl<'a> Decoder<'a> {
    /// A decoder at the first chunk of `input`.
    pub const fn new(input: &'a [u8]) -> Self {
        Self { rest: input, offset: 0, layout: Layout::DEFAULT, limits: Limits::new() }
    }

    /// Replaces the default layout.
    #[must_use]
    pub const fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Replaces the default limits. A frame is a chunk.
    #[must_use]
    pub const fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Where the next chunk begins.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// Goes on in `input`, which holds the stream from [`offset`](Self::offset) onwards.
    #[must_use]
    pub const fn resume(self, input: &[u8]) -> Decoder<'_> {
        Decoder { rest: input, offset: self.offset, layout: self.layout, limits: self.limits }
    }

    /// The next chunk, which may have no cells, or `None` after the last. An error repeats.
    #[inline]
    pub fn next_chunk(&mut self) -> Result<Option<Chunk<'a>>, Error> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let (rest, chunk) = Chunk::parse(self.rest, self.offset, self.layout, self.limits)?;
        let len = self.rest.len().minus(rest.len());
        (self.rest, self.offset) = (rest, self.offset.saturating_add(to_offset(len)));
        Ok(Some(chunk))
    }
}
