//! What holds for every profile, with prost as the other reader.

use proptest::prelude::*;
use proptest::sample::Index;
use prost::Message;
use tracewire::pprof::{Decoder, Slot, slots_needed};
use tracewire::{ErrorKind, Limits, PprofErrorKind, ProtobufErrorKind, Resource, protobuf};

use crate::generate::profile;
use crate::mirror::{as_go_reads, read, read_until_error, string_indexes};
use crate::schema::Profile;

/// Where each of the profile's own fields begins.
fn boundaries(bytes: &[u8]) -> Vec<u64> {
    let mut fields = protobuf::Decoder::new(bytes);
    std::iter::from_fn(|| fields.next_field().unwrap()).map(|field| field.offset()).collect()
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn every_encoding_reads_as_prost_reads_it((profile, bytes) in profile()) {
        prop_assert_eq!(read(&bytes)?, as_go_reads(profile).unwrap());
    }

    #[test]
    fn a_damaged_profile_is_judged_as_prost_and_the_rules_judge_it(
        (_, whole) in profile(),
        damage in prop::collection::vec((any::<Index>(), 0..8u8), 16),
    ) {
        for (at, bit) in damage {
            let mut bytes = whole.clone();
            *at.get_mut(&mut bytes) ^= 1u8 << bit;
            let ours = read(&bytes);
            // prost refuses field 0 and a 65th bit, takes groups, and merges what Go replaces.
            let Ok(mut theirs) = Profile::decode(&*bytes) else { continue };
            match ours {
                Ok(ours) => {
                    theirs.period_type.clone_from(&ours.period_type);
                    prop_assert_eq!(Some(ours), as_go_reads(theirs));
                }
                Err(error) => match error.kind() {
                    ErrorKind::Protobuf(ProtobufErrorKind::UnknownWireType) | ErrorKind::Pprof(PprofErrorKind::JoinedProfiles) => {}
                    _ => prop_assert_eq!(as_go_reads(theirs), None, "{}", error),
                },
            }
        }
    }

    #[test]
    fn a_bad_string_index_is_named_wherever_it_is(
        (profile, _) in profile(),
        which: Index,
        is_negative: bool,
    ) {
        let mut profile = as_go_reads(profile).unwrap();
        let bad = if is_negative { -1 } else { profile.string_table.len() as i64 };
        **which.get_mut(&mut string_indexes(&mut profile)) = bad;
        let ours = read(&profile.encode_to_vec()).map_err(|error| (error.kind(), error.detail()));
        let refusal = (ErrorKind::Pprof(PprofErrorKind::UnknownString), Some(bad.cast_unsigned()));
        prop_assert_eq!(ours, as_go_reads(profile).ok_or(refusal));
    }

    #[test]
    fn the_slots_asked_for_are_enough_after_any_damage_and_under_any_limit(
        (_, mut bytes) in profile(),
        damage in prop::collection::vec(any::<(Index, u8)>(), 0..4),
        cut: Option<Index>,
        max_frame_len in prop_oneof![0..64usize, Just(usize::MAX)],
    ) {
        for (at, byte) in damage {
            *at.get_mut(&mut bytes) = byte;
        }
        bytes.truncate(cut.map_or(bytes.len(), |cut| cut.index(bytes.len())));
        let limits = Limits::new().with_max_frame_len(max_frame_len);
        let verdict = |len| {
            Decoder::new_with_limits(&bytes, &mut vec![Slot::EMPTY; len], limits).map(drop)
        };
        let needed = slots_needed(&bytes);
        prop_assert!(needed <= bytes.len() / 2);
        prop_assert_eq!(verdict(needed), verdict(bytes.len()));
    }

    #[test]
    fn only_the_slots_asked_for_are_needed((_, bytes) in profile()) {
        let needed = slots_needed(&bytes);
        let mut slots = vec![Slot::EMPTY; needed + 1];
        for len in 0..needed {
            let error = Decoder::new(&bytes, &mut slots[..len]).unwrap_err();
            prop_assert_eq!(error.kind(), ErrorKind::StorageFull(Resource::IndexSlots));
            prop_assert_eq!((error.needed(), error.allowed()), (Some(needed as u64), Some(len as u64)));
        }
        Decoder::new(&bytes, &mut slots[..needed])?;
        Decoder::new(&bytes, &mut slots)?;
    }
}

proptest! {
    #![proptest_config(crate::seeded(24))]

    #[test]
    fn every_prefix_gives_a_prefix_of_the_samples((_, bytes) in profile()) {
        let (whole, boundaries) = (read(&bytes)?, boundaries(&bytes));
        for len in 1..bytes.len() {
            let (part, end) = read_until_error(&bytes[..len]);
            prop_assert!(whole.sample.starts_with(&part.sample));
            if let Err(cut) = boundaries.binary_search(&(len as u64)) {
                let error = end.unwrap_err();
                prop_assert_eq!(error.kind(), ErrorKind::Truncated);
                prop_assert_eq!(error.offset(), boundaries[cut - 1]);
            }
        }
    }
}
