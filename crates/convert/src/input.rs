//! The bytes of one input, decompressed if need be.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use crate::ahead::Ahead;
use crate::source::{GZIP_MAGIC, Source};
use crate::{Error, Status};

const BUFFER_LEN: usize = 64 << 10;

/// A file or a stream to read. Gzip is known by its magic, and is read through every member.
pub struct Input<'a> {
    origin: Origin<'a>,
    path: Option<PathBuf>,
    pub(crate) name: String,
    buffer: Vec<u8>,
    /// The part of `buffer` that is read but not consumed.
    start: usize,
    end: usize,
    /// How many bytes have come from the source, after decompression.
    total: u64,
    pub(crate) max_len: u64,
    /// What the source said after the bytes that are still in the buffer.
    pending: Option<Error>,
}

enum Origin<'a> {
    Here(Source<Box<dyn Read + 'a>>),
    Ahead(Ahead),
}

impl<'a> Input<'a> {
    /// Reads from a stream. It does its own buffering.
    pub fn new(source: impl Read + 'a) -> Self {
        Self::of(Origin::Here(Source::new(Box::new(source))))
    }

    /// Like [`new`](Self::new), but gzip is undone on another thread, which reads ahead.
    pub fn threaded(source: impl Read + Send + 'static) -> Result<Self, Error> {
        let mut source = BufReader::new(source);
        if !source.fill_buf().is_ok_and(|start| start.starts_with(&GZIP_MAGIC)) {
            return Ok(Self::new(source));
        }
        Ok(Self::of(Origin::Ahead(Ahead::new(Source::new(source))?)))
    }

    fn of(origin: Origin<'a>) -> Self {
        Self {
            origin,
            path: None,
            name: String::new(),
            buffer: vec![0; BUFFER_LEN],
            start: 0,
            end: 0,
            total: 0,
            max_len: u64::MAX,
            pending: None,
        }
    }

    /// Opens a file, whose path is then its name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let input = Self::new(File::open(path).map_err(Error::Read)?);
        Ok(input.with_path(path).with_name(path.to_string_lossy()))
    }

    /// Says which file the stream reads from its start. Formats that seek then need no copy, and
    /// the traces in one directory count as one process's.
    #[must_use]
    pub fn with_path(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()).filter(|path| path.is_file()), ..self }
    }

    /// Says what an output calls this input, as tables do in their column `trace_file`.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Where the file lies. dial9 gives each process a directory of its own.
    pub(crate) fn directory(&self) -> Option<PathBuf> {
        Some(self.path.as_ref()?.canonicalize().ok()?.parent()?.to_owned())
    }

    /// The file itself, if it is a regular one that has turned out not to be compressed.
    pub(crate) fn seekable_path(&self) -> Option<&Path> {
        self.path
            .as_deref()
            .filter(|_| matches!(&self.origin, Origin::Here(here) if here.is_plain()))
    }

    /// The next bytes: at least `len`, unless the input ends or fails first. [`fill`](Self::fill)
    /// reports a failure when the bytes before it have been consumed.
    pub(crate) fn peek(&mut self, len: usize) -> &[u8] {
        if self.end - self.start < len {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        while self.end - self.start < len && self.pending.is_none() {
            if self.end == self.buffer.len() {
                self.buffer.resize(self.end * 2, 0);
            }
            match self.read_more() {
                Ok(0) => break,
                Ok(more) => self.end += more,
                Err(error) => self.pending = Some(error),
            }
        }
        &self.buffer[self.start..self.end]
    }

    /// The next bytes, as many as are at hand. None means a clean end.
    pub(crate) fn fill(&mut self) -> Result<&[u8], Error> {
        if self.peek(1).is_empty() {
            self.pending.take().map_or(Ok(()), Err)?;
        }
        Ok(&self.buffer[self.start..self.end])
    }

    pub(crate) fn consume(&mut self, len: usize) {
        self.start = self.end.min(self.start + len);
    }

    /// Consumes the rest into a temporary file. With it comes what cut the input short, if anything.
    pub(crate) fn copy_rest(&mut self) -> Result<(File, Option<Error>), Error> {
        let mut copy = tempfile::tempfile().map_err(Error::temporary)?;
        loop {
            let len = match self.fill() {
                Ok([]) => return Ok((copy, None)),
                Ok(bytes) => {
                    copy.write_all(bytes).map(|()| bytes.len()).map_err(Error::temporary)?
                }
                Err(cut) => return Ok((copy, Some(cut))),
            };
            self.consume(len);
        }
    }

    /// How many bytes have been consumed.
    pub(crate) fn offset(&self) -> u64 {
        self.total - (self.end - self.start) as u64
    }

    fn read_more(&mut self) -> Result<usize, Error> {
        let allowed = self.max_len.saturating_sub(self.total);
        let room = &mut self.buffer[self.end..];
        let len = match &mut self.origin {
            Origin::Here(source) => source.read(room, self.total)?,
            Origin::Ahead(ahead) => ahead.read(room)?,
        };
        if len as u64 > allowed {
            let message = format!("at byte {}: the input is longer than the limit", self.max_len);
            self.pending = Some(Error::input(Status::Limit, "input_too_large", message));
        }
        let len = len.min(usize::try_from(allowed).unwrap_or(usize::MAX));
        self.total += len as u64;
        Ok(len)
    }
}

impl fmt::Debug for Input<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input")
            .field("name", &self.name)
            .field("path", &self.path)
            .field("offset", &self.offset())
            .finish_non_exhaustive()
    }
}
