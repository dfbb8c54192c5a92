//! A file or a stream that is yet to be read.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ahead::Ahead;
use super::cap::OnRead;
use super::{Cap, FileCursor, Tree, decompress, display_name};
use crate::model::{Budget, Error};

/// What all the files that are decompressed ahead may hold, if the budget allows.
const AHEAD_BYTES: usize = 32 << 20;

/// A file or a stream to read. It may be compressed with gzip or zstd, and needs no buffering.
pub struct Source<'a> {
    pub(super) raw: Raw<'a>,
    pub(super) name: String,
    pub(super) path: Option<PathBuf>,
    /// Whether its name stands for a path.
    pub(super) is_located: bool,
    pub(super) on_read: OnRead,
    /// The files to read in place of its bytes.
    pub(super) tree: Option<Tree>,
}

pub(super) enum Raw<'a> {
    File(FileCursor),
    Stream(Box<dyn Read + Send + 'a>),
    /// A file whose reading has begun, and whether it holds those bytes as they are.
    Begun {
        file: FileCursor,
        bytes: Box<dyn Read + Send>,
        cap: Cap,
        is_plain: bool,
    },
}

impl<'a> Source<'a> {
    /// Reads from a stream.
    pub fn new(stream: impl Read + Send + 'a) -> Self {
        Self::of(Raw::Stream(Box::new(stream)))
    }

    /// Opens a file, a pipe or a device, whose path is then its name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let file = File::open(path).map_err(Error::Read)?;
        if !file.metadata().map_err(Error::Read)?.is_file() {
            return Ok(Self::new(file).with_name(display_name(path)));
        }
        Ok(Self::of_file(FileCursor::new(file).map_err(Error::Read)?).with_path(path))
    }

    pub(crate) fn of_file(file: FileCursor) -> Self {
        Self::of(Raw::File(file))
    }

    fn of(raw: Raw<'a>) -> Self {
        Self {
            raw,
            name: String::new(),
            path: None,
            is_located: false,
            on_read: Arc::new(|_| Ok(())),
            tree: None,
        }
    }

    pub(crate) fn with_path(self, path: &Path) -> Self {
        Self { path: Some(path.to_owned()), ..self.with_name(display_name(path)) }
    }

    /// Says where a stream comes from, such as a key in a bucket. That is its name, and tells its
    /// origin as a file's path does. Nothing is opened by it.
    #[must_use]
    pub fn located_at(self, location: &str) -> Self {
        Self { is_located: true, ..self.with_name(location) }
    }

    /// Says what an output calls this input, as tables do in their column `trace_file`.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// The same source, calling `on_read` with the length of each read, before decompression.
    /// An error stops the reading.
    #[must_use]
    pub fn on_read(self, on_read: impl Fn(u64) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self { on_read: Arc::new(on_read), ..self }
    }

    /// Begins to decompress a file on a thread of its own, if the budget has more than one. It has
    /// room for as many files as threads. No thread is given a pipe, which it would hold after the
    /// input is given up. The limit and [`on_read`](Self::on_read) cannot change after this.
    #[must_use]
    #[doc(hidden)]
    pub fn begin(self, max_len: Option<u64>, budget: &Budget) -> Self {
        let Raw::File(file) = self.raw else { return self };
        let (cap, on_read) = (Cap::new(max_len), Arc::clone(&self.on_read));
        let (mut bytes, compression) =
            decompress::all_layers(cap.counting(file.clone(), on_read), &cap);
        if compression.is_some() && budget.jobs() > 1 {
            bytes = Box::new(Ahead::new(bytes, budget.share(8, AHEAD_BYTES) / budget.jobs()));
        }
        Self { raw: Raw::Begun { file, bytes, cap, is_plain: compression.is_none() }, ..self }
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}
