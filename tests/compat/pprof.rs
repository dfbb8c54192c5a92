use tracewire::pprof::{
    Decoder, Encoder, Frame, Function, FunctionId, Header, Label, LabelValue, Line, Location,
    LocationId, Mapping, MappingId, Slot, StringId, ValueType, slots_needed,
};
use tracewire::{Error, Limits};

use crate::{Bytes, stored_and_fresh};

#[test]
fn a_profile_with_every_field() -> Result<(), Error> {
    let mut encoder = Encoder::new(Bytes::default()).with_limits(Limits::new());
    let (word, unit): (StringId, _) =
        (encoder.write_string("word")?, encoder.write_string(b"unit")?);
    let value_type = ValueType::new(word, unit);
    let mut header = Header::default();
    (header.drop_frames, header.keep_frames, header.default_sample_type, header.doc_url) =
        (word, unit, word, unit);
    (header.time_nanos, header.duration_nanos, header.period, header.period_type) =
        (1, 2, 3, Some(value_type));
    encoder.write_header(&header)?;
    encoder.write_comment(word)?;
    encoder.write_sample_type(value_type)?;

    let mut mapping = Mapping::default();
    (mapping.memory_start, mapping.memory_limit, mapping.file_offset) = (4, 5, 6);
    (mapping.filename, mapping.build_id) = (word, unit);
    [
        mapping.has_functions,
        mapping.has_filenames,
        mapping.has_line_numbers,
        mapping.has_inline_frames,
    ] = [true; 4];
    let mapping_id: MappingId = encoder.write_mapping(&mapping)?;
    let mut function = Function::new(word);
    (function.system_name, function.filename, function.start_line) = (unit, StringId::EMPTY, 7);
    let function_id: FunctionId = encoder.write_function(&function)?;
    let (mut location, mut line) = (Location::new(8), Line::new(function_id, 9));
    (location.mapping, location.is_folded, line.column) = (Some(mapping_id), true, 10);
    let location_id: LocationId = encoder.write_location(&location, &[line])?;
    let labels = [Label::text(word, unit), Label::number(word, 11, unit)];
    encoder.write_sample(&[location_id], &[-12], &labels)?;
    assert!(encoder.offset() == encoder.sink().0.len() as u64 && !encoder.sink_mut().0.is_empty());

    for bytes in stored_and_fresh("profile.pb", encoder.into_sink()) {
        let mut slots = vec![Slot::EMPTY; slots_needed(&bytes)];
        Decoder::new_with_limits(&bytes, &mut slots, Limits::new())?;
        let mut decoder = Decoder::new(&bytes, &mut slots)?;
        let (profile, sample) = (decoder.profile(), decoder.next_sample()?.unwrap());
        assert!(sample.offset() < decoder.offset() && decoder.next_sample()?.is_none());
        assert!(sample.locations().eq([LocationId(1)]) && sample.values().eq([-12]));
        for label in sample.labels() {
            match label.value {
                LabelValue::Text(text) => assert_eq!((label.key, text), (word, unit)),
                LabelValue::Number(number, of) => assert_eq!((number, of), (11, unit)),
            }
        }
        assert!(sample.labels().eq(labels) && *profile.header() == header);
        assert!(
            profile.strings().eq(["", "word", "unit"])
                && profile.string(StringId(1)).unwrap() == "word"
        );
        assert!(
            profile.comments().eq([word])
                && profile.sample_types().map(|t| (t.name, t.unit)).eq([(word, unit)])
        );
        assert!(
            profile.mappings().eq([(MappingId(1), mapping)])
                && profile.mapping(mapping_id) == Some(mapping)
        );
        assert!(
            profile.functions().eq([(FunctionId(1), function)])
                && profile.function(line.function) == Some(function)
        );
        assert!(
            profile.locations().map(|(id, found, _)| (id, found.address)).eq([(location_id, 8)])
        );
        assert!(profile.location(location_id).unwrap().1.map(|line| line.line).eq([9]));

        let frame: Frame<'_> = profile.frames(&sample).next().unwrap();
        assert_eq!(
            (frame.location, frame.line, frame.function.map(|f| f.name)),
            (location, Some(line), Some(word))
        );
        assert!(frame.name.unwrap() == "word" && !frame.is_inlined);
    }
    Ok(())
}
