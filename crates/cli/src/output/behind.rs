//! Writes, and compresses, on a thread of its own.

use std::io::{self, Write};
use std::panic::resume_unwind;
use std::sync::mpsc::{self, SyncSender};
use std::thread;

use tracewire_convert::model::Error;

const BLOCK_LEN: usize = 256 << 10;
const BLOCKS_BEHIND: usize = 4;

/// Has `fill` write what `drain` passes on from another thread. That is given a function which copies
/// it all to a writer.
pub(super) fn pass_on<T>(
    fill: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
    drain: impl FnOnce(&dyn Fn(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> + Send,
) -> Result<T, Error> {
    let (sender, blocks) = mpsc::sync_channel::<Vec<u8>>(BLOCKS_BEHIND);
    thread::scope(|scope| {
        let copy = move || {
            drain(&|out| {
                let write = |block: Vec<u8>| {
                    if block.is_empty() { out.flush() } else { out.write_all(&block) }
                };
                blocks.iter().try_for_each(write).map_err(Error::Write)
            })
        };
        let writer = thread::Builder::new().spawn_scoped(scope, copy).map_err(Error::Write)?;
        let filled = fill(&mut Blocks(sender));
        // If the thread fails, the sender hears only that it is gone.
        writer.join().unwrap_or_else(|panic| resume_unwind(panic)).and(filled)
    })
}

/// An empty block asks for a flush.
struct Blocks(SyncSender<Vec<u8>>);

impl Write for Blocks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(BLOCK_LEN)];
        self.0
            .send(block.to_vec())
            .map(|()| block.len())
            .map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.write(&[]).map(drop)
    }
}
