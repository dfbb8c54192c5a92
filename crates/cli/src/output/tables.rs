//! Output that is a directory of tables.

use std::fs;
use std::path::Path;

use tracewire_convert::Error;
use walkdir::WalkDir;

use super::staged::{Staged, workshop};
use super::{conclude, usage};
use crate::outcome::{Exit, Outcome};
use crate::{args, files};

/// Has `write` fill an empty directory, and gives it its name if the outcome is then good.
/// `--force` replaces a directory only if it holds nothing but tables.
pub(crate) fn directory(
    output: &args::Output,
    outcome: &Outcome,
    write: impl FnOnce(&Path) -> Result<(), Error>,
) -> Exit {
    let path = &output.path;
    conclude(path, outcome, || {
        require_directory(path)?;
        let staged = Staged::new(path, output.force)?;
        if path.exists() {
            require_only_tables(path)?;
        }
        fs::create_dir(&staged.draft).map_err(Error::Write)?;
        write(&staged.draft)?;
        staged.commit(outcome)
    })
}

/// Has `write` fill an empty directory, and adds its files to those in the output if the outcome
/// is then good. Other runs may be doing the same.
pub(crate) fn addition(
    output: &args::Output,
    outcome: &Outcome,
    write: impl FnOnce(&Path) -> Result<(), Error>,
) -> Exit {
    let path = &output.path;
    conclude(path, outcome, || {
        require_directory(path)?;
        fs::create_dir_all(path).map_err(Error::Write)?;
        let mut staged = Staged::new(&path.join("addition"), true)?;
        staged.destination.clone_from(path);
        write(&staged.draft)?;
        if !staged.is_ready(outcome)? {
            return Ok(());
        }
        let mut moves = Vec::new();
        for entry in WalkDir::new(&staged.draft) {
            let draft = entry.map_err(|error| Error::Write(error.into()))?.into_path();
            let Some(name) = draft.strip_prefix(&staged.draft).ok().filter(|_| draft.is_file())
            else {
                continue;
            };
            if !output.force && path.join(name).exists() {
                let name = name.display();
                return Err(usage(format!(
                    "these very rows are in {name} already; --force replaces them"
                )));
            }
            moves.push((path.join(name), draft));
        }
        let _no_signal_meanwhile = workshop();
        let mut outcomes = moves.iter().map(|(to, from)| {
            to.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(from, to)
        });
        outcomes.try_for_each(|outcome| outcome.map_err(Error::Write))
    })
}

fn require_directory(path: &Path) -> Result<(), Error> {
    if files::is_stream(path) || (path.exists() && !path.is_dir()) {
        return Err(usage("tables are written to a directory, and this is not one"));
    }
    Ok(())
}

/// A slip of `-o` must not cost anyone a directory of other things.
fn require_only_tables(directory: &Path) -> Result<(), Error> {
    for entry in WalkDir::new(directory) {
        let entry = entry.map_err(|error| Error::Write(error.into()))?;
        let extension = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_dir() && extension != "parquet" && extension != "arrow" {
            let stranger = entry.path().display();
            return Err(usage(format!("not replaced, as {stranger} is not a table")));
        }
    }
    Ok(())
}
