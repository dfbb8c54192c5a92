//! Fills the event model from the prototype's chunks: an event for each cell.

use tracewire::cells::Decoder;

use super::{advance, deliver, stream};
use crate::formats::Run;
use crate::input::Input;
use crate::model::{Consumer, DataType, Error, Field, Meaning};

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let fields = vec![Field::new("value", DataType::Dynamic)];
    let event_type = run.event_type("cell".to_owned(), false, fields, |_| Meaning::default())?;
    let mut paused =
        Decoder::new(&[]).with_layout(run.options.cell_layout).with_limits(run.options.limits());
    stream(input, run, consumer, |window, run, consumer| {
        let mut decoder = paused.clone().resume(window);
        while let Some(chunk) = decoder.next_chunk()? {
            let (cells, end) = (chunk.len(), decoder.offset());
            deliver(chunk, cells, end, &event_type, run, consumer)?;
            advance(run, end);
            paused = decoder.clone().resume(&[]);
        }
        Ok(())
    })
}
