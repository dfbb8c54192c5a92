//! What is said on standard error, and the exit status.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tracewire_convert::formats::FORMATS;
use tracewire_convert::model::{Error, Status, printable};

use crate::progress::Progress;
use crate::text;

/// How a run ends, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exit {
    Done,
    Truncated,
    BadInput,
    Trouble,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::BadInput => 1,
            Exit::Trouble => 2,
            Exit::Truncated => 3,
        })
    }
}

const STANDARD_INPUT: &str = "standard input";
const STANDARD_OUTPUT: &str = "standard output";

/// Tells the user how each input went, and remembers the worst.
#[derive(Debug)]
pub(crate) struct Outcome {
    /// Whether truncated input is an error.
    pub(crate) is_strict: bool,
    /// Whether the command has the flags that get past an error.
    pub(crate) has_reading_flags: bool,
    exit: Cell<Exit>,
    /// What the next messages are about.
    name: RefCell<String>,
    /// What a failure to write is about.
    output: RefCell<String>,
    pub(crate) progress: Progress,
}

impl Outcome {
    pub(crate) fn new() -> Self {
        Self {
            is_strict: false,
            has_reading_flags: false,
            exit: Cell::new(Exit::Done),
            name: RefCell::default(),
            output: RefCell::new(STANDARD_OUTPUT.to_owned()),
            progress: Progress::hidden(),
        }
    }

    pub(crate) fn exit(&self) -> Exit {
        self.exit.get()
    }

    /// Says which file the next messages are about.
    pub(crate) fn begin(&self, path: &Path) {
        self.name.replace(input_name(path));
    }

    /// Says that the next messages are about no one file.
    pub(crate) fn begin_all(&self) {
        self.name.borrow_mut().clear();
    }

    /// Says where the data goes, if not to standard output.
    pub(crate) fn set_output(&self, path: &Path) {
        self.output.replace(text::name(path, STANDARD_OUTPUT));
    }

    /// Says that the next messages are about the output.
    pub(crate) fn begin_output(&self) {
        self.name.borrow_mut().clone_from(&self.output.borrow());
    }

    /// The current file's name, which is not fit for a terminal.
    pub(crate) fn name(&self) -> String {
        self.name.borrow().clone()
    }

    pub(crate) fn fail(&self, error: &Error) {
        let exit = match error {
            Error::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => return,
            Error::Input(fault) if fault.status() != Status::Truncated => Exit::BadInput,
            Error::Input(_) if self.is_strict => Exit::Truncated,
            Error::Input(_) => return self.say("warning", error),
            _ => Exit::Trouble,
        };
        self.exit.set(self.exit.get().max(exit));
        if matches!(error, Error::Write(_)) {
            self.begin_output();
        }
        let has_flag = self.has_reading_flags
            || error.fault().is_some_and(|it| it.name() == "input_too_large");
        let advice = if has_flag { advice(error) } else { String::new() };
        self.say("error", &format_args!("{error}{advice}"));
    }

    /// Takes the count of an input's datasets that were left out, each with a warning.
    pub(crate) fn skipped(&self, count: u64) {
        if self.is_strict && count > 0 {
            self.exit.set(self.exit.get().max(Exit::Truncated));
            self.say(
                "error",
                &format_args!("{count} of the datasets would be lost; --ignore leaves one out"),
            );
        }
    }

    /// Prints a command's result.
    pub(crate) fn print(&self, text: impl Display) {
        if let Err(error) = self.progress.aside(|| writeln!(io::stdout().lock(), "{text}")) {
            self.fail(&Error::Write(error));
        }
    }

    pub(crate) fn say(&self, level: &str, message: &dyn Display) {
        let name = self.name.borrow();
        let colon = if name.is_empty() { "" } else { ": " };
        let line = printable(&format!("{level}: {name}{colon}{message}"));
        // With standard error gone there is no one left to tell.
        let _ = self.progress.aside(|| io::stderr().write_all(format!("{line}\n").as_bytes()));
    }
}

/// It is not fit for a terminal.
pub(crate) fn input_name(path: &Path) -> String {
    text::name(path, STANDARD_INPUT)
}

/// The flag that gets past an error.
fn advice(error: &Error) -> String {
    let flag = match error.fault().filter(|fault| !fault.has_cure()).map(|fault| fault.name()) {
        Some("frame_too_large") => {
            return "; --max-frame raises it, and if a length is damaged, --recover goes on past it".to_owned();
        }
        Some("too_deep") => "--max-depth",
        Some("too_much_work") => "--max-expansion",
        Some("storage_full") => "--max-storage",
        Some("input_too_large") => "--max-input",
        Some("bad_magic") => {
            let formats: Vec<_> = FORMATS.iter().map(|format| format.name()).collect();
            return format!("; to name its format, pass --format {}", formats.join("|"));
        }
        Some("bad_chunk_length" | "too_many_cells") => {
            return "; if it was written with other sizes, pass --cell-layout".to_owned();
        }
        Some("bad_event_header" | "bad_metadata" | "value_overrun" | "unknown_sample_id") => {
            return "; --recover goes on at the next event".to_owned();
        }
        Some(
            "bad_packet_magic" | "bad_packet_size" | "packet_in_padding" | "unknown_stream_id"
            | "event_overrun",
        ) => {
            return "; --recover goes on at the next packet".to_owned();
        }
        Some("unknown_event_id" | "unknown_variant_tag") => {
            return "; if the metadata is the right one and the stream has packets, --recover goes on at the next".to_owned();
        }
        Some("row_too_large") => {
            return "; --max-storage raises it, and --event can leave it out".to_owned();
        }
        Some("too_many_columns") => {
            return "; --event can leave it out".to_owned();
        }
        Some(
            "unknown_frame_tag" | "unknown_type_id" | "unknown_field_type" | "conflicting_schema"
            | "timestamp_overflow" | "unfinished_frame",
        ) => {
            return "; --recover goes on at the next header".to_owned();
        }
        _ => return String::new(),
    };
    format!("; {flag} raises it")
}
