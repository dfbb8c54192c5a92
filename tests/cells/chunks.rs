//! The chunked prototype.

use proptest::prelude::*;
use serde_json::Value;
use tracewire::CellsErrorKind::*;
use tracewire::ErrorKind::{self, *};
use tracewire::cells::{Cell, Decoder, Encoder, Layout};
use tracewire::sink::SliceSink;
use tracewire::{Error, Limits};

use crate::{Owned, borrowed, expected, text, vector};

/// Eight tags, then 16 bytes of numbers.
const SMALL: Layout = Layout::new(16, 16).unwrap();

fn drain(decoder: &mut Decoder<'_>, cells: &mut Vec<Owned>) -> Result<(), Error> {
    while let Some(chunk) = decoder.next_chunk()? {
        let promised = cells.len() + chunk.len();
        cells.extend(chunk.map(Owned::from));
        assert_eq!(cells.len(), promised);
    }
    Ok(())
}

fn read(input: &[u8], layout: Layout) -> (Vec<Owned>, Result<(), Error>) {
    let (mut decoder, mut cells) = (Decoder::new(input).with_layout(layout), Vec::new());
    let end = drain(&mut decoder, &mut cells);
    assert_eq!(decoder.next_chunk().map(drop), end, "the end repeats");
    (cells, end)
}

fn write(cells: &[Cell<'_>], layout: Layout) -> Result<Vec<u8>, Error> {
    let mut encoder = Encoder::new(Vec::new()).with_layout(layout);
    encoder.write_cells(cells).map(|()| encoder.into_sink())
}

#[test]
fn the_scripts_files_read_as_it_reads_them_and_encode_to_the_same_bytes() {
    for name in ["ints", "floats", "strings", "mixed", "multichunk"] {
        let input = vector(&format!("{name}.cells"));
        let (cells, end) = read(&input, Layout::DEFAULT);
        let (cells, expected) = (borrowed(&cells), expected(name));
        assert_eq!((end, cells.len()), (Ok(()), expected.as_array().unwrap().len()));
        for pair in cells.iter().zip(expected.as_array().unwrap()) {
            match pair {
                (Cell::Integer(ours), theirs) => assert_eq!(Some(*ours), theirs.as_i64()),
                (Cell::Float(ours), theirs) => assert_eq!(Some(*ours), theirs.as_f64()),
                (Cell::Text(ours), Value::String(theirs)) => assert_eq!(ours, &theirs.as_str()),
                _ => panic!("{name}: {pair:?}"),
            }
        }
        // The script adds an empty chunk when its last cell closes one.
        let empty = write(&[], Layout::DEFAULT).unwrap();
        let needed = input.strip_suffix(&*empty).unwrap_or(&input);
        assert!(write(&cells, Layout::DEFAULT).unwrap() == needed, "{name}");
    }
}

/// A chunk in the `SMALL` layout, whose numbers are all zero.
fn chunk(len: u32, count: u32, tags: &[u8], strings: &[u8]) -> Vec<u8> {
    let mut bytes = [&len.to_le_bytes(), &count.to_le_bytes(), tags].concat();
    bytes.resize(32, 0);
    [&bytes, strings].concat()
}

#[test]
fn every_length_count_and_tag_is_checked() {
    let cases: &[(Vec<u8>, ErrorKind, Option<u64>)] = &[
        (chunk(0, 0, &[], b""), Cells(BadChunkLength), Some(0)),
        (chunk(24, 0, &[], b""), Cells(BadChunkLength), Some(24)),
        (chunk(33, 0, &[], b"\0"), Cells(BadChunkLength), Some(33)),
        (chunk(40, 0, &[], b""), Truncated, None),
        (chunk(0xffff_fff8, 0, &[], b""), FrameTooLarge, None),
        (chunk(32, 9, &[], b""), Cells(TooManyCells), Some(9)),
        (chunk(32, u32::MAX, &[], b""), Cells(TooManyCells), Some(u32::MAX.into())),
        (chunk(32, 5, &[0; 5], b""), Cells(TooManyCells), Some(5)),
        (chunk(32, 3, &[0, 1, 0], b""), Cells(TooManyCells), Some(3)),
        (chunk(32, 2, &[0, 3], b""), Cells(UnknownCellTag), Some(3)),
        (chunk(32, 1, &[2], b""), Cells(CellMismatch), Some(2)),
        (chunk(40, 1, &[2], b"unending"), Cells(CellMismatch), Some(2)),
        (chunk(40, 1, &[2], b"a\0b\0\0\0\0\0"), Cells(CellMismatch), Some(2)),
        (chunk(40, 0, &[], &[0; 8]), Cells(CellMismatch), Some(2)),
        (chunk(48, 1, &[2], b"seven b\0\0\0\0\0\0\0\0\0"), Cells(CellMismatch), Some(2)),
    ];
    for (bad, kind, detail) in cases {
        let (cells, end) = read(&[&chunk(32, 1, &[0], b""), &bad[..]].concat(), SMALL);
        let error = end.unwrap_err();
        assert_eq!((error.kind(), error.offset(), error.detail()), (*kind, 32, *detail), "{bad:?}");
        assert_eq!(cells, [Owned::Integer(0)]);
    }
}

#[test]
fn full_areas_and_empty_chunks_are_fine() {
    let chunks =
        [chunk(32, 3, &[0, 0, 1], b""), chunk(32, 0, &[], b""), chunk(40, 8, &[2; 8], &[0; 8])];
    let (cells, end) = read(&chunks.concat(), SMALL);
    assert_eq!((cells.len(), end), (11, Ok(())));
    assert_eq!(read(&vector("empty.cells"), Layout::DEFAULT), (vec![], Ok(())));
    assert_eq!(write(&[], SMALL), Ok(chunk(32, 0, &[], b"")));
}

#[test]
fn numbers_that_the_script_would_change_go_as_floats() {
    let integers = [-1, -5_000_000_000, 1 << 32, 1 << 53, (1 << 53) + 2, i64::MIN];
    let mut cells = integers.map(Cell::Integer).to_vec();
    cells.extend([Cell::Float(1.5), Cell::Integer(u32::MAX.into())]);
    let mut kept = integers.map(|integer| Cell::Float(integer as f64)).to_vec();
    kept.extend(&cells[6..]);
    assert_eq!(borrowed(&read(&write(&cells, SMALL).unwrap(), SMALL).0), kept);
}

#[test]
fn a_value_that_would_not_come_back_is_refused_and_nothing_is_written() {
    let inexact = [(1 << 53) + 1, -(1 << 53) - 1, i64::MAX].map(Cell::Integer);
    for bad in [Cell::Text("a\0b".into()), Cell::Null, Cell::Blob(b"")].into_iter().chain(inexact) {
        let mut encoder = Encoder::new(Vec::new()).with_layout(SMALL);
        let error =
            encoder.write_cells(&[&[Cell::Integer(1); 20][..], &[bad]].concat()).unwrap_err();
        assert_eq!((error.kind(), error.detail()), (Unrepresentable, Some(20)), "{bad:?}");
        assert_eq!(encoder.sink_mut(), b"");
    }
}

#[test]
fn a_sink_takes_all_the_cells_or_none() {
    let cells = [Cell::Text("seven b".into()); 9];
    let whole = write(&cells, SMALL).unwrap();
    for len in 0..=whole.len() {
        let mut buffer = vec![0; len];
        let mut encoder = Encoder::new(SliceSink::new(&mut buffer)).with_layout(SMALL);
        let result = encoder.write_cells(&cells).map_err(|error| error.kind());
        let expected =
            if len == whole.len() { (Ok(()), &*whole) } else { (Err(SinkFull), &[][..]) };
        assert_eq!((result, encoder.into_sink().written()), expected);
    }
}

#[test]
fn both_sides_keep_to_the_frame_limit() {
    let cells = [Cell::Text("seven b".into()); 3];
    let limits = |max| Limits::new().with_max_frame_len(max);
    for (max, expected) in [(39, Err(FrameTooLarge)), (40, Ok(120)), (47, Ok(120)), (48, Ok(88))] {
        let mut encoder = Encoder::new(Vec::new()).with_layout(SMALL).with_limits(limits(max));
        let len = encoder.write_cells(&cells).map(|()| encoder.into_sink().len());
        assert_eq!(len.map_err(|error| error.kind()), expected, "{max}");
    }
    let input = write(&cells, SMALL).unwrap();
    for (max, expected) in [(55, Err(FrameTooLarge)), (56, Ok(()))] {
        let mut decoder = Decoder::new(&input).with_layout(SMALL).with_limits(limits(max));
        assert_eq!(decoder.next_chunk().map(drop).map_err(|error| error.kind()), expected);
    }
}

#[test]
fn unsound_layouts_are_refused() {
    for (bitmap, payload) in [(8, 8), (16, 0), (20, 8), (16, 12), (1 << 30, 1 << 30), (!7, !7)] {
        assert_eq!(Layout::new(bitmap, payload), None);
    }
}

fn table() -> impl Strategy<Value = (Vec<Owned>, Layout)> {
    let integer = any::<u32>().prop_map(|integer| Owned::Integer(integer.into()));
    let cell = prop_oneof![integer, any::<u64>().prop_map(Owned::Float), text()];
    let layout = (2..6usize, 1..9usize).prop_map(|(a, b)| Layout::new(a * 8, b * 8).unwrap());
    (prop::collection::vec(cell, 0..40), layout)
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn cells_round_trip_in_any_layout((cells, layout) in table()) {
        prop_assert_eq!(read(&write(&borrowed(&cells), layout)?, layout), (cells, Ok(())));
    }

    #[test]
    fn every_prefix_gives_whole_chunks_and_can_be_resumed((cells, layout) in table()) {
        let input = write(&borrowed(&cells), layout)?;
        for len in 0..input.len() {
            let (mut decoder, mut seen) = (Decoder::new(&input[..len]).with_layout(layout), vec![]);
            let end = drain(&mut decoder, &mut seen).map_err(|error| (error.kind(), error.offset()));
            let at = decoder.offset();
            prop_assert_eq!(end, if at == len as u64 { Ok(()) } else { Err((Truncated, at)) });
            drain(&mut decoder.resume(&input[at as usize..]), &mut seen)?;
            prop_assert_eq!(&seen, &cells);
        }
    }
}
