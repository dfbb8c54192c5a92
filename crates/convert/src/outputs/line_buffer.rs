//! A buffer that is quick to add short texts to.

use std::io::{self, Write};

/// Text that is copied in blocks of one size, which takes no call.
#[derive(Debug)]
pub(super) struct Snippet {
    blocks: Vec<[u8; 32]>,
    len: usize,
}

impl Snippet {
    pub(super) fn new(mut text: Vec<u8>) -> Self {
        let len = text.len();
        text.resize(len.next_multiple_of(32), 0);
        Self { blocks: text.as_chunks().0.to_vec(), len }
    }
}

/// It passes its bytes on when it has about `room` of them, or fails then if it has no writer.
#[derive(Debug)]
pub(super) struct LineBuffer<W: Write> {
    pub(super) bytes: Vec<u8>,
    pub(super) room: usize,
    pub(super) out: Option<W>,
}

impl<W: Write> LineBuffer<W> {
    #[inline(always)]
    pub(super) fn snippet(&mut self, snippet: &Snippet) {
        let end = self.bytes.len() + snippet.len;
        snippet.blocks.iter().for_each(|block| self.bytes.extend_from_slice(block));
        self.bytes.truncate(end);
    }

    #[cold]
    fn overflow(&mut self, more: &[u8]) -> io::Result<()> {
        let out = self.out.as_mut().ok_or(io::ErrorKind::OutOfMemory)?;
        let written = out.write_all(&self.bytes);
        self.bytes.clear();
        written?;
        if more.len() > self.room { out.write_all(more) } else { self.bytes.write_all(more) }
    }
}

impl<W: Write> Write for LineBuffer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_all(bytes).map(|()| bytes.len())
    }

    #[inline(always)]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        if self.bytes.len() + bytes.len() > self.room {
            return self.overflow(bytes);
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.out.is_some() {
            self.overflow(&[])?;
        }
        self.out.as_mut().map_or(Ok(()), W::flush)
    }
}
