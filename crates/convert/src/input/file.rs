//! Regular files: which one a path leads to, whether it has changed, and places in an open one.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

/// Tells whether two paths lead to one file. Unlike a handle, it holds nothing open, so a file
/// that is removed can leave its id to a new one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileId(#[cfg(unix)] (u64, u64), #[cfg(not(unix))] std::path::PathBuf);

impl FileId {
    /// The id of the file at `path`, which has this `metadata`.
    #[cfg(unix)]
    pub fn of(_path: &Path, metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self((metadata.dev(), metadata.ino()))
    }

    /// The id of the file at `path`, which has this `metadata`.
    #[cfg(not(unix))]
    pub fn of(path: &Path, _metadata: &Metadata) -> Self {
        Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()))
    }
}

/// While a file's version stays the same, it has nothing new.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub(crate) id: FileId,
    pub(crate) len: u64,
    pub(crate) modified: Option<SystemTime>,
}

impl Version {
    pub(crate) fn of(path: &Path, metadata: &Metadata) -> Self {
        Self {
            id: FileId::of(path, metadata),
            len: metadata.len(),
            modified: metadata.modified().ok(),
        }
    }
}

/// A place in an open file. Its clones share the file, and each has a place of its own.
#[derive(Clone, Debug)]
pub(crate) struct FileCursor {
    file: Arc<Mutex<File>>,
    offset: u64,
    /// The length that it had when it was opened.
    len: u64,
    /// Where reading stops, however long the file is.
    end: u64,
}

impl FileCursor {
    /// Starts at the file's first byte.
    pub(crate) fn new(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len();
        Ok(Self { file: Arc::new(Mutex::new(file)), offset: 0, len, end: u64::MAX })
    }

    pub(crate) fn len(&self) -> u64 {
        self.len
    }

    pub(crate) fn metadata(&self) -> io::Result<Metadata> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).metadata()
    }

    /// Hides what lies past `len`.
    pub(crate) fn truncate(&mut self, len: u64) {
        (self.len, self.end) = (self.len.min(len), len);
    }

    /// Another cursor, at `offset`.
    pub(crate) fn at(&self, offset: u64) -> Self {
        Self { offset, ..self.clone() }
    }

    /// Reads with one call, so that the bytes are all of one moment. The file may have any length.
    pub(crate) fn read_at(&self, offset: u64, room: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read(room)
    }
}

impl Read for FileCursor {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let wanted = self.end.saturating_sub(self.offset).min(room.len() as u64) as usize;
        let len = self.read_at(self.offset, &mut room[..wanted])?;
        if len == 0 && wanted > 0 && self.offset < self.len {
            return Err(io::Error::other("the file was cut back while it was being read"));
        }
        self.offset += len as u64;
        Ok(len)
    }
}
