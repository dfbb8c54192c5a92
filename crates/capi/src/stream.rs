//! The two decoders behind a `tw_decoder`.

use tracewire::Limits;
use tracewire::dial9::{Event, FrameKind, Gap, Recovered, RecoveringDecoder, StreamDecoder, Usage};

use crate::status::Status::{self, TW_BAD_ARGUMENT};

#[derive(Debug)]
pub(crate) enum Stream {
    Strict(StreamDecoder<'static>),
    Recovering(RecoveringDecoder<'static>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Found {
    Event(Event<'static>),
    Gap(Gap),
    OtherFrame,
}

impl From<Recovered<'static>> for Found {
    fn from(recovered: Recovered<'static>) -> Self {
        match recovered {
            Recovered::Gap(gap) => Self::Gap(gap),
            Recovered::Frame(frame) => match frame.kind() {
                FrameKind::Event(event) => Self::Event(event),
                _ => Self::OtherFrame,
            },
        }
    }
}

impl Stream {
    pub(crate) fn next(
        &'static mut self,
        chunk: &mut &'static [u8],
    ) -> Result<Option<Found>, Status> {
        Ok(match self {
            Self::Strict(decoder) => decoder.next_event(chunk)?.map(Found::Event),
            Self::Recovering(decoder) => decoder.next_frame(chunk).map(Found::from),
        })
    }

    pub(crate) fn flush(&'static mut self) -> Result<Option<Found>, Status> {
        match self {
            Self::Strict(_) => Err(TW_BAD_ARGUMENT),
            Self::Recovering(decoder) => Ok(decoder.finish().map(Found::from)),
        }
    }

    pub(crate) fn set_limits(&mut self, limits: Limits) {
        match self {
            Self::Strict(decoder) => decoder.set_limits(limits),
            Self::Recovering(decoder) => decoder.set_limits(limits),
        }
    }

    pub(crate) fn usage(&self) -> Usage {
        match self {
            Self::Strict(decoder) => decoder.usage(),
            Self::Recovering(decoder) => decoder.usage(),
        }
    }
}
