//! All that a decoder gives, with every id looked up.

use tracewire::pprof::generate::ModelProfile;
use tracewire::pprof::{Decoder, LabelValue, Profile, Sample, Slot, slots_needed};
use tracewire::{Error, ErrorKind, Limits, Resource};

/// What comes before any error, and how the decoder ends.
pub(super) fn read(input: &[u8], limits: Limits) -> (ModelProfile, Result<(), Error>) {
    let mut slots = vec![Slot::EMPTY; slots_needed(input)];
    assert!(slots.len() <= input.len() / 2);
    let too_few = slots.split_last_mut().map(|(_, fewer)| Decoder::new(input, fewer).map(drop));
    let mut decoder = match Decoder::new_with_limits(input, &mut slots, limits) {
        Ok(decoder) => decoder,
        Err(error) => {
            assert_ne!(error.kind(), ErrorKind::StorageFull(Resource::IndexSlots));
            return (ModelProfile::default(), Err(error));
        }
    };
    assert!(too_few.unwrap().is_err());
    let profile = decoder.profile();
    assert!(profile.mappings().all(|(id, mapping)| profile.mapping(id) == Some(mapping)));
    assert!(profile.functions().all(|(id, function)| profile.function(id) == Some(function)));
    assert!(
        profile.locations().all(|(id, location, _)| profile.location(id).unwrap().0 == location)
    );
    let mut model = ModelProfile::from(profile);
    let end = loop {
        let sample = match decoder.next_sample() {
            Ok(Some(sample)) => sample,
            end => break end.map(drop),
        };
        assert!(sample.offset() < decoder.offset());
        check_sample(&profile, &sample, input.len());
        model.samples.push(sample.into());
    };
    assert_eq!(decoder.next_sample().map(drop), end, "the end repeats");
    assert!(end.is_err() || decoder.offset() == input.len() as u64);
    (model, end)
}

fn check_sample(profile: &Profile<'_>, sample: &Sample<'_>, most_frames: usize) {
    assert_eq!(sample.values().count(), profile.sample_types().count());
    for label in sample.labels() {
        let (LabelValue::Text(other) | LabelValue::Number(_, other)) = label.value;
        assert!(profile.string(label.key).and(profile.string(other)).is_some());
    }
    // Frames can number the square of the input's length.
    let expected = sample.locations().flat_map(|id| {
        let mut lines =
            Vec::from_iter(profile.location(id).unwrap().1.map(|line| (Some(line), true)));
        let outermost = lines.pop().and_then(|(line, _)| line);
        lines.into_iter().chain([(outermost, false)])
    });
    let frames = profile.frames(sample).map(|frame| {
        assert_eq!(frame.name.is_some(), frame.line.is_some());
        (frame.line, frame.is_inlined)
    });
    assert!(frames.take(most_frames).eq(expected.take(most_frames)));
}

/// The profile with its ids replaced by positions from 1, as an encoder gives them out.
pub(super) fn renumbered(profile: &ModelProfile) -> ModelProfile {
    fn position<T: PartialEq>(mut ids: impl Iterator<Item = T>, id: T) -> u64 {
        ids.position(|known| known == id).expect("every id names an entry") as u64 + 1
    }
    let mappings = || profile.mappings.iter().map(|entry| entry.0);
    let functions = || profile.functions.iter().map(|entry| entry.0);
    let locations = || profile.locations.iter().map(|entry| entry.0);

    let mut new = profile.clone();
    new.mappings.iter_mut().for_each(|(id, _)| id.0 = position(mappings(), *id));
    new.functions.iter_mut().for_each(|(id, _)| id.0 = position(functions(), *id));
    for (id, location, lines) in &mut new.locations {
        id.0 = position(locations(), *id);
        location.mapping.iter_mut().for_each(|id| id.0 = position(mappings(), *id));
        lines.iter_mut().for_each(|line| line.function.0 = position(functions(), line.function));
    }
    let stacks = new.samples.iter_mut().flat_map(|sample| &mut sample.locations);
    stacks.for_each(|id| id.0 = position(locations(), *id));
    new
}
