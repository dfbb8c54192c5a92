//! Counts events and bytes by type.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::model::{Consumer, Error, Event, EventType, Interest, Part, Position};

/// A [`Consumer`] that counts events and their bytes by type, and finds the time that they span.
#[derive(Debug, Default)]
pub struct Stats {
    /// By type index.
    types: Vec<Counted>,
    time_span: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Default)]
struct Counted {
    name: String,
    tells_time: bool,
    stats: TypeStats,
}

/// The totals for all types of one name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeStats {
    /// How many events there are.
    pub events: u64,
    /// How many bytes of the input they take, without their schemas and pools.
    pub bytes: u64,
}

impl Stats {
    /// With nothing counted.
    pub fn new() -> Self {
        Self::default()
    }

    /// The totals by name.
    pub fn types(&self) -> BTreeMap<&str, TypeStats> {
        let mut totals = BTreeMap::<_, TypeStats>::new();
        for Counted { name, stats, .. } in
            self.types.iter().filter(|counted| counted.stats.events > 0)
        {
            let total = totals.entry(name.as_str()).or_default();
            total.events += stats.events;
            total.bytes += stats.bytes;
        }
        totals
    }

    /// The earliest and the latest timestamp. Those of symbols and metadata are left out,
    /// as they are not on the trace's clock.
    pub fn time_span_ns(&self) -> Option<RangeInclusive<u64>> {
        self.time_span.map(|(first, last)| first..=last)
    }

    #[inline]
    fn cover(&mut self, (first, last): (u64, u64)) {
        let (earliest, latest) = self.time_span.unwrap_or((first, last));
        self.time_span = Some((earliest.min(first), latest.max(last)));
    }
}

impl Consumer for Stats {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let counted = event_type.slot(&mut self.types);
        counted.name.clone_from(&event_type.name);
        counted.tells_time = event_type.meaning.role.tells_time();
        Interest::Counts
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let Some(counted) = self.types.get_mut(event.event_type.index) else { return Ok(()) };
        counted.stats.events += 1;
        counted.stats.bytes += event.len as u64;
        if let Some(time) = event.timestamp_ns.filter(|_| counted.tells_time) {
            self.cover((time, time));
        }
        Ok(())
    }

    fn fork(&mut self, _: usize) -> Option<Box<dyn Part>> {
        Some(Box::new(Self::new()))
    }

    fn join(
        &mut self,
        part: Box<dyn Any>,
        types: &[&EventType],
        _: &Position,
    ) -> Result<bool, Error> {
        let Ok(part) = part.downcast::<Self>() else { return Ok(false) };
        for (event_type, counted) in types.iter().zip(part.types) {
            self.interest(event_type);
            let stats = &mut self.types[event_type.index].stats;
            (stats.events, stats.bytes) =
                (stats.events + counted.stats.events, stats.bytes + counted.stats.bytes);
        }
        part.time_span.into_iter().for_each(|span| self.cover(span));
        Ok(true)
    }
}
