//! Joins samples to their user frames, which the kernel can leave until a thread returns from it.
//!
//! The frames come later in time. In the file they can come first, if the thread moved to another CPU.

use std::collections::BTreeMap;
use std::mem;

use tracewire::perf::SampleRecord;

use crate::model::{Budget, Charge, Error, Map};

/// The thread, and the cookie that its samples share with their frames.
pub(super) type Cookie = (Option<u32>, u64);

/// A sample that lacks its user frames.
pub(super) struct Waiting {
    record: SampleRecord<'static>,
    body: Box<[u8]>,
    /// The id and the period of each event that it stands for, if it has read counters.
    pub(super) members: Option<Vec<(u64, u64)>>,
}

impl Waiting {
    pub(super) fn new(record: SampleRecord<'_>, members: Option<Vec<(u64, u64)>>) -> Self {
        Self { record: record.with_body(&[]), body: record.body().into(), members }
    }

    pub(super) fn record(&self) -> SampleRecord<'_> {
        self.record.with_body(&self.body)
    }

    /// Its members take no more than their counters do in its body.
    fn size(&self) -> usize {
        Charge::size_of::<(Cookie, [Self; 2])>() + 2 * self.body.len()
    }
}

pub(super) struct Deferred {
    waiting: BTreeMap<Cookie, Vec<Waiting>>,
    waiting_size: usize,
    /// The latest frames, and those before them, which are forgotten next.
    frames: [Map<Cookie, Vec<u64>>; 2],
    frames_size: usize,
    /// What each of the three may take.
    share: usize,
    charge: Charge,
}

impl Deferred {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            waiting: BTreeMap::new(),
            waiting_size: 0,
            frames: Default::default(),
            frames_size: 0,
            share: budget.share(16, 16 << 20),
            charge: budget.charge("the deferred call chains"),
        }
    }

    pub(super) fn frames(&self, cookie: Cookie) -> Option<&[u64]> {
        self.frames.iter().find_map(|frames| frames.get(&cookie)).map(Vec::as_slice)
    }

    /// Returns the samples that were waiting for these frames.
    pub(super) fn add_frames(
        &mut self,
        cookie: Cookie,
        frames: Vec<u64>,
    ) -> Result<Vec<Waiting>, Error> {
        if self.frames_size > self.share {
            (self.frames, self.frames_size) = ([Map::default(), mem::take(&mut self.frames[0])], 0);
        }
        self.frames_size += Charge::size_of::<(Cookie, Vec<u64>)>() + 8 * frames.capacity();
        self.frames[0].insert(cookie, frames);
        let ready = self.waiting.remove(&cookie).unwrap_or_default();
        self.waiting_size -= ready.iter().map(Waiting::size).sum::<usize>();
        self.charge().map(|()| ready)
    }

    pub(super) fn wait(&mut self, cookie: Cookie, sample: Waiting) -> Result<(), Error> {
        self.waiting_size += sample.size();
        self.waiting.entry(cookie).or_default().push(sample);
        self.charge()
    }

    /// Whether so many wait that their frames must have been lost.
    pub(super) fn is_full(&self) -> bool {
        self.waiting_size > self.share
    }

    pub(super) fn give_up(&mut self) -> impl Iterator<Item = Waiting> + use<> {
        self.waiting_size = 0;
        mem::take(&mut self.waiting).into_values().flatten()
    }

    fn charge(&mut self) -> Result<(), Error> {
        let older = if self.frames[1].is_empty() { 0 } else { self.share };
        self.charge.raise_to(self.waiting_size + self.frames_size + older)
    }
}
