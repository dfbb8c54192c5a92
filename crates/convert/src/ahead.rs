//! Runs a source on a thread of its own, a little ahead of its reader.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::Error;
use crate::source::Source;

const CHUNK_LEN: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 8;

/// Dropping it ends the thread, once that has read its next chunk.
pub(crate) struct Ahead {
    chunks: Receiver<Result<Vec<u8>, Error>>,
    chunk: Cursor<Vec<u8>>,
}

impl Ahead {
    pub(crate) fn new(mut source: Source<impl Read + Send + 'static>) -> Result<Self, Error> {
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        let work = move || {
            let mut at = 0;
            loop {
                let mut chunk = vec![0; CHUNK_LEN];
                let chunk = source.read(&mut chunk, at).map(|len| {
                    at += len as u64;
                    chunk.truncate(len);
                    chunk
                });
                // The end and an error both repeat, as the source's do.
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        };
        thread::Builder::new().spawn(work).map_err(Error::Read)?;
        Ok(Self { chunks, chunk: Cursor::default() })
    }

    /// As [`Source::read`].
    pub(crate) fn read(&mut self, room: &mut [u8]) -> Result<usize, Error> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            let chunk = self.chunks.recv().map_err(|gone| Error::Read(io::Error::other(gone)))?;
            self.chunk = Cursor::new(chunk?);
        }
        self.chunk.read(room).map_err(Error::Read)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::Input;

    /// All the bytes, and what ended them.
    fn drain(mut input: Input<'_>) -> (Vec<u8>, Option<String>) {
        let mut bytes = Vec::new();
        loop {
            let len = match input.fill() {
                Ok([]) => return (bytes, None),
                Ok(more) => bytes.write(&more[..more.len().min(999)]).unwrap(),
                Err(error) => return (bytes, Some(error.to_string())),
            };
            input.consume(len);
        }
    }

    #[test]
    fn a_thread_changes_neither_the_bytes_nor_their_end() {
        let plain = Vec::from_iter((0..200_000u32).flat_map(u32::to_le_bytes));
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(&plain).unwrap();
        let gzip = gzip.finish().unwrap();
        let (cut, trailed) = (gzip[..gzip.len() / 2].to_vec(), [&gzip[..], b"junk"].concat());
        for (bytes, is_sound) in [(gzip.repeat(2), true), (cut, false), (trailed, false)] {
            let here = drain(Input::new(&bytes[..]));
            assert!(here.0.len() > CHUNK_LEN && here.1.is_none() == is_sound);
            assert!(drain(Input::threaded(Cursor::new(bytes)).unwrap()) == here);
        }
    }
}
