//! How calls end.

use tracewire::{ErrorClass, ErrorKind};

/// How a call ended. Errors are negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Status {
    /// Done.
    TW_OK = 0,
    /// The chunk is used up. Pass the next one, or call `tw_decoder_finish` or `tw_decoder_flush`.
    TW_NEED_MORE = 1,
    /// There is no such item: a container has no more, or a field lacks the name or annotation.
    TW_NONE = 2,
    /// A recovering decoder has skipped some bytes. See `tw_decoder_gap`, and go on.
    TW_GAP = 3,
    /// A pointer is NULL.
    TW_NULL_POINTER = -1,
    /// The memory is smaller than the size query says, or is not aligned to `TW_ALIGNMENT`.
    TW_BAD_MEMORY = -2,
    /// A position or a size is out of range, a type is wrong, or text to write is not UTF-8.
    TW_BAD_ARGUMENT = -3,
    /// The input ends inside a frame. All that came before was sound.
    TW_TRUNCATED = -4,
    /// The input breaks the format's rules.
    TW_MALFORMED = -5,
    /// The input has a version that this library does not read.
    TW_UNSUPPORTED = -6,
    /// A frame is too long, or values nest too deep.
    TW_LIMIT = -7,
    /// One of the sizes is too small for this trace.
    TW_STORAGE_FULL = -8,
    /// The encoder's buffer has no room for the frame. Read from it, and make the call again.
    /// If there is nothing to read, `buffer` is too small for this frame.
    TW_BUFFER_FULL = -9,
    /// The values do not match the type, or the format cannot hold them. They were not written.
    TW_REFUSED = -10,
}

impl From<tracewire::Error> for Status {
    fn from(error: tracewire::Error) -> Self {
        match error.kind().class() {
            _ if error.kind() == ErrorKind::SinkFull => Self::TW_BUFFER_FULL,
            ErrorClass::Truncated => Self::TW_TRUNCATED,
            ErrorClass::Unsupported => Self::TW_UNSUPPORTED,
            ErrorClass::Limit => Self::TW_LIMIT,
            ErrorClass::Full => Self::TW_STORAGE_FULL,
            ErrorClass::Refused => Self::TW_REFUSED,
            _ => Self::TW_MALFORMED,
        }
    }
}

/// Runs the body of a function, which stops with any status but `TW_OK`.
pub(crate) fn run(body: impl FnOnce() -> Result<(), Status>) -> Status {
    body().err().unwrap_or(Status::TW_OK)
}
