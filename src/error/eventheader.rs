//! The causes that belong to the `eventheader` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in an EventHeader event, or in the `.dat` record that carries one.
    pub enum EventHeaderErrorKind {
        BadRecord: Malformed, "bad_record", "a record's size does not fit what it holds";
        BadTracepointName: Malformed, "bad_tracepoint_name", "the tracepoint's name is not of the form Provider_L4K1f";
        LevelMismatch: Malformed, "level_mismatch", "the event's level is not the one in its tracepoint's name";
        UnknownEventFlags: Unsupported, "unknown_event_flags", "the event's header has an unknown flag";
        BadEventHeader: Malformed, "bad_event_header", "the event's header or one of its blocks is incomplete, repeated or invalid";
        NoMetadata: Unsupported, "no_metadata", "the event has no metadata, so its fields need an outside schema";
        BadMetadata: Malformed, "bad_metadata", "a name or field definition is incomplete, or declares an empty struct or fixed array";
        ValueOverrun: Malformed, "value_overrun", "a value runs past the end of its event";
        TooMuchWork: Limit, "too_much_work", "an event expands to more than the limit allows for its size";
    }
}
