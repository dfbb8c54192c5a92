use tracewire::dial9::{Arg, FieldDef, FieldType, FrameEncoder, SchemaDef, StringId, TypeId};

use crate::support::{Scratch, Trace, ticks, times, without_origins};

#[test]
fn with_no_selection_every_event_stays_as_it_is() {
    let scratch = Scratch::new();
    for name in [
        "batch-forgets-pools",
        "batch-rebinds-ids",
        "every-type",
        "every-type-optional",
        "invalid-utf8-pooled",
        "no-timestamp",
        "pool-redefined",
        "pooled-in-list",
        "schema-repeated",
        "time-goes-back",
    ] {
        scratch.fetch(&format!("conformance/{name}.bin"), "in");
        assert_eq!(scratch.run("slice in -o out --force").code, 0, "{name}");
        assert_eq!(
            without_origins(scratch.run("cat out").lines()),
            scratch.run("cat in").lines(),
            "{name}"
        );
    }
}

#[test]
fn unused_pool_entries_go() {
    let schema = SchemaDef::new("Log", const { &[FieldDef::new("text", FieldType::PooledString)] });
    let mut encoder = FrameEncoder::new(Vec::new());
    encoder.write_schema(TypeId(1), &schema).unwrap();
    let texts = [(0, &b"early"[..]), (1, b"later")]
        .map(|(id, text)| (StringId(id), tracewire::Text::new(text)));
    encoder.write_string_pool(&texts).unwrap();
    for (time, (id, _)) in (1..).zip(texts) {
        encoder.write_event(TypeId(1), &schema, Some(time), &[Arg::PooledString(id)]).unwrap();
    }
    let scratch = Scratch::new();
    scratch.write("in", encoder.into_sink());
    scratch.ok("slice in --since 2 -o out");
    assert_eq!(scratch.cat("out"), scratch.cat("in --since 2"));
    assert!(!scratch.read("out").windows(5).any(|bytes| bytes == b"early"));
}

#[test]
fn anchors_metadata_and_needed_symbols_stay() {
    let scratch = Scratch::new();
    let sealed =
        Trace::new().numbers("ClockSyncEvent", 1, &[("realtime_ns", 5)]).metadata("k", "v");
    let sealed = sealed.sample(10, &[1, 2]).sample(20, &[3]);
    let sealed = sealed.symbol(1, 0, "unused").symbol(2, 0, "used later").symbol(3, 0, "used");
    scratch.write("d/trace.0.bin", sealed.symbol(2, 1, "inlined").bytes());
    scratch.write("d/trace.1.bin.active", Trace::new().sample(30, &[2]).bytes());
    scratch.ok("slice d --since 20 --event Cpu* -o out");
    assert_eq!(times(&scratch.cat("out")), [1, 1, 20, 0, 30, 0, 0]);
    let symbols = scratch.cat("out --event Symbol*");
    let names = Vec::from_iter(symbols.iter().map(|symbol| &symbol["fields"]["symbol_name"]));
    assert_eq!(names, ["used", "used later", "inlined"]);
}

#[test]
fn a_span_that_is_one_event_stays_if_it_overlaps() {
    let span = |trace: Trace, (end, micros)| {
        let roles = [("dial9.role", "span.duration"), ("unit", "us")];
        trace.annotated("Query", Some(end), &[("took", Arg::Varint(micros))], &roles)
    };
    let scratch = Scratch::new();
    scratch
        .write("in", [(999, 0), (5000, 3), (5001, 3)].into_iter().fold(Trace::new(), span).bytes());
    scratch.ok("slice in --since 1000 --until 2000 -o out");
    assert_eq!(times(&scratch.cat("out")), [5000]);
    // The annotations stay too.
    scratch.ok("slice out --until 2000 -o again");
    assert_eq!(scratch.read("again"), scratch.read("out"));
}

#[test]
fn an_empty_slice_is_a_valid_trace() {
    let scratch = Scratch::new();
    scratch.write("in", ticks([1]));
    let ran = scratch.run("slice in --since 2 -o -");
    assert!(ran.stdout.starts_with(b"TRC\0\x01\x05tracewir"));
    scratch.write("out", &ran.stdout);
    assert!(scratch.cat("out").is_empty());
    assert!(ran.stderr.contains("no event was selected"));
}

#[test]
fn dial9s_own_decoder_reads_a_slice() {
    let scratch = Scratch::new();
    for name in ["cpu.bin.gz", "spans-custom.bin.gz"] {
        scratch.fetch(&format!("dial9/{name}"), "in");
        scratch.ok("slice in --since +1s --until +1.2s -o out --force");
        let (bytes, mut seen) = (scratch.read("out"), Vec::new());
        let mut decoder = dial9_trace_format::decoder::Decoder::new(&bytes).unwrap();
        decoder.for_each_event(|event| seen.push(event.timestamp_ns)).unwrap();
        assert!(seen.len() > 1000, "{name} has only {} events there", seen.len());
        assert_eq!(seen, times(&scratch.run("cat out").lines()));
    }
}

#[test]
fn nothing_is_left_of_a_redacted_value() {
    let scratch = Scratch::new();
    let trace = Trace::new().metadata("cpu.profile.machine_hostname", "secret-host");
    scratch
        .write("in", trace.sample(1, &[0x5ec2e7]).symbol(0x5ec2e7, 0, "secret_function").bytes());
    let has_secret = |name| scratch.read(name).windows(6).filter(|text| text == b"secret").count();
    scratch.ok("slice in -o plain");
    assert!(has_secret("plain") >= 3, "the metadata, the origin's record and the symbol have one");

    scratch.ok("slice in -o out --redact entries --redact call*");
    assert_eq!(has_secret("out"), 0);
    let events = without_origins(scratch.cat("out"));
    assert_eq!(events.len(), 2, "the metadata and the sample stay");
    assert_eq!(events[1]["fields"]["callchain"], serde_json::json!([]));
}

#[test]
fn redacted_text_leaves_the_pool_and_other_fields_stay() {
    let scratch = Scratch::new();
    scratch.fetch("dial9/plain.bin", "in");
    scratch.ok("slice in -o out --redact spawn_*");
    let mut expected = scratch.cat("in");
    for event in &mut expected {
        if let Some(place) = event["fields"].get_mut("spawn_loc") {
            *place = "[redacted]".into();
        }
    }
    assert!(without_origins(scratch.cat("out")) == expected);
    let has_path = |name| scratch.read(name).windows(4).any(|text| text == b".rs:");
    assert!(has_path("in") && !has_path("out"));
    scratch.expect("slice in -o typo --redact spwan_loc", 0, r#"matches --redact "spwan_loc""#);
}
