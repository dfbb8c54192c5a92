//! The hidden directory in which any output takes shape, and the moves that publish it.

use std::fs::{self, File};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::{io, thread};

use tracewire_convert::model::Error;

use super::cleanup::{Temporary, hold_signals};

/// Dropping it, or a signal, removes all that has not been published.
pub(crate) struct Draft(Temporary);

impl Draft {
    /// Makes it in `directory`, which must be on the output's file system. Only its owner can look
    /// into it, as the output may be more private than the directory is.
    pub(crate) fn new(directory: &Path) -> Result<Self, Error> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let made =
            Temporary::new(|| Ok(builder.prefix(".tracewire-").tempdir_in(directory)?.keep()));
        // The error would name the hidden directory, which means nothing to the user.
        made.map(Self).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                Error::Write(io::Error::other("its directory does not exist"))
            }
            kind => Error::Write(kind.into()),
        })
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Puts `files` on disk, and then makes all the moves that `publish` asks for, or none.
    pub(super) fn publish(
        self,
        files: &[&Path],
        publish: impl FnOnce(&mut Moves) -> Result<(), Error>,
    ) -> Result<(), Error> {
        sync(files).map_err(Error::Write)?;
        let _signals_wait = hold_signals();
        let mut moves = Moves(Vec::new());
        publish(&mut moves).inspect_err(|_| {
            moves.0.iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
        })
    }
}

/// The moves that have been made, so that they can be taken back.
pub(super) struct Moves(Vec<(PathBuf, PathBuf)>);

impl Moves {
    /// Makes the directories above `to` if need be.
    pub(super) fn rename(&mut self, from: &Path, to: &Path) -> Result<(), Error> {
        to.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::Write)?;
        fs::rename(from, to).map_err(Error::Write)?;
        self.0.push((from.to_owned(), to.to_owned()));
        Ok(())
    }
}

/// Gives `new` the mode, the group and the ACL of the file that it is to replace, if there is one.
pub(super) fn keep_access(old: &Path, new: &Path) -> Result<(), Error> {
    let Ok(metadata) = old.metadata() else { return Ok(()) };
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, chown};
        // Only root can keep the owner too. Under another group, the mode would admit other users.
        let kept = chown(new, Some(metadata.uid()), Some(metadata.gid()))
            .or_else(|_| chown(new, None, Some(metadata.gid())));
        kept.map_err(|error| {
            Error::Usage(format!("not replaced, as its group cannot be kept: {error}"))
        })?;
    }
    #[cfg(target_os = "linux")]
    keep_acl(old, new).map_err(|error| {
        Error::Usage(format!("not replaced, as its ACL cannot be kept: {error}"))
    })?;
    fs::set_permissions(new, metadata.permissions()).map_err(Error::Write)
}

/// With an ACL, a mode's group bits are the ACL's mask. Without it, they would admit the group.
#[cfg(target_os = "linux")]
fn keep_acl(old: &Path, new: &Path) -> rustix::io::Result<()> {
    use rustix::fs::{XattrFlags, getxattr, removexattr, setxattr};
    use rustix::io::Errno;

    const NAME: &str = "system.posix_acl_access";
    const MAX_LEN: usize = 64 << 10;
    let mut acl = vec![0; MAX_LEN];
    match getxattr(old, NAME, &mut acl[..]) {
        Ok(len) => setxattr(new, NAME, &acl[..len], XattrFlags::empty()),
        // The new file may have inherited one from its directory.
        Err(Errno::NODATA | Errno::NOTSUP) => match removexattr(new, NAME) {
            Err(Errno::NODATA | Errno::NOTSUP) => Ok(()),
            removed => removed,
        },
        Err(error) => Err(error),
    }
}

/// Otherwise a power cut could leave the name without the content.
fn sync(files: &[&Path]) -> io::Result<()> {
    // Syncs that overlap share the file system's commits, and a run can have many tables.
    const AT_ONCE: usize = 16;
    let sync_each = |share: &[&Path]| {
        share.iter().try_for_each(|file| File::options().write(true).open(file)?.sync_all())
    };
    thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(AT_ONCE).max(1));
        let threads =
            shares.map(|share| thread::Builder::new().spawn_scoped(scope, || sync_each(share)));
        let threads = threads.collect::<io::Result<Vec<_>>>()?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}
