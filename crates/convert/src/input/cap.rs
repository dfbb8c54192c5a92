//! How much one input may give, over all its layers of compression.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::tunnel;
use crate::model::{Error, Status};

/// With no limit from the user, decompression may give this much, or this many times what it read.
const FREE_BYTES: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;

pub(super) type OnRead = Arc<dyn Fn(u64) -> io::Result<()> + Send + Sync>;

/// Its clones share their counts, as layers may run on different threads.
#[derive(Clone, Debug)]
pub(crate) struct Cap {
    max_len: Option<u64>,
    read: Arc<AtomicU64>,
    decompressed: Arc<AtomicU64>,
}

impl Cap {
    pub(super) fn new(max_len: Option<u64>) -> Self {
        Self { max_len, read: Arc::default(), decompressed: Arc::default() }
    }

    /// The user's limit, which takes the place of the ratio.
    pub(crate) fn max_len(&self) -> Option<u64> {
        self.max_len
    }

    /// Counts bytes that were read from the file or the stream itself.
    pub(crate) fn count_read(&self, len: usize) {
        self.read.fetch_add(len as u64, Relaxed);
    }

    /// Counts `len` bytes that a layer of decompression gives, and says whether the ratio holds.
    pub(crate) fn count_decompressed(&self, len: usize) -> bool {
        let total = self.decompressed.fetch_add(len as u64, Relaxed) + len as u64;
        self.max_len.is_some()
            || total <= FREE_BYTES.max(self.read.load(Relaxed).saturating_mul(MAX_RATIO))
    }

    /// Fails if so many bytes pass the user's limit.
    #[inline]
    pub(crate) fn check(&self, len: u64) -> Result<(), Error> {
        self.max_len
            .filter(|&max_len| len > max_len)
            .map_or(Ok(()), |max_len| Err(self.refusal(max_len)))
    }

    pub(crate) fn refusal(&self, offset: u64) -> Error {
        let cause = match self.max_len {
            Some(_) => "the input is longer than the limit".to_owned(),
            None => format!(
                "the input decompresses to over {} MiB and {MAX_RATIO} times its size, past the limit",
                FREE_BYTES >> 20
            ),
        };
        Error::input(Status::Limit, "input_too_large", format!("at byte {offset}: {cause}"))
    }

    /// A reader of the raw bytes, which counts them.
    pub(super) fn counting<R: Read>(&self, source: R, on_read: OnRead) -> Counting<R> {
        Counting { source, cap: self.clone(), on_read }
    }

    /// A reader that gives the bytes up to the user's limit, and then fails if there are more.
    pub(super) fn limiting<R: Read>(&self, source: R) -> Limiting<R> {
        Limiting { source: source.take(self.max_len.unwrap_or(u64::MAX)), cap: self.clone() }
    }
}

pub(super) struct Counting<R> {
    source: R,
    cap: Cap,
    on_read: OnRead,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let len = self.source.read(room)?;
        self.cap.count_read(len);
        (self.on_read)(len as u64).map_err(|error| tunnel(Error::Read(error)))?;
        Ok(len)
    }
}

pub(super) struct Limiting<R> {
    source: io::Take<R>,
    cap: Cap,
}

impl<R: Read> Read for Limiting<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        if self.source.limit() == 0 && self.source.get_mut().read(&mut [0])? > 0 {
            return Err(tunnel(self.cap.refusal(self.cap.max_len.unwrap_or(u64::MAX))));
        }
        self.source.read(room)
    }
}
