//! Output that appears under its final name only when it is whole.

mod staged;
#[cfg(feature = "tables")]
pub(crate) mod tables;

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use tracewire_convert::Error;

use crate::outcome::{Exit, Outcome};
use crate::{args, files};
use staged::Staged;

/// Has `write` fill a file, and gives it its name if the outcome is then good.
pub(crate) fn file(
    output: &args::Output,
    outcome: &Outcome,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Exit {
    let path = &output.path;
    conclude(path, outcome, || {
        if files::is_stream(path) {
            if io::stdout().is_terminal() {
                return Err(usage("this is a terminal; redirect it, or give -o a file"));
            }
            write(&mut io::stdout().lock())?;
            return io::stdout().flush().map_err(Error::Write);
        }
        if path.is_dir() {
            return Err(usage("this is a directory, and the output is one file"));
        }
        // It is written to, never replaced.
        if files::is_pipe(path) {
            return write(&mut File::create(path).map_err(Error::Write)?);
        }
        let staged = Staged::new(path, output.force)?;
        write(&mut File::create_new(&staged.draft).map_err(Error::Write)?)?;
        staged.commit(outcome)
    })
}

fn conclude(path: &Path, outcome: &Outcome, make: impl FnOnce() -> Result<(), Error>) -> Exit {
    outcome.set_output(path);
    if let Err(error) = make() {
        outcome.begin_output();
        outcome.fail(&error);
    }
    outcome.exit()
}

fn usage(message: impl Into<String>) -> Error {
    Error::Usage(message.into())
}
