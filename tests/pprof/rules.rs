//! Each of Go's rules, on literal bytes.

use tracewire::ErrorKind::{self, *};
use tracewire::Limits;
use tracewire::PprofErrorKind::*;
use tracewire::ProtobufErrorKind::*;
use tracewire::pprof::{Decoder, FunctionId, LocationId, MappingId, Slot, StringId, slots_needed};

use crate::mirror::{read, read_until_error};

/// The strings `""` and `"a"`, a sample type, function 1, and location 1 in it: 19 bytes.
const TABLES: &[u8] = b"\x32\0\x32\x01a\x0a\0\x2a\x02\x08\x01\x22\x06\x08\x01\x22\x02\x08\x01";
/// At location 1, with the value 5: 6 bytes.
const SAMPLE: &[u8] = b"\x12\x04\x08\x01\x10\x05";

fn fault(input: &[u8]) -> (ErrorKind, u64, Option<u64>) {
    let error = read(input).unwrap_err();
    (error.kind(), error.offset(), error.detail())
}

#[test]
fn a_bad_entry_is_named_with_its_place() {
    let cases: &[(&[u8], ErrorKind, Option<u64>)] = &[
        (b"\x12\x04\x08\x09\x10\x05", Pprof(UnknownLocation), Some(9)),
        (b"\x12\x04\x08\x00\x10\x05", Pprof(UnknownLocation), Some(0)),
        (b"\x12\x02\x08\x01", Pprof(ValueCount), Some(0)),
        (b"\x12\x04\x10\x01\x10\x02", Pprof(ValueCount), Some(2)),
        (b"\x12\x06\x10\x01\x1a\x02\x08\x02", Pprof(UnknownString), Some(2)),
        (b"\x22\x06\x08\x02\x22\x02\x08\x07", Pprof(UnknownFunction), Some(7)),
        (b"\x22\x04\x08\x02\x22\x00", Pprof(UnknownFunction), Some(0)),
        (b"\x1a\x00", Pprof(ZeroId), None),
        (b"\x22\x00", Pprof(ZeroId), None),
        (b"\x2a\x00", Pprof(ZeroId), None),
        (b"\x22\x02\x08\x01", Pprof(DuplicateId), Some(1)),
        (b"\x2a\x02\x08\x01", Pprof(DuplicateId), Some(1)),
        (b"\x38\x05\x50\x01", Pprof(UnknownString), Some(5)),
        (b"\x10\x01", Protobuf(WireTypeMismatch), Some(2)),
        (b"\x30\x01", Protobuf(WireTypeMismatch), Some(6)),
        (b"\x4a\x00", Protobuf(WireTypeMismatch), Some(9)),
        (b"\x22\x04\x08\x02\x20\x01", Protobuf(WireTypeMismatch), Some(4)),
        (b"\x12\x05\x0d\0\0\0\0", Protobuf(WireTypeMismatch), Some(1)),
        (b"\x12\x03\x0a\x05\x01", Protobuf(LengthOverrun), None),
        (b"\x12\x03\x0a\x01\x81", Protobuf(LengthOverrun), None),
        (b"\x12\x02\x7b\x7c", Protobuf(UnknownWireType), None),
        (b"\x12\x7f", Truncated, None),
    ];
    for &(entry, kind, detail) in cases {
        let input = [TABLES, SAMPLE, entry].concat();
        assert_eq!(fault(&input), (kind, 25, detail), "{entry:x?}");
    }
}

#[test]
fn a_profile_needs_a_string_table_that_begins_empty() {
    assert_eq!(fault(b""), (Truncated, 0, None));
    assert_eq!(fault(b"\x60\x01"), (Pprof(NoStringTable), 2, None));
    assert_eq!(fault(b"\x60\x01\x32\x01a"), (Pprof(FirstStringNotEmpty), 2, None));
    assert_eq!(read(b"\x32\0").unwrap().string_table, [b""]);
}

#[test]
fn a_sample_needs_a_sample_type() {
    assert_eq!(fault(b"\x32\0\x12\0"), (Pprof(ValueCount), 2, Some(0)));
}

#[test]
fn joined_profiles_are_refused() {
    let timed = [TABLES, SAMPLE, b"\x48\x01"].concat();
    assert_eq!(fault(&timed.repeat(2)), (Pprof(JoinedProfiles), 52, None));
    assert_eq!(fault(&[TABLES, SAMPLE].concat().repeat(2)), (Pprof(DuplicateId), 36, Some(1)));
    assert_eq!(read(b"\x32\0\x48\x00\x48\x07").unwrap().time_nanos, 7);
}

#[test]
fn a_repeated_single_field_replaces_the_earlier_one() {
    let profile = read(&[TABLES, b"\x38\x09\x38\x01\x5a\x02\x08\x09\x5a\x02\x10\x01"].concat());
    let (drop_frames, period) = profile.map(|p| (p.drop_frames, p.period_type.unwrap())).unwrap();
    assert_eq!((drop_frames, period.name, period.unit), (1, 0, 1));
}

#[test]
fn field_zero_and_numbers_that_wrap_to_known_ones_are_unknown() {
    let wraps_to_sample = b"\x92\x80\x80\x80\x80\x01\x00";
    let input = [TABLES, b"\x00\x01", wraps_to_sample, SAMPLE].concat();
    assert_eq!(read(&input), read(&[TABLES, SAMPLE].concat()));
}

#[test]
fn the_samples_before_a_fault_are_delivered() {
    for (tail, kind) in [
        (&b"\x12\x04\x08"[..], Truncated),
        (b"\x12\0", Pprof(ValueCount)),
        (b"\xff\x01", Protobuf(UnknownWireType)),
    ] {
        let (profile, end) = read_until_error(&[TABLES, SAMPLE, SAMPLE, tail].concat());
        assert_eq!((profile.sample.len(), end.unwrap_err().kind()), (2, kind));
    }
}

#[test]
fn ids_that_name_nothing_are_not_found() {
    let mut slots = [Slot::EMPTY; 5];
    let profile = Decoder::new(TABLES, &mut slots).unwrap().profile();
    for id in [0, 2, 1 << 32 | 1, u64::MAX] {
        assert_eq!(profile.function(FunctionId(id)), None);
        assert_eq!(profile.mapping(MappingId(id)), None);
        assert!(profile.location(LocationId(id)).is_none());
        assert_eq!(profile.string(StringId(id.max(2))), None);
    }
}

#[test]
fn the_frame_limit_holds_at_its_edge() {
    let mut slots = [Slot::EMPTY; 5];
    for (max, expected) in [(7, Err((FrameTooLarge, 11))), (8, Ok(())), (9, Ok(()))] {
        let decoder =
            Decoder::new_with_limits(TABLES, &mut slots, Limits::new().with_max_frame_len(max));
        let end = decoder.and_then(|mut decoder| decoder.next_sample().map(drop));
        assert_eq!(end.map_err(|error| (error.kind(), error.offset())), expected);
    }
}

#[test]
fn a_slot_is_twelve_bytes_and_an_entry_at_least_two() {
    assert_eq!(size_of::<Slot>(), 12);
    assert_eq!(slots_needed(&b"\x32\0".repeat(1000)), 1000);
}

#[test]
fn gzip_is_named() {
    let error = Decoder::new(include_bytes!("../data/pprof/go-cpu.pb.gz"), &mut []).unwrap_err();
    assert!(error.kind() == Protobuf(UnknownWireType) && error.to_string().contains("gzipped"));
}

#[test]
fn slots_are_counted_behind_a_field_that_passes_the_default_limit() {
    let mut profile = b"\x32\0\x32\x80\x80\x80\x20".to_vec();
    profile.resize(profile.len() + (64 << 20), b'a');
    profile.extend(b"\x32\0");
    assert_eq!(slots_needed(&profile), 3);
}
