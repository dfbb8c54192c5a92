//! All that a decoder gives.

use tracewire::cells::query::{self, Item};
use tracewire::cells::{Cell, Decoder, Layout};
use tracewire::{Error, ErrorKind, Limits};

/// So small that a short input holds several chunks.
pub(super) fn layout(choice: u8) -> Layout {
    let choice = usize::from(choice);
    Layout::new(16 + choice % 4 * 8, 8 + choice / 4 % 8 * 8).unwrap()
}

/// Equality for which a NaN is itself.
pub(super) fn same(ours: &[Cell<'_>], theirs: &[Cell<'_>]) -> bool {
    ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|pair| match pair {
            (Cell::Float(one), Cell::Float(other)) => one.to_bits() == other.to_bits(),
            (one, other) => one == other,
        })
}

/// The cells before any error, and how the decoder ends. It sees `pause` bytes first, then the rest.
pub(super) fn read_chunks(
    input: &[u8],
    pause: usize,
    layout: Layout,
    limits: Limits,
) -> (Vec<Cell<'_>>, Result<(), Error>) {
    let mut decoder = Decoder::new(&input[..pause]).with_layout(layout).with_limits(limits);
    let (mut cells, mut end) = (Vec::new(), Ok(()));
    for _ in 0..2 {
        assert!(may_go_on(end) || decoder.next_chunk().map(drop) == end, "a fault stays");
        end = loop {
            match decoder.next_chunk() {
                Ok(Some(chunk)) => {
                    assert_eq!(chunk.clone().count(), chunk.len());
                    cells.extend(chunk);
                }
                end => break end.map(drop),
            }
        };
        let rest = &input[decoder.offset() as usize..];
        decoder = decoder.resume(rest);
    }
    (cells, end)
}

/// As [`read_chunks`], for the items of query results.
pub(super) fn read_items(
    input: &[u8],
    pause: usize,
    limits: Limits,
) -> (Vec<Part<'_>>, Result<(), Error>) {
    let mut decoder = query::Decoder::new(&input[..pause]).with_limits(limits);
    let (mut items, mut end) = (Vec::new(), Ok(()));
    for _ in 0..2 {
        assert!(may_go_on(end) || decoder.next_item().map(drop) == end, "a fault stays");
        end = loop {
            match decoder.next_item() {
                Ok(Some(item)) => items.push(Part::of(item)),
                end => break end.map(drop),
            }
        };
        let rest = &input[decoder.offset() as usize..];
        decoder = decoder.resume(rest);
    }
    (items, end)
}

fn may_go_on(end: Result<(), Error>) -> bool {
    end.err().is_none_or(|error| error.kind() == ErrorKind::Truncated)
}

/// What an item holds, in a form that can be built and compared.
#[derive(Clone, Debug)]
pub(super) enum Part<'a> {
    Column(&'a [u8]),
    Rows(Vec<Cell<'a>>, bool),
    Note(query::Note<'a>),
}

impl<'a> Part<'a> {
    fn of(item: Item<'a>) -> Self {
        match item {
            Item::Column { name, .. } => Self::Column(name.as_bytes()),
            Item::Batch(batch) => {
                assert_eq!(batch.cells().count(), batch.rows() * batch.columns());
                Self::Rows(batch.cells().collect(), batch.is_last())
            }
            Item::Note(note) => Self::Note(note),
            _ => unreachable!("{item:?}"),
        }
    }

    pub(super) fn write(
        &self,
        encoder: &mut query::Encoder<impl tracewire::Sink>,
    ) -> Result<(), Error> {
        match self {
            Self::Column(name) => encoder.write_column(name),
            Self::Rows(cells, false) => encoder.write_batch(cells),
            Self::Rows(cells, true) => encoder.write_last_batch(cells),
            Self::Note(note) => encoder.write_note(*note),
        }
    }
}

impl PartialEq for Part<'_> {
    fn eq(&self, other: &Self) -> bool {
        use query::Note::ElapsedMs;
        match (self, other) {
            (Self::Column(one), Self::Column(other)) => one == other,
            (Self::Rows(one, last), Self::Rows(other, also)) => same(one, other) && last == also,
            (Self::Note(ElapsedMs(one)), Self::Note(ElapsedMs(other))) => {
                one.to_bits() == other.to_bits()
            }
            (Self::Note(one), Self::Note(other)) => one == other,
            _ => false,
        }
    }
}
