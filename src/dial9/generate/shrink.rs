//! Finds a smaller trace that a test still picks out.

use alloc::vec::Vec;
use core::hash::{BuildHasher, BuildHasherDefault};
use core::ops::Range;
use std::collections::HashSet;
use std::hash::DefaultHasher;

use super::pieces::{Piece, pieces};
use super::plan::Frame;
use super::read;
use super::sites::{Site, at_site};
use super::write::Writer;

/// The smallest input found for which `is_interesting` holds, as it must for `input`.
///
/// It takes away batches, then frames, then fields, and then simplifies values, until nothing more
/// helps. If `input` is a sound trace, so is all that `is_interesting` is shown. A batch that ends
/// in damage also loses bytes, and so does a file that is no trace at all.
///
/// ```
/// use tracewire::dial9::generate::{Expected, Generator, shrink};
///
/// let trace = Generator::new().seeded(1, 100);
/// let small = shrink(trace.bytes(), |bytes| Expected::of(bytes).events().len() >= 2);
/// assert_eq!(small.len(), 19);
/// ```
pub fn shrink(input: &[u8], mut is_interesting: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    let mut search =
        Search { best: input.into(), refused: HashSet::new(), test: &mut is_interesting };
    loop {
        let start = search.best.clone();
        let mut batches = Vec::from_iter(pieces(&start).map(Piece::bytes));
        remove_from(&mut batches, |fewer| search.offer(fewer.concat()));

        let (whole, mut before) = (search.best.clone(), Vec::new());
        let mut after = whole.as_slice();
        for piece in pieces(&whole) {
            after = after.get(piece.batch.len() + piece.damage.len()..).unwrap_or_default();
            let smaller =
                shrink_piece(piece, &mut |new| search.offer([&before, new, after].concat()));
            before.extend(smaller);
        }
        if search.best == start {
            return start;
        }
    }
}

struct Search<'t> {
    best: Vec<u8>,
    /// The hashes of what the test has refused, as it may be slow.
    refused: HashSet<u64>,
    test: &'t mut dyn FnMut(&[u8]) -> bool,
}

impl Search<'_> {
    /// Says whether the candidate is now the best. Each new best is shorter, or comes earlier in the
    /// order of bytes, so the search ends.
    fn offer(&mut self, candidate: Vec<u8>) -> bool {
        if candidate.is_empty() || (candidate.len(), &candidate) >= (self.best.len(), &self.best) {
            return candidate == self.best;
        }
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&candidate);
        if self.refused.contains(&hash) || !(self.test)(&candidate) {
            self.refused.insert(hash);
            return false;
        }
        self.best = candidate;
        true
    }
}

/// Says whether these bytes may take the place of a piece.
type Offer<'o> = &'o mut dyn FnMut(&[u8]) -> bool;

fn shrink_piece(Piece { batch, damage }: Piece<'_>, offer: Offer<'_>) -> Vec<u8> {
    let mut bytes = Vec::from(batch);
    if !batch.is_empty() {
        for pass in [Plan::drop_events, Plan::drop_frames, Plan::drop_fields, Plan::simplify] {
            // Read afresh, as a frame whose definition has gone may now mean something else.
            let offer = &mut |new: &[u8]| offer(&[new, damage].concat());
            let mut plan = Plan(read::plan(&bytes));
            pass(&mut plan, offer);
            bytes = Writer::new(&plan.0).into_bytes();
        }
    }
    if !damage.is_empty() {
        let mut damage = Vec::from(damage);
        remove_from(&mut damage, |less| offer(&[&bytes, less].concat()));
        bytes.extend(damage);
        remove_from(&mut bytes, offer);
    }
    bytes
}

/// The frames of one batch.
struct Plan(Vec<Frame>);

impl Plan {
    /// Keeps the edit if the result is taken.
    fn attempt(&mut self, offer: Offer<'_>, edit: impl FnOnce(&mut Vec<Frame>)) -> bool {
        let mut frames = self.0.clone();
        edit(&mut frames);
        let is_taken = offer(&Writer::new(&frames).into_bytes());
        if is_taken {
            self.0 = frames;
        }
        is_taken
    }

    /// They go first, so that no definition goes while many events still need it.
    fn drop_events(&mut self, offer: Offer<'_>) {
        let is_event = |frame: &Frame| matches!(frame, Frame::Event(_) | Frame::TimestampReset(_));
        remove_runs(self.0.iter().filter(|frame| is_event(frame)).count(), |run| {
            let mut positions = 0..;
            self.attempt(offer, |frames| {
                frames.retain(|frame| {
                    !is_event(frame) || positions.next().is_some_and(|at| !run.contains(&at))
                });
            })
        });
    }

    fn drop_frames(&mut self, offer: Offer<'_>) {
        remove_from(&mut self.0, |fewer| offer(&Writer::new(fewer).into_bytes()));
    }

    fn drop_fields(&mut self, offer: Offer<'_>) {
        let schemas = self.0.iter().filter_map(|frame| match frame {
            Frame::Schema(schema) if !schema.may_repeat => {
                Some((schema.type_id, schema.fields.len()))
            }
            _ => None,
        });
        for (type_id, count) in Vec::from_iter(schemas) {
            remove_runs(count, |run| {
                self.attempt(offer, |frames| {
                    frames.iter_mut().for_each(|frame| drop_fields(frame, type_id, run.clone()))
                })
            });
        }
    }

    fn simplify(&mut self, offer: Offer<'_>) {
        for index in 0..self.0.len() {
            for position in 0.. {
                let list_len =
                    |site: Site<'_>| if let Site::List(list) = site { list.len() } else { 0 };
                let Some(len) =
                    self.0.get_mut(index).and_then(|frame| at_site(frame, position, list_len))
                else {
                    break;
                };
                let mut attempt = |edit: &dyn Fn(Site<'_>)| {
                    let Some(mut frame) = self.0.get(index).cloned() else { return false };
                    at_site(&mut frame, position, edit);
                    self.0.get(index) != Some(&frame)
                        && self.attempt(offer, |frames| _ = frames.splice(index..=index, [frame]))
                };
                remove_runs(len, |run| {
                    attempt(&|site| {
                        if let Site::List(list) = site {
                            list.remove_run(run.clone())
                        }
                    })
                });
                while (0..Site::WAYS).any(|way| attempt(&|site| site.simplify(way))) {}
            }
        }
    }
}

/// Takes a run of one type's fields out of a frame.
fn drop_fields(frame: &mut Frame, type_id: u16, run: Range<usize>) {
    match frame {
        Frame::Schema(schema) if schema.type_id == type_id => drop(schema.fields.drain(run)),
        Frame::Event(event) if event.type_id == type_id => drop(event.values.drain(run)),
        Frame::Annotations(annotations) if annotations.type_id == type_id.into() => {
            annotations.entries.retain(|(position, ..)| !run.contains(&usize::from(*position)));
            for (position, ..) in &mut annotations.entries {
                if usize::from(*position) >= run.end {
                    *position -= run.len() as u16;
                }
            }
        }
        _ => {}
    }
}

fn remove_from<T: Clone>(items: &mut Vec<T>, mut is_taken: impl FnMut(&[T]) -> bool) {
    remove_runs(items.len(), |run| {
        let mut fewer = items.clone();
        fewer.drain(run);
        is_taken(&fewer).then(|| *items = fewer).is_some()
    });
}

/// Tries to remove all of `len` items, then halves, and so on down to single ones. `remove` says
/// whether a run has gone. It goes from the end, so that the positions before it stay as they are.
fn remove_runs(mut len: usize, mut remove: impl FnMut(Range<usize>) -> bool) {
    let mut size = len;
    while size > 0 {
        let mut end = len;
        while end > 0 {
            let start = end.saturating_sub(size);
            if remove(start..end) {
                len -= end - start;
            }
            end = start;
        }
        size = if size == 1 { 0 } else { size.div_ceil(2).min(len) };
    }
}
