//! Events as a trace for the Perfetto UI: intervals as slices, wakes as arrows, counters as plots,
//! and all other events as instants.
//!
//! The two ends of a slice or an arrow can lie in different batches and files, in either order. So
//! `gather` makes strokes of the events, which are sorted by time, and `paint` pairs them.

mod arguments;
mod axis;
mod gather;
mod packets;
mod paint;
mod proto;
mod stroke;
mod tracks;
mod wire;

use std::io::Write;

use super::{FileOutput, Output, begins_with};
use crate::analysis::Origins;
use crate::analysis::texts::cut_warnings;
use crate::model::packing::{Unpacker, changed};
use crate::model::stacks::Context;
use crate::model::{Budget, Consumer, Error, Event, EventType, Interest, Written};
use gather::Gatherer;
use packets::Packets;
use paint::Painter;
use stroke::Stroke;

pub(super) static OUTPUT: FileOutput = FileOutput {
    name: "perfetto",
    about: "A timeline for the Perfetto UI",
    noun: "a timeline",
    is_ours: |content| begins_with(content, OPENING),
    is_gzipped: false,
    takes_samples: false,
    takes_symbols: true,
    create: |out, budget, settings| {
        Box::new(Timeline {
            out,
            gatherer: Gatherer::new(&settings.symbols, budget),
            budget: budget.clone(),
        })
    },
};

/// A packet that only clears the state of sequence 1.
const OPENING: &[u8] = b"\x0a\x04\x50\x01\x68\x01";

struct Timeline<'a> {
    out: &'a mut dyn Write,
    gatherer: Gatherer,
    budget: Budget,
}

impl Consumer for Timeline<'_> {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        Gatherer::interest(event_type)
    }

    fn context(&mut self, context: &Context<'_>) -> Result<(), Error> {
        let names = &mut self.gatherer.names;
        names.symbols.context(context, &mut names.texts)
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.gatherer.event(event)
    }
}

impl Output for Timeline<'_> {
    fn finish(self: Box<Self>, origins: &Origins) -> Result<Written, Error> {
        origins.check()?;
        let Gatherer { mut strokes, mut names, arguments, .. } = self.gatherer;
        strokes.sort()?;
        names.symbols.seal()?;
        let packets = Packets::begin(self.out, names, &arguments.is_name, origins, &self.budget)?;
        let mut painter = Painter::new(packets, origins, &self.budget);
        strokes.for_each(|time_ns, record| {
            let mut record = Unpacker(record);
            let stroke = Stroke::unpack(&mut record).ok_or_else(|| Error::temporary(changed()))?;
            painter.paint(time_ns, stroke, record.0)
        })?;
        let (is_empty, packets) = painter.finish()?;
        let cuts = cut_warnings(
            arguments.cut_texts + packets.names.texts.cuts,
            arguments.cut_stacks + packets.cut_stacks,
        );
        let left_out = arguments.left_out;
        let warnings = (is_empty.then(|| "the timeline is empty".to_owned()).into_iter())
            .chain(origins.unanchored_warning())
            .chain(origins.warnings(None))
            .chain(packets.warnings())
            .chain(cuts)
            .chain((left_out > 0).then(|| {
                format!("{left_out} of the values found no room in their events' arguments")
            }));
        let written = Written::new(is_empty, warnings);
        packets.finish().map(|()| written)
    }
}
