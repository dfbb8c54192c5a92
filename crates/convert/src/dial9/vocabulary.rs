//! What dial9's built-in events mean. Types and fields go by name, as their ids and widths vary.

use std::borrow::Cow;

use tracewire::dial9;

use crate::{Event, Value};

/// The types that describe other events, and so outlive any filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Context {
    /// Names an address. See [`Symbol`].
    Symbol,
    /// Ties the trace's clock to Unix time. See [`Anchor`].
    Anchor,
    /// Keys and values about the process. See [`metadata`].
    Metadata,
}

impl Context {
    pub(crate) fn of(type_name: &str) -> Option<Self> {
        match type_name {
            "SymbolTableEntry" | "CallframeDefEvent" => Some(Self::Symbol),
            "ClockSyncEvent" => Some(Self::Anchor),
            "SegmentMetadataEvent" => Some(Self::Metadata),
            _ => None,
        }
    }
}

/// Whether a type's timestamps are on the trace's clock. Symbols are stamped 0, and old traces
/// stamp their metadata with Unix time.
pub(crate) fn tells_time(type_name: &str) -> bool {
    !matches!(Context::of(type_name), Some(Context::Symbol | Context::Metadata))
}

/// Worker ids that stand for no one thread.
pub(crate) const BLOCKING_POOL: u64 = 254;
pub(crate) const UNKNOWN_WORKER: u64 = 255;

pub(crate) fn is_worker(id: u64) -> bool {
    !matches!(id, BLOCKING_POOL | UNKNOWN_WORKER)
}

/// The names that a symbol's address has had.
pub(crate) const SYMBOL_ADDRESS: [&str; 2] = ["addr", "address"];

/// One function at an address. An address has one for each level of inlining.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Symbol<'a> {
    /// Equal to an address in a stack, with no adjustment.
    pub(crate) address: u64,
    /// 0 for the function that holds the code, and more for those inlined into it.
    pub(crate) inline_depth: u64,
    pub(crate) name: &'a str,
    /// Empty if unknown.
    pub(crate) file: &'a str,
    /// 0 if unknown.
    pub(crate) line: u64,
}

impl<'a> Symbol<'a> {
    /// Reads an event of [`Context::Symbol`], in its current form or its earliest.
    pub(crate) fn of(event: &Event<'a>) -> Option<Self> {
        let text = |name| event.get(name).and_then(Value::as_str);
        let number = |name| event.get(name).and_then(Value::as_u64);
        let (file, line) = match text("location") {
            Some(location) => location
                .rsplit_once(':')
                .and_then(|(file, line)| Some((file, line.parse().ok()?)))
                .unwrap_or((location, 0)),
            None => (text("source_file").unwrap_or(""), number("source_line").unwrap_or(0)),
        };
        Some(Self {
            address: SYMBOL_ADDRESS.into_iter().find_map(number)?,
            inline_depth: number("inline_depth").unwrap_or(0),
            name: text("symbol_name").or_else(|| text("symbol"))?,
            file,
            line,
        })
    }
}

/// One moment on both the trace's clock and the wall clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Anchor {
    pub(crate) timestamp_ns: u64,
    pub(crate) unix_ns: u64,
}

impl Anchor {
    /// Reads an event of [`Context::Anchor`].
    pub(crate) fn of(event: &Event<'_>) -> Option<Self> {
        let unix_ns = event.get("realtime_ns")?.as_u64()?;
        Some(Self { timestamp_ns: event.timestamp_ns?, unix_ns })
    }

    /// The Unix time of a timestamp, which may lie before the anchor, if it fits.
    #[inline]
    pub(crate) fn to_unix_ns(self, timestamp_ns: u64) -> Option<i64> {
        let elapsed = i128::from(timestamp_ns) - i128::from(self.timestamp_ns);
        (i128::from(self.unix_ns) + elapsed).try_into().ok()
    }
}

/// The keys and values in an event of [`Context::Metadata`].
pub(crate) fn metadata<'a>(
    event: &Event<'a>,
) -> impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)> + use<'a> {
    let entries = match event.get("entries") {
        Some(Value::Nested(dial9::Value::StringMap(entries))) => Some(entries.iter()),
        _ => None,
    };
    entries.into_iter().flatten().map(|(key, text)| (key.to_string_lossy(), text.to_string_lossy()))
}
