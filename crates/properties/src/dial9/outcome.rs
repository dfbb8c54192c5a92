//! All that a decoder said about an input, as data to compare.

use tracewire::dial9::generate::ModelEvent;
use tracewire::dial9::{Decoder, Frame, FrameKind, Storage};
use tracewire::{Error, Limits};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Outcome {
    /// Each frame's offset and bytes.
    pub(super) frames: Vec<(u64, Vec<u8>)>,
    pub(super) events: Vec<ModelEvent>,
    pub(super) error: Option<Error>,
}

impl Outcome {
    /// What the slice decoder says, with ample storage.
    pub(super) fn of(input: &[u8], limits: Limits) -> Self {
        Self::drain(&mut Decoder::new(input, Storage::heap()).with_limits(limits))
    }

    pub(super) fn drain(decoder: &mut Decoder<'_>) -> Self {
        let mut outcome = Self::default();
        while outcome.take(decoder.next_frame()) {}
        outcome
    }

    /// Notes a decoder's answer, and says whether it was a frame.
    pub(super) fn take(&mut self, answer: Result<Option<Frame<'_>>, Error>) -> bool {
        self.error = answer.err();
        let Ok(Some(frame)) = answer else { return false };
        self.frames.push((frame.offset(), frame.bytes().to_vec()));
        if let FrameKind::Event(event) = frame.kind() {
            self.events.push(event.into());
        }
        true
    }

    /// Adds the frames and events of a stream that begins at `offset` of this one.
    pub(super) fn append(&mut self, other: Self, offset: usize) {
        self.frames.extend(other.frames.into_iter().map(|(at, bytes)| (at + offset as u64, bytes)));
        for mut event in other.events {
            event.offset += offset as u64;
            self.events.push(event);
        }
    }

    /// The error as its kind and its place, as seen from a stream that has this one at `offset`.
    pub(super) fn verdict(&self, offset: usize) -> Option<(tracewire::ErrorKind, usize)> {
        self.error.map(|error| (error.kind(), error.offset() as usize + offset))
    }
}

/// The events with no offsets, for traces that hold the same in other bytes.
pub(super) fn unplaced(events: &[ModelEvent]) -> Vec<ModelEvent> {
    let mut events = events.to_vec();
    events.iter_mut().for_each(|event| event.offset = 0);
    events
}
