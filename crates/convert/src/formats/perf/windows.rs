//! The bytes at whatever offset the perf.data parser asks for.

use std::io::{self, Read};

use crate::input::{Cap, FileCursor, Input, Seekable};
use crate::model::Error;

const READ_AHEAD: usize = 32 << 10;

/// Streams the input, until it turns out to be in file mode.
pub(super) struct Windows<'i, 'a> {
    input: &'i mut Input<'a>,
    file: Option<Buffered>,
}

struct Buffered {
    file: FileCursor,
    /// The offsets in the input of the file's first byte, of its end, and of `buffer`.
    start: u64,
    end: u64,
    buffered_at: u64,
    buffer: Vec<u8>,
}

impl<'i, 'a> Windows<'i, 'a> {
    pub(super) fn new(input: &'i mut Input<'a>) -> Self {
        Self { input, file: None }
    }

    pub(super) fn cap(&self) -> Cap {
        self.input.cap.clone()
    }

    /// Lets later offsets go back as far as the latest window. A stream is copied to a temporary file.
    pub(super) fn allow_seeking(&mut self) -> Result<(), Error> {
        if self.file.is_some() {
            return Ok(());
        }
        if let Some(file) = self.input.plain_file() {
            // It is read from here on without the input's knowledge.
            self.input.cap.count_read(file.len().saturating_sub(self.input.offset()) as usize);
        }
        let Seekable { file, start } = self.input.seekable()?;
        let end = start + file.len();
        self.file = Some(Buffered { file, start, end, buffered_at: start, buffer: Vec::new() });
        Ok(())
    }

    /// The bytes from `offset` on: at least `len`, unless the input ends first.
    #[inline]
    pub(super) fn at(&mut self, offset: u64, len: usize) -> Result<&[u8], Error> {
        if let Some(file) = &mut self.file {
            return file.at(offset, len).map_err(Error::Read);
        }
        while self.input.offset() < offset && !self.input.peek(1).is_empty() {
            self.input.consume((offset - self.input.offset()).min(1 << 30) as usize);
        }
        Ok(self.input.peek(len))
    }

    /// The length of an input that has been read to its end, or why it ended early.
    pub(super) fn finish(self) -> Result<u64, Error> {
        if let Some(file) = self.file {
            return self.input.take_cut().map_or(Ok(file.end), Err);
        }
        self.input.for_each_chunk(|_, _| Ok(()))?;
        Ok(self.input.offset())
    }
}

impl Buffered {
    #[inline]
    fn at(&mut self, offset: u64, len: usize) -> io::Result<&[u8]> {
        let skip = offset.checked_sub(self.buffered_at).and_then(|skip| usize::try_from(skip).ok());
        if let Some(skip) = skip.filter(|skip| skip.saturating_add(len) <= self.buffer.len()) {
            return Ok(&self.buffer[skip..]);
        }
        self.buffer.clear();
        self.buffered_at = offset;
        if (self.start..self.end).contains(&offset) {
            let len = (len.max(READ_AHEAD) as u64).min(self.end - offset);
            self.buffer.reserve(len as usize);
            self.file.at(offset - self.start).take(len).read_to_end(&mut self.buffer)?;
        }
        Ok(&self.buffer)
    }
}
