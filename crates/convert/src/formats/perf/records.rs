//! Makes entries of the records, and says what is left out.

use std::collections::HashSet;

use tracewire::perf::{
    Attr, Clock, Dialect, Parser, Sample, SampleRecord, Sideband, SidebandKind, Step,
};

use super::deferred::{Deferred, Waiting};
use super::names;
use super::sample::SampleEnvelope;
use super::sideband::{self, SwitchEnvelope};
use crate::formats::Run;
use crate::formats::eventheader::{EVENT_LOST, Entry, EntryConsumer, Layout};
use crate::model::stacks::Context;
use crate::model::{Anchor, Charge, Error, Map, Sign};

pub(super) struct Records<'s, 'r> {
    pub(super) run: &'s mut Run<'r>,
    pub(super) consumer: &'s mut dyn EntryConsumer,
    /// Microsoft's shows each sample as it was recorded, and nothing else.
    dialect: Dialect,
    /// The one that has been given as an anchor.
    clock: Option<Clock>,
    /// The tracepoints that have been warned of.
    without_format: HashSet<u64>,
    /// The last value of each counter, by its id, and by thread if each has its own.
    counters: Map<(u64, Option<u32>), u64>,
    deferred: Deferred,
    /// Those of one sample.
    frames: Vec<[u8; 8]>,
    /// See [`Layout::revision`].
    revision: u64,
    /// How many lost samples have been given as gaps.
    lost: u64,
    left_out: LeftOut,
    charge: Charge,
}

/// How many samples had each thing that is not shown.
#[derive(Default)]
struct LeftOut {
    branch_stacks: u64,
    user_stacks: u64,
    deferred_frames: u64,
    unknown_counters: u64,
}

impl<'s, 'r> Records<'s, 'r> {
    pub(super) fn new(
        dialect: Dialect,
        run: &'s mut Run<'r>,
        consumer: &'s mut dyn EntryConsumer,
    ) -> Self {
        let budget = run.options.budget();
        Self {
            deferred: Deferred::new(budget),
            charge: budget.charge("the counters"),
            run,
            consumer,
            dialect,
            clock: None,
            without_format: HashSet::new(),
            counters: Map::default(),
            frames: Vec::new(),
            revision: 0,
            lost: 0,
            left_out: LeftOut::default(),
        }
    }

    #[inline]
    pub(super) fn take(&mut self, parser: &Parser<'_>, step: Step<'_>) -> Result<(), Error> {
        self.revision += u64::from(matches!(step, Step::Header | Step::Progress));
        match step {
            Step::Sample(record) => {
                self.anchor(parser)?;
                let outcome = self.sample(parser, record);
                self.run.forgive(outcome, EVENT_LOST)
            }
            Step::Header => {
                (self.clock, self.counters) = (None, Map::default());
                self.deferred = Deferred::new(self.run.options.budget());
                self.run.sign(Sign::Opening)?;
                self.consumer.context(&Context::Recording)
            }
            _ if self.dialect == Dialect::Microsoft => Ok(()),
            Step::Sideband(record) => match parser.sideband(record) {
                Ok(record) => self.sideband(parser, &record),
                Err(error) => {
                    self.run.gap(format_args!("{error}; it is no sample, and is skipped"))
                }
            },
            Step::BuildIds(ids) => sideband::tell_build_ids(ids, self.consumer),
            Step::FileEnds => self.give_up_waiting(parser),
            _ => Ok(()),
        }
    }

    /// Delivers what still waits, unless the `outcome` says that the consumer has failed, and warns.
    pub(super) fn finish(
        mut self,
        parser: &Parser<'_>,
        mut outcome: Result<(), Error>,
    ) -> Result<(), Error> {
        if !matches!(outcome, Err(Error::Write(_))) {
            outcome = self.give_up_waiting(parser).and(outcome);
        }
        if let lost @ 1.. = parser.lost_samples() {
            self.run.warn(format_args!("the kernel dropped {lost} samples while recording"));
        }
        let LeftOut { branch_stacks, user_stacks, deferred_frames, unknown_counters } =
            self.left_out;
        for (count, what) in [
            (parser.aux_bytes(), "bytes of hardware trace are not decoded"),
            (parser.stat_records(), "values of counters from `perf stat record` are left out"),
            (branch_stacks, "samples have a branch stack, which is left out"),
            (
                user_stacks,
                "samples have a copy of their stack, which is not unwound; build with frame pointers, and record with `--call-graph fp`",
            ),
            (
                deferred_frames,
                "samples lack their user frames, which the kernel deferred and the file does not have",
            ),
            (
                unknown_counters,
                "values are of counters that the file does not describe, and are left out",
            ),
        ] {
            if count > 0 {
                self.run.warn(format_args!("{count} {what}"));
            }
        }
        outcome
    }

    fn anchor(&mut self, parser: &Parser<'_>) -> Result<(), Error> {
        let new = parser.clock().filter(|&clock| self.clock.replace(clock) != Some(clock));
        let anchor =
            new.map(|clock| Anchor { timestamp_ns: clock.clock_ns, unix_ns: clock.wall_ns });
        anchor.map_or(Ok(()), |anchor| self.run.sign(Sign::Anchor(anchor)))
    }

    fn sideband(&mut self, parser: &Parser<'_>, record: &Sideband<'_>) -> Result<(), Error> {
        match record.kind {
            SidebandKind::DeferredCallchain { cookie, callchain } => {
                let cookie = (record.thread.map(|thread| thread.tid), cookie);
                let ready = self.deferred.add_frames(cookie, callchain.frames().collect())?;
                self.deliver_waiting(parser, ready)
            }
            SidebandKind::Exit(_) if !parser.has_flags(Attr::CONTEXT_SWITCHES) => Ok(()),
            SidebandKind::Switch { .. } | SidebandKind::Exit(_) => {
                self.anchor(parser)?;
                // A thread that seems to have run on may have left its CPU in what was lost.
                if std::mem::replace(&mut self.lost, parser.lost_samples()) < self.lost {
                    self.run.sign(Sign::Gap)?;
                }
                let wall_ns = parser
                    .clock()
                    .zip(record.time)
                    .and_then(|(clock, time)| clock.to_wall_ns(time));
                let envelope = SwitchEnvelope { record: *record, wall_ns };
                let (offset, len, end) = (parser.record_offset(), record.size, parser.offset());
                self.consumer.entry(
                    &Entry { event: None, envelope: Some(&envelope), offset, len, end },
                    self.run,
                )
            }
            _ => sideband::tell_changes(record, self.consumer),
        }
    }

    fn sample(&mut self, parser: &Parser<'_>, record: SampleRecord<'_>) -> Result<(), Error> {
        let sample = &parser.sample(record)?;
        let (parts, has) =
            (sample.parts(), |part| u64::from(sample.attr().sample_type & part != 0));
        self.left_out.branch_stacks += has(Attr::BRANCH_STACK);
        self.left_out.user_stacks += has(Attr::USER_STACK);
        if self.dialect == Dialect::Microsoft {
            self.frames.clear();
            self.frames.extend(parts.callchain.unwrap_or_default().iter().map(u64::to_le_bytes));
            return self.deliver(parser, sample);
        }
        let members = if parts.read.is_some() { self.members(sample)? } else { None };
        match parts.callchain.and_then(|chain| Some((parts.tid, chain.deferred_cookie()?))) {
            Some(cookie) if self.deferred.frames(cookie).is_none() => {
                self.deferred.wait(cookie, Waiting::new(record, members))?;
                if self.deferred.is_full() { self.give_up_waiting(parser) } else { Ok(()) }
            }
            _ => self.deliver_members(parser, sample, members.as_deref()),
        }
    }

    /// If a sample has read counters, it stands for each that has grown since it was last read.
    fn members(&mut self, sample: &Sample<'_>) -> Result<Option<Vec<(u64, u64)>>, Error> {
        let thread = sample.parts().tid.filter(|_| sample.attr().flags & Attr::INHERIT != 0);
        let mut members = None;
        for (id, value) in sample.counters() {
            self.charge.raise_to((self.counters.len() + 1) * Charge::size_of::<[u64; 3]>())?;
            let last = self.counters.insert((id, thread), value).unwrap_or(0);
            // One that has fallen is that of a new thread with an old id.
            let period = value.checked_sub(last).unwrap_or(value);
            members.get_or_insert_with(Vec::new).extend((period > 0).then_some((id, period)));
        }
        Ok(members)
    }

    fn give_up_waiting(&mut self, parser: &Parser<'_>) -> Result<(), Error> {
        let waiting = self.deferred.give_up();
        self.deliver_waiting(parser, waiting)
    }

    fn deliver_waiting(
        &mut self,
        parser: &Parser<'_>,
        samples: impl IntoIterator<Item = Waiting>,
    ) -> Result<(), Error> {
        samples.into_iter().try_for_each(|waiting| {
            let outcome = self.deliver_members(
                parser,
                &parser.sample(waiting.record())?,
                waiting.members.as_deref(),
            );
            self.run.forgive(outcome, EVENT_LOST)
        })
    }

    fn deliver_members(
        &mut self,
        parser: &Parser<'_>,
        sample: &Sample<'_>,
        members: Option<&[(u64, u64)]>,
    ) -> Result<(), Error> {
        let chain = sample.parts().callchain.unwrap_or_default();
        let deferred = chain
            .deferred_cookie()
            .map(|cookie| self.deferred.frames((sample.parts().tid, cookie)));
        self.left_out.deferred_frames += u64::from(deferred == Some(None));
        self.frames.clear();
        chain.frames().for_each(|frame| self.frames.push(frame.to_le_bytes()));
        let deferred = deferred.flatten().unwrap_or_default();
        self.frames.extend(deferred.iter().map(|frame| frame.to_le_bytes()));
        let Some(members) = members else { return self.deliver(parser, sample) };
        for &(id, period) in members {
            match sample.of_counter(id, period) {
                Some(member) => self.deliver(parser, &member)?,
                None => self.left_out.unknown_counters += 1,
            }
        }
        Ok(())
    }

    fn deliver(&mut self, parser: &Parser<'_>, sample: &Sample<'_>) -> Result<(), Error> {
        const MOST_REMEMBERED: usize = 1 << 12;

        let (tracepoint, parts, offset) = (sample.tracepoint(), sample.parts(), sample.offset());
        if let Attr { kind: Attr::TRACEPOINT, config, .. } = *sample.attr()
            && parts.raw.is_some()
            && tracepoint.is_none()
            && self.without_format.len() < MOST_REMEMBERED
            && self.without_format.insert(config)
        {
            self.run.warn(format_args!(
                "at byte {offset}: tracepoint {config} has no readable format text; its samples are shown raw"
            ));
        }
        let (default_name, period) = match self.dialect {
            Dialect::Microsoft => (None, parts.period),
            _ if sample.name().is_some() => (None, sample.period()),
            _ => (names::of(sample.attr()), sample.period()),
        };
        let (default_name, ip) = (default_name.as_deref(), parts.ip.map(u64::to_le_bytes));
        // A sample that has read counters may have the parts of another attr's.
        let layout = (tracepoint.is_none() && parts.read.is_none())
            .then(|| Layout { revision: self.revision, index: sample.attr_index() });
        let envelope = SampleEnvelope {
            sample,
            layout,
            tracepoint,
            default_name,
            period,
            frames: &self.frames,
            ip,
        };
        let event = tracepoint.map_or(Ok(None), |tracepoint| tracepoint.event())?;
        let (len, end) = (sample.size(), parser.offset());
        self.consumer.entry(&Entry { event, envelope: Some(&envelope), offset, len, end }, self.run)
    }
}
