//! What a decoder that recovers tells of damage.

use core::fmt;

use crate::Error;

/// Bytes that a decoder has passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Skipped {
    /// Where they begin, and why.
    pub error: Error,
    /// How many they are.
    pub len: u64,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.len {
            1 => write!(f, "{}; 1 byte is skipped", self.error),
            len => write!(f, "{}; {len} bytes are skipped", self.error),
        }
    }
}
