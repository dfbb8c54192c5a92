//! Output that is added to a dataset, while other runs may be doing the same.

use std::fs::{self, File};
use std::hash::Hasher;
use std::io;
use std::path::Path;

use tracewire_convert::input::FileId;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::tables::{Dataset, TableOptions};

use super::cleanup::Temporary;
use super::draft::Draft;
use super::tables::{require_directory, stage, staged_files};
use super::{conclude, usage};
use crate::args;
use crate::job::Job;
use crate::outcome::Exit;

/// Adds the rows that `dataset` lacks, if the outcome is good. No file is ever replaced.
pub(crate) fn add(
    output: &args::Output,
    job: &Job<'_>,
    dataset: &Dataset,
    mut options: TableOptions,
) -> Exit {
    let root = &output.path;
    conclude(root, job, || {
        require_directory(root)?;
        dataset.check_layout()?;
        fs::create_dir_all(root).map_err(Error::Write)?;
        let _lock = Lock::take(root, &dataset.levels()).map_err(Error::Write)?;
        let draft = Draft::new(root)?;
        options.dataset = Some(dataset.clone());
        let Some(written) = stage(job, &draft, options)? else { return Ok(()) };
        draft.publish(&staged_files(&written), |moves| {
            dataset.check_layout()?;
            written.tables.iter().try_for_each(|table| {
                dataset.check_place(table)?;
                let path = root.join(&table.path);
                match path.symlink_metadata() {
                    Ok(_) if table.is_placeholder => Ok(()),
                    Ok(_) => Err(usage(format!("{} exists already", path.display()))),
                    Err(_) => moves.rename(&table.staged, &path),
                }
            })
        })
    })
}

/// Runs on one partition take turns, or each would add the rows that neither has seen.
struct Lock {
    // The file is removed before it is unlocked.
    _path: Temporary,
    _file: File,
}

impl Lock {
    fn take(root: &Path, partition: &Path) -> io::Result<Self> {
        // Runs of other releases must find the same name, so the hash is a fixed one.
        let mut hasher = twox_hash::XxHash64::with_seed(0);
        hasher.write(partition.as_os_str().as_encoded_bytes());
        let path = root.join(format!(".tracewire-{:016x}.lock", hasher.finish()));
        loop {
            let file = File::options().append(true).create(true).open(&path)?;
            file.lock()?;
            // The run before may have removed the file that this one was waiting on.
            let id = FileId::of(&path, &file.metadata()?);
            if path.metadata().is_ok_and(|named| FileId::of(&path, &named) == id) {
                return Ok(Self { _path: Temporary::new(|| Ok(path))?, _file: file });
            }
        }
    }
}
