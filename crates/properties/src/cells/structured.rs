//! Any calls to both encoders.

use arbitrary::{Arbitrary, Unstructured};
use tracewire::cells::query::{self, Note};
use tracewire::cells::{Cell, Encoder};
use tracewire::sink::SliceSink;
use tracewire::{ErrorKind, Limits, Text};

use super::raw;
use super::view::{Part, layout, read_chunks, read_items, same};
use crate::draw;

/// Whatever the encoders accept reads back with its value, and what they refuse writes nothing.
/// What they wrote, once damaged, passes [`raw`](super::raw()).
pub fn structured(noise: &[u8]) {
    structured_with(noise, &mut |_| {});
}

/// The same, showing `take` what the encoder wrote.
pub fn structured_with(noise: &[u8], take: &mut dyn FnMut(&[u8])) {
    let noise = &mut Unstructured::new(noise);
    let (choice, room, max_frame_len, damage): (u8, u16, u8, (u16, u8)) = draw(noise);
    let limits = Limits::new().with_max_frame_len(256 - usize::from(max_frame_len));
    let [mut one, mut other] = [(); 2].map(|()| vec![0; 4096 - usize::from(room % 4096)]);
    let layout = layout(choice);
    let mut chunks = Encoder::new(SliceSink::new(&mut one)).with_layout(layout).with_limits(limits);
    let mut results = query::Encoder::new(SliceSink::new(&mut other)).with_limits(limits);

    let (mut cells, mut parts) = (Vec::new(), Vec::new());
    while !noise.is_empty() {
        let part = draw::<Call<'_>>(noise).into_part();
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

#[derive(Arbitrary)]
enum Call<'a> {
    Column(&'a [u8]),
    Rows(Vec<Given<'a>>, bool),
    Error(&'a str),
    Statements(u64),
    StatementsWithOutput(u64),
    LastStatement(&'a str),
    ElapsedMs(f64),
}

#[derive(Arbitrary)]
enum Given<'a> {
    Null,
    Integer(i64, u8),
    Float(f64),
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

impl<'a> Call<'a> {
    fn into_part(self) -> Part<'a> {
        let cell = |given| match given {
            Given::Null => Cell::Null,
            Given::Integer(wide, shift) => Cell::Integer(wide >> (shift % 64)),
            Given::Float(float) => Cell::Float(float),
            Given::Text(text) => Cell::Text(Text::new(text)),
            Given::Blob(blob) => Cell::Blob(blob),
        };
        match self {
            Self::Column(name) => Part::Column(name),
            Self::Rows(cells, is_last) => {
                Part::Rows(cells.into_iter().map(cell).collect(), is_last)
            }
            Self::Error(message) => Part::Note(Note::Error(message.into())),
            Self::Statements(count) => Part::Note(Note::Statements(count)),
            Self::StatementsWithOutput(count) => Part::Note(Note::StatementsWithOutput(count)),
            Self::LastStatement(sql) => Part::Note(Note::LastStatement(sql.into())),
            Self::ElapsedMs(elapsed) => Part::Note(Note::ElapsedMs(elapsed)),
        }
    }
}
