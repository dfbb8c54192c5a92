//! What the paths on the command line stand for.

use std::io;
use std::path::Path;

use tracewire_convert::input::Source;
use tracewire_convert::input::{FileId, Listing};
use tracewire_convert::model::Error;

/// An input as the user gave it.
pub(crate) enum Argument<'a> {
    /// A file, a pipe, or standard input.
    One(&'a Path),
    Directory(Listing),
}

impl<'a> Argument<'a> {
    pub(crate) fn new(path: &'a Path) -> Self {
        if is_directory(path) { Self::Directory(Listing::once(path)) } else { Self::One(path) }
    }

    /// About how many bytes will be read, unless it is a pipe.
    pub(crate) fn size(&self) -> Option<u64> {
        match self {
            Self::One(path) if is_pipe(path) => None,
            Self::One(path) => Some(path.metadata().map_or(0, |found| found.len())),
            Self::Directory(listing) => Some(listing.size()),
        }
    }
}

/// Whether it stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn is_directory(path: &Path) -> bool {
    !is_stream(path) && path.is_dir()
}

/// Whether it is a standard stream, a pipe or a device.
pub(crate) fn is_pipe(path: &Path) -> bool {
    is_stream(path) || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

pub(crate) fn source(path: &Path) -> Result<Source<'static>, Error> {
    if is_stream(path) { Ok(Source::new(io::stdin())) } else { Source::open(path) }
}

/// Which regular file `path` leads to. `-` stands for `stream`, such as `/dev/stdin`.
pub(crate) fn id(path: &Path, stream: &str) -> Option<FileId> {
    let path = if is_stream(path) { Path::new(stream) } else { path };
    Some(FileId::of(path, &path.metadata().ok().filter(|found| found.is_file())?))
}
