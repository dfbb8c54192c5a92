//! Puts what our decoder sees into prost's types, and applies Go's rules to what prost sees.

use std::collections::HashSet;

use tracewire::Error;
use tracewire::pprof::{self, Decoder, LabelValue, Slot, StringId, slots_needed};

use crate::schema::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};

/// The whole profile, or the first error.
pub(crate) fn read(input: &[u8]) -> Result<Profile, Error> {
    let (profile, end) = read_until_error(input);
    end.map(|()| profile)
}

/// All that the decoder delivers, and how it ends.
pub(crate) fn read_until_error(input: &[u8]) -> (Profile, Result<(), Error>) {
    let mut slots = vec![Slot::EMPTY; slots_needed(input)];
    let mut decoder = match Decoder::new(input, &mut slots) {
        Ok(decoder) => decoder,
        Err(error) => return (Profile::default(), Err(error)),
    };
    let mut profile = tables(&decoder.profile());
    loop {
        match decoder.next_sample() {
            Ok(Some(next)) => profile.sample.push(sample(&next)),
            end => {
                let end = end.map(drop);
                assert_eq!(decoder.next_sample().map(drop), end, "the end repeats");
                return (profile, end);
            }
        }
    }
}

fn index(id: StringId) -> i64 {
    id.0.cast_signed()
}

fn value_type(ours: pprof::ValueType) -> ValueType {
    ValueType { name: index(ours.name), unit: index(ours.unit) }
}

fn sample(ours: &pprof::Sample<'_>) -> Sample {
    let label = |label: pprof::Label| {
        let key = Label { key: index(label.key), ..Label::default() };
        match label.value {
            LabelValue::Text(text) => Label { str: index(text), ..key },
            LabelValue::Number(num, unit) => Label { num, num_unit: index(unit), ..key },
        }
    };
    Sample {
        location_id: ours.locations().map(|id| id.0).collect(),
        value: ours.values().collect(),
        label: ours.labels().map(label).collect(),
    }
}

/// Also checks that each entry is found again under its id.
fn tables(ours: &pprof::Profile<'_>) -> Profile {
    let string = |(text, at)| ours.string(StringId(at)).filter(|found| *found == text).unwrap();
    let mapping = |(id, mapping): (pprof::MappingId, pprof::Mapping)| {
        assert_eq!(ours.mapping(id), Some(mapping));
        Mapping {
            id: id.0,
            memory_start: mapping.memory_start,
            memory_limit: mapping.memory_limit,
            file_offset: mapping.file_offset,
            filename: index(mapping.filename),
            build_id: index(mapping.build_id),
            has_functions: mapping.has_functions,
            has_filenames: mapping.has_filenames,
            has_line_numbers: mapping.has_line_numbers,
            has_inline_frames: mapping.has_inline_frames,
        }
    };
    let line = |line: pprof::Line| Line {
        function_id: line.function.0,
        line: line.line,
        column: line.column,
    };
    let location = |(id, location, lines): (_, pprof::Location, pprof::Lines<'_>)| {
        let (found, found_lines) = ours.location(id).unwrap();
        assert!(found == location && found_lines.eq(lines.clone()));
        Location {
            id: id.0,
            mapping_id: location.mapping.map_or(0, |id| id.0),
            address: location.address,
            line: lines.map(line).collect(),
            is_folded: location.is_folded,
        }
    };
    let function = |(id, function): (pprof::FunctionId, pprof::Function)| {
        assert_eq!(ours.function(id), Some(function));
        Function {
            id: id.0,
            name: index(function.name),
            system_name: index(function.system_name),
            filename: index(function.filename),
            start_line: function.start_line,
        }
    };
    let header = ours.header();
    Profile {
        sample_type: ours.sample_types().map(value_type).collect(),
        sample: Vec::new(),
        mapping: ours.mappings().map(mapping).collect(),
        location: ours.locations().map(location).collect(),
        function: ours.functions().map(function).collect(),
        string_table: ours.strings().zip(0..).map(|text| string(text).as_bytes().into()).collect(),
        drop_frames: index(header.drop_frames),
        keep_frames: index(header.keep_frames),
        time_nanos: header.time_nanos,
        duration_nanos: header.duration_nanos,
        period_type: header.period_type.map(value_type),
        period: header.period,
        comment: ours.comments().map(index).collect(),
        default_sample_type: index(header.default_sample_type),
        doc_url: index(header.doc_url),
    }
}

/// What Go makes of a profile that prost has decoded, or `None` if it refuses it.
pub(crate) fn as_go_reads(mut profile: Profile) -> Option<Profile> {
    let mappings = distinct(profile.mapping.iter().map(|mapping| mapping.id))?;
    let locations = distinct(profile.location.iter().map(|location| location.id))?;
    let functions = distinct(profile.function.iter().map(|function| function.id))?;
    for label in profile.sample.iter_mut().flat_map(|sample| &mut sample.label) {
        if label.str != 0 {
            (label.num, label.num_unit) = (0, 0);
        }
    }
    let (strings, types) = (0..profile.string_table.len() as i64, profile.sample_type.len());
    let mut lines = profile.location.iter().flat_map(|location| &location.line);
    let is_valid = profile.string_table.first()?.is_empty()
        && lines.all(|line| functions.contains(&line.function_id))
        && profile.sample.iter().all(|sample| {
            let is_known = |id| locations.contains(id);
            types > 0 && sample.value.len() == types && sample.location_id.iter().all(is_known)
        })
        && string_indexes(&mut profile).iter().all(|index| strings.contains(*index));
    for sample in &mut profile.sample {
        sample.label.retain(|label| (label.str, label.num, label.num_unit) != (0, 0, 0));
    }
    for location in &mut profile.location {
        location.mapping_id = mappings.get(&location.mapping_id).copied().unwrap_or(0);
    }
    is_valid.then_some(profile)
}

fn distinct(mut ids: impl Iterator<Item = u64>) -> Option<HashSet<u64>> {
    let mut seen = HashSet::new();
    ids.all(|id| id != 0 && seen.insert(id)).then_some(seen)
}

/// Every field that holds a position in the string table.
pub(crate) fn string_indexes(profile: &mut Profile) -> Vec<&mut i64> {
    let mut all = vec![
        &mut profile.drop_frames,
        &mut profile.keep_frames,
        &mut profile.default_sample_type,
        &mut profile.doc_url,
    ];
    all.extend(&mut profile.comment);
    for ValueType { name, unit } in profile.sample_type.iter_mut().chain(&mut profile.period_type) {
        all.extend([name, unit]);
    }
    for Label { key, str, num_unit, .. } in profile.sample.iter_mut().flat_map(|s| &mut s.label) {
        all.extend([key, str, num_unit]);
    }
    for Mapping { filename, build_id, .. } in &mut profile.mapping {
        all.extend([filename, build_id]);
    }
    for Function { name, system_name, filename, .. } in &mut profile.function {
        all.extend([name, system_name, filename]);
    }
    all
}
