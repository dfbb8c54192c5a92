//! A file that is still being written, as a stream.

use std::hash::Hasher;
use std::io::{self, Read};
use std::sync::mpsc::Receiver;

use twox_hash::XxHash64;

use super::shown::Hashing;
use crate::input::FileCursor;

/// How much of what was read last must still be there at each read.
const OVERLAP_LEN: usize = 4096;
/// All that was read is compared again too, at the cost of this much for each time that the file grows.
const COMPARED_PER_CHANGE: u64 = 4 << 20;

/// At the end of the file it lets go of its handle, calls `on_wait`, and waits to be given another.
/// It ends when no more can come.
pub(super) struct Growing<F> {
    file: Option<FileCursor>,
    later: Receiver<FileCursor>,
    on_wait: F,
    offset: u64,
    overlap: Vec<u8>,
    /// Of all that was read.
    digest: XxHash64,
    /// How many bytes may be compared now.
    allowance: u64,
    /// Whether the file has turned out not to hold what was read of it.
    pub(super) is_rewritten: bool,
}

impl<F> Growing<F> {
    pub(super) fn new(file: FileCursor, later: Receiver<FileCursor>, on_wait: F) -> Self {
        Self {
            file: Some(file),
            later,
            on_wait,
            offset: 0,
            overlap: Vec::new(),
            digest: XxHash64::with_seed(0),
            allowance: 0,
            is_rewritten: false,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.offset == 0
    }

    /// The file to read on in, which is waited for if its handle has been let go.
    fn next_file(&mut self) -> io::Result<Option<FileCursor>> {
        if let Some(file) = self.file.take() {
            return Ok(Some(file));
        }
        let Ok(file) = self.later.recv() else { return Ok(None) };
        self.allowance += COMPARED_PER_CHANGE;
        if self.allowance >= self.offset {
            self.allowance = 0;
            if digest_of(file.at(0).take(self.offset)).ok() != Some(self.digest.finish()) {
                return Err(self.rewritten());
            }
        }
        Ok(Some(file))
    }

    fn rewritten(&mut self) -> io::Error {
        self.is_rewritten = true;
        io::Error::other("the file was rewritten")
    }
}

fn digest_of(mut bytes: impl Read) -> io::Result<u64> {
    let mut digest = Hashing(XxHash64::with_seed(0));
    io::copy(&mut bytes, &mut digest).map(|_| digest.0.finish())
}

impl<F: FnMut()> Read for Growing<F> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        while let Some(file) = self.next_file()? {
            // One read takes both, so no byte of another trace can pass for more of this one.
            let known = self.overlap.len();
            let mut bytes = vec![0; known + room.len()];
            let len = file.read_at(self.offset - known as u64, &mut bytes)?;
            let Some(new) = bytes[..len].strip_prefix(&self.overlap[..]) else {
                return Err(self.rewritten());
            };
            if new.is_empty() {
                drop(file);
                (self.on_wait)();
                continue;
            }
            room[..new.len()].copy_from_slice(new);
            self.digest.write(new);
            (self.file, self.offset) = (Some(file), self.offset + new.len() as u64);
            self.overlap = bytes[len.saturating_sub(OVERLAP_LEN)..len].to_vec();
            return Ok(new.len());
        }
        Ok(0)
    }
}
