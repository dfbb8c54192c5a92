//! The causes that all formats share, and those of dial9, which is always built.
//!
//! Any other format declares its own in a file beside this one, and gets one variant here.

use super::class::error_kinds;
use super::resource::Resource;

error_kinds! {
    /// The cause of an [`Error`](crate::Error).
    pub enum ErrorKind {
        // Any format.
        Truncated: Truncated, "truncated", "the input is cut short";
        BadMagic: Malformed, "bad_magic", "the input does not begin with the format's magic";
        UnsupportedVersion: Unsupported, "unsupported_version", "unsupported format version";
        VarintOverflow: Malformed, "varint_overflow", "a varint has more than 64 bits or 10 bytes";
        UnknownFieldType: Malformed, "unknown_field_type", "unknown field type";
        FrameTooLarge: Limit, "frame_too_large", "a frame is larger than the limit";
        TooDeep: Limit, "too_deep", "values nest deeper than the limit";
        Internal: Unsupported, "internal", "a parser failed and gave no cause, which is a bug in tracewire";

        // Any encoder.
        SinkFull: Full, "sink_full", "the sink has no room for the frame";
        SinkFailed: Io, "sink_failed", "the sink could not be written";
        ValueMismatch: Refused, "value_mismatch", "the values do not match the schema";
        Unrepresentable: Refused, "unrepresentable", "the format cannot hold this name, count or value";

        // dial9.
        UnknownFrameTag: Malformed, "unknown_frame_tag", "unknown frame tag";
        UnknownTypeId: Malformed, "unknown_type_id", "no schema in this batch has the event's type id";
        ConflictingSchema: Malformed, "conflicting_schema", "a type id is given a second, different schema";
        EventTooLarge: Limit, "event_too_large", "the pooled values of an event come to more than the limit on a frame";
        TimestampOverflow: Malformed, "timestamp_overflow", "a timestamp is outside 0 to 2^64-1";
    }
    nested {
        /// `storage_full`: the caller's memory ran out.
        StorageFull(Resource): "{}";
        /// A cause that belongs to the `protobuf` feature.
        #[cfg(feature = "protobuf")]
        Protobuf(super::protobuf::ProtobufErrorKind): "{}";
        /// A cause that belongs to the `pprof` feature.
        #[cfg(feature = "pprof")]
        Pprof(super::pprof::PprofErrorKind): "{}";
        /// A cause that belongs to the `cells` feature.
        #[cfg(feature = "cells")]
        Cells(super::cells::CellsErrorKind): "{}";
        /// A cause that belongs to the `eventheader` feature.
        #[cfg(feature = "eventheader")]
        EventHeader(super::eventheader::EventHeaderErrorKind): "{}";
        /// A cause that belongs to the `perf` feature.
        #[cfg(feature = "perf")]
        Perf(super::perf::PerfErrorKind): "{}";
        /// A cause that belongs to the `ctf` feature.
        #[cfg(feature = "ctf")]
        Ctf(super::ctf::CtfErrorKind): "{}";
        /// A cause that belongs to the `link` feature.
        #[cfg(feature = "link")]
        Link(super::link::LinkErrorKind): "{}";
    }
}
