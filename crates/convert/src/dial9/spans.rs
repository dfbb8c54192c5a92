//! The two ways in which dial9 writes a span: as a pair of events, and as one.

use std::ops::RangeInclusive;

use crate::{EventType, Field};

/// An event's part in a span that is written as several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    Enter,
    Exit,
    /// The span's id may be used again.
    Close,
}

impl Edge {
    pub(crate) fn of(type_name: &str) -> Option<Self> {
        [("SpanEnter", Self::Enter), ("SpanExit", Self::Exit), ("SpanClose", Self::Close)]
            .into_iter()
            .find_map(|(prefix, edge)| {
                let site = type_name.strip_prefix(prefix)?;
                (site == "Event" || site.starts_with(':') || site.starts_with("__")).then_some(edge)
            })
    }
}

/// How to find the start of a span that is one event, stamped at its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Timing {
    start: Option<Scaled>,
    duration: Option<Scaled>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Scaled {
    position: usize,
    unit_ns: u64,
}

impl Timing {
    pub(crate) fn of(event_type: &EventType) -> Option<Self> {
        let field = |role| {
            let position = position_of_role(event_type, role)?;
            Some(Scaled { position, unit_ns: unit_ns(&event_type.fields[position])? })
        };
        let (start, duration) = (field("span.start"), field("span.duration"));
        start.or(duration).map(|_| Self { start, duration })
    }

    /// The time that an event covers, unless it leaves that out. `integer` reads it by position.
    pub(crate) fn extent(
        self,
        end_ns: u64,
        integer: impl Fn(usize) -> Option<u64>,
    ) -> Option<RangeInclusive<u64>> {
        let read = |field: Scaled| Some(integer(field.position)?.saturating_mul(field.unit_ns));
        let from_duration = || Some(end_ns.saturating_sub(self.duration.and_then(read)?));
        Some(self.start.and_then(read).or_else(from_duration)?.min(end_ns)..=end_ns)
    }
}

/// The field that has a `dial9.role`, such as `span.name`.
pub(crate) fn position_of_role(event_type: &EventType, role: &str) -> Option<usize> {
    let has_role =
        |field: &Field| field.annotations.get("dial9.role").is_some_and(|found| found == role);
    event_type.fields.iter().position(has_role)
}

fn unit_ns(field: &Field) -> Option<u64> {
    match field.annotations.get("unit").map_or("ns", String::as_str) {
        "ns" => Some(1),
        "us" => Some(1_000),
        "ms" => Some(1_000_000),
        "s" => Some(1_000_000_000),
        _ => None,
    }
}
