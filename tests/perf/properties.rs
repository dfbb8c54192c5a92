use proptest::collection::vec;
use proptest::prelude::*;
use tracewire::perf::{Decoder, Parser, Slot, Step, Storage};
use tracewire::{ErrorClass, ErrorKind, Resource};

use crate::generate::{config, recording, view};
use crate::read;

proptest! {
    #![proptest_config(config())]

    #[test]
    fn what_is_written_is_read(recording in recording()) {
        prop_assert_eq!(read(&recording.file(), view), (recording.views(), Ok(())));
    }

    #[test]
    fn joined_files_are_read_in_turn(recordings in vec(recording(), 2..4)) {
        let joined: Vec<_> = recordings.iter().flat_map(|recording| recording.file()).collect();
        let views = recordings.iter().flat_map(|recording| recording.views()).collect();
        prop_assert_eq!(read(&joined, view), (views, Ok(())));
    }

    #[test]
    fn a_cut_file_gives_its_whole_samples_and_then_says_so(recording in recording()) {
        let file = recording.file();
        let extent = |sample: &tracewire::perf::Sample<'_>| sample.offset() as usize + sample.size();
        let (ends, _) = read(&file, extent);
        for cut in 0..file.len() {
            let (got, end) = read(&file[..cut], extent);
            prop_assert_eq!(&got[..], &ends[..ends.partition_point(|&end| end <= cut)]);
            match end {
                Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Truncated),
                // Nothing marks the end of a pipe, so it may end between any two records.
                Ok(()) => prop_assert!(recording.is_pipe && cut % 8 == 0 && (got.is_empty() || got.contains(&cut))),
            }
        }
    }

    #[test]
    fn windows_of_just_the_size_asked_for_equal_one_slice(recordings in vec(recording(), 1..3)) {
        let file: Vec<_> = recordings.iter().flat_map(|recording| recording.file()).collect();
        let (mut parser, mut views, mut len) = (Parser::new(Storage::heap()), Vec::new(), 0);
        loop {
            let start = parser.offset() as usize;
            let window = &file[start..file.len().min(start + len)];
            match parser.step(window, window.len() < len)? {
                Step::Need(more) => {
                    prop_assert!(more > len && parser.offset() as usize == start);
                    len = more;
                    continue;
                }
                Step::Sample(record) => views.push(view(&parser.sample(record)?)),
                Step::End => break,
                _ => {}
            }
            prop_assert!(parser.seeks() || parser.offset() as usize >= start);
            len = 0;
        }
        prop_assert_eq!(views, read(&file, view).0);
    }

    #[test]
    fn the_usage_reported_is_exactly_what_fixed_storage_needs(recording in recording()) {
        let file = recording.file();
        let mut decoder = Decoder::new(&file, Storage::heap());
        while decoder.next_sample()?.is_some() {}
        let usage = decoder.parser().usage();

        let with_room = |slots, text| {
            let (mut slots, mut text) = (vec![Slot::EMPTY; slots], vec![0; text]);
            let mut decoder = Decoder::new(&file, Storage::new(&mut slots, &mut text));
            std::iter::from_fn(|| decoder.next_sample().map(|s| s.map(|s| view(&s))).transpose())
                .collect::<Result<Vec<_>, _>>()
                .map_err(|error| error.kind())
        };
        prop_assert_eq!(with_room(usage.slots, usage.text), Ok(recording.views()));
        for slots in 0..usage.slots {
            prop_assert_eq!(with_room(slots, usage.text), Err(ErrorKind::StorageFull(Resource::SchemaSlots)));
        }
        for text in 0..usage.text {
            prop_assert_eq!(with_room(usage.slots, text).unwrap_err().class(), ErrorClass::Full);
        }
    }
}
