//! What a report has found. It serializes as the JSON of `tracewire report --json`.
//!
//! Text comes from the trace, and is not fit for a terminal. What is not known is `None`.

use indexmap::IndexMap;
use serde::Serialize;

/// What took the time and the memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// How long the window lasts, or else the trace.
    pub duration_ns: Option<u64>,
    /// When that begins, in nanoseconds since 1970.
    pub wall_time_ns: Option<i128>,
    /// All that have events.
    pub processes: Vec<Process>,
    /// By the name of their kind.
    pub intervals: IndexMap<&'static str, Intervals>,
    /// The workers, executors and CPUs, the busiest first.
    pub busy: Vec<Busy>,
    /// By what their samples measure, such as `cpu`, `switches`, `alloc_space` and `inuse_space`.
    pub profiles: IndexMap<String, Ranking>,
    /// What the trace cannot tell, in sentences.
    pub unknown: Vec<String>,
}

/// One process, or one boot of a device.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Process {
    /// A name that no other in the run has. It begins with its host's.
    pub process: String,
    /// Where it ran.
    pub host: Option<String>,
}

/// The intervals of one kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Intervals {
    /// Whether they are times with nothing to do, such as parks.
    #[serde(skip)]
    pub is_rest: bool,
    /// Of those that are finished.
    #[serde(flatten)]
    pub all: Distribution,
    /// The same for each name, with the longest first.
    pub names: IndexMap<String, Distribution>,
    /// The longest that are finished.
    pub longest: Vec<Longest>,
    /// How many have no end, and so are in no other figure.
    pub unfinished: u64,
}

/// How long some intervals took. Percentiles are within half a percent.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Distribution {
    /// How many there are.
    pub count: u64,
    /// Their sum.
    pub total_ns: u128,
    /// The median.
    pub p50_ns: Option<u64>,
    /// The 90th percentile.
    pub p90_ns: Option<u64>,
    /// The 99th.
    pub p99_ns: Option<u64>,
    /// The longest.
    pub max_ns: Option<u64>,
    /// How many are under 1 µs, under 10 µs and so on. The last are of a second or more.
    pub histogram: [u64; 8],
}

/// One interval, and the evidence of where its time went.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Longest {
    /// Such as a task's spawn location.
    pub name: String,
    /// Of the part that lies in the window.
    pub duration_ns: u64,
    /// On its process's clock.
    pub start_ns: u64,
    /// The same moment after the earliest event of all the inputs.
    pub elapsed_ns: u64,
    /// The same since 1970.
    pub wall_time_ns: Option<i128>,
    /// Whether the window has cut it.
    pub clipped: bool,
    /// Whose it is.
    #[serde(flatten)]
    pub process: Process,
    /// The task that it is of.
    pub task_id: Option<u64>,
    /// The worker on which it began.
    pub worker_id: Option<u64>,
    /// The thread that was that worker.
    pub thread_id: Option<u64>,
    /// The least and the most of a poll that its thread can have spent on a CPU.
    pub on_cpu_ns: Option<[u64; 2]>,
    /// The part of a span in which its task was polled.
    pub polled_ns: Option<u64>,
    /// The part of a span in which its task waited for a worker, or of a park in which its thread waited for a CPU.
    pub ready_ns: Option<u64>,
    /// The part of a turn that interrupts took.
    pub interrupted_ns: Option<u64>,
    /// The samples that are known to lie in it.
    pub profiles: IndexMap<String, Ranking>,
}

/// How much a worker, an executor or a CPU had to do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Busy {
    /// Such as `worker 3`.
    pub name: String,
    /// Whose it is.
    #[serde(flatten)]
    pub process: Process,
    /// The time for which it is known what it did.
    pub known_ns: u64,
    /// The part of that in which it had something to do.
    pub busy_ns: u64,
}

/// Where the samples of one kind were taken.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// That of the totals, such as `nanoseconds` or `bytes`.
    pub unit: String,
    /// How many samples there are. A profile does not say.
    pub samples: Option<u64>,
    /// What they stand for, unless the trace lacks their rate.
    pub total: Option<i64>,
    /// The heaviest first.
    pub functions: Vec<Function>,
}

/// The samples in one function of the program's own, and in the library code that it calls.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Function {
    /// Its name, or its address if it has none.
    pub function: String,
    /// Where it was in its heaviest stack, as `file:line`.
    pub location: Option<String>,
    /// The function that it was calling in more than half of them.
    pub calls: Option<String>,
    /// How many there are.
    pub samples: Option<u64>,
    /// What they stand for.
    pub total: Option<i64>,
    /// Their part of all the samples' weight, from 0 to 1.
    pub share: f64,
    /// Its heaviest stack, leaf first.
    pub stack: Vec<String>,
}
