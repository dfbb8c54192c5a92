//! What can go wrong, sorted by who can mend it.

use std::{env, fmt, io};

use tracewire::ErrorClass;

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
}

impl Error {
    /// A fault in the input. `message` gives its place and its cause.
    pub(crate) fn input(status: Status, name: &'static str, message: impl fmt::Display) -> Self {
        Self::Input(Fault { status, name, message: message.to_string() })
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

impl From<tracewire::Error> for Error {
    fn from(error: tracewire::Error) -> Self {
        let status = match error.kind().class() {
            ErrorClass::Truncated => Status::Truncated,
            ErrorClass::Limit | ErrorClass::Full => Status::Limit,
            _ => Status::Malformed,
        };
        Self::input(status, error.kind().name(), error)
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
