//! `QueryResult`.

use proptest::prelude::*;
use prost::Message;
use serde_json::{Value, json};
use tracewire::CellsErrorKind::*;
use tracewire::ErrorKind::{self, *};
use tracewire::ProtobufErrorKind::*;
use tracewire::cells::Cell;
use tracewire::cells::query::{Decoder, Encoder, Item, Note};
use tracewire::{Error, Limits};

use crate::{Owned, borrowed, expected, text, vector};

#[derive(Clone, Debug, Default, PartialEq)]
struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Owned>>,
}

fn drain(decoder: &mut Decoder<'_>, table: &mut Table) -> Result<(), Error> {
    while let Some(item) = decoder.next_item()? {
        match item {
            Item::Column { index, name, .. } => {
                table.columns.truncate(index);
                table.columns.push(name.to_string());
            }
            Item::Batch(batch) => {
                let mut cells = batch.cells().map(Owned::from);
                let row = |_| cells.by_ref().take(batch.columns()).collect();
                table.rows.extend((0..batch.rows()).map(row));
                assert_eq!(cells.next(), None);
            }
            _ => {}
        }
    }
    Ok(())
}

fn read(input: &[u8]) -> Result<Table, Error> {
    let (mut decoder, mut table) = (Decoder::new(input), Table::default());
    let end = drain(&mut decoder, &mut table);
    assert_eq!(decoder.next_item().map(drop), end, "the end repeats");
    end.map(|()| table)
}

#[test]
fn results_from_perfettos_protos_read_as_expected() {
    let value = |cell: Cell<'_>| match cell {
        Cell::Null => Value::Null,
        Cell::Integer(integer) => json!(integer),
        Cell::Float(float) => json!(float),
        Cell::Text(text) => json!(text.as_str().unwrap()),
        Cell::Blob(blob) => {
            json!({"blob": String::from_iter(blob.iter().map(|b| format!("{b:02x}")))})
        }
    };
    for name in ["batch-empty", "batch-types", "batch-multi"] {
        let Table { columns, rows } = read(&vector(&format!("{name}.pb"))).unwrap();
        let rows: Vec<Vec<_>> =
            rows.iter().map(|row| borrowed(row).into_iter().map(value).collect()).collect();
        assert_eq!(json!({"columns": columns, "rows": rows}), expected(name));
    }
}

const COLUMN: &[u8] = b"\x0a\x01a";

fn batch(fields: &[u8]) -> Vec<u8> {
    [&[0x1a, fields.len() as u8], fields].concat()
}

#[test]
fn any_order_padding_and_split_lists_are_fine() {
    let fields: [&[u8]; 9] = [
        b"\x2a\x04\xff\0b\0",
        b"\x0a\x85\x80\x80\x00\x04\x02\x03\x04\x03",
        b"\x10\x07",
        b"\x38\x80\x80\x00",
        b"\x19\0\0\0\0\0\0\xf0\x3f",
        b"\x1a\x00\x1a\x08\0\0\0\0\0\0\0\x40",
        b"\x22\x01\0",
        b"\x30\x02",
        b"\x08\x05\x08\x01",
    ];
    let table = read(&[COLUMN, b"\x78\x01", &batch(&fields.concat())].concat()).unwrap();
    let expected = [
        Cell::Text(tracewire::Text::new(b"\xff")),
        Cell::Integer(7),
        Cell::Float(1.0),
        Cell::Text("b".into()),
        Cell::Float(2.0),
        Cell::Blob(b"\0"),
        Cell::Null,
    ];
    assert_eq!(borrowed(&table.rows.concat()), expected);
}

#[test]
fn tags_and_values_must_agree() {
    let cases: &[(&[u8], ErrorKind, Option<u64>)] = &[
        (b"\x08\x00", Cells(UnknownCellTag), Some(0)),
        (b"\x08\x06", Cells(UnknownCellTag), Some(6)),
        (b"\x08\x02", Cells(CellMismatch), Some(2)),
        (b"\x08\x03", Cells(CellMismatch), Some(3)),
        (b"\x08\x04", Cells(CellMismatch), Some(4)),
        (b"\x08\x05", Cells(CellMismatch), Some(5)),
        (b"\x10\x01", Cells(CellMismatch), Some(2)),
        (b"\x22\x00", Cells(CellMismatch), Some(5)),
        (b"\x08\x04\x2a\x02\0\0", Cells(CellMismatch), Some(4)),
        (b"\x08\x04\x2a\x02\0a", Cells(CellMismatch), Some(4)),
        (b"\x08\x03\x1a\x01\0", Protobuf(LengthOverrun), None),
        (b"\x08\x02\x12\x01\x80", Protobuf(LengthOverrun), None),
        (b"\x08\x03\x18\x01", Protobuf(WireTypeMismatch), Some(3)),
        (b"\x08\x01", Cells(PartialRow), None),
    ];
    for &(fields, kind, detail) in cases {
        let error = read(&[COLUMN, COLUMN, &batch(fields)].concat()).unwrap_err();
        assert_eq!(
            (error.kind(), error.offset(), error.detail()),
            (kind, 6, detail),
            "{fields:x?}"
        );
    }
}

#[test]
fn a_result_is_columns_then_batches_to_the_last_or_to_an_error() {
    let (more, last, failure) = (&batch(b"\x08\x01"), &batch(b"\x08\x01\x30\x01"), b"\x12\x01!");
    let rows = |parts: &[&[u8]]| read(&parts.concat()).map(|t| t.rows.len()).map_err(|e| e.kind());
    assert_eq!(rows(&[]), Err(Truncated));
    assert_eq!(rows(&[COLUMN, more]), Err(Truncated));
    assert_eq!(rows(&[COLUMN, more, b"\x12\x00"]), Err(Truncated));
    assert_eq!(rows(&[COLUMN, more, failure]), Ok(1));
    assert_eq!(rows(&[last, COLUMN]), Err(Cells(PartialRow)));
    assert_eq!(rows(&[COLUMN, more, COLUMN]), Err(Cells(LateColumn)));
    assert_eq!(rows(&[COLUMN, last, last]), Err(Cells(PartialRow)));
    assert_eq!(rows(&[COLUMN, more, last, COLUMN, last]), Ok(3));
    assert_eq!(rows(&[COLUMN, more, failure, COLUMN, last]), Ok(2));
    assert_eq!(rows(&[COLUMN, failure, COLUMN, last]), Ok(1));
    assert_eq!(rows(&[failure, COLUMN, more]), Err(Truncated));
    assert_eq!(rows(&[COLUMN, last, failure, COLUMN, more]), Err(Truncated));
}

#[test]
fn notes_round_trip() {
    let notes = [
        Note::Error("no such table".into()),
        Note::Statements(3),
        Note::StatementsWithOutput(2),
        Note::LastStatement("select 1".into()),
        Note::ElapsedMs(0.5),
    ];
    let mut encoder = Encoder::new(Vec::new());
    notes.into_iter().try_for_each(|note| encoder.write_note(note)).unwrap();
    let bytes = encoder.into_sink();
    assert_eq!(
        bytes,
        b"\x12\x0dno such table\x20\x03\x28\x02\x32\x08select 1\x39\0\0\0\0\0\0\xe0\x3f"
    );
    let mut decoder = Decoder::new(&bytes);
    for note in notes {
        assert!(matches!(decoder.next_item(), Ok(Some(Item::Note(read))) if read == note));
    }
}

#[test]
fn the_encoder_refuses_what_the_decoder_would() {
    let limits = Limits::new().with_max_frame_len(16);
    let mut encoder = Encoder::new(Vec::new()).with_limits(limits);
    ["a", "b"].iter().try_for_each(|name| encoder.write_column(name)).unwrap();
    encoder.write_batch(&[Cell::Null; 12]).unwrap();
    let before = encoder.sink_mut().clone();
    let results = [
        encoder.write_column("c"),
        encoder.write_last_batch(&[Cell::Null]),
        encoder.write_batch(&[Cell::Null, Cell::Text("\0".into())]),
        encoder.write_batch(&[Cell::Null; 14]),
    ];
    let kinds = results.map(|result| result.unwrap_err().kind());
    assert_eq!(kinds, [ValueMismatch, ValueMismatch, Unrepresentable, FrameTooLarge]);
    assert_eq!(encoder.into_sink(), before);
    let mut decoder = Decoder::new(&before).with_limits(limits.with_max_frame_len(15));
    assert_eq!(drain(&mut decoder, &mut Table::default()).unwrap_err().kind(), FrameTooLarge);
}

#[derive(Message)]
struct QueryResult {
    #[prost(string, repeated, tag = "1")]
    column_names: Vec<String>,
    #[prost(message, repeated, tag = "3")]
    batch: Vec<CellsBatch>,
}

#[derive(Message)]
struct CellsBatch {
    #[prost(int32, repeated, tag = "1")]
    cells: Vec<i32>,
    #[prost(int64, repeated, tag = "2")]
    varint_cells: Vec<i64>,
    #[prost(double, repeated, tag = "3")]
    float64_cells: Vec<f64>,
    #[prost(bytes, repeated, tag = "4")]
    blob_cells: Vec<Vec<u8>>,
    #[prost(bytes, tag = "5")]
    string_cells: Vec<u8>,
    #[prost(bool, tag = "6")]
    is_last_batch: bool,
}

/// The table in batches of two rows and an empty last one, by our encoder and by prost.
fn write_both(table: &Table) -> (Vec<u8>, Vec<u8>) {
    let mut ours = Encoder::new(Vec::new());
    let mut theirs = QueryResult { column_names: table.columns.clone(), batch: Vec::new() };
    table.columns.iter().try_for_each(|name| ours.write_column(name)).unwrap();
    for cells in table.rows.chunks(2).map(<[_]>::concat) {
        ours.write_batch(&borrowed(&cells)).unwrap();
        let mut batch = CellsBatch::default();
        for cell in cells {
            let (tag, ()) = match cell {
                Owned::Null => (1, ()),
                Owned::Integer(integer) => (2, batch.varint_cells.push(integer)),
                Owned::Float(bits) => (3, batch.float64_cells.push(f64::from_bits(bits))),
                Owned::Text(text) => (4, batch.string_cells.extend(text.iter().chain(&[0]))),
                Owned::Blob(blob) => (5, batch.blob_cells.push(blob)),
            };
            batch.cells.push(tag);
        }
        theirs.batch.push(batch);
    }
    ours.write_last_batch(&[]).unwrap();
    theirs.batch.push(CellsBatch { is_last_batch: true, ..CellsBatch::default() });
    (ours.into_sink(), theirs.encode_to_vec())
}

fn table() -> impl Strategy<Value = Table> {
    prop::collection::vec("[a-z]{0,3}", 1..5).prop_flat_map(|columns| {
        let cell = prop_oneof![
            Just(Owned::Null),
            (any::<i64>(), 0..64).prop_map(|(wide, shift)| Owned::Integer(wide >> shift)),
            any::<u64>().prop_map(Owned::Float),
            text(),
            prop::collection::vec(any::<u8>(), 0..6).prop_map(Owned::Blob),
        ];
        let rows = prop::collection::vec(prop::collection::vec(cell, columns.len()), 0..8);
        rows.prop_map(move |rows| Table { columns: columns.clone(), rows })
    })
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn tables_round_trip_in_the_bytes_that_prost_writes(table in table()) {
        let (ours, theirs) = write_both(&table);
        prop_assert_eq!(&ours, &theirs);
        prop_assert_eq!(read(&ours)?, table);
    }

    #[test]
    fn every_prefix_is_truncated_and_can_be_resumed(table in table()) {
        let (input, _) = write_both(&table);
        for len in 0..input.len() {
            let (mut decoder, mut seen) = (Decoder::new(&input[..len]), Table::default());
            let error = drain(&mut decoder, &mut seen).unwrap_err();
            prop_assert_eq!((error.kind(), error.offset()), (Truncated, decoder.offset()));
            drain(&mut decoder.resume(&input[error.offset() as usize..]), &mut seen)?;
            prop_assert_eq!(&seen, &table);
        }
    }
}
