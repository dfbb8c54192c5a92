//! Finds the samples that lie in the longest intervals. Which those are is known only at the end,
//! so all samples are kept until then.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::ranking::{Entry, Tallies};
use crate::analysis::history::{Actor, Interval};
use crate::analysis::sorter::Sorter;
use crate::model::meaning::IntervalKind;
use crate::model::{Budget, Charge, Error, Map};

/// Whose samples are those of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Owner {
    Worker,
    Task,
    Thread,
}

#[derive(Clone, Copy, Debug, NoUninit, CheckedBitPattern)]
#[repr(C, packed)]
struct Record {
    entry: Entry,
    origin: u32,
    /// By [`Owner`].
    ids: [u64; 3],
    has_ids: [u8; 3],
}

const OWNERS: [Owner; 3] = [Owner::Worker, Owner::Task, Owner::Thread];

fn ids(actor: &Actor) -> [Option<u64>; 3] {
    [actor.worker, actor.task, actor.thread]
}

pub(super) struct Evidence(Sorter);

impl Evidence {
    pub(super) fn new(budget: &Budget) -> Self {
        Self(Sorter::small(budget))
    }

    pub(super) fn add(&mut self, time_ns: u64, actor: &Actor, entry: Entry) -> Result<(), Error> {
        let (ids, has_ids) =
            (ids(actor).map(Option::unwrap_or_default), ids(actor).map(|id| id.is_some().into()));
        self.0.push(
            time_ns,
            &[bytemuck::bytes_of(&Record { entry, origin: actor.origin as u32, ids, has_ids })],
        )
    }

    /// The samples in each of the `intervals`.
    pub(super) fn find(
        mut self,
        intervals: &[Interval],
        charge: &mut Charge,
    ) -> Result<Vec<Tallies>, Error> {
        let mut wanted = Map::<_, Vec<_>>::default();
        for (index, interval) in intervals.iter().enumerate() {
            let (owner, times) = match (interval.kind, interval.switched_ns) {
                (IntervalKind::Poll | IntervalKind::Park, _) => {
                    (Owner::Worker, interval.start_ns..=interval.end_ns())
                }
                (IntervalKind::Span | IntervalKind::Lifetime, _) => {
                    (Owner::Task, interval.start_ns..=interval.end_ns())
                }
                (IntervalKind::Running, _) => {
                    (Owner::Thread, interval.start_ns..=interval.end_ns())
                }
                (_, Some(switched_ns)) => (Owner::Thread, switched_ns..=switched_ns),
                _ => continue,
            };
            if let Some(id) = ids(&interval.actor)[owner as usize] {
                wanted
                    .entry((interval.actor.origin as u32, owner, id))
                    .or_default()
                    .push((index, times));
            }
        }
        let mut found = Vec::from_iter(intervals.iter().map(|_| Tallies::default()));
        self.0.sort()?;
        self.0.for_each(|time_ns, bytes| {
            let Record { entry, origin, ids, has_ids } =
                bytemuck::checked::pod_read_unaligned(bytes);
            let owners = OWNERS.into_iter().filter(|&owner| has_ids[owner as usize] == 1);
            let candidates = owners
                .filter_map(|owner| wanted.get(&(origin, owner, ids[owner as usize])))
                .flatten();
            candidates
                .filter(|(_, times)| times.contains(&time_ns))
                .try_for_each(|&(index, _)| found[index].add(entry, charge))
        })?;
        Ok(found)
    }
}
