//! What a sample has around its event, or in place of one.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use tracewire::eventheader::Item;
use tracewire::perf::{Attr, Sample, Tracepoint};

use crate::formats::eventheader::{Envelope, Members, Name, notation};
use crate::model::{Error, Stack, Value};

pub(super) struct SampleEnvelope<'a> {
    pub(super) sample: Sample<'a>,
    pub(super) tracepoint: Option<Tracepoint<'a>>,
}

impl SampleEnvelope<'_> {
    fn callchain<'b>(&self, arena: &'b Bump) -> Option<(&'static str, Value<'b>)> {
        let addresses = self.sample.parts().callchain?.iter().map(u64::to_le_bytes);
        Some((
            "callchain",
            Value::Stack(Stack::new(Vec::from_iter_in(addresses, arena).into_bump_slice(), None)),
        ))
    }
}

impl<'a> Envelope<'a> for SampleEnvelope<'a> {
    fn name(&self) -> Name<'a> {
        match (self.sample.name(), self.tracepoint, *self.sample.attr()) {
            (Some(given), ..) => Name::Whole(given),
            (_, Some(tracepoint), _) => Name::Joined(tracepoint.system(), tracepoint.name()),
            (.., Attr { kind: Attr::TRACEPOINT, config, .. }) => {
                Name::Numbered("tracepoint".into(), config)
            }
            (.., Attr { kind, config, .. }) => Name::Unknown(kind, config),
        }
    }

    fn timestamp_ns(&self) -> Option<u64> {
        self.sample.parts().time
    }

    fn for_each_item(
        &self,
        visit: &mut dyn FnMut(Item<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Some(mut items) = self.tracepoint.map(|tracepoint| tracepoint.items()) else {
            return Ok(());
        };
        while let Some(item) = items.next_item()? {
            visit(item)?;
        }
        Ok(())
    }

    fn add_parts<'b>(&'b self, fields: &mut Members<'b>) {
        if self.tracepoint.is_some() {
            return;
        }
        let (parts, arena) = (self.sample.parts(), fields.bump());
        let numbers = [("ip", parts.ip), ("addr", parts.addr), ("period", parts.period)];
        let numbers = numbers.map(|(name, number)| Some((name, Value::UInt(number?))));
        let read = parts.read.map(|words| {
            let words = Vec::from_iter_in(words.iter().map(Value::UInt), arena);
            ("read", Value::List(arena.alloc(words.into_bump_slice())))
        });
        let raw = parts.raw.map(|raw| ("raw", Value::Bytes(raw)));
        fields.extend(numbers.into_iter().chain([read, self.callchain(arena), raw]).flatten());
    }

    fn add_meta<'b>(&'b self, meta: &mut Members<'b>) {
        let (parts, arena) = (self.sample.parts(), meta.bump());
        meta.extend(
            self.sample
                .wall_ns()
                .map(|time| ("time", notation::text_in(arena, notation::wall_time(time)))),
        );
        let numbers = [("cpu", parts.cpu), ("pid", parts.pid), ("tid", parts.tid)];
        meta.extend(
            numbers
                .into_iter()
                .filter_map(|(key, number)| Some((key, Value::UInt(number?.into())))),
        );
    }

    fn add_more_meta<'b>(&'b self, meta: &mut Members<'b>) {
        let arena = meta.bump();
        meta.extend(self.tracepoint.and_then(|_| self.callchain(arena)));
    }
}
