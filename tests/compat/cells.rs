use tracewire::cells::query::{self, Item, Note};
use tracewire::cells::{Cell, Decoder, Encoder, Layout};
use tracewire::{Error, Limits};

use crate::{Bytes, stored_and_fresh};

#[test]
fn chunks() -> Result<(), Error> {
    // Files do not record their layout, so the default can never change.
    assert_eq!((Layout::DEFAULT.bitmap_size(), Layout::default().payload_size()), (512, 2048));
    let (layout, cells) = (
        Layout::new(16, 32).unwrap(),
        [Cell::Integer(1), Cell::Float(2.5), Cell::Text("three".into())],
    );
    let mut encoder = Encoder::new(Bytes::default()).with_layout(layout).with_limits(Limits::new());
    encoder.write_cells(&cells)?;
    assert!(encoder.offset() == encoder.sink().0.len() as u64 && !encoder.sink_mut().0.is_empty());

    for bytes in stored_and_fresh("table.cells", encoder.into_sink()) {
        let mut decoder =
            Decoder::new(&[]).with_layout(layout).with_limits(Limits::new()).resume(&bytes);
        let chunk = decoder.next_chunk()?.unwrap();
        assert!(chunk.len() == 3 && chunk.eq(cells) && decoder.offset() == bytes.len() as u64);
    }
    Ok(())
}

#[test]
fn a_query_result() -> Result<(), Error> {
    let cells = [
        Cell::Null,
        Cell::Integer(-1),
        Cell::Float(2.5),
        Cell::Text("three".into()),
        Cell::Blob(&[4]),
    ];
    #[rustfmt::skip]
    let notes = [
        Note::Statements(5), Note::StatementsWithOutput(6), Note::LastStatement("seven".into()),
        Note::ElapsedMs(8.5), Note::Error("nine".into()),
    ];
    let mut encoder = query::Encoder::new(Bytes::default()).with_limits(Limits::new());
    encoder.write_column("column")?;
    encoder.write_batch(&cells)?;
    encoder.write_last_batch(&[])?;
    notes.iter().try_for_each(|&note| encoder.write_note(note))?;
    assert!(encoder.offset() == encoder.sink().0.len() as u64 && !encoder.sink_mut().0.is_empty());

    for bytes in stored_and_fresh("result.pb", encoder.into_sink()) {
        let mut decoder = query::Decoder::new(&[]).with_limits(Limits::new()).resume(&bytes);
        let items = Vec::from_iter(std::iter::from_fn(|| decoder.next_item().unwrap()));
        let [
            Item::Column { index: 0, name, .. },
            Item::Batch(rows),
            Item::Batch(last),
            ref rest @ ..,
        ] = items[..]
        else {
            panic!("{items:?}");
        };
        assert!(
            name == "column" && rows.cells().eq(cells) && (rows.rows(), rows.columns()) == (5, 1)
        );
        assert!(!rows.is_last() && last.is_last() && decoder.offset() == bytes.len() as u64);
        assert!(
            rest.iter()
                .map(|item| if let Item::Note(note) = item { Some(*note) } else { None })
                .eq(notes.map(Some))
        );
    }
    Ok(())
}
