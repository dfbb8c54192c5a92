//! Events as a trace for the Perfetto UI.
//!
//! The two ends of a slice or a flow can lie in different batches and files, in either order. So
//! `gather` makes marks of the events, `sorter` puts those in time order, and `painter` pairs them.

mod body;
mod gather;
mod mark;
mod packets;
mod painter;
mod plan;
mod proto;
mod sorter;
mod tracks;

use std::io::Write;

use crate::{Error, Export, Reader, Report, Source, Written};
use gather::Gatherer;
use mark::Mark;
use packets::Packets;
use painter::Painter;

/// Writes events as a Perfetto trace: dial9's polls, parks, wakes and spans as such, fields that
/// have a `kind` as counters, and all other events, of any format, as instants.
///
/// It sorts large inputs in a temporary file, and does its own buffering.
#[derive(Debug)]
pub struct Timeline<W> {
    out: W,
    gatherer: Gatherer,
}

impl Timeline<Vec<u8>> {
    /// How every timeline of ours begins: with a packet that only clears the state of sequence 1.
    pub const OPENING: &[u8] = b"\x0a\x04\x50\x01\x68\x01";
}

impl<W: Write> Timeline<W> {
    /// Writes to `out` when it is finished.
    pub fn new(out: W) -> Self {
        Self { out, gatherer: Gatherer::new() }
    }
}

impl<W: Write> Export for Timeline<W> {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| {
            self.gatherer.begin_input(input.directory(), &run.options.filter);
            format.read(input, run, &mut self.gatherer)
        })
    }

    fn finish(self) -> Result<Written, Error> {
        let Gatherer { facts, body, marks, .. } = self.gatherer;
        let start_ns = facts.earliest_ns.unwrap_or(0);
        let mut painter = Painter::new(Packets::begin(self.out, facts, &body.frames)?);
        marks.drain(|time, record| {
            let damaged = || Error::temporary(std::io::ErrorKind::InvalidData.into());
            let (mark, body) = Mark::split(record).ok_or_else(damaged)?;
            painter.paint(time.max(start_ns), mark, body)
        })?;
        painter.finish()?;
        let cuts =
            format!("{} values were too long for an event's arguments, and are cut", body.cuts);
        Ok(Written::with_warnings((body.cuts > 0).then_some(cuts)))
    }
}
