//! What can go wrong, sorted by who can mend it.

use std::{env, fmt, io};

use tracewire::sink::IoSink;
use tracewire::{ErrorClass, ErrorKind};

/// Why a conversion stopped.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// The input's content is at fault.
    Input(Fault),
    /// The input could not be read.
    Read(io::Error),
    /// The output, or a temporary file, could not be written.
    Write(io::Error),
    /// What was asked for makes no sense for this input.
    Usage(String),
}

/// A fault in an input's content.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    status: Status,
    name: &'static str,
    message: String,
    has_cure: bool,
}

/// The kinds of verdict on an input that is not sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Status {
    /// It ends early. All that came before the cut was sound.
    Truncated,
    /// It breaks its format's rules, or uses a part of the format that is not supported.
    Malformed,
    /// It passes a limit.
    Limit,
}

impl Status {
    /// `truncated`, `malformed` or `limit`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Truncated => "truncated",
            Self::Malformed => "malformed",
            Self::Limit => "limit",
        }
    }
}

impl Fault {
    /// The kind of verdict.
    pub fn status(&self) -> Status {
        self.status
    }

    /// A stable name for the cause, such as `unknown_frame_tag`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether its message says what to do about it.
    pub fn has_cure(&self) -> bool {
        self.has_cure
    }
}

impl Error {
    /// A fault in the input. `message` gives its place and its cause.
    pub(crate) fn input(status: Status, name: &'static str, message: impl fmt::Display) -> Self {
        Self::Input(Fault { status, name, message: message.to_string(), has_cure: false })
    }

    /// The same for one of the library's kinds.
    pub(crate) fn of_kind(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let status = match kind.class() {
            ErrorClass::Truncated => Status::Truncated,
            ErrorClass::Limit | ErrorClass::Full => Status::Limit,
            _ => Status::Malformed,
        };
        Self::input(status, kind.name(), message)
    }

    /// The same error, whose message says what to do about it.
    pub(crate) fn cured(mut self) -> Self {
        if let Self::Input(fault) = &mut self {
            fault.has_cure = true;
        }
        self
    }

    /// The same error, with more said of a fault in the input.
    pub(crate) fn adding(mut self, more: impl fmt::Display) -> Self {
        if let Self::Input(fault) = &mut self {
            fault.message = format!("{}; {more}", fault.message);
        }
        self
    }

    /// The same error, with the offset that a fault of the budget does not know.
    pub(crate) fn at(mut self, offset: u64) -> Self {
        if let Self::Input(fault) = &mut self
            && fault.status == Status::Limit
            && !["at byte", "in "].iter().any(|place| fault.message.starts_with(place))
        {
            fault.message = format!("at byte {offset}: {}", fault.message);
        }
        self
    }

    /// Whether the input ends early, and all before that is sound.
    pub fn is_truncation(&self) -> bool {
        self.fault().is_some_and(|fault| fault.status == Status::Truncated)
    }

    /// A frame that never ends, though the input goes on behind it. `marker` is what shows that.
    pub(crate) fn bad_length(offset: u64, marker: &str) -> Self {
        let message = format!(
            "at byte {offset}: a frame runs past the end of the input, over {marker}: its length \
             is damaged, or its writer stopped and began again"
        );
        Self::input(Status::Malformed, "unfinished_frame", message)
    }

    /// A temporary file could not be made, written or read back.
    pub(crate) fn temporary(error: io::Error) -> Self {
        let message = format!("a temporary file in {}: {error}", env::temp_dir().display());
        Self::Write(io::Error::new(error.kind(), message))
    }

    /// The fault, if the input's content is to blame.
    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Input(fault) = self { Some(fault) } else { None }
    }
}

/// Why an encoder failed: its writer's own error, if that is the cause.
pub(crate) fn write_error<W: io::Write>(sink: &mut IoSink<W>, error: tracewire::Error) -> Error {
    Error::Write(sink.take_error().unwrap_or_else(|| io::Error::other(error)))
}

impl From<tracewire::Error> for Error {
    fn from(error: tracewire::Error) -> Self {
        Self::of_kind(error.kind(), error)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(fault) => fault.fmt(f),
            Self::Read(error) => write!(f, "cannot read: {error}"),
            Self::Write(error) => write!(f, "cannot write: {error}"),
            Self::Usage(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Fault {}

impl std::error::Error for Error {}
