//! What a sample has around its event, or in place of one.

use bumpalo::collections::Vec;
use tracewire::eventheader::Item;
use tracewire::perf::{Attr, CpuMode, Sample, Tracepoint};

use super::names;
use crate::formats::eventheader::{Envelope, Layout, Members, Name, notation};
use crate::model::meaning::{Measure, Role};
use crate::model::stacks::{OnThread, Thread};
use crate::model::{Error, Stack, Value};

pub(super) struct SampleEnvelope<'a> {
    pub(super) sample: &'a Sample<'a>,
    pub(super) layout: Option<Layout>,
    pub(super) tracepoint: Option<Tracepoint<'a>>,
    /// For `dump`, these three are as recorded. Otherwise defaults and deferred frames are filled in.
    pub(super) default_name: Option<&'a str>,
    pub(super) period: Option<u64>,
    pub(super) frames: &'a [[u8; 8]],
    /// The stack, if there are no frames.
    pub(super) ip: Option<[u8; 8]>,
}

impl<'a> SampleEnvelope<'a> {
    fn callchain(&self) -> Option<(&'static str, Value<'a>)> {
        self.sample
            .parts()
            .callchain
            .map(|_| ("callchain", Value::Stack(Stack::new(self.frames, None))))
    }
}

/// Adds the time on the wall clock, and the CPU, the process and the thread.
pub(super) fn add_meta(meta: &mut Members<'_>, wall_ns: Option<u64>, numbers: [Option<u32>; 3]) {
    let arena = meta.bump();
    meta.extend(wall_ns.map(|time| ("time", notation::text_in(arena, notation::wall_time(time)))));
    let numbers = ["cpu", "pid", "tid"].into_iter().zip(numbers);
    meta.extend(numbers.filter_map(|(key, number)| Some((key, Value::UInt(number?.into())))));
}

impl<'a> Envelope<'a> for SampleEnvelope<'a> {
    fn name(&self) -> Name<'a> {
        match (
            self.sample.name().or(self.default_name.map(Into::into)),
            self.tracepoint,
            *self.sample.attr(),
        ) {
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

    fn role(&self) -> Role {
        let is_switch =
            self.tracepoint.is_some_and(|it| it.system() == "sched" && it.name() == "sched_switch");
        Role::Sampled(if is_switch {
            Measure::Switches
        } else {
            names::measure(self.sample.attr())
        })
    }

    fn layout(&self) -> Option<Layout> {
        self.layout
    }

    fn on_thread(&self) -> OnThread<'_> {
        let parts = self.sample.parts();
        OnThread {
            thread: parts.pid.zip(parts.tid).map(|(pid, tid)| Thread { pid, tid }),
            cpu: parts.cpu,
            stack: Stack::new(
                if self.frames.is_empty() { self.ip.as_slice() } else { self.frames },
                None,
            ),
            is_guest: self.sample.cpu_mode() == CpuMode::Guest,
            period: self.period,
        }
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
        fields.reserve(6);
        let numbers = [("ip", parts.ip), ("addr", parts.addr), ("period", self.period)];
        let numbers = numbers.map(|(name, number)| Some((name, Value::UInt(number?))));
        let read = parts.read.map(|words| {
            let words = Vec::from_iter_in(words.iter().map(Value::UInt), arena);
            ("read", Value::List(arena.alloc(words.into_bump_slice())))
        });
        let raw = parts.raw.map(|raw| ("raw", Value::Bytes(raw)));
        fields.extend(numbers.into_iter().chain([read, self.callchain(), raw]).flatten());
    }

    fn add_meta<'b>(&'b self, meta: &mut Members<'b>) {
        let parts = self.sample.parts();
        add_meta(meta, self.sample.wall_ns(), [parts.cpu, parts.pid, parts.tid]);
    }

    fn add_more_meta<'b>(&'b self, meta: &mut Members<'b>) {
        meta.extend(self.tracepoint.and_then(|_| self.callchain()));
    }
}
