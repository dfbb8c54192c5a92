//! The error that every decoder and encoder returns.

use core::fmt;

/// Why decoding or encoding stopped, and where.
///
/// It is `Copy` and holds no text, so a program that never prints one links no formatting code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    offset: u64,
    detail: u64,
    kind: ErrorKind,
    clue: Clue,
}

/// What an error has to say beside its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Clue {
    None,
    Detail,
    /// The input begins as dial9 files did before March 2026.
    RetiredMagic,
    /// The input begins as gzip does.
    Gzip,
}

impl Error {
    pub(crate) const fn new(kind: ErrorKind, offset: u64) -> Self {
        Self { offset, detail: 0, kind, clue: Clue::None }
    }

    #[cfg(any(feature = "protobuf", feature = "perf"))]
    pub(crate) const fn with_detail(self, detail: u64) -> Self {
        self.with_clue(Clue::Detail, detail)
    }

    pub(crate) const fn with_clue(self, clue: Clue, detail: u64) -> Self {
        Self { detail, clue, ..self }
    }

    /// The cause.
    pub const fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where in the stream the frame or record at fault begins, or would have begun.
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// The tag, id or version at fault, for the kinds that have one.
    pub const fn detail(&self) -> Option<u64> {
        if matches!(self.clue, Clue::Detail) { Some(self.detail) } else { None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at byte {}: {}", self.offset, self.kind)?;
        match (self.clue, self.kind) {
            (Clue::None, _) => Ok(()),
            (Clue::RetiredMagic, _) => {
                f.write_str(" (TOKIOTRC is dial9's retired format, from before March 2026)")
            }
            (Clue::Gzip, _) => f.write_str(" (it looks gzipped: decompress it first)"),
            (Clue::Detail, ErrorKind::UnknownFrameTag) => write!(f, " ({:#04x})", self.detail),
            (Clue::Detail, _) => write!(f, " ({})", self.detail),
        }
    }
}

impl core::error::Error for Error {}

/// What a caller can do about an [`ErrorKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ErrorClass {
    /// The input breaks its format's rules.
    Malformed,
    /// The input ends early. All that came before the cut was sound.
    Truncated,
    /// The input uses a version or a feature that this library does not read.
    Unsupported,
    /// The input may be sound, but it passes one of the [`Limits`](crate::Limits).
    Limit,
    /// Memory that the caller provides ran out. Nothing changed: provide more, and retry.
    Full,
    /// An encoder was asked for something that the format cannot hold. Nothing was written.
    Refused,
    /// An encoder's sink failed.
    Io,
}

/// Declares each kind once, with its class, its stable name and its message.
macro_rules! error_kinds {
    ($($kind:ident: $class:ident, $name:literal, $message:literal;)*) => {
        /// The cause of an [`Error`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "defmt", derive(defmt::Format))]
        #[non_exhaustive]
        pub enum ErrorKind {
            $(#[doc = concat!("`", $name, "`: ", $message, ".")] $kind,)*
            /// `storage_full`: the caller's memory ran out.
            StorageFull(Resource),
        }

        impl ErrorKind {
            /// What a caller can do about it.
            pub const fn class(self) -> ErrorClass {
                match self {
                    $(Self::$kind => ErrorClass::$class,)*
                    Self::StorageFull(_) => ErrorClass::Full,
                }
            }

            /// A stable `snake_case` name, for logs and machine-readable output.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                    Self::StorageFull(_) => "storage_full",
                }
            }
        }

        impl fmt::Display for ErrorKind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$kind => f.write_str($message),)*
                    Self::StorageFull(resource) => write!(f, "storage is full: out of {resource}"),
                }
            }
        }
    };
}

error_kinds! {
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

    // protobuf.
    UnknownWireType: Malformed, "unknown_wire_type", "a protobuf field is a group, or of no known wire type";
    WireTypeMismatch: Malformed, "wire_type_mismatch", "the protobuf field with this number has the wrong wire type";
    LengthOverrun: Malformed, "length_overrun", "a protobuf value runs past the message that holds it";

    // pprof.
    NoStringTable: Malformed, "no_string_table", "the profile has no string table, and may be cut short";
    FirstStringNotEmpty: Malformed, "first_string_not_empty", "the string table does not begin with the empty string";
    UnknownString: Malformed, "unknown_string", "the string table has no such index";
    UnknownLocation: Malformed, "unknown_location", "a sample names a location that the profile lacks";
    UnknownFunction: Malformed, "unknown_function", "a line names a function that the profile lacks";
    ZeroId: Malformed, "zero_id", "a mapping, location or function has the reserved id 0";
    DuplicateId: Malformed, "duplicate_id", "two mappings, locations or functions share an id, as when profiles are joined";
    ValueCount: Malformed, "value_count", "a sample's number of values is zero, or not the number of sample types";
    JoinedProfiles: Malformed, "joined_profiles", "several profiles are joined end to end; read each from its own file";
    ProfileTooLarge: Unsupported, "profile_too_large", "the profile is over 4 GiB";

    // Cells.
    BadChunkLength: Malformed, "bad_chunk_length", "a chunk's length is below its fixed areas, or no multiple of 8";
    TooManyCells: Malformed, "too_many_cells", "a chunk has more cells than its areas hold";
    UnknownCellTag: Malformed, "unknown_cell_tag", "unknown cell tag";
    CellMismatch: Malformed, "cell_mismatch", "the values with this tag are more or fewer than their tags";
    PartialRow: Malformed, "partial_row", "a batch's cells do not make whole rows of the columns named before it";
    LateColumn: Malformed, "late_column", "a column is named in the middle of a result";

    // EventHeader and perf.data.
    BadRecord: Malformed, "bad_record", "a record's size does not fit what it holds";
    BadTracepointName: Malformed, "bad_tracepoint_name", "the tracepoint's name is not of the form Provider_L4K1f";
    LevelMismatch: Malformed, "level_mismatch", "the event's level is not the one in its tracepoint's name";
    UnknownEventFlags: Unsupported, "unknown_event_flags", "the event's header has an unknown flag";
    BadEventHeader: Malformed, "bad_event_header", "the event's header or one of its blocks is incomplete, repeated or invalid";
    NoMetadata: Unsupported, "no_metadata", "the event has no metadata, so its fields need an outside schema";
    BadMetadata: Malformed, "bad_metadata", "a name or field definition is incomplete, or declares an empty struct or fixed array";
    ValueOverrun: Malformed, "value_overrun", "a value runs past the end of its event";
    TooMuchWork: Limit, "too_much_work", "an event expands to more than the limit allows for its size";
    BadPerfHeader: Malformed, "bad_perf_header", "the perf.data header has an impossible size or section";
    BadPerfFeature: Malformed, "bad_perf_feature", "the tracing data, event names or clock of the perf.data file are damaged";
    DuplicateSampleId: Malformed, "duplicate_sample_id", "a sample id is listed twice";
    UnknownSampleId: Malformed, "unknown_sample_id", "the sample cannot be matched to any event attr";
    UnfinishedPerfFile: Truncated, "unfinished_perf_file", "perf record is still running or was killed, so the file has no event names or formats";
    CompressedRecords: Unsupported, "compressed_records", "the records are compressed with zstd (perf record -z)";
    PerfDirectory: Unsupported, "perf_directory", "the samples are in other files (perf record --threads); perf inject -i DIR -o - joins them";

    // dial9.
    UnknownFrameTag: Malformed, "unknown_frame_tag", "unknown frame tag";
    UnknownTypeId: Malformed, "unknown_type_id", "no schema in this batch has the event's type id";
    ConflictingSchema: Malformed, "conflicting_schema", "a type id is given a second, different schema";
    TimestampOverflow: Malformed, "timestamp_overflow", "a timestamp passes 2^64-1";
}

/// The part of the caller's memory that ran out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Resource {
    /// Slots for schemas, their fields and their annotations.
    SchemaSlots,
    /// Slots for pooled strings.
    StringSlots,
    /// Slots for pooled stacks.
    StackSlots,
    /// The arena for names and pooled strings.
    Text,
    /// The arena for pooled stacks, and for text that is not UTF-8.
    Bytes,
    /// The buffer in which a frame is put together.
    Buffer,
    /// Slots for the index of a format that is read in two passes.
    IndexSlots,
    /// Heap storage reached [`Limits::max_storage`](crate::Limits::max_storage), or the
    /// allocator refused.
    Heap,
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SchemaSlots => "schema slots",
            Self::StringSlots => "string slots",
            Self::StackSlots => "stack slots",
            Self::Text => "room for text",
            Self::Bytes => "room for bytes",
            Self::Buffer => "room in the frame buffer",
            Self::IndexSlots => "index slots",
            Self::Heap => "heap below the storage limit",
        })
    }
}
