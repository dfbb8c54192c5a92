//! How much each worker, executor and CPU had to do.
//!
//! What one did is known for its finished intervals, and between two of those that follow one
//! another in one segment. Two files can be of two runs, with any time between.

use super::findings::{Busy, Process};
use crate::analysis::history::Interval;
use crate::analysis::intervals::id_text;
use crate::model::meaning::IntervalKind;
use crate::model::{Charge, Error, Map};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Unit {
    Worker(u64),
    Executor(u64),
    Cpu(u32),
}

#[derive(Default)]
struct Account {
    /// The segment and the end of its last interval, if that was finished.
    last: Option<(u32, u64)>,
    known_ns: u64,
    working_ns: u64,
    resting_ns: u64,
}

#[derive(Default)]
pub(super) struct Load {
    /// By origin and unit.
    accounts: Map<(usize, Unit), Account>,
}

impl Load {
    #[inline]
    pub(super) fn add(&mut self, interval: &Interval, charge: &mut Charge) -> Result<(), Error> {
        let unit = match (interval.kind, interval.actor.worker, interval.cpu) {
            (IntervalKind::Poll | IntervalKind::Park, Some(worker), _) => Unit::Worker(worker),
            (IntervalKind::Idle, ..) => Unit::Executor(interval.id),
            (IntervalKind::Running, _, Some(cpu)) => Unit::Cpu(cpu),
            _ => return Ok(()),
        };
        let count = self.accounts.len();
        let account = self.accounts.entry((interval.actor.origin, unit)).or_default();
        let last = account.last.take().filter(|&(segment, _)| segment == interval.segment);
        if interval.is_finished {
            let new_ns = interval
                .end_ns()
                .saturating_sub(last.map_or(interval.start_ns, |(_, end_ns)| end_ns));
            // A handler that breaks into an idle time is work.
            let own_ns = interval.duration_ns - interval.parts.interrupted_ns.unwrap_or(0);
            let sum = if interval.kind.is_rest() {
                &mut account.resting_ns
            } else {
                &mut account.working_ns
            };
            *sum = sum.saturating_add(own_ns.min(new_ns));
            account.known_ns = account.known_ns.saturating_add(new_ns);
            account.last = Some((interval.segment, interval.end_ns()));
        }
        if self.accounts.len() > count { charge.add_item::<(Account, Busy)>(0) } else { Ok(()) }
    }

    pub(super) fn finish(self, process: impl Fn(usize) -> Process) -> Vec<Busy> {
        let mut accounts =
            Vec::from_iter(self.accounts.into_iter().filter(|(_, account)| account.known_ns > 0));
        accounts.sort_unstable_by_key(|(key, _)| *key);
        let mut all = Vec::new();
        for accounts in accounts.chunk_by(|a, b| a.0.0 == b.0.0) {
            // Where no park is recorded, the time between polls may have been one.
            let has_rests = accounts.iter().any(|(_, account)| account.resting_ns > 0);
            all.extend(accounts.iter().map(
                |&((origin, unit), Account { known_ns, working_ns, resting_ns, .. })| {
                    let awake_ns = known_ns.saturating_sub(resting_ns);
                    let (name, busy_ns) = match unit {
                        Unit::Worker(id) => {
                            (format!("worker {id}"), if has_rests { awake_ns } else { working_ns })
                        }
                        Unit::Executor(0) => ("executor".to_owned(), awake_ns),
                        Unit::Executor(id) => (format!("executor {}", id_text(id)), awake_ns),
                        Unit::Cpu(id) => (format!("CPU {id}"), working_ns),
                    };
                    Busy { name, process: process(origin), known_ns, busy_ns }
                },
            ));
        }
        let share = |busy: &Busy| busy.busy_ns as f64 / busy.known_ns as f64;
        all.sort_by(|a, b| share(b).total_cmp(&share(a)));
        all
    }
}
