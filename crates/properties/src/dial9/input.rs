//! What several properties are given: an input, its limits, and a way to split it.

use std::fmt;

use arbitrary::{Arbitrary, Result, Unstructured};
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use tracewire::Limits;
use tracewire::dial9::HEADER;
use tracewire::dial9::generate::{Damage, Listing, Trace};

use super::strategy;

/// An input that need not be valid.
#[derive(proptest_derive::Arbitrary)]
pub enum Input {
    /// A trace with up to three mishaps.
    #[proptest(weight = 7)]
    Damaged(
        #[proptest(strategy = "vec(strategy::damage(), 0..=3)")] Vec<Damage>,
        #[proptest(strategy = "strategy::trace()")] Trace,
    ),
    /// Any bytes.
    Bytes(#[proptest(strategy = "header_and_noise()")] Vec<u8>),
}

impl Input {
    /// The bytes to decode.
    pub fn bytes(&self) -> Vec<u8> {
        let bytes = match self {
            Self::Damaged(mishaps, trace) => trace.damaged(mishaps),
            Self::Bytes(bytes) => bytes.clone(),
        };
        crate::keep(&bytes);
        bytes
    }
}

/// Shows the frames as they are after the mishaps.
impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Damaged(mishaps, _) = self {
            write!(f, "after {mishaps:?}: ")?;
        }
        Listing(&self.bytes()).fmt(f)
    }
}

impl<'a> Arbitrary<'a> for Input {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        let count = noise.arbitrary::<u8>()? % 8;
        if count == 7 {
            return Ok(Self::Bytes(noise.bytes(noise.len())?.into()));
        }
        let mishaps = (0..count / 2).map(|_| noise.arbitrary()).collect::<Result<_>>()?;
        Ok(Self::Damaged(mishaps, noise.arbitrary()?))
    }
}

/// The header may be cut. Small bytes are common, as tags and lengths are small.
fn header_and_noise() -> impl Strategy<Value = Vec<u8>> {
    let noise = vec(proptest::prop_oneof![3 => 0..7u8, 1 => any::<u8>()], 0..64);
    (0..4 * HEADER.len(), noise)
        .prop_map(|(len, noise)| HEADER.into_iter().take(len).chain(noise).collect())
}

/// The default limits, or ones low enough for small traces to reach.
pub(super) fn draw_limits(noise: &mut Unstructured<'_>) -> Result<Limits> {
    let (pick, frame_len, depth): (u8, u8, u8) = noise.arbitrary()?;
    Ok(match pick % 4 {
        3 => Limits::new()
            .with_max_frame_len(frame_len.into())
            .with_max_depth(usize::from(depth % 8)),
        _ => Limits::new(),
    })
}

/// Lengths of chunks, used in turn and over again. Some may be 0, but not all.
#[derive(Arbitrary, Clone, Copy, Debug, proptest_derive::Arbitrary)]
pub struct Splits([u8; 4]);

impl Splits {
    pub(super) fn chunks(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        let [scale, first, second, third] = self.0.map(usize::from);
        let most = [1, 2, 4, 16, 256][scale % 5];
        let mut lens = [1 + first % most, second % most, third % most].into_iter().cycle();
        std::iter::from_fn(move || {
            bytes.split_off(..lens.next().filter(|_| !bytes.is_empty())?.min(bytes.len()))
        })
    }
}
