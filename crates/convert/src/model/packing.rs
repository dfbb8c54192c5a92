//! Numbers and bytes as they lie in temporary files.

const LARGEST_SMALL: u8 = u8::MAX - 8;

/// A small number is one byte. Any other is a byte that gives its length, and then its own bytes.
/// Unlike a varint, this takes no branch on the length, which varies too much to predict.
#[inline(always)]
pub(crate) fn put_number(out: &mut Vec<u8>, number: u64) {
    if number <= LARGEST_SMALL.into() {
        return out.push(number as u8);
    }
    let (start, len) = (out.len(), number.ilog2() as u8 / 8 + 1);
    let mut bytes = [LARGEST_SMALL + len; 9];
    bytes[1..].copy_from_slice(&number.to_le_bytes());
    out.extend_from_slice(&bytes);
    out.truncate(start + 1 + usize::from(len));
}

/// Two numbers, in one step if both are small.
#[inline(always)]
pub(crate) fn put_pair(out: &mut Vec<u8>, first: u64, second: u64) {
    if first.max(second) <= LARGEST_SMALL.into() {
        return out.extend_from_slice(&[first as u8, second as u8]);
    }
    put_number(out, first);
    put_number(out, second);
}

#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads those back. `None` means that something else has changed the file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unpacker<'a>(pub(crate) &'a [u8]);

impl<'a> Unpacker<'a> {
    /// The most that a number takes.
    pub(crate) const NUMBER_LEN: usize = 9;

    #[inline(always)]
    pub(crate) fn number(&mut self) -> Option<u64> {
        let first = *self.0.split_off_first()?;
        if first <= LARGEST_SMALL {
            return Some(first.into());
        }
        let (len, word) = (first - LARGEST_SMALL, self.0.first_chunk().copied());
        let bytes = self.0.split_off(..len.into())?;
        Some(match word {
            Some(word) => u64::from_le_bytes(word) & u64::MAX >> (64 - 8 * len),
            None => bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)),
        })
    }

    /// A number of a narrower type.
    #[inline(always)]
    pub(crate) fn narrow<N: TryFrom<u64>>(&mut self) -> Option<N> {
        self.number()?.try_into().ok()
    }

    #[inline(always)]
    pub(crate) fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.narrow()?;
        self.0.split_off(..len)
    }
}

/// The error for when an [`Unpacker`] fails.
#[cold]
pub(crate) fn changed() -> std::io::Error {
    std::io::Error::other("a temporary file was changed")
}
