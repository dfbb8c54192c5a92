//! Fills the event model from the prototype's chunks: an event for each cell.

use tracewire::cells::StreamDecoder;

use super::{advance, deliver};
use crate::formats::Run;
use crate::formats::run::conclude;
use crate::input::Input;
use crate::model::{Consumer, DataType, Error, Field, Meaning};

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let fields = vec![Field::new("value", DataType::Dynamic)];
    let event_type = run.event_type("cell".to_owned(), false, fields, |_| Meaning::default())?;
    let mut decoder = StreamDecoder::heap()
        .with_layout(run.options.cell_layout)
        .with_limits(run.options.limits());
    let outcome = input.for_each_chunk(|mut bytes, end_of_bytes| {
        while let Some(chunk) = decoder.next_chunk(&mut bytes)? {
            let (cells, end) = (chunk.len(), end_of_bytes - bytes.len() as u64);
            deliver(chunk, cells, end, &event_type, run, consumer)?;
            advance(run, end);
        }
        consumer.flush()
    });
    conclude(outcome, decoder.finish(), decoder.unfinished())
}
