//! Cuts any bytes into batches, each with the damage that follows it.

use alloc::vec::Vec;

use crate::Error;
use crate::dial9::{Decoder, FrameKind, HEADER, Storage};

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    /// A header and the sound frames behind it, or nothing.
    pub(super) batch: &'a [u8],
    /// What lies between those and the next header.
    pub(super) damage: &'a [u8],
}

impl Piece<'_> {
    pub(super) fn bytes(self) -> Vec<u8> {
        [self.batch, self.damage].concat()
    }
}

pub(super) fn pieces(mut rest: &[u8]) -> impl Iterator<Item = Piece<'_>> {
    core::iter::from_fn(move || {
        let mut decoder = decoder(rest);
        let (len, is_damaged) = loop {
            let offset = decoder.offset() as usize;
            match decoder.next_frame() {
                Ok(Some(frame)) if offset == 0 || !matches!(frame.kind(), FrameKind::Header) => {}
                other => break (offset, other.is_err()),
            }
        };
        let batch = rest.split_off(..len)?;
        let damage = rest.split_off(..if is_damaged { next_header(rest, 1) } else { 0 })?;
        (len + damage.len() > 0).then_some(Piece { batch, damage })
    })
}

/// The sound frames that the bytes begin with, and the error behind them.
pub(super) fn sound_start(bytes: &[u8]) -> (&[u8], Option<Error>) {
    let mut decoder = decoder(bytes);
    let error = loop {
        match decoder.next_frame() {
            Ok(Some(_)) => {}
            end => break end.err(),
        }
    };
    (bytes.get(..decoder.offset() as usize).unwrap_or(bytes), error)
}

/// Where the bytes of a header next lie, from `start` on, or else the end.
pub(super) fn next_header(bytes: &[u8], start: usize) -> usize {
    let mut windows = bytes.windows(HEADER.len()).enumerate().skip(start);
    windows.find(|(_, window)| *window == HEADER).map_or(bytes.len(), |(offset, _)| offset)
}

fn decoder(bytes: &[u8]) -> Decoder<'_> {
    Decoder::new(bytes, Storage::heap().without_pools())
}
