//! Output that appears under its final name only when it is whole.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::panic::resume_unwind;
use std::path::{self, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use tempfile::TempDir;
use tracewire_convert::Error;
use walkdir::WalkDir;

use crate::outcome::{Exit, Outcome};
use crate::{args, files};

/// The hidden directory, beside the final name, in which the output takes shape.
static WORKSHOP: Mutex<Option<TempDir>> = Mutex::new(None);

/// Has `write` fill a file, and gives it its name if the outcome is then good.
pub(crate) fn file(
    output: &args::Output,
    outcome: &Outcome,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Exit {
    let path = &output.path;
    conclude(path, outcome, || {
        if files::is_stdin(path) {
            if io::stdout().is_terminal() {
                return Err(usage("the output is binary, and standard output is a terminal"));
            }
            write(&mut io::stdout().lock())?;
            return io::stdout().flush().map_err(Error::Write);
        }
        if path.is_dir() {
            return Err(usage("this is a directory, and the output is one file"));
        }
        // A device or a pipe is written to, never replaced.
        if path.exists() && !path.is_file() {
            return write(&mut File::create(path).map_err(Error::Write)?);
        }
        let staged = Staged::new(path, output.force)?;
        write(&mut File::create_new(&staged.draft).map_err(Error::Write)?)?;
        staged.commit(outcome)
    })
}

/// Has `write` fill an empty directory, and gives it its name if the outcome is then good.
/// `--force` replaces a directory only if all the files in it have one of these `extensions`.
#[allow(dead_code, reason = "only tables use it, and features can leave them out")]
pub(crate) fn directory(
    output: &args::Output,
    outcome: &Outcome,
    extensions: &[&str],
    write: impl FnOnce(&Path) -> Result<(), Error>,
) -> Exit {
    let path = &output.path;
    conclude(path, outcome, || {
        require_directory(path)?;
        let staged = Staged::new(path, output.force)?;
        if path.exists() {
            require_only(path, extensions)?;
        }
        fs::create_dir(&staged.draft).map_err(Error::Write)?;
        write(&staged.draft)?;
        staged.commit(outcome)
    })
}

/// Has `write` fill an empty directory, and adds its files to those in the output if the outcome
/// is then good. Other runs may be doing the same.
#[cfg(feature = "tables")]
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
    if files::is_stdin(path) || (path.exists() && !path.is_dir()) {
        return Err(usage("this is not a directory, and the output is one"));
    }
    Ok(())
}

fn conclude(path: &Path, outcome: &Outcome, make: impl FnOnce() -> Result<(), Error>) -> Exit {
    if let Err(error) = make() {
        outcome.begin_output(path);
        outcome.fail(&error);
    }
    outcome.exit()
}

/// A slip of `-o` must not cost anyone a directory of other things.
fn require_only(directory: &Path, extensions: &[&str]) -> Result<(), Error> {
    for entry in WalkDir::new(directory) {
        let entry = entry.map_err(|error| Error::Write(error.into()))?;
        let extension = entry.path().extension().unwrap_or_default();
        if !entry.file_type().is_dir() && !extensions.iter().any(|ours| extension == *ours) {
            let stranger = entry.path().display();
            return Err(usage(format!("not replaced, as {stranger} is not a table")));
        }
    }
    Ok(())
}

/// An output on its way. Dropping it, SIGINT and SIGTERM each remove all that is not committed.
struct Staged {
    /// Where to make the file or the directory.
    draft: PathBuf,
    destination: PathBuf,
    force: bool,
}

impl Staged {
    fn new(path: &Path, force: bool) -> Result<Self, Error> {
        // Through a symbolic link, it is the target that is replaced.
        let destination = path.canonicalize().or_else(|_| path::absolute(path));
        let destination = destination.map_err(Error::Write)?;
        require_vacant(&destination, force)?;
        let parent = destination.parent().ok_or_else(|| usage("this cannot be replaced"))?;
        clean_up_on_signals().map_err(Error::Write)?;
        let mut workshop = workshop();
        let made = tempfile::Builder::new().prefix(".tracewire-").tempdir_in(parent);
        // The error would name the hidden directory, which means nothing to the user.
        let made = made.map_err(|error| Error::Write(error.kind().into()))?;
        Ok(Self { draft: workshop.insert(made).path().join("new"), destination, force })
    }

    /// Whether the outcome is good, in which case the draft is now on disk.
    fn is_ready(&self, outcome: &Outcome) -> Result<bool, Error> {
        if outcome.exit() != Exit::Done {
            outcome.begin_output(&self.destination);
            outcome.say("note", &"not written, as the run failed");
            return Ok(false);
        }
        sync(&self.draft).map_err(Error::Write)?;
        Ok(true)
    }

    fn commit(self, outcome: &Outcome) -> Result<(), Error> {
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

fn workshop() -> MutexGuard<'static, Option<TempDir>> {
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

fn usage(message: impl Into<String>) -> Error {
    Error::Usage(message.into())
}
