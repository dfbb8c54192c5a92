//! Fills the event model from the samples of a profile.

use tracewire::ErrorKind;
use tracewire::pprof::{Decoder, Slot, slots_needed};

use super::detect::has_marks;
use super::names::{Budget, Names};
use crate::reader::{Run, with_tail};
use crate::{Consumer, DataType, Error, Event, Field, Input, Interest, Status};

/// About what a slot and its entry in [`Names`] take.
const BYTES_PER_SLOT: usize = size_of::<Slot>() + 64;

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let (mut bytes, mut budget) = (Vec::new(), Budget(run.options.limits.max_storage()));
    let arrived = read_to_end(input, &mut bytes, &mut budget);
    let mut slots = Vec::new();
    let decoded = index(&bytes, &mut slots, &mut budget, run).and_then(|decoder| {
        let names = Names::new(&decoder.profile(), &mut budget, run)?;
        samples(decoder, &names, bytes.len() as u64, run, consumer)
    });
    match (decoded, arrived) {
        (Err(Error::Input(fault)), Ok(())) if fault.status() != Status::Limit => {
            if run.options.format.is_some() || run.report.events > 0 || has_marks(&bytes) {
                return Err(Error::Input(fault));
            }
            (run.report.offset, run.report.format) = (0, None);
            Err(crate::format::unknown())
        }
        // What kept the rest of the profile from arriving is the cause of whatever is missing.
        (Ok(()) | Err(Error::Input(_)), Err(cause)) => Err(cause),
        (decoded, _) => decoded,
    }
    .map_err(|error| with_tail(error, input.offset().saturating_sub(run.report.offset)))
}

/// A sample may name what comes last in the file, so all of it is needed at once.
fn read_to_end(
    input: &mut Input<'_>,
    bytes: &mut Vec<u8>,
    budget: &mut Budget,
) -> Result<(), Error> {
    while let chunk @ [_, ..] = input.fill()? {
        let len = chunk.len();
        budget.charge(len, 1)?;
        bytes.extend_from_slice(chunk);
        input.consume(len);
    }
    Ok(())
}

fn index<'a>(
    bytes: &'a [u8],
    slots: &'a mut Vec<Slot>,
    budget: &mut Budget,
    run: &mut Run<'_>,
) -> Result<Decoder<'a>, Error> {
    let needed = slots_needed(bytes);
    budget.charge(needed, BYTES_PER_SLOT)?;
    slots.resize(needed, Slot::EMPTY);
    let decoder = Decoder::new_with_limits(bytes, slots, run.options.limits)
        .inspect_err(|error| run.report.offset = error.offset())?;
    (run.report.buffer_len, run.report.index_slots) = (Some(bytes.len()), Some(needed));
    Ok(decoder)
}

fn samples(
    mut decoder: Decoder<'_>,
    names: &Names<'_>,
    end: u64,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let fields = vec![
        Field::new("values", DataType::Dynamic),
        Field::new("stack", DataType::List(Box::new(DataType::Text))),
        Field::new("labels", DataType::Dynamic),
    ];
    let event_type = &*run.types.intern("sample".to_owned(), false, fields)?;
    while let Some(sample) =
        decoder.next_sample().inspect_err(|error| run.report.offset = error.offset())?
    {
        run.report.offset = sample.offset();
        // One byte of a sample can stand for any number of frames, each with a name of any length.
        let expanded_len = names.expanded_len(&sample);
        if expanded_len > run.options.limits.max_frame_len() {
            let at = sample.offset();
            let message =
                format!("at byte {at}: a sample expands to {expanded_len} bytes, past the limit");
            return Err(Error::input(Status::Limit, ErrorKind::FrameTooLarge.name(), message));
        }
        let len = (decoder.offset() - sample.offset()) as usize;
        let bare = Event { event_type, timestamp_ns: None, values: &[], meta: &[], len, end };
        match run.admit(&bare, consumer) {
            Interest::Nothing => {}
            Interest::Counts => consumer.event(&bare)?,
            Interest::Values | Interest::Always => {
                let values = [names.values(&sample), names.stack(&sample), names.labels(&sample)];
                consumer.event(&Event { values: &values, ..bare })?;
            }
        }
    }
    run.report.offset = decoder.offset();
    Ok(())
}
