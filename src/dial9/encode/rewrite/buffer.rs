//! A buffer on the heap that has a ceiling.

use alloc::vec::Vec;

use crate::Sink;
use crate::sink::SinkError;

#[derive(Debug, Default)]
pub(super) struct Buffer {
    pub(super) bytes: Vec<u8>,
    /// The most bytes that it allocates.
    pub(super) most: usize,
}

impl Sink for Buffer {
    fn reserve(&mut self, len: usize) -> Result<(), SinkError> {
        let needed = self.bytes.len().saturating_add(len);
        if needed > self.most {
            return Err(SinkError::Full);
        }
        if needed > self.bytes.capacity() {
            let more = needed.saturating_mul(2).min(self.most).saturating_sub(self.bytes.len());
            self.bytes.try_reserve_exact(more).map_err(|_| SinkError::Full)?;
        }
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }
}
