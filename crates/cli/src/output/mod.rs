//! Output that appears under its final name only when it is whole, and costs no one their data.

mod behind;
pub(crate) mod capture;
mod cleanup;
mod compress;
#[cfg(feature = "tables")]
pub(crate) mod dataset;
mod draft;
pub(crate) mod file;
mod label;
#[cfg(feature = "tables")]
pub(crate) mod tables;

use std::path::Path;

use tracewire_convert::model::{Error, Written};
use tracewire_convert::{Export, Reader};

use crate::job::Job;
use crate::outcome::Exit;
pub(crate) use draft::Draft;

/// Reads the inputs into `export`, and finishes it unless the run has failed. A stream cannot be
/// taken back, so after a fault in an input it still gets all that came before.
fn fill(job: &Job<'_>, mut export: impl Export, is_stream: bool) -> Result<Option<Written>, Error> {
    let new_reader = if export.needs_origins() { Reader::with_origins } else { Reader::new };
    let reader = job.read_with(new_reader, |reader, source| export.add(reader, source));
    let (outcome, exit) = (&job.outcome, job.outcome.exit());
    if exit == Exit::Trouble && is_stream {
        return Ok(None);
    }
    if exit != Exit::Done && !is_stream {
        outcome.begin_output();
        outcome.say("note", &"not written, as the run failed");
        return Ok(None);
    }
    let Some(reader) = reader else { return Ok(None) };
    outcome.progress.writing(|| export.finish(reader)).map(Some)
}

/// Says what an output lacks, once all of it has been written.
fn warn_of(job: &Job<'_>, written: &Written) {
    // An interval can cross a window in which there is no event.
    if written.is_empty {
        job.warn_if_none_selected();
    }
    written.warnings.iter().for_each(|warning| job.outcome.say("warning", warning));
}

/// An input that came out empty by mishap must not cost the user their last good output.
fn require_content(written: &Written) -> Result<(), Error> {
    if written.is_empty {
        return Err(usage("not replaced, as this run has nothing to put in its place"));
    }
    Ok(())
}

fn conclude(path: &Path, job: &Job<'_>, make: impl FnOnce() -> Result<(), Error>) -> Exit {
    job.set_output(path);
    if let Err(error) = make() {
        job.outcome.begin_output();
        job.outcome.fail(&error);
    }
    job.outcome.exit()
}

fn usage(message: impl Into<String>) -> Error {
    Error::Usage(message.into())
}

const EXISTS: &str = "this exists already; --force replaces it";
