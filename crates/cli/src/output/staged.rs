//! The draft of an output, which gets its name whole or is removed.

use std::fs::{self, File};
use std::panic::resume_unwind;
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{io, thread};

use tempfile::TempDir;
use tracewire_convert::Error;
use walkdir::WalkDir;

use super::usage;
use crate::outcome::{Exit, Outcome};

/// The hidden directory, beside the final name, in which the output takes shape.
static WORKSHOP: Mutex<Option<TempDir>> = Mutex::new(None);

/// An output on its way. Dropping it, SIGINT and SIGTERM each remove all that is not committed.
pub(super) struct Staged {
    /// Where to make the file or the directory.
    pub(super) draft: PathBuf,
    pub(super) destination: PathBuf,
    force: bool,
}

impl Staged {
    pub(super) fn new(path: &Path, force: bool) -> Result<Self, Error> {
        // Through a symbolic link, it is the target that is replaced.
        let destination = path.canonicalize().or_else(|_| path::absolute(path));
        let destination = destination.map_err(Error::Write)?;
        require_vacant(&destination, force)?;
        let parent = destination.parent().ok_or_else(|| usage("this cannot be replaced"))?;
        clean_up_on_signals().map_err(Error::Write)?;
        let mut workshop = workshop();
        let made = tempfile::Builder::new().prefix(".tracewire-").tempdir_in(parent);
        // The error would name the hidden directory, which means nothing to the user.
        let made = made.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("its directory does not exist"),
            kind => kind.into(),
        });
        let made = made.map_err(Error::Write)?;
        Ok(Self { draft: workshop.insert(made).path().join("new"), destination, force })
    }

    /// Whether the outcome is good, in which case the draft is now on disk.
    pub(super) fn is_ready(&self, outcome: &Outcome) -> Result<bool, Error> {
        if outcome.exit() != Exit::Done {
            outcome.begin_output();
            outcome.say("note", &"not written, as the run failed");
            return Ok(false);
        }
        sync(&self.draft).map_err(Error::Write)?;
        Ok(true)
    }

    pub(super) fn commit(self, outcome: &Outcome) -> Result<(), Error> {
        if !self.is_ready(outcome)? {
            return Ok(());
        }
        let _no_signal_meanwhile = workshop();
        require_vacant(&self.destination, self.force)?;
        self.rename().map_err(Error::Write)
    }

    fn rename(&self) -> io::Result<()> {
        if !(self.draft.is_dir() && self.destination.is_dir()) {
            return fs::rename(&self.draft, &self.destination);
        }
        let old = self.draft.with_file_name("old");
        fs::rename(&self.destination, &old)?;
        fs::rename(&self.draft, &self.destination)
            .inspect_err(|_| _ = fs::rename(&old, &self.destination))
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        *workshop() = None;
    }
}

fn require_vacant(path: &Path, force: bool) -> Result<(), Error> {
    let is_empty_directory = || path.read_dir().is_ok_and(|mut entries| entries.next().is_none());
    if force || path.symlink_metadata().is_err() || is_empty_directory() {
        return Ok(());
    }
    Err(usage("this exists already; --force replaces it"))
}

/// Otherwise a power cut could leave the name without the content.
fn sync(draft: &Path) -> io::Result<()> {
    // Syncs that overlap share the file system's commits, and a directory can have many tables.
    const AT_ONCE: usize = 32;
    let entries = WalkDir::new(draft).into_iter().collect::<Result<Vec<_>, _>>()?;
    let sync_each = |share: &[walkdir::DirEntry]| {
        let mut files = share.iter().filter(|entry| entry.file_type().is_file());
        files.try_for_each(|file| File::options().write(true).open(file.path())?.sync_all())
    };
    thread::scope(|scope| {
        let shares = entries.chunks(entries.len().div_ceil(AT_ONCE).max(1));
        let threads =
            shares.map(|share| thread::Builder::new().spawn_scoped(scope, || sync_each(share)));
        let threads = threads.collect::<io::Result<Vec<_>>>()?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

pub(super) fn workshop() -> MutexGuard<'static, Option<TempDir>> {
    WORKSHOP.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
fn clean_up_on_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let workshop = workshop();
            if let Some(directory) = &*workshop {
                // The main thread runs on, and can add a file while the others are removed.
                while fs::remove_dir_all(directory)
                    .is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty)
                {
                }
            }
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}

#[cfg(not(unix))]
fn clean_up_on_signals() -> io::Result<()> {
    Ok(())
}
