//! What an encoder needs to write whole frames, whatever is in them.

use super::to_offset;
use crate::{Error, ErrorKind, Limits, Sink};

/// A sink, the limits, and how much has been written.
#[derive(Debug)]
pub(crate) struct Output<S> {
    pub(crate) sink: S,
    pub(crate) limits: Limits,
    pub(crate) offset: u64,
}

impl<S: Sink> Output<S> {
    pub(crate) const fn new(sink: S) -> Self {
        Self { sink, limits: Limits::new(), offset: 0 }
    }

    /// Has `put` write the `len` bytes that it was measured to take, if the sink has room.
    #[inline]
    pub(crate) fn write(
        &mut self,
        len: usize,
        put: impl FnOnce(&mut S) -> Result<(), ErrorKind>,
    ) -> Result<(), Error> {
        let attempt = || {
            self.sink.reserve(len)?;
            put(&mut self.sink)?;
            Ok(self.sink.commit()?)
        };
        attempt().map_err(|kind| self.error(kind))?;
        self.offset = self.offset.saturating_add(to_offset(len));
        Ok(())
    }

    /// An error at the frame that would be written next.
    pub(crate) fn error(&self, kind: ErrorKind) -> Error {
        Error::new(kind, self.offset).under(&self.limits, 0)
    }

    /// The length of a frame, unless it is over the limit.
    #[cfg(feature = "_sized-frames")]
    pub(crate) fn within_limit(&self, len: usize) -> Result<usize, Error> {
        if len > self.limits.max_frame_len() {
            return Err(Error::new(ErrorKind::FrameTooLarge, self.offset).under(&self.limits, len));
        }
        Ok(len)
    }
}

/// The methods that every encoder has, given the path to its [`Output`].
macro_rules! encoder_methods {
    ($($output:ident).+) => {
        /// The same encoder with other limits. Give it those of the decoder that will read it.
        #[must_use]
        pub const fn with_limits(mut self, limits: $crate::Limits) -> Self {
            self.$($output).+.limits = limits;
            self
        }

        /// How many bytes have been written.
        pub const fn offset(&self) -> u64 {
            self.$($output).+.offset
        }

        /// The sink.
        pub const fn sink(&self) -> &S {
            &self.$($output).+.sink
        }

        /// The sink, to drain it.
        pub const fn sink_mut(&mut self) -> &mut S {
            &mut self.$($output).+.sink
        }

        /// Gives the sink back.
        pub fn into_sink(self) -> S {
            self.$($output).+.sink
        }
    };
}

pub(crate) use encoder_methods;
