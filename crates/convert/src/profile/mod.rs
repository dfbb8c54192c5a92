//! dial9's samples as a pprof profile.
//!
//! A file's symbols follow its samples, and mean nothing to another process. So samples wait, as
//! addresses, until their file's symbols have passed, and are then settled into [`Code`] locations.

mod code;
mod weights;
mod write;

use std::collections::HashMap;
use std::io::Write;
use std::mem::{self, discriminant};
use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};

use crate::dial9::vocabulary::{self, Anchor, Context, Symbol};
use crate::export::{MAX_STACK_DEPTH, require_dial9};
use crate::{
    Consumer, Error, Event, EventType, Export, Interest, Reader, Report, Source, Value, Written,
};
use code::Code;
use weights::{Rate, Weight};

const NO_SYMBOLS: &str = "this trace has no symbols, so its stacks show addresses: dial9 adds \
    symbols when it seals a file, which a process that was killed or still runs has not done";

/// Which samples a [`Profile`] is made of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProfileKind {
    /// Timer samples. The values are `samples` and `cpu`.
    #[default]
    Cpu,
    /// Context switches. The values are `samples` and `switches`.
    Switches,
    /// Allocations. The values are `alloc_objects` and `alloc_space`, and `inuse_objects` and
    /// `inuse_space` if the trace has all its frees.
    Alloc,
}

/// Writes the samples of dial9 traces as one pprof profile, with their symbols. It is not compressed.
#[derive(Debug)]
pub struct Profile<W> {
    out: W,
    samples: Samples,
}

impl Profile<Vec<u8>> {
    /// How every profile of ours begins: with a mapping of all addresses, after the empty string.
    pub const OPENING: &[u8] =
        b"\x32\0\x1a\x15\x08\x01\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01";
}

impl<W: Write> Profile<W> {
    /// Writes to `out` when it is finished.
    pub fn new(out: W, kind: ProfileKind) -> Self {
        Self { out, samples: Samples { kind, ..Samples::default() } }
    }
}

impl<W: Write> Export for Profile<W> {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        let samples = &mut self.samples;
        reader.run(source, |format, input, run| {
            if samples.process.directory != input.directory() {
                samples.end_process();
                samples.process.directory = input.directory();
            }
            require_dial9(format, "a profile")?;
            let outcome = format.read(input, run, samples);
            if mem::take(&mut samples.awaits_symbols) {
                run.warn(NO_SYMBOLS);
            }
            outcome
        })
    }

    fn finish(mut self) -> Result<Written, Error> {
        self.samples.end_process();
        write::profile(&self.samples, self.out)?;
        let is_empty = self.samples.settled.totals.is_empty();
        Ok(Written { is_empty, ..Written::with_warnings(self.samples.warnings()) })
    }
}

/// What tells samples apart. `stack` is an index into a set of stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key {
    stack: usize,
    tid: Option<u64>,
    worker: Option<u64>,
    /// One of [`Code`]'s names.
    thread_name: Option<usize>,
    /// Of an allocation.
    size: Option<u64>,
}

/// Totals by key, with the stacks that the keys refer to, leaf first.
#[derive(Debug, Default)]
struct Tally<F, T> {
    stacks: IndexSet<Vec<F>>,
    totals: IndexMap<Key, T>,
}

#[derive(Debug, Default)]
struct Process {
    directory: Option<PathBuf>,
    rate: Rate,
    /// By thread id.
    workers: HashMap<u64, u64>,
    /// Allocations by address and timestamp. A free can come first, since files are not in order.
    unmatched: HashMap<(u64, u64), Unmatched>,
}

#[derive(Clone, Copy, Debug)]
enum Unmatched {
    /// An index into `Samples::fates`, or past its end while the sample waits.
    Allocation(usize),
    Free,
}

#[derive(Clone, Copy, Debug)]
enum Role {
    Sample,
    Free,
    Overflow,
    Park,
    Context(Context),
}

#[derive(Debug, Default)]
struct Samples {
    kind: ProfileKind,
    /// By type index.
    roles: Vec<Option<Role>>,
    process: Process,
    code: Code,
    /// Stacks of addresses, and how often each key came.
    waiting: Tally<u64, u64>,
    /// Stacks of locations.
    settled: Tally<usize, Weight>,
    /// For each allocation key that has waited: where it settled, and the weight of one sample.
    fates: Vec<(usize, Weight)>,
    /// Symbols have come since the last sample.
    is_symbolized: bool,
    /// Since the last symbol, a stack has come that no symbol fits.
    awaits_symbols: bool,
    anchor: Option<Anchor>,
    time_span: Option<(u64, u64)>,
    /// The rate of the first samples.
    first_rate: Option<Rate>,
    lacks_rate: bool,
    has_frees: bool,
    dropped_allocations: u64,
    dropped_frees: u64,
    shortened_stacks: u64,
}

impl Consumer for Samples {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let is_alloc = self.kind == ProfileKind::Alloc;
        let role = match event_type.name.as_str() {
            "CpuSampleEvent" if !is_alloc => Some(Role::Sample),
            "AllocEvent" if is_alloc => Some(Role::Sample),
            "FreeEvent" if is_alloc => Some(Role::Free),
            "MemoryProfileOverflowEvent" if is_alloc => Some(Role::Overflow),
            "WorkerParkEvent" | "WorkerUnparkEvent" => Some(Role::Park),
            name => Context::of(name).map(Role::Context),
        };
        *event_type.slot(&mut self.roles) = role;
        match role {
            Some(Role::Sample | Role::Free) => Interest::Values,
            Some(_) => Interest::Always,
            None => Interest::Nothing,
        }
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let number = |name| event.get(name).and_then(Value::as_u64);
        match *event.event_type.slot(&mut self.roles) {
            Some(Role::Sample) => self.sample(event),
            Some(Role::Free) => {
                self.has_frees = true;
                self.pair(number("addr").zip(number("alloc_timestamp_ns")), Unmatched::Free);
            }
            Some(Role::Overflow) => {
                let add = |total: u64, name| total.saturating_add(number(name).unwrap_or(0));
                self.dropped_allocations = add(self.dropped_allocations, "dropped_allocs");
                self.dropped_frees = add(self.dropped_frees, "dropped_frees");
            }
            Some(Role::Park) => self.process.workers.extend(number("tid").zip(number("worker_id"))),
            Some(Role::Context(Context::Symbol)) => {
                if let Some(symbol) = Symbol::of(event) {
                    self.code.define(&symbol);
                    (self.is_symbolized, self.awaits_symbols) = (true, false);
                }
            }
            Some(Role::Context(Context::Anchor)) => self.anchor = self.anchor.or(Anchor::of(event)),
            Some(Role::Context(Context::Metadata)) => {
                let rate = Rate::find(self.kind, vocabulary::metadata(event));
                if rate.is_known() && rate != self.process.rate {
                    if self.process.rate.is_known() || self.is_symbolized {
                        self.settle();
                    }
                    self.process.rate = rate;
                }
            }
            None => {}
        }
        Ok(())
    }
}

impl Samples {
    fn sample(&mut self, event: &Event<'_>) {
        let number = |name| event.get(name).and_then(Value::as_u64);
        let is_wanted = match self.kind {
            ProfileKind::Cpu => number("source").unwrap_or(0) == 0,
            ProfileKind::Switches => number("source") == Some(1),
            ProfileKind::Alloc => true,
        };
        if !is_wanted {
            return;
        }
        if self.is_symbolized {
            self.settle();
        }
        let mut addresses = Vec::new();
        if let Some(Value::Stack(stack)) = event.get("callchain") {
            addresses.extend(stack.iter().take(MAX_STACK_DEPTH));
            self.shortened_stacks += u64::from(stack.len() > MAX_STACK_DEPTH);
        }
        self.awaits_symbols = self.awaits_symbols || self.code.lacks_any(&addresses);
        let thread_name = event.get("thread_name").and_then(Value::as_str);
        let key = Key {
            stack: self.waiting.stacks.insert_full(addresses).0,
            tid: number("tid"),
            worker: number("worker_id").filter(|&id| vocabulary::is_worker(id)),
            thread_name: thread_name.map(|name| self.code.names.id(name)),
            size: number("size").filter(|_| self.kind == ProfileKind::Alloc),
        };
        let entry = self.waiting.totals.entry(key);
        let fate = Unmatched::Allocation(self.fates.len() + entry.index());
        *entry.or_default() += 1;
        if self.kind == ProfileKind::Alloc {
            self.pair(number("addr").zip(event.timestamp_ns), fate);
        }
        if let Some(time) = event.timestamp_ns {
            let (first, last) = self.time_span.unwrap_or((time, time));
            self.time_span = Some((first.min(time), last.max(time)));
        }
    }

    /// An allocation and its free cancel each other, in either order.
    fn pair(&mut self, allocation: Option<(u64, u64)>, half: Unmatched) {
        let Some(allocation) = allocation else { return };
        let other = self.process.unmatched.insert(allocation, half);
        if other.is_some_and(|other| discriminant(&other) != discriminant(&half)) {
            self.process.unmatched.remove(&allocation);
        }
    }

    /// Gives the samples that wait the symbols and the rate that are known now.
    fn settle(&mut self) {
        let Tally { stacks, totals } = mem::take(&mut self.waiting);
        let locate = |addresses: Vec<u64>| {
            let stack = addresses.into_iter().map(|address| self.code.locate(address)).collect();
            self.settled.stacks.insert_full(stack).0
        };
        let stacks = Vec::from_iter(stacks.into_iter().map(locate));
        let rate = self.process.rate;
        for (key, count) in totals {
            let worker = key.worker.or_else(|| self.process.workers.get(&key.tid?).copied());
            let weight = rate.weigh(self.kind, key.size.unwrap_or(0));
            let entry = self.settled.totals.entry(Key { stack: stacks[key.stack], worker, ..key });
            if self.kind == ProfileKind::Alloc {
                self.fates.push((entry.index(), weight));
            }
            entry.or_default().add(weight, count);
            self.first_rate.get_or_insert(rate);
            self.lacks_rate |= !rate.is_known();
        }
        self.code.end_table();
        self.is_symbolized = false;
    }

    fn end_process(&mut self) {
        self.settle();
        self.code.end_process();
        let unmatched = mem::take(&mut self.process).unmatched.into_values();
        let mut live = Vec::from_iter(unmatched.filter_map(|half| match half {
            Unmatched::Allocation(fate) => Some(fate),
            Unmatched::Free => None,
        }));
        // Sums of floats depend on their order, and a hash map's varies.
        live.sort_unstable();
        for (sample, weight) in live.into_iter().map(|fate| self.fates[fate]) {
            self.settled.totals[sample].add_live(weight);
        }
        self.fates.clear();
    }

    fn knows_live_memory(&self) -> bool {
        self.has_frees && self.dropped_frees == 0
    }

    fn warnings(&self) -> Vec<String> {
        let Self { kind, dropped_allocations, dropped_frees, shortened_stacks, .. } = *self;
        let what = match kind {
            ProfileKind::Cpu => "timer samples",
            ProfileKind::Switches => "context switches",
            ProfileKind::Alloc => "allocations",
        };
        [
            (self.settled.totals.is_empty(), format!("the profile is empty: found no {what}")),
            (self.lacks_rate, Rate::assumption(kind)),
            (
                dropped_allocations > 0,
                format!("the profiler dropped {dropped_allocations} samples, so totals are low"),
            ),
            (
                dropped_frees > 0,
                format!("the profiler dropped {dropped_frees} frees, so memory in use is left out"),
            ),
            (
                shortened_stacks > 0,
                format!("{shortened_stacks} stacks were cut to {MAX_STACK_DEPTH} frames"),
            ),
        ]
        .into_iter()
        .filter_map(|(applies, warning)| applies.then_some(warning))
        .collect()
    }
}
