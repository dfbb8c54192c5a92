//! A read buffer that can look ahead any distance.

use std::io::{self, BufRead, Read};

use super::tunnel;
use crate::model::Error;

const BUFFER_LEN: usize = 64 << 10;

pub(super) struct Buffer<R> {
    source: R,
    bytes: Vec<u8>,
    /// The part of `bytes` that is read but not consumed.
    start: usize,
    end: usize,
    /// The offset in the input that `end` stands at.
    end_offset: u64,
    has_ended: bool,
    /// What the source said after the bytes that are still here.
    failure: Option<Error>,
}

impl<R: Read> Buffer<R> {
    pub(super) fn new(source: R) -> Self {
        Self::starting_at(0, source)
    }

    pub(super) fn starting_at(end_offset: u64, source: R) -> Self {
        let bytes = Vec::new();
        Self { source, bytes, start: 0, end: 0, end_offset, has_ended: false, failure: None }
    }

    /// The next bytes: at least `len`, unless the source ends or fails first.
    #[inline]
    pub(super) fn peek(&mut self, len: usize) -> &[u8] {
        if self.end - self.start < len {
            self.read_until_it_holds(len);
        }
        &self.bytes[self.start..self.end]
    }

    fn read_until_it_holds(&mut self, len: usize) {
        self.bytes.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        while self.end < len && !self.has_ended {
            if self.end == self.bytes.len() {
                self.bytes.resize(BUFFER_LEN.max(self.end * 2), 0);
            }
            match self.source.read(&mut self.bytes[self.end..]) {
                Ok(more) => {
                    self.end += more;
                    self.end_offset += more as u64;
                    self.has_ended = more == 0;
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => {
                    self.failure = Some(error.downcast().unwrap_or_else(Error::Read));
                    self.has_ended = true;
                }
            }
        }
    }

    /// The next bytes, as many as are at hand. An empty slice means a clean end.
    pub(super) fn fill(&mut self) -> Result<&[u8], Error> {
        if self.peek(1).is_empty() {
            self.failure.take().map_or(Ok(()), Err)?;
        }
        Ok(&self.bytes[self.start..self.end])
    }

    /// How many bytes have been consumed.
    #[inline]
    pub(super) fn offset(&self) -> u64 {
        self.end_offset - (self.end - self.start) as u64
    }

    #[inline]
    pub(super) fn consume(&mut self, len: usize) {
        self.start = self.end.min(self.start + len);
    }
}

impl<R: Read> Read for Buffer<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        // A plain input passes through here, and need not be copied on its way.
        if self.start == self.end && !self.has_ended {
            return self.source.read(room).inspect(|&len| self.end_offset += len as u64);
        }
        let len = self.fill_buf()?.read(room)?;
        self.consume(len);
        Ok(len)
    }
}

impl<R: Read> BufRead for Buffer<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.fill().map_err(tunnel)
    }

    fn consume(&mut self, len: usize) {
        Self::consume(self, len);
    }
}
