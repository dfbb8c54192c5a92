//! All that a decoder gives, with every id looked up.

use tracewire::pprof::{
    Decoder, Function, Header, Label, LabelValue, Line, Location, Mapping, Profile, Sample, Slot,
    StringId, ValueType, slots_needed,
};
use tracewire::{Error, ErrorKind, Limits, Resource};

/// A profile with its ids replaced by positions from 1, as an encoder gives them out.
#[derive(Debug, Default, PartialEq)]
pub(super) struct View {
    pub(super) strings: Vec<Vec<u8>>,
    pub(super) header: Header,
    pub(super) comments: Vec<StringId>,
    pub(super) sample_types: Vec<ValueType>,
    pub(super) mappings: Vec<Mapping>,
    pub(super) functions: Vec<Function>,
    pub(super) locations: Vec<(Location, Vec<Line>)>,
    pub(super) samples: Vec<(Vec<u64>, Vec<i64>, Vec<Label>)>,
}

impl View {
    /// What comes before any error, and how the decoder ends.
    pub(super) fn of(input: &[u8], limits: Limits) -> (Self, Result<(), Error>) {
        let mut slots = vec![Slot::EMPTY; slots_needed(input)];
        assert!(slots.len() <= input.len() / 2);
        let too_few = slots.split_last_mut().map(|(_, fewer)| Decoder::new(input, fewer).map(drop));
        let mut decoder = match Decoder::new_with_limits(input, &mut slots, limits) {
            Ok(decoder) => decoder,
            Err(error) => {
                assert_ne!(error.kind(), ErrorKind::StorageFull(Resource::IndexSlots));
                return (Self::default(), Err(error));
            }
        };
        assert!(too_few.unwrap().is_err());
        let profile = decoder.profile();
        let mut view = Self::of_tables(&profile);
        let locations = Vec::from_iter(profile.locations().map(|(id, ..)| id));
        let end = loop {
            let sample = match decoder.next_sample() {
                Ok(Some(sample)) => sample,
                end => break end.map(drop),
            };
            assert!(sample.offset() < decoder.offset());
            view.check_sample(&profile, &sample, input.len());
            let stack = sample.locations().map(|id| position(&locations, id)).collect();
            view.samples.push((stack, sample.values().collect(), sample.labels().collect()));
        };
        assert_eq!(decoder.next_sample().map(drop), end, "the end repeats");
        assert!(end.is_err() || decoder.offset() == input.len() as u64);
        (view, end)
    }

    fn of_tables(profile: &Profile<'_>) -> Self {
        let (mapping_ids, mappings): (Vec<_>, Vec<_>) = profile.mappings().unzip();
        let (function_ids, functions): (Vec<_>, Vec<_>) = profile.functions().unzip();
        assert!(profile.mappings().all(|(id, mapping)| profile.mapping(id) == Some(mapping)));
        assert!(profile.functions().all(|(id, function)| profile.function(id) == Some(function)));
        let locations = profile.locations().map(|(id, mut location, lines)| {
            assert_eq!(profile.location(id).unwrap().0, location);
            location.mapping.iter_mut().for_each(|id| id.0 = position(&mapping_ids, *id));
            let mut lines = Vec::from_iter(lines);
            lines
                .iter_mut()
                .for_each(|line| line.function.0 = position(&function_ids, line.function));
            (location, lines)
        });
        Self {
            strings: profile.strings().map(|text| text.as_bytes().into()).collect(),
            header: *profile.header(),
            comments: profile.comments().collect(),
            sample_types: profile.sample_types().collect(),
            locations: locations.collect(),
            mappings,
            functions,
            samples: Vec::new(),
        }
    }

    fn check_sample(&self, profile: &Profile<'_>, sample: &Sample<'_>, most_frames: usize) {
        assert_eq!(sample.values().count(), self.sample_types.len());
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
}

fn position<T: PartialEq>(ids: &[T], id: T) -> u64 {
    ids.iter().position(|known| *known == id).expect("every id names an entry") as u64 + 1
}
