//! A sound trace, and what a right decoder gives for any bytes.

use alloc::vec::Vec;
use core::fmt;
use std::sync::OnceLock;

use super::listing::Listing;
use super::meaning::Definitions;
use super::model::ModelEvent;
use super::pieces::sound_start;
use super::plan::Frame;
use super::read::{self, Reader};
use super::write::Writer;
use crate::{Error, ErrorClass};

/// A sound trace, and what it holds. `Debug` gives its [`Listing`].
#[derive(Clone)]
pub struct Trace {
    bytes: Vec<u8>,
    boundaries: Vec<usize>,
    /// Where the `u32` lengths and counts lie.
    pub(super) lengths: Vec<usize>,
    /// They take far more memory than the bytes, so they are worked out only if they are asked for.
    events: OnceLock<Vec<ModelEvent>>,
}

impl Trace {
    /// A recorded trace. For one that may be cut short or damaged, see [`Expected`].
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let Expected { trace, error } = Expected::of(bytes);
        error.map_or(Ok(trace), Err)
    }

    /// A header, and then these frames.
    pub fn from_plan(frames: &[Frame]) -> Self {
        Self::new(Writer::new(frames).into_bytes())
    }

    pub(super) fn new(bytes: Vec<u8>) -> Self {
        let mut reader = Reader::new(&bytes);
        let boundaries = core::iter::from_fn(|| reader.next().map(|_| reader.offset())).collect();
        debug_assert_eq!(reader.offset(), bytes.len(), "{}", Listing(&bytes));
        let lengths = reader.lengths;
        Self { bytes, boundaries, lengths, events: OnceLock::new() }
    }

    /// The encoded trace.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its events, in order.
    pub fn events(&self) -> &[ModelEvent] {
        self.events.get_or_init(|| {
            let mut definitions = Definitions::default();
            let frames = Reader::new(&self.bytes);
            frames.filter_map(|(offset, frame)| definitions.apply(offset, frame)).collect()
        })
    }

    /// Where each header and frame ends: the places at which a cut leaves a whole trace.
    pub fn boundaries(&self) -> &[usize] {
        &self.boundaries
    }

    /// The frames behind its first header. [`from_plan`](Self::from_plan) makes the same bytes of them.
    pub fn plan(&self) -> Vec<Frame> {
        read::plan(&self.bytes)
    }
}

impl fmt::Debug for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&Listing(&self.bytes), f)
    }
}

/// What a right decoder gives for some bytes: every whole event up to the first fault, and then that
/// fault. The rulings of `SPEC.md` and the default [`Limits`](crate::Limits) say what is one.
#[derive(Clone, Debug)]
pub struct Expected {
    trace: Trace,
    error: Option<Error>,
}

impl Expected {
    /// What a right decoder gives for these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        let (sound, error) = sound_start(bytes);
        let is_limit =
            |error: Error| matches!(error.kind().class(), ErrorClass::Limit | ErrorClass::Full);
        debug_assert!(
            error.is_some_and(is_limit)
                || Reader::new(bytes).all(|(offset, _)| offset < sound.len()),
            "the decoder refuses a sound frame: {}",
            Listing(bytes)
        );
        Self { trace: Trace::new(sound.into()), error }
    }

    /// The events that it delivers.
    pub fn events(&self) -> &[ModelEvent] {
        self.trace.events()
    }

    /// The error that stops it, unless the bytes are a sound trace.
    pub fn error(&self) -> Option<Error> {
        self.error
    }

    /// All that comes before the error. It has no bytes if that is in the first header.
    pub fn into_trace(self) -> Trace {
        self.trace
    }
}
