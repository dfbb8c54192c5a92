//! Each limit just below, at and just above what an input needs.

use tracewire::dial9::{
    Arg, Decoder, Encoder, FieldDef, FieldType, FrameEncoder, SchemaDef, Storage, StreamDecoder,
};
use tracewire::{ErrorKind, Limits, Resource};

use crate::{lines_under, read};

static ANY: SchemaDef = SchemaDef::new("E", &[FieldDef::new("v", FieldType::List)]);

fn write(list: &[Arg<'_>], limits: Limits) -> Result<Vec<u8>, ErrorKind> {
    let mut encoder = Encoder::new(Vec::new(), Storage::heap()).with_limits(limits);
    encoder.write_event(&ANY, Some(u64::MAX), &[Arg::List(list)]).map_err(|error| error.kind())?;
    Ok(encoder.into_sink())
}

#[test]
fn both_directions_draw_the_frame_limit_at_the_same_byte() {
    let (list, frame_len) = ([Arg::Bytes(&[0; 85])], 100);
    let trace = write(&list, Limits::new()).unwrap();
    for (limit, verdict) in
        [(frame_len - 1, Some(ErrorKind::FrameTooLarge)), (frame_len, None), (frame_len + 1, None)]
    {
        let limits = Limits::new().with_max_frame_len(limit);
        assert_eq!(
            (lines_under(&trace, limits).1, write(&list, limits).err()),
            (verdict, verdict),
            "{limit}"
        );
    }
}

#[test]
fn a_limit_that_a_reset_would_pass_lets_nothing_be_written() {
    let header = |limit| {
        FrameEncoder::new(Vec::new())
            .with_limits(Limits::new().with_max_frame_len(limit))
            .write_header()
    };
    assert_eq!((header(8).unwrap_err().kind(), header(9)), (ErrorKind::FrameTooLarge, Ok(())));
}

#[test]
fn both_directions_draw_the_depth_limit_at_the_same_container() {
    let deepest = Limits::new().with_max_depth(usize::MAX);
    assert_eq!(deepest.max_depth(), Limits::DEPTH_CEILING);
    let mut list: &[Arg<'_>] = &[];
    for depth in 1..=Limits::DEPTH_CEILING {
        let trace = write(list, deepest).unwrap();
        for (limit, verdict) in [(depth - 1, Some(ErrorKind::TooDeep)), (depth, None)] {
            let limits = Limits::new().with_max_depth(limit);
            assert_eq!(
                (lines_under(&trace, limits).1, write(list, limits).err()),
                (verdict, verdict),
                "{depth}"
            );
        }
        list = vec![Arg::List(list)].leak();
    }
    assert_eq!(write(list, deepest), Err(ErrorKind::TooDeep));
}

#[test]
fn a_string_map_fits_inside_the_deepest_list() {
    let deepest = Limits::new().with_max_depth(Limits::DEPTH_CEILING);
    let mut list: &[Arg<'_>] = &[Arg::StringMap(&[["key", "value"]]), Arg::U8(7)];
    for _ in 1..Limits::DEPTH_CEILING {
        list = vec![Arg::List(list)].leak();
    }
    let (lines, error) = lines_under(&write(list, deepest).unwrap(), deepest);
    assert!(error.is_none() && lines[0].contains(r#"{"key": "value"}, 7]"#), "{lines:?} {error:?}");
}

#[test]
fn a_count_is_refused_as_soon_as_its_items_cannot_fit() {
    // A list, a map and a string map, each after the 10 bytes of its event; then the two pools.
    let event =
        |code: u8| [&b"\x01\x01\0\0\0\x01\x01\0\0\0"[..], &[code], b"\x02\x01\0\0\0\0"].concat();
    for (start, head_len, item_len) in [
        (event(14), 10, 2),
        (event(15), 10, 4),
        (event(10), 10, 8),
        (vec![3], 5, 8),
        (vec![4], 5, 8),
    ] {
        let trace = [b"TRC\0\x01", &start[..], &100u32.to_le_bytes()].concat();
        let verdict = |limit| lines_under(&trace, Limits::new().with_max_frame_len(limit)).1;
        assert_eq!(verdict(head_len + 100 * item_len), Some(ErrorKind::Truncated));
        assert_eq!(verdict(head_len + 100 * item_len - 1), Some(ErrorKind::FrameTooLarge));
    }
}

#[test]
fn raising_a_limit_cures_its_error_and_no_other() {
    let trace = read("conformance/depth-33.bin");
    let (mut decoder, mut chunk) = (StreamDecoder::heap(Storage::heap()), &trace[..]);
    assert_eq!(decoder.next_event(&mut chunk).unwrap_err().kind(), ErrorKind::TooDeep);
    decoder.set_limits(Limits::new().with_max_depth(33));
    assert!(decoder.next_event(&mut chunk).unwrap().is_some());

    assert_eq!(decoder.next_event(&mut &[9][..]).unwrap_err().kind(), ErrorKind::UnknownFrameTag);
    decoder.set_limits(Limits::new());
    assert_eq!(decoder.next_event(&mut &trace[..]).unwrap_err().kind(), ErrorKind::UnknownFrameTag);
}

#[test]
fn lowering_the_frame_limit_in_mid_frame_refuses_that_frame() {
    let trace = write(&[Arg::Varint(u64::MAX); 20], Limits::new()).unwrap();
    let (mut head, mut tail) = trace.split_at(trace.len() - 1);
    let mut decoder = StreamDecoder::heap(Storage::heap());
    assert!(decoder.next_event(&mut head).unwrap().is_none());
    decoder.set_limits(Limits::new().with_max_frame_len(60));
    assert_eq!(decoder.next_event(&mut tail).unwrap_err().kind(), ErrorKind::FrameTooLarge);
    decoder.set_limits(Limits::new());
    assert_eq!(
        decoder.next_event(&mut tail).unwrap().unwrap().value(0).unwrap().walk().count(),
        21
    );
}

#[test]
fn the_heap_stops_at_its_ceiling() {
    // Two slots of 32 bytes, and two bytes of names.
    let trace = write(&[], Limits::new()).unwrap();
    let verdict = |ceiling| {
        let mut decoder = Decoder::new(&trace, Storage::heap())
            .with_limits(Limits::new().with_max_storage(ceiling));
        decoder.next_event().err().map(|error| error.kind())
    };
    assert_eq!((verdict(65), verdict(66)), (Some(ErrorKind::StorageFull(Resource::Heap)), None));
}

#[test]
fn a_limits_error_says_what_was_needed_and_what_was_allowed() {
    let trace = write(&[Arg::List(&[]), Arg::Bytes(&[0; 80])], Limits::new()).unwrap();
    for (limits, needed, allowed, unit) in [
        (Limits::new().with_max_frame_len(50), 100, 50, "bytes"),
        (Limits::new().with_max_depth(1), 2, 1, "levels"),
        (Limits::new().with_max_storage(65), 66, 65, "bytes"),
    ] {
        let mut slice = Decoder::new(&trace, Storage::heap()).with_limits(limits);
        let error = slice.next_event().unwrap_err();
        assert_eq!((error.needed(), error.allowed()), (Some(needed), Some(allowed)));
        let figures = format!("(it needs at least {needed} {unit}, and the limit is {allowed})");
        assert!(error.to_string().ends_with(&figures), "{error}");

        let mut stream = StreamDecoder::heap(Storage::heap()).with_limits(limits);
        let errors = trace.chunks(1).map(|mut byte| stream.next_event(&mut byte).err());
        assert_eq!(errors.flatten().next(), Some(error));
    }
}
