//! What is said on standard error, and the exit status.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use tracewire_convert::{Error, Format, Input, Options, Reader, Report, Status};

use crate::files;
use crate::progress::Progress;
use crate::text::{self, printable};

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

/// A trace can have a soft fault in every event, so only so many are shown for each input.
const WARNINGS_SHOWN: u64 = 20;

const STANDARD_INPUT: &str = "standard input";
const STANDARD_OUTPUT: &str = "standard output";

/// Tells the user how each input went, and remembers the worst.
#[derive(Debug)]
pub(crate) struct Outcome {
    strict: bool,
    exit: Cell<Exit>,
    /// The current input, and how many warnings it has had.
    name: RefCell<String>,
    warnings: Cell<u64>,
    /// What a failure to write is about.
    output: RefCell<String>,
    /// How many of the next warnings have been shown before.
    repeats: Cell<u64>,
    /// Whether to show warnings without end, for input that has none.
    endless: Cell<bool>,
    pub(crate) progress: Progress,
}

impl Outcome {
    /// Under `strict`, truncated input is an error.
    pub(crate) fn new(strict: bool) -> Self {
        Self {
            strict,
            exit: Cell::new(Exit::Done),
            name: RefCell::default(),
            warnings: Cell::new(0),
            output: RefCell::new(STANDARD_OUTPUT.to_owned()),
            repeats: Cell::new(0),
            endless: Cell::new(false),
            progress: Progress::hidden(),
        }
    }

    /// Opens an input whose bytes count towards the progress.
    pub(crate) fn open(&self, path: &Path) -> Result<Input<'static>, Error> {
        let source = self.progress.counting(files::source(path)?);
        // A thread would go on reading a pipe after the input has been given up.
        Ok(match files::len(path) {
            Some(_) => Input::threaded(source)?.with_path(path),
            None => Input::new(source),
        })
    }

    pub(crate) fn exit(&self) -> Exit {
        self.exit.get()
    }

    /// A reader whose warnings are shown here.
    pub(crate) fn reader(&self, options: Options) -> Reader<'_> {
        // Each gap is reported, as each is a loss.
        self.endless.set(options.recover);
        Reader::new(options).on_warning(|warning| {
            if let Some(repeats) = self.repeats.get().checked_sub(1) {
                return self.repeats.set(repeats);
            }
            self.warnings.set(self.warnings.get() + 1);
            if self.warnings.get() <= WARNINGS_SHOWN || self.endless.get() {
                self.say("warning", warning);
            }
        })
    }

    /// Leaves out the first warnings of an input that is read again.
    pub(crate) fn skip_warnings(&self, count: u64) {
        self.repeats.set(count);
    }

    /// Says which file the next messages are about.
    pub(crate) fn begin(&self, path: &Path) {
        self.name.replace(text::name(path, STANDARD_INPUT));
        self.warnings.set(0);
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

    /// Runs `job` on each file that `paths` stand for. A bad input does not stop the others, but
    /// an output that fails does, and then this returns false.
    pub(crate) fn for_each_file(
        &self,
        paths: &[impl AsRef<Path>],
        mut job: impl FnMut(&Path) -> Result<Report, Error>,
    ) -> bool {
        for path in paths {
            self.begin(path.as_ref());
            for file in files::expand(path.as_ref())
                .inspect_err(|error| self.fail(error))
                .unwrap_or_default()
            {
                self.begin(&file);
                let error = job(&file).map_or_else(Some, |report| report.error);
                self.end(error.as_ref());
                if matches!(error, Some(Error::Write(_))) {
                    return false;
                }
            }
        }
        true
    }

    /// Says how the current file ended.
    pub(crate) fn end(&self, error: Option<&Error>) {
        if self.warnings.get() > WARNINGS_SHOWN && !self.endless.get() {
            self.say(
                "warning",
                &format_args!("{} more warnings", self.warnings.get() - WARNINGS_SHOWN),
            );
        }
        if let Some(error) = error {
            self.fail(error);
        }
    }

    pub(crate) fn fail(&self, error: &Error) {
        let exit = match error {
            Error::Write(error) if error.kind() == io::ErrorKind::BrokenPipe => return,
            Error::Input(fault) if fault.status() != Status::Truncated => Exit::BadInput,
            Error::Input(_) if self.strict => Exit::Truncated,
            Error::Input(_) => return self.say("warning", error),
            _ => Exit::Trouble,
        };
        self.exit.set(self.exit.get().max(exit));
        if matches!(error, Error::Write(_)) {
            self.begin_output();
        }
        self.say("error", &format_args!("{error}{}", advice(error)));
    }

    /// Prints a command's result.
    pub(crate) fn print(&self, text: impl Display) {
        if let Err(error) = writeln!(io::stdout().lock(), "{text}") {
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

/// The flag that gets past an error.
fn advice(error: &Error) -> String {
    let flag = match error.fault().map(|fault| fault.name()) {
        Some("frame_too_large") => "--max-frame",
        Some("too_deep") => "--max-depth",
        Some("too_much_work") => "--max-expansion",
        Some("storage_full") => "--max-storage",
        Some("input_too_large") => "--max-input",
        Some("bad_magic") => {
            let formats: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
            return format!("; to name its format, pass --format {}", formats.join("|"));
        }
        Some("bad_chunk_length" | "too_many_cells") => {
            return "; if it was written with other sizes, pass --cell-layout".to_owned();
        }
        Some("bad_event_header" | "bad_metadata" | "value_overrun" | "unknown_sample_id") => {
            return "; --recover goes on at the next event".to_owned();
        }
        Some("too_many_columns" | "row_too_large") => {
            return "; --event can leave it out".to_owned();
        }
        Some(
            "unknown_frame_tag" | "unknown_type_id" | "unknown_field_type" | "conflicting_schema"
            | "timestamp_overflow",
        ) => {
            return "; --recover goes on at the next header".to_owned();
        }
        _ => return String::new(),
    };
    format!("; {flag} raises it")
}
