//! What an event type means, which is all that analyses and outputs know of it.
//!
//! Each `usize` here is the position of a field, and `None` means that the type lacks the field.

use std::ops::RangeInclusive;

use bytemuck::{CheckedBitPattern, NoUninit};

use super::Field;

/// What a format says of one event type.
#[derive(Clone, Debug, Default)]
pub struct Meaning {
    /// What each event tells.
    pub role: Role,
    /// The numbers to plot over time.
    pub counters: Vec<usize>,
    /// The fields that say which of several things the counters count.
    pub series: Vec<usize>,
}

impl Meaning {
    /// No role, and as counters the numbers whose annotation `kind` says that they are.
    pub(crate) fn from_annotations(fields: &[Field]) -> Self {
        let is_counter = |field: &Field| {
            field.data_type.is_number()
                && matches!(field.annotation("kind"), Some("gauge" | "counter" | "updown-counter"))
        };
        let counters = (0..fields.len()).filter(|&position| is_counter(&fields[position]));
        Self { counters: counters.collect(), ..Self::default() }
    }
}

/// What each event of a type tells.
#[derive(Clone, Copy, Debug, Default)]
pub enum Role {
    /// Only that something happened.
    #[default]
    Instant,
    /// What time it is on the wall clock.
    Anchor {
        /// Nanoseconds since 1970.
        unix_ns: usize,
    },
    /// How the process was set up.
    Metadata,
    /// The name of an address.
    Symbol(Symbol),
    /// What a thread was doing.
    Sample(Sample),
    /// What a thread was doing when a kernel had counted so much of something. See [`OnThread`].
    ///
    /// [`OnThread`]: super::stacks::OnThread
    Sampled(Measure),
    /// That the thread on which a kernel saw it got a CPU, or left it.
    Running(Switch),
    /// That the CPU on which a kernel saw it went from one thread to another.
    Handover(Handover),
    /// That a kernel began or ended a handler, on the CPU on which it saw it.
    Handler(Handler),
    /// How often a stack was seen. See [`Counted`](super::stacks::Counted).
    Counted,
    /// That an allocation was freed.
    Free {
        /// The allocation's address.
        address: usize,
        /// The timestamp of its sample.
        allocated_ns: usize,
    },
    /// That the allocation profiler lost some of its records.
    LostAllocations {
        /// How many samples.
        allocations: Option<usize>,
        /// How many frees.
        frees: Option<usize>,
    },
    /// That a worker began or ended something. It does one thing at a time.
    Activity(Activity),
    /// That a part of a firmware began or ended its turn on the CPU.
    Turn(Turn),
    /// What a task or an interrupt is called.
    Name {
        /// Which of the two.
        kind: IntervalKind,
        /// Its id.
        id: usize,
        /// Its name.
        name: usize,
    },
    /// A message for people.
    Log {
        /// The text.
        message: usize,
    },
    /// That a span was entered, left or closed.
    SpanEdge(SpanEdge),
    /// A whole span.
    Span(Span),
    /// That a task was woken.
    Wake {
        /// What it is to have: a poll, a turn, or a time on a CPU.
        kind: IntervalKind,
        /// Who woke it, if that is known.
        sender: Option<Worker>,
        /// Its id.
        task: Option<usize>,
    },
    /// That a task ended.
    TaskEnd {
        /// Its id.
        task: usize,
    },
    /// That events are missing before it.
    Gap {
        /// How many.
        count: Option<usize>,
        /// Why, in words.
        cause: Option<usize>,
    },
}

impl Role {
    /// Whether it describes other events, and so outlives any selection.
    pub(crate) fn is_context(&self) -> bool {
        matches!(self, Self::Anchor { .. } | Self::Metadata | Self::Symbol(_) | Self::Name { .. })
    }

    /// Whether its timestamps are on the trace's clock.
    pub(crate) fn tells_time(&self) -> bool {
        !matches!(self, Self::Metadata | Self::Symbol(_))
    }
}

/// One function at an address. An address has one for each level of inlining.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    /// Equal to an address in a stack, with no adjustment.
    pub address: usize,
    /// The function's name.
    pub name: Option<usize>,
    /// 0 for the function that holds the code, and more for those inlined into it.
    pub inline_depth: Option<usize>,
    /// The source file.
    pub file: Option<usize>,
    /// The line in it.
    pub line: Option<usize>,
    /// Both, as `file:line`.
    pub location: Option<usize>,
    /// Whether a name only says that none was found.
    pub is_stand_in: fn(name: &str) -> bool,
    /// Whether a function is the allocation profiler's own.
    pub is_profiler: fn(name: &str, file: &str) -> bool,
}

/// Why a sample was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SampleKind {
    /// The thread had run for a while.
    #[default]
    Timer,
    /// It left its CPU.
    Switch,
    /// It allocated memory.
    Allocation,
}

/// What a kernel counts between two samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    /// Nanoseconds on a CPU.
    CpuTime,
    /// Context switches.
    Switches,
    /// Whatever the type's name says.
    Other,
}

/// A stack of one thread at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The kind that each number in `source` stands for. With no such field, it is the first.
    pub kinds: &'static [SampleKind],
    /// Which of `kinds` it is.
    pub source: Option<usize>,
    /// Addresses, leaf first.
    pub stack: Option<usize>,
    /// The thread's id.
    pub thread: Option<usize>,
    /// The thread's name.
    pub thread_name: Option<usize>,
    /// The worker that the thread was.
    pub worker: Option<Worker>,
    /// An allocation's size.
    pub size: Option<usize>,
    /// An allocation's address.
    pub address: Option<usize>,
}

/// A field with the id of a worker: something that runs tasks, one at a time.
#[derive(Clone, Copy, Debug)]
pub struct Worker {
    /// The id.
    pub id: usize,
    /// Ids that stand for no one worker unless the trace lists them as workers, and their names.
    pub stand_ins: &'static [(u64, &'static str)],
}

impl Worker {
    /// The name that `id` has as a stand-in, if it can be one.
    pub(crate) fn stand_in(&self, id: u64) -> Option<&'static str> {
        self.stand_ins.iter().find(|stand_in| stand_in.0 == id).map(|stand_in| stand_in.1)
    }
}

/// What happens during an interval.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, NoUninit, CheckedBitPattern,
)]
#[repr(u8)]
pub enum IntervalKind {
    /// A worker runs a task.
    #[default]
    Poll,
    /// A task is in a span. Around a future, that may be once for each poll.
    Span,
    /// A span lives, from its first visit to its last.
    Lifetime,
    /// A firmware's task has its turn.
    Task,
    /// An interrupt's handler runs. They nest, so an end belongs to the latest start.
    Interrupt,
    /// A task has been woken, and waits to run.
    Ready,
    /// A thread is on a CPU.
    Running,
    /// A thread has been taken off its CPU, and waits for one.
    Preempted,
    /// A thread has left its CPU to wait for something.
    Blocked,
    /// A worker has no task to run.
    Park,
    /// A firmware's executor has no task to run.
    Idle,
}

impl IntervalKind {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Poll => "poll",
            Self::Span => "span",
            Self::Lifetime => "lifetime",
            Self::Task => "task",
            Self::Interrupt => "interrupt",
            Self::Ready => "ready",
            Self::Running => "running",
            Self::Preempted => "preempted",
            Self::Blocked => "blocked",
            Self::Park => "park",
            Self::Idle => "idle",
        }
    }

    /// Whether there was nothing to do, so that a long one keeps no one waiting.
    pub(crate) fn is_rest(self) -> bool {
        matches!(self, Self::Park | Self::Idle)
    }
}

/// Which end of an interval an event is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    /// Its start.
    Start,
    /// Its end. With no start, it ends nothing.
    End,
    /// Its end, which shows too that nothing else can still be open there.
    EndOfAll,
}

/// One end of something that a worker does.
#[derive(Clone, Copy, Debug)]
pub struct Activity {
    /// Which end.
    pub edge: Edge,
    /// A poll or a park.
    pub kind: IntervalKind,
    /// What to call it if it has no `name`.
    pub default_name: Option<&'static str>,
    /// What it is called.
    pub name: Option<usize>,
    /// Who does it.
    pub worker: Worker,
    /// The task that runs.
    pub task: Option<usize>,
    /// The thread that is the worker at that moment.
    pub thread: Option<usize>,
    /// The nanoseconds that the thread has had on a CPU so far.
    pub cpu_time: Option<usize>,
    /// The nanoseconds for which the task, or the thread, had been ready to run.
    pub ready: Option<usize>,
}

/// What a kernel did with a thread.
#[derive(Clone, Copy, Debug)]
pub enum Switch {
    /// It gave it a CPU.
    In,
    /// It took it off its CPU.
    Out {
        /// A flag that says whether the thread could have gone on.
        preempted: usize,
    },
    /// It ended it.
    Exit,
}

/// A change of threads. Thread 0 is each CPU's idle loop.
#[derive(Clone, Copy, Debug)]
pub struct Handover {
    /// The id and the name of the thread that leaves.
    pub from: (usize, Option<usize>),
    /// The same of the one that comes.
    pub to: (usize, Option<usize>),
    /// The state in which the first leaves.
    pub state: usize,
    /// Whether it is then preempted or blocked, unless it has ended.
    pub after: fn(state: u64) -> Option<IntervalKind>,
}

/// One end of a kernel's handler.
#[derive(Clone, Copy, Debug)]
pub struct Handler {
    /// Which end.
    pub edge: Edge,
    /// A CPU runs one handler of each level at a time.
    pub level: u8,
    /// The interrupt's number.
    pub id: usize,
    /// What it is called, if the event says.
    pub name: Option<usize>,
    /// Or else what the first numbers are called.
    pub names: &'static [&'static str],
}

/// What the name in a turn says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Naming {
    /// What the task is called.
    Own,
    /// Only that it has no name.
    StandIn,
    /// That the executor with this id has nothing to run.
    Idle(u64),
}

/// One end of a turn.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// Which end.
    pub edge: Edge,
    /// That of a task, of an interrupt, or of an executor that is idle.
    pub kind: IntervalKind,
    /// The id of the task, the interrupt or the executor.
    pub id: Option<usize>,
    /// What it is called, if the event itself says.
    pub name: Option<usize>,
    /// What that name says.
    pub naming: fn(name: &str) -> Naming,
}

/// One end of a visit to a span. Several tasks can be in one span at once.
#[derive(Clone, Copy, Debug)]
pub struct SpanEdge {
    /// Which end. [`Edge::EndOfAll`] closes the span, after which its id may be used again.
    pub edge: Edge,
    /// The span's id.
    pub id: usize,
    /// The task that visits it.
    pub task: Option<usize>,
    /// What tells visits apart if there is no task.
    pub worker: Option<usize>,
    /// What it is called.
    pub name: Option<usize>,
}

/// A span that is one event. If that has a timestamp, it is the span's end.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    /// When it began, and the nanoseconds in that field's unit.
    pub start: Option<(usize, u64)>,
    /// How long it took, and the nanoseconds in that field's unit.
    pub duration: Option<(usize, u64)>,
    /// What it is called.
    pub name: Option<usize>,
    /// The task that it belongs to.
    pub task: Option<usize>,
}

impl Span {
    /// The time that an event covers, unless it leaves that out. `integer` reads a field.
    pub(crate) fn extent(
        &self,
        timestamp_ns: Option<u64>,
        integer: impl Fn(usize) -> Option<u64>,
    ) -> Option<RangeInclusive<u64>> {
        let read = |field: Option<(usize, u64)>| {
            field.and_then(|(position, unit_ns)| Some(integer(position)?.saturating_mul(unit_ns)))
        };
        match (read(self.start), read(self.duration), timestamp_ns) {
            (Some(start), _, Some(end)) => Some(start.min(end)..=end),
            (None, Some(duration), Some(end)) => Some(end.saturating_sub(duration)..=end),
            (Some(start), Some(duration), None) => Some(start..=start.saturating_add(duration)),
            _ => None,
        }
    }
}
