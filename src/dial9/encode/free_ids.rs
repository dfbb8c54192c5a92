//! Finds ids that a batch has not used, for an encoder that appends to it.

use core::ops::Range;

use crate::invariant::Bounded;

/// A long run of the ids below `end` that are not `used`.
///
/// It keeps the emptier half of all ids until that is empty, which takes no memory and at most 32
/// passes. So among *n* used ids, it finds about 1/2*n* of all ids or more.
pub(super) fn free_run(used: impl Iterator<Item = u32> + Clone, end: u32) -> Range<u32> {
    let count = |range: &Range<u32>| used.clone().filter(|id| range.contains(id)).count();
    let mut run = 0..end;
    while count(&run) > 0 {
        let middle = run.start.midpoint(run.end);
        let (low, high) = (run.start..middle, middle..run.end);
        // A range of one id has an empty lower half, which ends the search.
        run = if count(&low) < count(&high) { low } else { high };
    }
    let below = used.clone().filter(|&id| id < run.start).max();
    let above = used.filter(|&id| id >= run.end).min();
    below.map_or(0, |id| id.plus(1))..above.unwrap_or(end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_run_around_the_emptiest_part() {
        let run = |used: &[u32], end| free_run(used.iter().copied(), end);
        assert_eq!(run(&[], 1 << 16), 0..1 << 16);
        assert_eq!(run(&[1, 2, 256], 1 << 16), 257..1 << 16);
        assert_eq!(run(&[3, 65_534], 1 << 16), 4..65_534);
        assert_eq!(run(&[0, u32::MAX - 1, u32::MAX], u32::MAX), 1..u32::MAX - 1);
    }

    #[test]
    fn it_finds_a_free_id_whenever_there_is_one() {
        for mask in 0..=u8::MAX {
            let is_used = |id: &u32| mask >> id & 1 == 1;
            let run = free_run((0..8).filter(is_used), 8);
            assert_eq!(run.is_empty(), mask == u8::MAX, "{mask:b}");
            assert!(!run.into_iter().any(|id| is_used(&id)), "{mask:b}");
        }
    }
}
