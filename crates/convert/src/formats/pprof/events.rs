//! Fills the event model from the samples of a profile.

use bumpalo::Bump;
use tracewire::ErrorKind;
use tracewire::pprof::{Decoder, Slot, slots_needed};

use super::detect::has_marks;
use super::names::Names;
use super::stacks::Strings;
use crate::formats::run::Body;
use crate::formats::run::{Head, with_tail};
use crate::formats::{Run, format};
use crate::input::Input;
use crate::model::meaning::Role;
use crate::model::{Charge, Consumer, DataType, Error, Field, Interest, Meaning, Status};

/// About what a slot and its entry in [`Names`] take.
const BYTES_PER_SLOT: usize = size_of::<Slot>() + 128;

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let (mut bytes, mut charge) =
        (Vec::new(), run.options.budget().charge("the profile and its index"));
    let arrived = read_to_end(input, &mut bytes, &mut charge);
    let mut slots = Vec::new();
    let decoded = index(&bytes, &mut slots, &mut charge, run).and_then(|decoder| {
        let names = Names::new(&decoder.profile(), &mut charge, run)?;
        let strings = Strings { names: &names, pool: run.types.next_pool() };
        strings.tell_context(&decoder.profile(), &mut charge, consumer)?;
        samples(decoder, strings, bytes.len() as u64, run, consumer)
    });
    match (decoded, arrived) {
        (Err(Error::Input(fault)), Ok(())) if fault.status() != Status::Limit => {
            if run.options.format.is_some() || run.report.events > 0 || has_marks(&bytes) {
                return Err(Error::Input(fault));
            }
            (run.report.offset, run.report.format) = (0, None);
            Err(format::unknown())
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
    charge: &mut Charge,
) -> Result<(), Error> {
    while let chunk @ [_, ..] = input.fill()? {
        let len = chunk.len();
        if bytes.capacity() - bytes.len() < len {
            let capacity = bytes.len() + len.max(bytes.len() / 4);
            charge.raise_to(capacity)?;
            bytes.reserve_exact(capacity - bytes.len());
        }
        bytes.extend_from_slice(chunk);
        input.consume(len);
    }
    Ok(())
}

fn index<'a>(
    bytes: &'a [u8],
    slots: &'a mut Vec<Slot>,
    charge: &mut Charge,
    run: &mut Run<'_>,
) -> Result<Decoder<'a>, Error> {
    let needed = slots_needed(bytes);
    charge.add(needed.saturating_mul(BYTES_PER_SLOT))?;
    slots.resize(needed, Slot::EMPTY);
    let decoder = Decoder::new_with_limits(bytes, slots, run.options.limits())
        .inspect_err(|error| run.report.offset = error.offset())?;
    run.report.sizes.raise([("buffer", bytes.len()), ("index_slots", needed)]);
    Ok(decoder)
}

fn samples(
    mut decoder: Decoder<'_>,
    strings: Strings<'_>,
    end: u64,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let fields = vec![
        Field::new("values", strings.names.value_type()),
        Field::new("stack", DataType::List(Box::new(DataType::Text))),
        Field::new("labels", strings.names.label_type(decoder.clone())),
    ];
    let meaning = Meaning { role: Role::Counted, ..Meaning::default() };
    let event_type = &*run.event_type("sample".to_owned(), false, fields, |_| meaning)?;
    let (names, mut arena) = (strings.names, Bump::new());
    while let Some(sample) =
        decoder.next_sample().inspect_err(|error| run.report.offset = error.offset())?
    {
        run.report.offset = sample.offset();
        // One byte of a sample can stand for any number of frames, each with a name of any length.
        let expanded_len = names.expanded_len(&sample);
        if expanded_len > run.options.limits().max_frame_len() {
            let at = sample.offset();
            let message =
                format!("at byte {at}: a sample expands to {expanded_len} bytes, past the limit");
            return Err(Error::of_kind(ErrorKind::FrameTooLarge, message));
        }
        let len = (decoder.offset() - sample.offset()) as usize;
        let head = Head { event_type, timestamp_ns: None, len, end };
        arena.reset();
        let (values, meta): (&[_], &[_]) = match run.admit(&head, consumer)? {
            Interest::Nothing => continue,
            Interest::Counts => (&[], &[]),
            Interest::Values | Interest::Always => {
                let [labels, label_units] = names.labels(&sample, &arena);
                (
                    &[names.values(&sample, &arena), names.stack(&sample, &arena), labels],
                    &[("units", names.units(&arena)), ("label_units", label_units)],
                )
            }
        };
        let counted = strings.counted(&sample, &arena);
        run.deliver(
            &head,
            Body { values, meta, on_thread: None, counted: Some(&counted) },
            consumer,
        )?;
    }
    run.report.offset = decoder.offset();
    Ok(())
}
