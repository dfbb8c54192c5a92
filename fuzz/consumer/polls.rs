//! A consumer that adds up the time of polls, with the bug that `BUG` names planted in it.

use std::collections::{HashMap, HashSet};
use std::env;
use std::hint::black_box;
use std::sync::LazyLock;

use tracewire::dial9::{Decoder, Event, FrameKind, Storage, StringId, Value};

static BUG: LazyLock<String> = LazyLock::new(|| env::var("BUG").unwrap_or_default());

/// Panics if this is the planted bug, and the trace has what it overlooks.
fn overlook(bug: &str, has_happened: bool) {
    assert!(!has_happened || *BUG != bug, "planted: {bug}");
}

#[derive(Default)]
struct Polls {
    /// When each worker's poll began.
    open: HashMap<u64, u64>,
    ended_tasks: HashSet<u64>,
    /// Each pooled place of spawning, and the batch that it was last seen in.
    places: HashMap<StringId, (Vec<u8>, usize)>,
    batch: usize,
    busy_ns: u64,
}

/// Takes the events up to any error.
pub(crate) fn consume(trace: &[u8]) {
    let (mut decoder, mut polls) = (Decoder::new(trace, Storage::heap()), Polls::default());
    while let Ok(Some(frame)) = decoder.next_frame() {
        match frame.kind() {
            FrameKind::Header => polls.batch += 1,
            FrameKind::Event(event) => _ = polls.add(&event),
            _ => {}
        }
    }
    black_box(polls.busy_ns);
}

impl Polls {
    fn add(&mut self, event: &Event<'_>) -> Option<()> {
        let (time, number) = (event.timestamp_ns()?, |name| event.get(name)?.as_u64());
        match event.name().as_str()? {
            "PollStartEvent" => {
                let worker = number("worker_id")?;
                overlook("real-name", worker > u32::MAX.into());
                overlook("poll-after-end", self.ended_tasks.contains(&number("task_id")?));
                self.open.insert(worker, time);
                if let Value::PooledString(id, Some(text)) = event.get("spawn_loc")? {
                    let old = self.places.insert(id, (text.as_bytes().into(), self.batch));
                    let is_stale =
                        |(old, batch): (Vec<u8>, _)| batch != self.batch && old != text.as_bytes();
                    overlook("pool-id-reused", old.is_some_and(is_stale));
                }
            }
            "PollEndEvent" => {
                let start = self.open.remove(&number("worker_id")?);
                overlook("end-with-no-start", start.is_none());
                overlook("end-before-start", time < start?);
                self.busy_ns = self.busy_ns.saturating_add(time.saturating_sub(start?));
            }
            "TaskTerminateEvent" => _ = self.ended_tasks.insert(number("task_id")?),
            _ => {}
        }
        Some(())
    }
}
