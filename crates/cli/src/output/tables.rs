//! Output that is a directory of tables.

use std::fs;
use std::path::{self, Path, PathBuf};

use tracewire_convert::input::display_name;
use tracewire_convert::model::{Error, Written};
use tracewire_convert::outputs::tables::{Stored, TableOptions, Tables};

use super::draft::{Draft, keep_access};
use super::{EXISTS, conclude, fill, require_content, usage, warn_of};
use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files};

/// Writes the job's tables to `output`, if the outcome is good.
///
/// A directory that exists stays the same directory, with its mode and group, and whatever shell is
/// in it. Only its tables change.
pub(crate) fn write(output: &args::Output, job: &Job<'_>, options: TableOptions) -> Exit {
    let path = &output.path;
    conclude(path, job, || {
        require_directory(path)?;
        let (destination, exists) = (path::absolute(path).map_err(Error::Write)?, path.is_dir());
        let parent = destination.parent().filter(|_| !exists).unwrap_or(&destination);
        let to_replace = || if exists { own_tables(path, output.force) } else { Ok(Vec::new()) };
        to_replace()?;
        let draft = Draft::new(parent)?;
        let Some(written) = stage(job, &draft, options)? else { return Ok(()) };
        let (old, new) = (draft.path().join("old"), draft.path().join("new"));
        let directory = if exists { &destination } else { &new };
        draft.publish(&staged_files(&written), |moves| {
            let replaced = to_replace()?;
            if !replaced.is_empty() {
                require_content(&written)?;
            }
            // A table of a new event is as private as any that was there.
            let most_private = replaced.iter().min_by_key(|old| openness(old));
            for table in &written.tables {
                let namesake =
                    replaced.iter().find(|old| old.file_stem() == table.path.file_stem());
                if let Some(old) = namesake.or(most_private) {
                    keep_access(old, &table.staged)?;
                }
            }
            for (number, table) in replaced.iter().enumerate() {
                moves.rename(table, &old.join(number.to_string()))?;
            }
            fs::create_dir_all(directory).map_err(Error::Write)?;
            for table in &written.tables {
                moves.rename(&table.staged, &directory.join(&table.path))?;
            }
            if exists { Ok(()) } else { moves.rename(&new, &destination) }
        })
    })
}

/// What others may do with a file, and then what its group may.
#[cfg(unix)]
fn openness(path: &Path) -> (u32, u32) {
    let mode = path.metadata().map_or(0o777, |found| std::os::unix::fs::MetadataExt::mode(&found));
    (mode & 0o007, mode & 0o070)
}

#[cfg(not(unix))]
fn openness(_: &Path) -> (u32, u32) {
    (0, 0)
}

/// Reads the inputs into tables in `draft`, unless the run fails.
pub(super) fn stage(
    job: &Job<'_>,
    draft: &Draft,
    options: TableOptions,
) -> Result<Option<Written>, Error> {
    let progress = job.outcome.progress.clone();
    let tables = Tables::create(draft.path(), options, job.options.budget())?;
    let tables = tables.on_progress(move |done, all| progress.count_rows(done, all));
    Ok(fill(job, tables, false)?.inspect(|written| warn_of(job, written)))
}

pub(super) fn staged_files(written: &Written) -> Vec<&Path> {
    written.tables.iter().map(|table| table.staged.as_path()).collect()
}

pub(super) fn require_directory(path: &Path) -> Result<(), Error> {
    if files::is_stream(path) || (path.symlink_metadata().is_ok() && !path.is_dir()) {
        return Err(usage("tables are written to a directory, and this is not one"));
    }
    Ok(())
}

/// The tables to replace. Fails if the directory has anything else but hidden files, as a slip of
/// `-o` must not cost anyone their data.
fn own_tables(directory: &Path, force: bool) -> Result<Vec<PathBuf>, Error> {
    let mut tables = Vec::new();
    for entry in directory.read_dir().map_err(Error::Write)? {
        let entry = entry.map_err(Error::Write)?;
        if entry.file_name().as_encoded_bytes().starts_with(b".") {
            continue;
        }
        match Stored::of(&entry.path()) {
            Stored::Table => tables.push(entry.path()),
            Stored::Part => {
                return Err(usage(
                    "this is a dataset or a part of one; --partition adds to a dataset",
                ));
            }
            Stored::Other => {
                return Err(usage(format!(
                    "this exists already, and {} is not a table that tracewire wrote; choose another directory",
                    display_name(&entry.path())
                )));
            }
        }
    }
    if force || tables.is_empty() { Ok(tables) } else { Err(usage(EXISTS)) }
}
