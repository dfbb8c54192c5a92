//! One file of a stream, frame by frame.

use std::fmt::Display;

use tracewire::ctf::{Frame, StreamDecoder};

use super::trace::Trace;
use crate::formats::Options;
use crate::formats::run::conclude;
use crate::input::{Input, StreamFile};
use crate::model::{Charge, Consumer, Error};

/// What the buffers of a file take.
const BUFFER_BYTES: usize = 160 << 10;

/// A file that is yet to be opened.
pub(super) struct Waiting<'t> {
    pub(super) trace: &'t Trace,
    pub(super) file: &'t StreamFile,
    pub(super) name: String,
}

pub(super) enum Bytes<'i, 'a> {
    Given(&'i mut Input<'a>),
    Opened(Box<Input<'a>>),
}

/// What comes next in a file.
#[derive(Clone, Copy)]
pub(super) enum Upcoming {
    Packet,
    Event(Option<u64>),
}

pub(super) struct OpenFile<'t, 'i, 'a> {
    bytes: Bytes<'i, 'a>,
    decoder: StreamDecoder<'t>,
    pub(super) trace: &'t Trace,
    /// What messages call it, unless it is the input itself.
    name: Option<String>,
    /// Where it begins in the input.
    pub(super) start: u64,
    charge: Charge,
}

impl<'t, 'i, 'a> OpenFile<'t, 'i, 'a> {
    pub(super) fn new(
        bytes: Bytes<'i, 'a>,
        trace: &'t Trace,
        listed: Option<Waiting<'t>>,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut charge = options.budget().charge("the streams that are read side by side");
        charge.add(BUFFER_BYTES)?;
        let decoder = trace.decoder(options);
        let start = listed.as_ref().map_or(0, |listed| listed.file.start);
        Ok(Self { bytes, decoder, trace, name: listed.map(|listed| listed.name), start, charge })
    }

    /// Reads on until a frame is whole, unless the file ends. The consumer is flushed before each read.
    #[inline(always)]
    pub(super) fn peek(&mut self, consumer: &mut dyn Consumer) -> Result<Option<Upcoming>, Error> {
        loop {
            let input = self.bytes.get();
            let mut chunk = input.peek(0);
            let len = chunk.len();
            let upcoming = match self.decoder.peek_frame(&mut chunk) {
                Ok(Some(Frame::Event(event))) => Some(Upcoming::Event(event.timestamp_ns())),
                Ok(Some(Frame::Packet(_))) => Some(Upcoming::Packet),
                Ok(None) => None,
                Err(error) => return Err(self.explain(error.into())),
            };
            let used = len - chunk.len();
            input.consume(used);
            if upcoming.is_some()
                || !self.read_more(consumer).map_err(|error| self.explain(error))?
            {
                return Ok(upcoming);
            }
        }
    }

    /// Shows `visit` the frame that has been peeked at, and goes past it.
    #[inline(always)]
    pub(super) fn take<T>(&mut self, visit: impl FnOnce(Frame<'_>) -> T) -> T {
        let input = self.bytes.get();
        let mut chunk = input.peek(0);
        let len = chunk.len();
        let frame = self.decoder.next_frame(&mut chunk).ok().flatten();
        let visited = visit(frame.expect("a frame that has been peeked at is there"));
        let used = len - chunk.len();
        input.consume(used);
        visited
    }

    #[inline(never)]
    fn read_more(&mut self, consumer: &mut dyn Consumer) -> Result<bool, Error> {
        // The buffer grows by doubling.
        self.charge.raise_to(BUFFER_BYTES + 2 * self.decoder.unfinished().len())?;
        consumer.flush()?;
        match self.bytes.get().fill() {
            Ok([_, ..]) => Ok(true),
            end => conclude(end.map(drop), self.decoder.finish(), self.decoder.unfinished())
                .map(|()| false),
        }
    }

    /// How much of it is sound so far.
    #[inline]
    pub(super) fn offset(&self) -> u64 {
        self.decoder.offset()
    }

    /// How much of it has been read.
    pub(super) fn len(&mut self) -> u64 {
        self.bytes.get().offset()
    }

    fn explain(&self, error: Error) -> Error {
        match &self.name {
            Some(name) => error.adding(format_args!("this is in {name}")),
            None => error,
        }
    }

    /// A message with the file's name.
    pub(super) fn locate(&self, message: impl Display) -> String {
        match &self.name {
            Some(name) => format!("{message}; this is in {name}"),
            None => message.to_string(),
        }
    }
}

impl<'a> Bytes<'_, 'a> {
    #[inline(always)]
    fn get(&mut self) -> &mut Input<'a> {
        match self {
            Self::Given(input) => input,
            Self::Opened(input) => input,
        }
    }
}
