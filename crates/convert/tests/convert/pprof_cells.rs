//! pprof and the cell formats as users have them: unnamed, cut, joined, piped and oversized.

use std::io::{self, Read};

use serde_json::{Value, json};
use tracewire::cells::query::Note;
use tracewire::cells::{self, Cell, query};
use tracewire::pprof::{self, Function, Line, Location, ValueType};
use tracewire::{Limits, Text};
use tracewire_convert::Reader;
use tracewire_convert::formats::{Format, Options, Report};
use tracewire_convert::input::Source;
use tracewire_convert::outputs::{JsonLines, Stats};

use crate::data;

fn gunzip(bytes: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    flate2::read::GzDecoder::new(bytes).read_to_end(&mut plain).unwrap();
    plain
}

fn options(format: Option<&'static Format>, limits: Limits) -> Options {
    let mut options = Options::new(limits);
    options.format = format;
    options
}

fn read_as(format: &'static Format) -> Options {
    options(Some(format), Limits::new())
}

fn fields(lines: &[u8]) -> Vec<Value> {
    let events = serde_json::Deserializer::from_slice(lines).into_iter::<Value>();
    events.map(|event| event.unwrap()["fields"].take()).collect()
}

fn cat(input: impl Read + Send, options: Options) -> (Vec<Value>, Report) {
    let mut lines = Vec::new();
    let report = Reader::new(options).read(Source::new(input), &mut JsonLines::new(&mut lines));
    (fields(&lines), report)
}

fn fault(report: &Report) -> Option<&'static str> {
    report.error.as_ref().map(|error| error.fault().unwrap().name())
}

fn fault_in(input: impl Read + Send, options: Options) -> Option<&'static str> {
    fault(&cat(input, options).1)
}

#[test]
fn profiles_are_known_without_a_name_and_print_as_go_reads_them() {
    for name in ["go-cpu", "go-cpu-unpacked-unknown", "go-heap", "edge-cases"] {
        let expected = gunzip(&data(&format!("pprof/{name}.expected.jsonl.gz")));
        // The function at this address has only a system name.
        let expected =
            String::from_utf8(expected).unwrap().replace("0xffffffff81000abc", "_Z4anonv");
        let expected = fields(expected.as_bytes());
        let zipped = data(&format!("pprof/{name}.pb.gz"));
        let plain = gunzip(&zipped);
        for input in [&zipped, &plain] {
            let (samples, report) = cat(&input[..], Options::default());
            assert_eq!((fault(&report), report.offset), (None, plain.len() as u64));
            assert_eq!(report.sizes.get("index_slots"), Some(pprof::slots_needed(&plain)));
            assert_eq!(samples, expected, "{name}");
        }
    }
}

#[test]
fn a_cut_or_joined_profile_is_named_as_such_and_other_input_is_not() {
    let zipped = data("pprof/go-cpu.pb.gz");
    let plain = gunzip(&zipped);
    let cases: [(&[u8], &str); 7] = [
        (&zipped[..2000], "truncated"),
        (&zipped[..zipped.len() - 4], "truncated"),
        (&plain[..plain.len() - 1], "truncated"),
        (&zipped.repeat(2), "joined_profiles"),
        (b"\n\nhello, world\n", "bad_magic"),
        (&data("cells/batch-types.pb"), "bad_magic"),
        (&data("cells/mixed.cells"), "bad_magic"),
    ];
    for (input, name) in cases {
        assert_eq!(fault_in(input, Options::default()), Some(name));
    }
    assert_eq!(fault_in(io::repeat(0), Options::default()), Some("bad_magic"));
    assert_eq!(
        fault_in(&b"\x60\x01"[..], read_as(crate::format("pprof"))),
        Some("no_string_table")
    );
}

/// A sample of one location, then one of `depth`. The location has 1,000 lines, each named `name`.
fn expanding_profile(name: &[u8], depth: usize) -> Vec<u8> {
    let mut encoder = pprof::Encoder::new(Vec::new());
    let name = encoder.write_string(name).unwrap();
    encoder.write_sample_type(ValueType::default()).unwrap();
    let function = encoder.write_function(&Function::new(name)).unwrap();
    let location = encoder.write_location(&Location::new(1), &[Line::new(function, 0); 1000]);
    for depth in [1, depth] {
        encoder.write_sample(&vec![location.unwrap(); depth], &[1], &[]).unwrap();
    }
    encoder.into_sink()
}

#[test]
fn a_sample_that_expands_past_the_frame_limit_is_refused_by_cat_and_by_stats() {
    let input = expanding_profile(&[b'x'; 100], 100_000);
    let (samples, report) = cat(&input[..], Options::default());
    assert_eq!((samples.len(), fault(&report)), (1, Some("frame_too_large")));
    let counted =
        Reader::new(Options::default()).read(Source::new(&input[..]), &mut Stats::default());
    assert_eq!(
        (counted.events, counted.offset, fault(&counted)),
        (1, report.offset, fault(&report))
    );
}

#[test]
fn a_profile_and_its_index_keep_to_the_storage_limit() {
    let small = || options(None, Limits::new().with_max_storage(1_000_000));
    let strings = |count| b"\x32\0".repeat(count);
    assert_eq!(fault_in(&strings(1000)[..], small()), None);
    assert_eq!(fault_in(&strings(100_000)[..], small()), Some("storage_full"));
    assert_eq!(fault_in(b"\x32\0".chain(io::repeat(0x60)), small()), Some("storage_full"));
}

#[test]
fn a_name_that_is_not_utf8_is_one_warning() {
    let (samples, report) = cat(&expanding_profile(b"a\xff", 2)[..], Options::default());
    assert_eq!((&samples[1]["stack"][0], report.warnings), (&json!("a\u{fffd}"), 1));
}

/// Gives one byte for each read.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

#[test]
fn cells_read_alike_from_a_pipe_and_keep_the_frames_before_a_cut() {
    for (name, format) in [
        ("multichunk.cells", crate::format("cells")),
        ("batch-multi.pb", crate::format("query-result")),
    ] {
        let input = data(&format!("cells/{name}"));
        let (whole, report) = cat(&input[..], read_as(format));
        assert_eq!((fault(&report), report.offset), (None, input.len() as u64));
        let (piped, piped_report) = cat(Trickle(&input), read_as(format));
        assert_eq!(
            (&piped, piped_report.sizes.get("buffer")),
            (&whole, report.sizes.get("buffer"))
        );

        let (part, report) = cat(&input[..input.len() * 2 / 3], read_as(format));
        assert_eq!(fault(&report), Some("truncated"));
        assert!(!part.is_empty() && whole.starts_with(&part));
        assert_eq!(cat(&input[..report.offset as usize], read_as(format)).0, part);
    }
}

#[test]
fn chunks_read_in_the_layout_that_is_given() {
    let mut options = read_as(crate::format("cells"));
    options.cell_layout = cells::Layout::new(16, 16).unwrap();
    let mut encoder = cells::Encoder::new(Vec::new()).with_layout(options.cell_layout);
    encoder.write_cells(&[Cell::Float(f64::NAN), Cell::Text(Text::new(b"\xff"))]).unwrap();
    let input = encoder.into_sink();
    let (cells, report) = cat(&input[..], options);
    assert_eq!(
        (json!(cells), report.warnings),
        (json!([{"value": "NaN"}, {"value": "\u{fffd}"}]), 1)
    );
    assert_eq!(fault_in(&input[..], read_as(crate::format("cells"))), Some("bad_chunk_length"));
}

#[test]
fn joined_results_keep_every_column_and_a_failed_query_is_a_warning() {
    let mut encoder = query::Encoder::new(Vec::new());
    ["id", "id", "id:1"].iter().try_for_each(|name| encoder.write_column(name)).unwrap();
    encoder.write_last_batch(&[1, 2, 3].map(Cell::Integer)).unwrap();
    encoder.write_column("blob").unwrap();
    encoder.write_batch(&[Cell::Blob(b"\x01\xff")]).unwrap();
    encoder.write_note(Note::Error("out of memory".into())).unwrap();
    let (rows, report) = cat(&encoder.into_sink()[..], read_as(crate::format("query-result")));
    assert_eq!(json!(rows), json!([{"id": 1, "id:2": 2, "id:1": 3}, {"blob": "01ff"}]));
    assert_eq!((fault(&report), report.warnings), (None, 1));
}

#[test]
fn columns_without_end_reach_the_storage_limit() {
    let options =
        options(Some(crate::format("query-result")), Limits::new().with_max_storage(100_000));
    assert_eq!(fault_in(io::repeat(0x0a), options), Some("storage_full"));
}
