//! Any calls to both encoders.

use arbitrary::Arbitrary;
use proptest::collection::vec;
use proptest::prelude::{Strategy, any};
use tracewire::cells::query::{self, Note};
use tracewire::cells::{Cell, Encoder};
use tracewire::sink::SliceSink;
use tracewire::{ErrorKind, Limits, Text};

use super::raw;
use super::view::{Part, layout, read_chunks, read_items, same};
use crate::calls::{run_of_bytes, until_empty};
use crate::strategy::{bytes, number};

/// What [`structured`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    layout: u8,
    /// How far each sink is below 4 KiB.
    less_room: u16,
    /// How far the limit on frames is below 256 bytes.
    less_frame_len: u8,
    /// An offset, and the bits to flip there.
    damage: (u16, u8),
    #[arbitrary(with = until_empty)]
    #[proptest(strategy = "calls()")]
    calls: Vec<Call>,
}

/// Columns come first, as the encoder refuses rows that do not fill them.
fn calls() -> impl Strategy<Value = Vec<Call>> {
    (vec(bytes().prop_map(Call::Column), 0..3), vec(any::<Call>(), 0..16))
        .prop_map(|(columns, rest)| columns.into_iter().chain(rest).collect())
}

/// Whatever the encoders accept reads back with its value, and what they refuse writes nothing.
/// What they wrote, once damaged, passes [`raw`](super::raw()).
pub fn structured(case: Case) {
    structured_with(case, &mut crate::keep);
}

/// The same, showing `take` what the encoder wrote.
pub fn structured_with(case: Case, take: &mut dyn FnMut(&[u8])) {
    let Case { layout: choice, less_room, less_frame_len, damage, calls } = case;
    let limits = Limits::new().with_max_frame_len(256 - usize::from(less_frame_len));
    let [mut one, mut other] = [(); 2].map(|()| vec![0; 4096 - usize::from(less_room % 4096)]);
    let layout = layout(choice);
    let mut chunks = Encoder::new(SliceSink::new(&mut one)).with_layout(layout).with_limits(limits);
    let mut results = query::Encoder::new(SliceSink::new(&mut other)).with_limits(limits);

    let (mut cells, mut parts) = (Vec::new(), Vec::new());
    for part in calls.iter().map(Call::as_part) {
        if let Part::Rows(given, _) = &part {
            match chunks.write_cells(given) {
                Ok(()) => cells.extend(given.iter().map(|&cell| in_chunk(cell).unwrap())),
                Err(error) => {
                    let refused = given.iter().position(|&cell| in_chunk(cell).is_none());
                    assert_eq!(error.detail(), refused.map(|index| index as u64));
                    assert_eq!(error.offset(), chunks.sink_mut().written().len() as u64);
                }
            }
        }
        match part.write(&mut results) {
            Ok(()) => parts.push(part),
            Err(error) => assert_eq!(error.offset(), results.sink_mut().written().len() as u64),
        }
    }

    let (chunks, results) = (chunks.into_sink(), results.into_sink());
    take(chunks.written());
    take(results.written());
    let (read, end) = read_chunks(chunks.written(), 0, layout, limits);
    assert!(same(&read, &cells) && end.is_ok());
    let (read, end) = read_items(results.written(), 0, limits);
    assert_eq!(read, parts);
    assert!(end.err().is_none_or(|error| error.kind() == ErrorKind::Truncated));

    let damaged = |sink: &SliceSink<'_>| {
        let (mut bytes, (at, bits)) = (sink.written().to_vec(), damage);
        let at = usize::from(at) % bytes.len().max(1);
        bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= bits);
        bytes
    };
    raw::chunks(&damaged(&chunks), 0, layout);
    raw::results(&damaged(&results), 0);
}

/// The cell with the same value that a chunk can hold, if there is one.
fn in_chunk(cell: Cell<'_>) -> Option<Cell<'_>> {
    match cell {
        Cell::Integer(integer) if u32::try_from(integer).is_err() => {
            let float = integer as f64;
            (float as i128 == integer.into()).then_some(Cell::Float(float))
        }
        Cell::Text(text) if text.as_bytes().contains(&0) => None,
        Cell::Null | Cell::Blob(_) => None,
        _ => Some(cell),
    }
}

#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Call {
    Column(
        #[arbitrary(with = run_of_bytes)]
        #[proptest(strategy = "bytes()")]
        Vec<u8>,
    ),
    #[proptest(weight = 12)]
    Rows(#[proptest(strategy = "vec(any::<Given>(), 0..=6)")] Vec<Given>, bool),
    Error(String),
    Statements(#[proptest(strategy = "number()")] u64),
    StatementsWithOutput(#[proptest(strategy = "number()")] u64),
    LastStatement(String),
    ElapsedMs(f64),
}

/// Chunks hold no null and no blob, so the strategy makes those rare.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub enum Given {
    Null,
    #[proptest(weight = 5)]
    Integer(i64, u8),
    #[proptest(weight = 5)]
    Float(#[proptest(strategy = "any::<u64>().prop_map(f64::from_bits)")] f64),
    #[proptest(weight = 5)]
    Text(
        #[arbitrary(with = run_of_bytes)]
        #[proptest(strategy = "bytes()")]
        Vec<u8>,
    ),
    Blob(
        #[arbitrary(with = run_of_bytes)]
        #[proptest(strategy = "bytes()")]
        Vec<u8>,
    ),
}

impl Given {
    fn as_cell(&self) -> Cell<'_> {
        match self {
            Self::Null => Cell::Null,
            Self::Integer(wide, shift) => Cell::Integer(wide >> (shift % 64)),
            Self::Float(float) => Cell::Float(*float),
            Self::Text(text) => Cell::Text(Text::new(text)),
            Self::Blob(blob) => Cell::Blob(blob),
        }
    }
}

impl Call {
    fn as_part(&self) -> Part<'_> {
        match self {
            Self::Column(name) => Part::Column(name),
            Self::Rows(cells, is_last) => {
                Part::Rows(cells.iter().map(Given::as_cell).collect(), *is_last)
            }
            Self::Error(message) => Part::Note(Note::Error(message.as_str().into())),
            Self::Statements(count) => Part::Note(Note::Statements(*count)),
            Self::StatementsWithOutput(count) => Part::Note(Note::StatementsWithOutput(*count)),
            Self::LastStatement(sql) => Part::Note(Note::LastStatement(sql.as_str().into())),
            Self::ElapsedMs(elapsed) => Part::Note(Note::ElapsedMs(*elapsed)),
        }
    }
}
