//! Writes chunks with no buffer, by walking the caller's cells once for each area.

use super::layout::{ALIGN, FLOAT, INTEGER, Layout, STRING, aligned, words_after};
use super::{Cell, strings};
use crate::invariant::Bounded;
use crate::wire::output::{Output, encoder_methods};
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Sink};

/// Writes the chunks of the prototype format. A chunk is closed early to stay within the limits.
#[derive(Debug)]
pub struct Encoder<S> {
    out: Output<S>,
    layout: Layout,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self { out: Output::new(sink), layout: Layout::DEFAULT }
    }

    /// Replaces the default layout.
    #[must_use]
    pub const fn with_layout(mut self, layout: Layout) -> Self {
        self.layout = layout;
        self
    }

    encoder_methods!(out);

    /// Writes all of `cells`, in one chunk or more, or writes nothing.
    ///
    /// Each call begins a new chunk, so pass many cells at once. An integer below zero or above
    /// `u32::MAX` goes as a float. One that no float equals, a string with a NUL in it, a null and a
    /// blob are [`Unrepresentable`](ErrorKind::Unrepresentable), with the cell's index as detail.
    pub fn write_cells(&mut self, cells: &[Cell<'_>]) -> Result<(), Error> {
        let error = |kind| self.out.error(kind);
        if let Some(index) = cells.iter().position(|cell| !can_hold(cell)) {
            return Err(error(ErrorKind::Unrepresentable).with_detail(to_offset(index)));
        }
        let max_len = self.out.limits.max_frame_len();
        let plans = Plans { rest: Some(cells), layout: self.layout, max_len };
        let len = plans.clone().try_fold(0usize, |total, plan| {
            self.out.within_limit(plan.len).map(|len| total.saturating_add(len))
        })?;
        self.out.write(len, |sink| {
            plans.for_each(|plan| plan.write(self.layout, sink));
            Ok(())
        })
    }
}

fn can_hold(cell: &Cell<'_>) -> bool {
    match *cell {
        Cell::Integer(integer) => {
            let magnitude = integer.unsigned_abs();
            let zeros = magnitude.leading_zeros().plus(magnitude.trailing_zeros());
            zeros >= u64::BITS - f64::MANTISSA_DIGITS
        }
        Cell::Float(_) => true,
        Cell::Text(text) => strings::can_hold(text),
        Cell::Null | Cell::Blob(_) => false,
    }
}

/// A cell as a chunk has it.
#[derive(Clone, Copy)]
enum Stored<'a> {
    Integer(u32),
    Float(f64),
    String(&'a [u8]),
}

impl<'a> Stored<'a> {
    /// For a cell that [`can_hold`] has passed.
    #[expect(clippy::cast_precision_loss, reason = "`can_hold` has found the float exact")]
    fn of(cell: &Cell<'a>) -> Self {
        match *cell {
            Cell::Integer(integer) => {
                u32::try_from(integer).map_or(Self::Float(integer as f64), Self::Integer)
            }
            Cell::Float(float) => Self::Float(float),
            Cell::Text(text) => Self::String(text.as_bytes()),
            Cell::Null | Cell::Blob(_) => Self::String(&[]),
        }
    }

    const fn tag(self) -> u8 {
        match self {
            Self::Integer(_) => INTEGER,
            Self::Float(_) => FLOAT,
            Self::String(_) => STRING,
        }
    }
}

/// The cells of one chunk, and its length.
struct Plan<'c, 'a> {
    cells: &'c [Cell<'a>],
    len: usize,
}

/// Cuts cells into chunks where the prototype does. No cells make one empty chunk, since the
/// prototype's reader never returns from an empty file.
#[derive(Clone)]
struct Plans<'c, 'a> {
    rest: Option<&'c [Cell<'a>]>,
    layout: Layout,
    max_len: usize,
}

impl<'c, 'a> Iterator for Plans<'c, 'a> {
    type Item = Plan<'c, 'a>;

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.rest?;
        let (mut taken, mut words, mut len) = (0usize, 0, self.layout.fixed_len());
        for cell in rest.iter().take(self.layout.max_cells()).map(Stored::of) {
            if let Stored::String(text) = cell {
                let longer = len.saturating_add(text.len()).saturating_add(1);
                if aligned(longer) > self.max_len && taken > 0 {
                    break;
                }
                len = longer;
            }
            (taken, words) = (taken.plus(1), words_after(words, cell.tag()));
            if words >= self.layout.payload_size().saturating_sub(ALIGN) / 4 {
                break;
            }
        }
        let (cells, rest) = rest.split_at_checked(taken)?;
        self.rest = Some(rest).filter(|rest| !rest.is_empty());
        Some(Plan { cells, len: aligned(len) })
    }
}

impl Plan<'_, '_> {
    fn write(&self, layout: Layout, sink: &mut impl Sink) {
        let cells = self.cells.iter().map(Stored::of);
        let mut out = Position { sink, at: 0 };
        for count in [self.len, self.cells.len()] {
            // Both are within `Limits::FRAME_LEN_CEILING`.
            out.put(&u32::try_from(count).unwrap_or(u32::MAX).to_le_bytes());
        }
        cells.clone().for_each(|cell| out.put(&[cell.tag()]));
        out.pad_to(layout.bitmap_size());
        for cell in cells.clone() {
            match cell {
                Stored::Integer(integer) => out.put(&integer.to_le_bytes()),
                Stored::Float(float) => {
                    out.pad_to(aligned(out.at));
                    out.put(&float.to_le_bytes());
                }
                Stored::String(_) => {}
            }
        }
        out.pad_to(layout.fixed_len());
        for cell in cells {
            if let Stored::String(text) = cell {
                out.put(text);
                out.put(&[0]);
            }
        }
        out.pad_to(self.len);
    }
}

/// A sink, and how far into a chunk it is.
struct Position<'s, S> {
    sink: &'s mut S,
    at: usize,
}

impl<S: Sink> Position<'_, S> {
    fn put(&mut self, bytes: &[u8]) {
        self.sink.put(bytes);
        self.at = self.at.saturating_add(bytes.len());
    }

    fn pad_to(&mut self, end: usize) {
        const ZEROS: &[u8] = &[0; 64];
        while let Some(missing @ 1..) = end.checked_sub(self.at) {
            self.put(ZEROS.get(..missing).unwrap_or(ZEROS));
        }
    }
}
