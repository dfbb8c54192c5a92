//! From an origin's own clock to the wall clock, and back.

use crate::model::Anchor;

/// Anchors of one boot agree to within a microsecond, unless the wall clock is set between them.
pub(super) const TOLERANCE_NS: i128 = 1_000_000;

/// An origin's anchors, in order of time. A moment is dated by the latest one that is not after it,
/// or else by the first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clock(Vec<Anchor>);

impl Clock {
    pub(super) fn new(mut anchors: Vec<Anchor>) -> Self {
        anchors.sort_unstable();
        Self(anchors)
    }

    pub(crate) fn anchors(&self) -> &[Anchor] {
        &self.0
    }

    /// The same clock with only the first anchor, and those at which the wall clock has been set.
    pub(crate) fn steps(&self) -> Self {
        let mut steps = self.0.clone();
        steps.dedup_by(|later, kept| (later.offset_ns() - kept.offset_ns()).abs() <= TOLERANCE_NS);
        Self(steps)
    }

    /// The index of the anchor that dates a timestamp.
    #[inline]
    pub(crate) fn anchor_of(&self, timestamp_ns: u64) -> usize {
        self.0.partition_point(|anchor| anchor.timestamp_ns <= timestamp_ns).saturating_sub(1)
    }

    /// Nanoseconds since 1970, if there is an anchor.
    #[inline]
    pub(crate) fn to_wall(&self, timestamp_ns: u64) -> Option<i128> {
        Some(i128::from(timestamp_ns) + self.0.get(self.anchor_of(timestamp_ns))?.offset_ns())
    }

    /// The same for many timestamps, most of which have the anchor of the one before.
    #[cfg(feature = "tables")]
    pub(crate) fn converter(&self) -> impl FnMut(u64) -> Option<i64> {
        let (mut dated, mut offset_ns) = (0..0, 0);
        move |timestamp_ns| {
            if !dated.contains(&timestamp_ns) {
                let index = self.anchor_of(timestamp_ns);
                let end_ns = self.0.get(index + 1).map_or(u64::MAX, |next| next.timestamp_ns);
                let anchor = self.0.get(index)?;
                (dated, offset_ns) =
                    (if index == 0 { 0 } else { anchor.timestamp_ns }..end_ns, anchor.offset_ns());
            }
            (i128::from(timestamp_ns) + offset_ns).try_into().ok()
        }
    }

    /// The first timestamp at which the wall clock shows `wall_ns` or later.
    pub(super) fn first_from(&self, wall_ns: i128) -> Option<i128> {
        self.pieces().find_map(|(start, end, offset)| {
            Some(start.max(wall_ns - offset)).filter(|&time| time <= end)
        })
    }

    /// The last timestamp at which the wall clock shows `wall_ns` or earlier.
    pub(super) fn last_until(&self, wall_ns: i128) -> Option<i128> {
        let mut pieces = self.pieces().rev();
        pieces.find_map(|(start, end, offset)| {
            Some(end.min(wall_ns - offset)).filter(|&time| time >= start)
        })
    }

    /// The first and the last timestamp that each anchor dates, and its offset.
    fn pieces(&self) -> impl DoubleEndedIterator<Item = (i128, i128, i128)> {
        self.0.iter().enumerate().map(|(index, anchor)| {
            let start = if index == 0 { i128::MIN } else { anchor.timestamp_ns.into() };
            let end =
                self.0.get(index + 1).map_or(i128::MAX, |next| i128::from(next.timestamp_ns) - 1);
            (start, end, anchor.offset_ns())
        })
    }
}
