//! `.dat` and perf.data files through the reader: as JSON lines, as a dump, and in every wrapping.

use std::io::{self, Read, Write};
use std::sync::Mutex;

use flate2::write::GzEncoder;
use tracewire::eventheader::{
    self as eh, Arity, ByteOrder, Draft, Encoding, Field, Format as As, Header, TracepointName,
};
use tracewire::perf::{self, Attr, Clock, Parts, Recording};
use tracewire_convert::Reader;
use tracewire_convert::formats::{Options, Report};
use tracewire_convert::input::Source;
use tracewire_convert::model::{Consumer, DataType, Error, Event, EventType};
use tracewire_convert::outputs::JsonLines;

struct Outcome {
    json: String,
    warnings: Vec<String>,
    report: Report,
}

impl Outcome {
    fn fault(&self) -> Option<&str> {
        self.report.error.as_ref().map(|error| error.fault().unwrap().name())
    }
}

fn run(options: Options, job: impl FnOnce(&mut Reader<'_>, &mut Vec<u8>) -> Report) -> Outcome {
    let (mut json, mut warnings) = (Vec::new(), Vec::new());
    let mut reader = Reader::new(options).on_warning(|warning| warnings.push(warning.to_string()));
    let report = job(&mut reader, &mut json);
    drop(reader);
    Outcome { json: String::from_utf8(json).unwrap(), warnings, report }
}

fn cat_with(options: Options, input: Source<'_>) -> Outcome {
    run(options, |reader, json| reader.read(input, &mut JsonLines::new(json)))
}

fn cat(bytes: &[u8]) -> Outcome {
    cat_with(Options::default(), Source::new(bytes))
}

fn dump(bytes: &[u8], field_tags: bool) -> Outcome {
    let options = Options::default();
    run(options, |reader, json| reader.dump(Source::new(bytes), field_tags, json))
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Gives one byte at a time.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut room[..1])
    }
}

fn record() -> Vec<u8> {
    let fields = [
        Field::new("size;unit=kB", Encoding::Value16).with_format(As::HEX).with_tag(0x12),
        Field::structure("peers", 2).with_arity(Arity::Fixed(2)),
        Field::new("ip", Encoding::Value32).with_format(As::IP_ADDRESS),
        Field::new("error", Encoding::Binary).with_format(As::ERRNO),
        Field::new("ratio", Encoding::Value32).with_format(As::FLOAT).with_arity(Arity::Variable),
        Field::new("blob", Encoding::Binary),
        Field::new("text", Encoding::ZString16),
    ];
    let values = [
        255u16.into(),
        0x7f00_0001u32.into(),
        2i32.into(),
        0u32.into(),
        eh::Arg::NULL,
        eh::Arg::Count(1),
        0.1f32.into(),
        eh::Arg::Bytes(b"\x01\xff"),
        eh::Arg::Units16(&[0x1b, 0xe9]),
    ];
    let mut header = Header::new();
    (header.byte_order, header.id) = (ByteOrder::Big, 3);
    let tracepoint = TracepointName::new("Net", 4, 0x2a).with_options("Gteam");
    let draft = Draft::new(tracepoint, "Send;by=a;;b", &fields).with_header(header);
    let mut encoder = eh::Encoder::new(Vec::new());
    encoder.write_record(&draft.with_activity([0xab; 16], None), &values).unwrap();
    encoder.into_sink()
}

const META: &str = r#""meta":{"id":3,"level":4,"keyword":"0x2A","activity":"abababab-abab-abab-abab-abababababab""#;

#[test]
fn a_dat_file_is_recognised_and_its_values_are_native() {
    let outcome = cat(&record());
    let fields = concat!(
        r#"{"size":255,"peers":[{"ip":"127.0.0.1","error":2},{"ip":"0.0.0.0","error":null}],"#,
        r#""ratio":[0.1],"blob":"01ff","text":"\u001bé"}"#
    );
    let more = r#""group":"team","attributes":{"by":"a;b"}"#;
    assert_eq!(
        outcome.json,
        format!("{{\"event\":\"Net:Send\",\"fields\":{fields},{META},{more}}}}}\n")
    );
    assert_eq!(
        (outcome.report.format, outcome.fault()),
        (Some(crate::format("eventheader")), None)
    );
}

#[test]
fn a_dump_has_microsofts_shape() {
    let fields = concat!(
        r#""0xFF","peers":[{"ip":"127.0.0.1","error":"ENOENT(2)"},{"ip":"0.0.0.0","error":null}],"#,
        r#""ratio":[0.1],"blob":"01 ff","text":"\u001bé""#
    );
    for (field_tags, key) in [(false, "size;unit=kB"), (true, "size;unit=kB;tag=0x12")] {
        let want = format!("[\n{{\"n\":\"Net:Send\",\"{key}\":{fields},{META}}}}}\n]\n");
        assert_eq!(dump(&record(), field_tags).json, want);
    }
}

#[test]
fn columns_have_types_and_annotations() {
    struct Types(Vec<EventType>);
    impl Consumer for Types {
        fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
            self.0.push(event.event_type.clone());
            Ok(())
        }
    }
    let mut types = Types(Vec::new());
    let report =
        Reader::new(Options::default()).read(Source::new(&record().repeat(2)[..]), &mut types);
    assert!(report.error.is_none());
    let [first, second] = &types.0[..] else { panic!() };
    assert_eq!(first.index, second.index);
    let floats = DataType::List(Box::new(DataType::F32));
    let peers = first.fields[1].data_type.clone();
    assert!(
        matches!(&peers, DataType::List(peer) if matches!(&**peer, DataType::Struct(members) if members.len() == 2))
    );
    let want = [DataType::UInt(16), peers, floats, DataType::Bytes, DataType::Text];
    assert!(first.fields.iter().map(|field| &field.data_type).eq(&want));
    let annotations = format!("{:?}", first.fields[0].annotations);
    assert_eq!(annotations, r#"{"format": "hex", "tag": "0x12", "unit": "kB"}"#);
}

#[test]
fn a_bad_event_leaves_no_trace_in_the_output_and_can_be_skipped() {
    let (good, mut bad) = (record(), record());
    // The last string loses its terminator.
    *bad.last_mut().unwrap() = 1;
    let file = [&good[..], &bad, &good].concat();
    let outcome = cat(&file);
    assert_eq!(
        (outcome.fault(), outcome.report.offset),
        (Some("value_overrun"), good.len() as u64)
    );
    assert_eq!((outcome.json, dump(&file, false).json), (cat(&good).json, dump(&good, false).json));

    let mut options = Options::default();
    options.recover = true;
    let outcome = cat_with(options, Source::new(&file[..]));
    assert_eq!((outcome.fault(), outcome.warnings.len()), (None, 1));
    assert_eq!(outcome.json, cat(&good).json.repeat(2));
}

#[test]
fn an_event_without_metadata_shows_its_payload() {
    let outcome = cat(b"\x15\0\0\0P_L5K0\0\x03\0\x07\0\0\0\0\x05\xca\xfe");
    let want = r#"{"event":"P:7","fields":{"payload":"cafe"},"meta":{"id":7,"level":5}}"#;
    assert_eq!((outcome.json.trim(), outcome.warnings.len()), (want, 1));
}

#[test]
fn an_event_whose_values_would_not_fit_in_memory_is_refused() {
    let fields = [Field::new("a", Encoding::Value8).with_arity(Arity::Fixed(1000))];
    let mut encoder = eh::Encoder::new(Vec::new());
    let draft = Draft::new(TracepointName::new("P", 5, 0), "E", &fields);
    encoder.write_record(&draft, &[0u8.into(); 1000]).unwrap();
    let mut options = Options::default();
    options = Options::new(options.limits().with_max_storage(16 << 10));
    assert_eq!(
        cat_with(options, Source::new(&encoder.into_sink()[..])).fault(),
        Some("storage_full")
    );
}

/// A tracepoint's sample and a timer's, `times` over.
fn recording(is_pipe: bool, clock: Option<Clock>, times: usize) -> Vec<u8> {
    let parts = Attr::IDENTIFIER | Attr::TIME | Attr::TID;
    let format = "name: wake\nID: 7\nformat:\n\n\tfield:pid_t pid;\toffset:0;\tsize:4;\n";
    let sources = [
        perf::Source::new("sched:wake", Attr::new(Attr::TRACEPOINT, 7, parts | Attr::RAW), &[1])
            .with_format("sched", format),
        perf::Source::new("cpu-clock", Attr::new(1, 0, parts | Attr::CALLCHAIN), &[2]),
    ];
    let mut wake = Parts::default();
    (wake.id, wake.time, wake.pid, wake.tid) = (Some(1), Some(1_000_000_005), Some(8), Some(9));
    let mut tick = wake;
    wake.raw = Some(b"\x10\0\0\0");
    (tick.id, tick.callchain) = (Some(2), Some([3, 4][..].into()));

    let recording = Recording::new(&sources);
    let recording = clock.map_or(recording, |clock| recording.with_clock(clock));
    let (mut encoder, samples) = (perf::Encoder::new(Vec::new()), [wake, tick].repeat(times));
    if is_pipe {
        encoder.write_pipe_header(&recording).unwrap();
        samples.iter().for_each(|parts| encoder.write_sample(&recording, parts).unwrap());
    } else {
        encoder.write_file(&recording, &samples).unwrap();
    }
    encoder.into_sink()
}

const LINES: &str = concat!(
    r#"{"event":"sched:wake","timestamp_ns":1000000005,"fields":{"pid":16},"meta":{"pid":8,"tid":9}}"#,
    "\n",
    r#"{"event":"cpu-clock","timestamp_ns":1000000005,"fields":{"period":1,"callchain":["0x3","0x4"]},"meta":{"pid":8,"tid":9}}"#,
    "\n"
);

#[test]
fn a_dump_has_wall_time_where_the_file_does() {
    let clock = Clock::new(1, 86_400_000_000_000, 2_000_000_000);
    for (clock, time) in
        [(None, "1.000000005"), (Some(clock), "\"1970-01-01T23:59:59.000000005Z\"")]
    {
        let meta = format!("\"meta\":{{\"time\":{time},\"pid\":8,\"tid\":9}}");
        let want = format!(
            "[\n{{\"n\":\"sched:wake\",\"pid\":\"0x10\",{meta}}},\n{{\"n\":\"cpu-clock\",\"callchain\":[\"0x3\",\"0x4\"],{meta}}}\n]\n"
        );
        assert_eq!(dump(&recording(false, clock, 1), false).json, want);
    }
    assert_eq!(dump(&recording(true, None, 0), false).json, "[]\n");
}

#[test]
fn every_container_reads_the_same_from_a_file_a_trickle_and_gzip() {
    let joined = [recording(true, None, 1), recording(false, None, 1), recording(true, None, 1)];
    for (bytes, want) in [
        (recording(true, None, 1000), LINES.repeat(1000)),
        (recording(false, None, 1000), LINES.repeat(1000)),
        (joined.concat(), LINES.repeat(3)),
        (record().repeat(500), cat(&record()).json.repeat(500)),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        let gzipped = gzip(&bytes);
        for input in [
            Source::open(file.path()).unwrap(),
            Source::new(Trickle(&bytes)),
            Source::new(&gzipped[..]),
        ] {
            let outcome = cat_with(Options::default(), input);
            assert_eq!((outcome.fault(), outcome.report.offset), (None, bytes.len() as u64));
            assert!(outcome.json == want && outcome.warnings.is_empty());
        }
    }
}

#[test]
fn a_stream_is_printed_before_more_is_asked_for() {
    struct Shared<'a>(&'a Mutex<Vec<u8>>);
    impl Write for Shared<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.lock().unwrap().write(bytes)
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    /// As an input, it ends at once, having checked that two events are out.
    impl Read for Shared<'_> {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            assert_eq!(self.0.lock().unwrap().iter().filter(|&&byte| byte == b'\n').count(), 2);
            Ok(0)
        }
    }
    for bytes in [recording(true, None, 1), record().repeat(2)] {
        let json = Mutex::default();
        let input = Source::new(bytes.chain(Shared(&json)));
        let report =
            Reader::new(Options::default()).read(input, &mut JsonLines::new(Shared(&json)));
        assert_eq!(report.events, 2);
    }
}

#[test]
fn any_cut_gives_valid_json_and_names_the_cause() {
    for bytes in [recording(false, None, 1), record().repeat(2)] {
        for cut in 30..bytes.len() {
            let outcome = dump(&bytes[..cut], false);
            assert!(outcome.fault() == Some("truncated") || cut == record().len(), "{cut}");
            assert!(outcome.report.offset <= cut as u64);
            let events: Vec<serde_json::Value> = match &*outcome.json {
                "" => Vec::new(),
                json => serde_json::from_str(json).unwrap(),
            };
            assert_eq!(events.len() as u64, outcome.report.events);
        }
        let gzipped = gzip(&bytes);
        let error = cat(&gzipped[..gzipped.len() - 4]).report.error.unwrap();
        assert!(error.to_string().contains("gzip"), "{error}");
    }
}

#[test]
fn samples_whose_formats_were_cut_off_are_shown_raw() {
    let file = recording(false, None, 2);
    let end_of_data = 104 + 2 * (80 + 8) + 2 * (40 + 56) + 8;
    let outcome = cat(&file[..end_of_data]);
    assert!(outcome.json.starts_with(
        r#"{"event":"tracepoint:7","timestamp_ns":1000000005,"fields":{"period":1,"raw":"10000000"}"#
    ));
    assert_eq!(
        (outcome.report.events, outcome.warnings.len(), outcome.fault()),
        (4, 1, Some("truncated"))
    );
}

fn perf_record(kind: u8, body: &[u8]) -> Vec<u8> {
    let size = u16::try_from(8 + body.len()).unwrap().to_le_bytes();
    [&[kind, 0, 0, 0, 0, 0], &size[..], body].concat()
}

#[test]
fn whatever_is_not_shown_is_warned_of() {
    let lost = perf_record(2, &[[0; 8], 5u64.to_le_bytes()].concat());
    let aux = [perf_record(71, &100_000u64.to_le_bytes()), vec![0; 100_000]].concat();
    let outcome = cat(&[recording(true, None, 1), lost, aux].concat());
    let want = [
        "the kernel dropped 5 samples while recording",
        "100000 bytes of hardware trace are not decoded",
    ];
    assert_eq!((outcome.fault(), &outcome.warnings[..]), (None, &want.map(String::from)[..]));
    let outcome = cat(&[&recording(false, None, 1)[..], b"junk"].concat());
    assert!(outcome.warnings[0].contains("4 bytes after the last section"));
}

#[cfg(not(feature = "zstd"))]
#[test]
fn compressed_records_are_refused_by_name() {
    let outcome = cat(&[recording(true, None, 1), perf_record(81, b"any")].concat());
    assert_eq!((outcome.fault(), &*outcome.json), (Some("compressed_records"), LINES));
}

#[cfg(feature = "zstd")]
#[test]
fn compressed_records_are_unpacked() {
    let (head, whole) = (recording(true, None, 0), recording(true, None, 2000));
    // As perf does: one stream that is flushed and never ended, cut into records anywhere.
    let packed = |records: &[u8]| {
        let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
        for part in records.chunks(100_001) {
            encoder.write_all(part).and_then(|()| encoder.flush()).unwrap();
        }
        let pieces = encoder.get_ref().chunks(50).flat_map(|piece| perf_record(81, piece));
        Vec::from_iter(head.iter().copied().chain(pieces))
    };
    let file = packed(&whole[head.len()..]);
    let outcome = cat(&file.repeat(2));
    assert!(outcome.fault().is_none() && outcome.json == LINES.repeat(4000));

    let outcome = cat(&packed(&whole[head.len()..whole.len() - 1]));
    assert_eq!((outcome.fault(), outcome.report.events), (Some("truncated"), 3999));
    assert_eq!(cat(&[&head[..], &perf_record(81, b"not zstd")].concat()).fault(), Some("bad_zstd"));
    // A frame's header, which asks for a window of 1 GiB.
    let wide = perf_record(81, b"\x28\xb5\x2f\xfd\x00\xa0\x09\0\0\0");
    assert_eq!(cat(&[&head[..], &wide].concat()).fault(), Some("storage_full"));
    let mut options = Options::default();
    options.max_input_len = Some(10_000);
    assert_eq!(cat_with(options, Source::new(&file[..])).fault(), Some("input_too_large"));
}
