//! What the encoder writes, and what it refuses.

#[path = "../../examples/pprof_rewrite/rewrite.rs"]
mod rewrite;

use proptest::prelude::*;
use prost::Message;
use rewrite::rewrite;
use tracewire::pprof::{
    Encoder, Function, FunctionId, Header, Label, Line, Location, LocationId, Mapping, MappingId,
    StringId, ValueType,
};
use tracewire::sink::SliceSink;
use tracewire::{Error, ErrorKind, Limits};

use crate::generate::profile;
use crate::mirror::{as_go_reads, read};
use crate::recorded::{NAMES, gunzip};
use crate::schema::Profile;

/// The profile with each id replaced by its entry's position, from 1.
fn renumbered(old: &Profile) -> Profile {
    fn renumber<T>(id: &mut u64, entries: &[T], id_of: fn(&T) -> u64) {
        *id = entries.iter().position(|entry| id_of(entry) == *id).map_or(0, |at| at as u64 + 1);
    }
    let mapping = |id: &mut u64| renumber(id, &old.mapping, |entry| entry.id);
    let location = |id: &mut u64| renumber(id, &old.location, |entry| entry.id);
    let function = |id: &mut u64| renumber(id, &old.function, |entry| entry.id);
    let mut new = old.clone();
    new.mapping.iter_mut().for_each(|entry| mapping(&mut entry.id));
    new.function.iter_mut().for_each(|entry| function(&mut entry.id));
    new.sample.iter_mut().flat_map(|entry| &mut entry.location_id).for_each(location);
    for entry in &mut new.location {
        location(&mut entry.id);
        mapping(&mut entry.mapping_id);
        entry.line.iter_mut().for_each(|line| function(&mut line.function_id));
    }
    new
}

fn check_round_trip(input: &[u8]) {
    let mut output = Vec::new();
    rewrite(input, &mut output).unwrap();
    let expected = renumbered(&read(input).unwrap());
    assert_eq!(Profile::decode(&*output).unwrap(), expected);
    assert_eq!(read(&output).unwrap(), expected);
}

proptest! {
    #![proptest_config(crate::seeded(128))]

    #[test]
    fn generated_profiles_round_trip((_, bytes) in profile()) {
        check_round_trip(&bytes);
    }
}

#[test]
fn recorded_profiles_round_trip() {
    NAMES.iter().for_each(|name| check_round_trip(&gunzip(&format!("{name}.pb"))));
}

#[test]
fn a_sink_of_any_size_is_left_with_a_valid_profile() {
    let (input, mut whole) = (gunzip("edge-cases.pb"), Vec::new());
    rewrite(&input, &mut whole).unwrap();
    for len in 0..whole.len() {
        let mut buffer = vec![0; len];
        let mut sink = SliceSink::new(&mut buffer);
        let error = rewrite(&input, &mut sink).unwrap_err();
        let written = sink.written();
        assert_eq!((error.kind(), error.offset()), (ErrorKind::SinkFull, written.len() as u64));
        assert!(whole.starts_with(written));
        assert!(written.is_empty() || read(written).is_ok());
    }
}

/// Has written string 1 and a sample type.
fn begun() -> Encoder<Vec<u8>> {
    let mut encoder = Encoder::new(Vec::new());
    let name = encoder.write_string("a").unwrap();
    encoder.write_sample_type(ValueType::new(name, name)).unwrap();
    encoder
}

#[test]
fn an_id_that_was_not_given_out_is_refused_by_name() {
    const BAD: StringId = StringId(2);
    let (mut header, mut mapping) = (Header::default(), Mapping::default());
    let mut location = Location::new(1);
    (header.doc_url, mapping.build_id, location.mapping) = (BAD, BAD, Some(MappingId(2)));
    let mut encoder = begun();
    let results: [Result<(), Error>; 10] = [
        encoder.write_header(&header),
        encoder.write_comment(BAD),
        encoder.write_sample_type(ValueType::new(StringId(1), BAD)),
        encoder.write_mapping(&mapping).map(drop),
        encoder.write_function(&Function::new(BAD)).map(drop),
        encoder.write_location(&location, &[]).map(drop),
        encoder.write_location(&Location::new(1), &[Line::new(FunctionId(2), 1)]).map(drop),
        encoder.write_sample(&[LocationId(2)], &[1], &[]),
        encoder.write_sample(&[], &[1], &[Label::text(StringId(1), BAD)]),
        encoder.write_sample(&[], &[1], &[Label::number(BAD, 1, StringId::EMPTY)]),
    ];
    for error in results.map(Result::unwrap_err) {
        assert_eq!((error.kind(), error.detail()), (ErrorKind::ValueMismatch, Some(2)));
    }
    assert_eq!(encoder.write_sample(&[LocationId(0)], &[1], &[]).unwrap_err().detail(), Some(0));
    assert_eq!(encoder.into_sink(), begun().into_sink());
}

#[test]
fn what_would_make_the_profile_invalid_is_refused() {
    let mut encoder = begun();
    encoder.write_header(&Header::default()).unwrap();
    encoder.write_sample(&[], &[1], &[]).unwrap();
    let results = [
        encoder.write_header(&Header::default()),
        encoder.write_sample(&[], &[1, 2], &[]),
        encoder.write_sample_type(ValueType::default()),
        Encoder::new(Vec::new()).write_sample(&[], &[], &[]),
    ];
    assert_eq!(results.map(|result| result.unwrap_err().kind()), [ErrorKind::ValueMismatch; 4]);
}

#[test]
fn labels_that_readers_would_drop_are_kept() {
    let (key, mut encoder) = (StringId(1), begun());
    let blanks = [Label::text(key, StringId::EMPTY), Label::number(key, 0, StringId::EMPTY)];
    encoder.write_sample(&[], &[1], &blanks).unwrap();
    assert_eq!(encoder.write_string("b"), Ok(StringId(3)));
    encoder.write_sample(&[], &[1], &blanks).unwrap();
    let profile = as_go_reads(Profile::decode(&**encoder.sink_mut()).unwrap()).unwrap();
    assert_eq!(profile.string_table, [&b""[..], b"a", b"", b"b"]);
    for sample in profile.sample {
        let labels: Vec<_> = sample.label.iter().map(|l| (l.str, l.num, l.num_unit)).collect();
        assert_eq!(labels, [(2, 0, 0), (0, 0, 2)]);
    }
}

#[test]
fn an_entry_past_the_frame_limit_takes_no_id() {
    let mut encoder = begun().with_limits(Limits::new().with_max_frame_len(5));
    assert_eq!(encoder.write_string("four").unwrap_err().kind(), ErrorKind::FrameTooLarge);
    assert_eq!(encoder.write_string("one"), Ok(StringId(2)));
}
