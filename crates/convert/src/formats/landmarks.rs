//! A few of the places in an input where an event ends.

const MOST: usize = 64;

/// The ends of the first event, of the last, and of some that are spread evenly between them. In a
/// short input, those are all.
#[derive(Clone, Debug, Default)]
pub(crate) struct Landmarks {
    spread: Vec<u64>,
    /// An event is taken if its index has none of these bits.
    mask: u64,
    last: Option<u64>,
}

impl Landmarks {
    #[inline]
    pub(crate) fn note(&mut self, index: u64, end: u64) {
        self.last = Some(end);
        if index & self.mask == 0 {
            self.spread.push(end);
            if self.spread.len() > MOST {
                self.spread = self.spread.iter().copied().step_by(2).collect();
                self.mask = self.mask << 1 | 1;
            }
        }
    }

    /// In the order of the input, with repeats.
    #[cfg(feature = "tables")]
    pub(crate) fn ends(&self) -> impl Iterator<Item = u64> {
        self.spread.iter().copied().chain(self.last)
    }
}
