//! Files and directories that are removed when the run ends, also if a signal ends it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

/// `None` until signals are being caught.
static PATHS: Mutex<Option<Vec<PathBuf>>> = Mutex::new(None);

/// Dropping it removes its path.
pub(super) struct Temporary(PathBuf);

impl Temporary {
    /// Takes charge of what `make` makes.
    pub(super) fn new(make: impl FnOnce() -> io::Result<PathBuf>) -> io::Result<Self> {
        let mut paths = hold_signals();
        if paths.is_none() {
            #[cfg(unix)]
            catch_signals()?;
        }
        let path = make()?;
        paths.get_or_insert_default().push(path.clone());
        Ok(Self(path))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut paths = hold_signals();
        remove(&self.0);
        paths.get_or_insert_default().retain(|path| *path != self.0);
    }
}

/// While this is held, a signal waits.
pub(super) fn hold_signals() -> MutexGuard<'static, Option<Vec<PathBuf>>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn remove(path: &Path) {
    // After a signal the main thread runs on, and can add a file while the others are removed.
    while fs::remove_file(path)
        .or_else(|_| fs::remove_dir_all(path))
        .is_err_and(|error| error.kind() == io::ErrorKind::DirectoryNotEmpty)
    {}
}

#[cfg(unix)]
fn catch_signals() -> io::Result<()> {
    use signal_hook::consts::{
        SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ,
    };

    // A run under `nohup` must outlive SIGHUP, so a signal that is ignored stays so. Only Linux
    // tells safe code which those are; elsewhere SIGHUP is left as it is.
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    let is_caught =
        |signal: &i32| ignored.map_or(*signal != SIGHUP, |mask| mask >> (signal - 1) & 1 == 0);
    let fatal =
        [SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM, SIGXCPU, SIGXFSZ];
    let mut signals = signal_hook::iterator::Signals::new(fatal.into_iter().filter(is_caught))?;
    std::thread::Builder::new().spawn(move || {
        for signal in &mut signals {
            let paths = hold_signals();
            paths.iter().flatten().rev().for_each(|path| remove(path));
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
    })?;
    Ok(())
}
