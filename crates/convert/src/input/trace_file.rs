//! An open file, and what its first bytes say.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use super::{FileCursor, FileId, Input, Source, Version};

/// How a dial9 trace begins.
pub(super) const MAGIC: &[u8] = b"TRC\0";
pub(super) const OPENING_LEN: usize = 4096;

/// An open file. It can still be read after it has been renamed or removed.
#[derive(Clone, Debug)]
pub struct TraceFile {
    pub(super) path: PathBuf,
    pub(crate) version: Version,
    pub(crate) file: FileCursor,
}

impl TraceFile {
    /// `None` if there is no regular file at `path`.
    pub(crate) fn open(path: &Path) -> io::Result<Option<Self>> {
        // Opening a pipe would wait for its writer.
        let opened =
            path.metadata().and_then(|found| found.is_file().then(|| File::open(path)).transpose());
        let file = match opened {
            Ok(Some(file)) => file,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => return Ok(None),
        };
        let version = Version::of(path, &file.metadata()?);
        Ok(Some(Self { path: path.to_owned(), version, file: FileCursor::new(file)? }))
    }

    /// The same file, with the version that it has now.
    pub(crate) fn refreshed(&self) -> io::Result<Self> {
        Ok(Self { version: Version::of(&self.path, &self.file.metadata()?), ..self.clone() })
    }

    pub(super) fn is_zero_filled(&self) -> bool {
        let mut bytes = BufReader::new(self.file.clone()).bytes();
        self.version.len > 0 && bytes.all(|byte| matches!(byte, Ok(0)))
    }

    /// Where it was when it was opened.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Which file it is.
    pub fn id(&self) -> &FileId {
        &self.version.id
    }

    /// Its content, from the start.
    pub fn source(&self) -> Source<'static> {
        Source::of_file(self.file.clone()).with_path(&self.path)
    }
}

/// Whether these first bytes are those of a trace that a directory stands for: dial9, a capture,
/// or the header of `perf record --threads`.
pub(super) fn begins_as_trace(path: &Path, opening: &[u8]) -> bool {
    let is_perf_header = path.ends_with("data") && tracewire::perf::has_magic(opening);
    opening.starts_with(MAGIC) || tracewire::link::has_packet(opening) || is_perf_header
}

/// The first bytes, decompressed.
pub(super) fn opening(file: &TraceFile) -> Vec<u8> {
    // The limit keeps the decompressor from reading far ahead.
    Input::new(file.source(), Some(OPENING_LEN as u64)).peek(OPENING_LEN).to_vec()
}
