//! Runs a reader on a thread of its own, a little ahead of whoever reads from it.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

const CHUNK_LEN: usize = 64 << 10;

/// Dropping it ends the thread, once that has read its next chunk.
pub(super) struct Ahead {
    /// The last is empty, or an error.
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

impl Ahead {
    /// It reads about `len` bytes ahead.
    pub(super) fn new(mut source: impl Read + Send + 'static, len: usize) -> Self {
        let (sender, chunks) = mpsc::sync_channel(len / CHUNK_LEN);
        let failure = sender.clone();
        let work = move || {
            loop {
                let mut chunk = vec![0; CHUNK_LEN];
                let read = source.read(&mut chunk).inspect(|&len| chunk.truncate(len));
                let is_last = !matches!(read, Ok(1..));
                if sender.send(read.map(|_| chunk)).is_err() || is_last {
                    return;
                }
            }
        };
        if let Err(error) = thread::Builder::new().spawn(work) {
            _ = failure.send(Err(error));
        }
        Self { chunks, chunk: Cursor::default() }
    }
}

impl Read for Ahead {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = Cursor::new(self.chunks.recv().map_err(io::Error::other)??);
        }
        self.chunk.read(room)
    }
}
