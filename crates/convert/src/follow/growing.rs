//! A file that is still being written, as a stream.

use std::io::{self, Read};
use std::sync::mpsc::Receiver;

use crate::input::FileCursor;

/// How much of what was read last must still be there for a file to count as having only grown.
const OVERLAP_LEN: usize = 4096;

/// At the end of the file it lets go of its handle, calls `on_wait`, and waits to be given another.
/// It ends when no more can come.
pub(super) struct Growing<F> {
    file: Option<FileCursor>,
    later: Receiver<FileCursor>,
    on_wait: F,
    offset: u64,
    overlap: Vec<u8>,
    /// Whether the file has turned out not to hold what was read of it.
    pub(super) is_rewritten: bool,
}

impl<F> Growing<F> {
    pub(super) fn new(file: FileCursor, later: Receiver<FileCursor>, on_wait: F) -> Self {
        let overlap = Vec::new();
        Self { file: Some(file), later, on_wait, offset: 0, overlap, is_rewritten: false }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.offset == 0
    }
}

impl<F: FnMut()> Read for Growing<F> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        while let Some(file) = self.file.take().or_else(|| self.later.recv().ok()) {
            // One read takes both, so no byte of another trace can pass for more of this one.
            let known = self.overlap.len();
            let mut bytes = vec![0; known + room.len()];
            let len = file.read_at(self.offset - known as u64, &mut bytes)?;
            let Some(new) = bytes[..len].strip_prefix(&self.overlap[..]) else {
                self.is_rewritten = true;
                return Err(io::Error::other("the file was rewritten"));
            };
            if new.is_empty() {
                drop(file);
                (self.on_wait)();
                continue;
            }
            room[..new.len()].copy_from_slice(new);
            (self.file, self.offset) = (Some(file), self.offset + new.len() as u64);
            self.overlap = bytes[len.saturating_sub(OVERLAP_LEN)..len].to_vec();
            return Ok(new.len());
        }
        Ok(0)
    }
}
