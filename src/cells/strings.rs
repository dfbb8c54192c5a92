//! The run of NUL-ended strings that both formats use.

use crate::Text;
use crate::invariant::Bounded;

/// Splits a run of strings. UTF-8 is checked once for all of them, unless that check fails.
#[derive(Clone, Debug)]
pub(super) struct Strings<'a>(Text<'a>);

impl<'a> Strings<'a> {
    #[inline]
    pub(super) fn new(run: &'a [u8]) -> Self {
        #[cfg(feature = "simdutf8")]
        return Self(simdutf8::basic::from_utf8(run).map_or(Text::invalid(run), Text::from));
        #[cfg(not(feature = "simdutf8"))]
        Self(Text::new(run))
    }
}

impl<'a> Iterator for Strings<'a> {
    type Item = Text<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Text<'a>> {
        let len = find_nul(self.0.as_bytes())?;
        if let Some(run) = self.0.as_str() {
            let (string, rest) = run.split_at_checked(len)?;
            self.0 = rest.get(1..)?.into();
            Some(string.into())
        } else {
            let (string, rest) = self.0.as_bytes().split_at_checked(len)?;
            self.0 = Text::invalid(rest.get(1..)?);
            Some(Text::new(string))
        }
    }
}

/// Looks at sixteen bytes at a time, so that most strings take one step whatever their length.
#[inline(always)]
fn find_nul(bytes: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let (mut rest, mut at) = (bytes, 0usize);
    while let Some((block, after)) = rest.split_first_chunk() {
        let block = u128::from_le_bytes(*block);
        // The lowest bit set here is in the first zero byte.
        let zeros = block.wrapping_sub(ONES) & !block & (ONES << 7);
        if zeros != 0 {
            return at.checked_add(crate::wire::to_len(zeros.trailing_zeros() / 8));
        }
        (rest, at) = (after, at.plus(16));
    }
    at.checked_add(rest.iter().position(|&byte| byte == 0)?)
}

/// How many of `bytes` equal `wanted`. Summing blocks in a `u8` lets the compiler use vectors.
#[inline]
pub(super) fn count(bytes: &[u8], wanted: u8) -> usize {
    let sum = |block: &[u8]| {
        usize::from(block.iter().fold(0u8, |sum, &byte| sum.plus((byte == wanted).into())))
    };
    let (blocks, tail) = bytes.as_chunks::<64>();
    blocks.iter().fold(sum(tail), |total, block| total.plus(sum(block)))
}

/// Whether `text` would come back whole from a run.
pub(super) fn can_hold(text: Text<'_>) -> bool {
    find_nul(text.as_bytes()).is_none()
}
