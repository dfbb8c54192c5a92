//! The properties of the dial9 decoders and encoders.

mod chunking;
mod differential;
mod encoder;
mod headers;
mod outcome;
mod raw;
mod recovery;
mod round_trip;
mod storage;
mod tracer;
mod truncation;
mod typed;

use arbitrary::Unstructured;
use tracewire::Limits;
use tracewire::dial9::generate::{Damage, Trace};

pub use chunking::chunking;
pub use differential::differential;
pub use encoder::encoder;
pub use headers::headers;
pub use raw::raw;
pub use recovery::recovery;
pub use round_trip::round_trip;
pub use storage::storage;
pub use tracer::tracer;
pub use truncation::truncation;
pub use typed::typed;

use crate::draw;

/// A trace with up to three mishaps, or now and then the rest of the noise as it is.
fn any_input(noise: &mut Unstructured<'_>) -> Vec<u8> {
    let count = draw::<u8>(noise) % 8;
    if count == 7 {
        return noise.bytes(noise.len()).unwrap_or_default().to_vec();
    }
    let mishaps: Vec<Damage> = (0..count / 2).map(|_| draw(noise)).collect();
    draw::<Trace>(noise).damaged(&mishaps)
}

/// The default limits, or ones low enough for small traces to reach.
fn any_limits(noise: &mut Unstructured<'_>) -> Limits {
    let (pick, frame_len, depth): (u8, u8, u8) = draw(noise);
    match pick % 4 {
        3 => Limits::new()
            .with_max_frame_len(frame_len.into())
            .with_max_depth(usize::from(depth % 8)),
        _ => Limits::new(),
    }
}

/// Lengths of chunks, used in turn and over again. Some may be 0, but not all.
#[derive(Clone, Copy, Debug, arbitrary::Arbitrary)]
struct Splits([u8; 4]);

impl Splits {
    fn chunks(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        let [scale, first, second, third] = self.0.map(usize::from);
        let most = [1, 2, 4, 16, 256][scale % 5];
        let mut lens = [1 + first % most, second % most, third % most].into_iter().cycle();
        std::iter::from_fn(move || {
            bytes.split_off(..lens.next().filter(|_| !bytes.is_empty())?.min(bytes.len()))
        })
    }
}
