//! The field numbers and constants of Perfetto's trace format, by message.

use crate::analysis::texts::TextId;

pub(super) const TRACE_PACKET: u32 = 1;

/// What an interned text goes by, which is never 0.
#[inline(always)]
pub(super) fn iid(text: TextId) -> u64 {
    u64::from(text) + 1
}

pub(super) mod packet {
    pub(crate) const CLOCK_SNAPSHOT: u32 = 6;
    pub(crate) const TIMESTAMP: u32 = 8;
    pub(crate) const SEQUENCE_ID: u32 = 10;
    pub(crate) const TRACK_EVENT: u32 = 11;
    pub(crate) const INTERNED_DATA: u32 = 12;
    pub(crate) const SEQUENCE_FLAGS: u32 = 13;
    pub(crate) const DEFAULTS: u32 = 59;
    pub(crate) const TRACK_DESCRIPTOR: u32 = 60;
    /// Within the defaults.
    pub(crate) const DEFAULT_CLOCK: u32 = 58;

    pub(crate) const STATE_CLEARED: u64 = 1;
    pub(crate) const NEEDS_STATE: u64 = 2;
}

pub(super) mod clock {
    pub(crate) const IN_SNAPSHOT: u32 = 1;
    pub(crate) const PRIMARY: u32 = 2;
    pub(crate) const ID: u32 = 1;
    pub(crate) const TIMESTAMP: u32 = 2;

    pub(crate) const REALTIME: u64 = 1;
    pub(crate) const MONOTONIC: u64 = 3;
}

pub(super) mod interned {
    pub(crate) const CATEGORY: u32 = 1;
    pub(crate) const EVENT_NAME: u32 = 2;
    pub(crate) const ANNOTATION_NAME: u32 = 3;
    pub(crate) const ANNOTATION_STRING: u32 = 29;
    pub(crate) const ID: u32 = 1;
    pub(crate) const TEXT: u32 = 2;
}

pub(super) mod track {
    pub(crate) const UUID: u32 = 1;
    pub(crate) const NAME: u32 = 2;
    pub(crate) const PARENT_UUID: u32 = 5;
    pub(crate) const COUNTER: u32 = 8;
}

pub(super) mod counter {
    pub(crate) const UNIT: u32 = 3;
    pub(crate) const UNIT_NAME: u32 = 6;

    pub(crate) const NANOSECONDS: u64 = 1;
    pub(crate) const BYTES: u64 = 3;
}

pub(super) mod event {
    pub(crate) const INTERNED_CATEGORY: u32 = 3;
    pub(crate) const ANNOTATION: u32 = 4;
    pub(crate) const TYPE: u32 = 9;
    pub(crate) const INTERNED_NAME: u32 = 10;
    pub(crate) const TRACK_UUID: u32 = 11;
    pub(crate) const COUNTER_VALUE: u32 = 30;
    pub(crate) const DOUBLE_COUNTER_VALUE: u32 = 44;
    pub(crate) const FLOW_ID: u32 = 47;
    pub(crate) const TERMINATING_FLOW_ID: u32 = 48;

    pub(crate) const BEGIN: u64 = 1;
    pub(crate) const END: u64 = 2;
    pub(crate) const INSTANT: u64 = 3;
    pub(crate) const COUNTER: u64 = 4;
}

pub(super) mod annotation {
    pub(crate) const INTERNED_NAME: u32 = 1;
    pub(crate) const BOOL: u32 = 2;
    pub(crate) const UINT: u32 = 3;
    pub(crate) const INT: u32 = 4;
    pub(crate) const DOUBLE: u32 = 5;
    pub(crate) const STRING: u32 = 6;
    pub(crate) const ARRAY_VALUE: u32 = 12;
    pub(crate) const INTERNED_STRING: u32 = 17;
}
