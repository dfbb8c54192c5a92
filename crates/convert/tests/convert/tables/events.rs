use std::collections::{BTreeMap, HashSet};

use arrow_schema::DataType;
use serde_json::{Value, json};
use tracewire::dial9::{Arg, Encoder, FieldDef, FieldType, SchemaDef, StackId, Storage};
use tracewire_convert::Reader;
use tracewire_convert::formats::Options;
use tracewire_convert::input::Source;
use tracewire_convert::model::Bound;
use tracewire_convert::outputs::JsonLines;
use tracewire_convert::outputs::tables::{Dataset, FileFormat, Partition, TableOptions};

use super::support::{Converted, FORMATS, convert, data};

type Writer = Encoder<'static, Vec<u8>>;

fn trace(write: impl FnOnce(&mut Writer)) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    write(&mut encoder);
    encoder.into_sink()
}

fn schema(name: &str, fields: &[(&str, FieldType)]) -> &'static SchemaDef<'static> {
    let fields =
        fields.iter().map(|&(name, field_type)| FieldDef::new(name.to_owned().leak(), field_type));
    Box::leak(Box::new(SchemaDef::new(name.to_owned().leak(), Vec::from_iter(fields).leak())))
}

/// A batch of one event.
fn one(name: &str, time: u64, fields: &[(&str, FieldType)], values: &[Arg<'_>]) -> Vec<u8> {
    trace(|out| out.write_event(schema(name, fields), Some(time), values).unwrap())
}

fn anchor(time: u64, unix_ns: u64) -> Vec<u8> {
    one("ClockSyncEvent", time, &[("realtime_ns", FieldType::Varint)], &[Arg::Varint(unix_ns)])
}

fn tick(time: u64) -> Vec<u8> {
    one("Tick", time, &[], &[])
}

fn plainly(format: FileFormat, inputs: &[&[u8]]) -> Converted {
    let converted = convert(inputs, Options::default(), TableOptions::new(format));
    assert!(converted.errors.is_empty(), "{:?}", converted.errors);
    converted
}

#[test]
fn a_real_trace_has_the_rows_that_cat_prints() {
    let (bytes, mut lines) = (data("dial9/plain.bin"), Vec::new());
    let report =
        Reader::new(Options::default()).read(Source::new(&*bytes), &mut JsonLines::new(&mut lines));
    assert!(report.error.is_none());
    let mut wanted = BTreeMap::<(String, String), Vec<Value>>::new();
    for event in
        serde_json::Deserializer::from_slice(&lines).into_iter::<Value>().map(Result::unwrap)
    {
        let fields =
            event["fields"].as_object().unwrap().iter().filter(|(_, value)| !value.is_object());
        for (name, value) in fields
            .map(|(name, value)| (name.as_str(), value))
            .chain([("timestamp_ns", &event["timestamp_ns"])])
        {
            let key = (event["event"].as_str().unwrap().to_owned(), name.to_owned());
            wanted.entry(key).or_default().push(value.clone());
        }
    }
    assert!(wanted.len() > 20);
    for format in FORMATS {
        let converted = plainly(format, &[&bytes]);
        for ((event, field), values) in &wanted {
            assert_eq!(converted.tables[event].schema.metadata["tracewire.event"], *event);
            assert_eq!(converted.tables[event].column(field), json!(values), "{event}.{field}");
        }
    }
}

#[test]
fn every_field_type_has_a_native_column() {
    use FieldType::*;
    static FIELDS: [FieldDef; 14] = [
        FieldDef::new("bool", Bool),
        FieldDef::new("u8", U8).optional(),
        FieldDef::new("u16", U16),
        FieldDef::new("u32", U32),
        FieldDef::new("u64", Varint).annotated(&[("unit", "bytes"), ("ARROW:extension:name", "x")]),
        FieldDef::new("i64", I64),
        FieldDef::new("f64", F64),
        FieldDef::new("text", String),
        FieldDef::new("pooled", PooledString),
        FieldDef::new("bytes", Bytes),
        FieldDef::new("stack", Stack),
        FieldDef::new("pooled_stack", PooledStack),
        FieldDef::new("map", StringMap),
        FieldDef::new("list", List),
    ];
    static ALL: SchemaDef = SchemaDef::new("All", &FIELDS).without_timestamp();
    let bytes = trace(|out| {
        let (text, stack) =
            (out.intern_string("é").unwrap(), out.intern_stack(&[u64::MAX]).unwrap());
        for small in [Arg::U8(255), Arg::Absent] {
            #[rustfmt::skip]
            let values = [
                Arg::Bool(true), small, Arg::U16(u16::MAX), Arg::U32(u32::MAX), Arg::Varint(u64::MAX), Arg::I64(i64::MIN),
                Arg::F64(0.1), Arg::String("a\0b"), Arg::PooledString(text), Arg::Bytes(&[0, 255]), Arg::Stack(&[]),
                Arg::PooledStack(stack), Arg::StringMap(&[["k", "v"]]), Arg::List(&[Arg::String("\0"), Arg::I64(-1)]),
            ];
            out.write_event(&ALL, None, &values).unwrap();
        }
    });
    for format in FORMATS {
        let table = &plainly(format, &[&bytes]).tables["All"];
        let first: Vec<_> =
            table.names().iter().map(|name| table.column(name)[0].clone()).collect();
        let wanted = json!([
            null, true, 255, u16::MAX, u32::MAX, u64::MAX, i64::MIN, 0.1, "a\0b", "é", [0, 255], [], [u64::MAX],
            [{"key": "k", "value": "v"}], r#"["\u0000",-1]"#, "input0",
        ]);
        assert_eq!(json!(first), wanted);
        assert_eq!(table.column("u8"), json!([255, null]));
        assert_eq!(table.field("u16").data_type(), &DataType::UInt64);
        assert!(matches!(table.field("pooled").data_type(), DataType::Dictionary(..)));
        let mut annotations = Vec::from_iter(table.field("u64").metadata().keys());
        annotations.sort();
        assert_eq!(annotations, ["tracewire.annotation.ARROW:extension:name", "unit"]);
    }
}

#[test]
fn layouts_of_one_name_share_a_table_in_file_order() {
    use FieldType::*;
    let narrow = one("E", 1, &[("id", U8), ("gone", Bool)], &[Arg::U8(1), Arg::Bool(true)]);
    let wide = one("E", 2, &[("new", I64), ("id", Varint)], &[Arg::I64(-1), Arg::Varint(1 << 40)]);
    let text = one("E", 3, &[("id", String)], &[Arg::String("x")]);
    for format in FORMATS {
        let converted =
            plainly(format, &[&[&*narrow, &wide].concat(), &[&*text, &narrow].concat()]);
        assert_eq!(converted.names(), ["E"]);
        let table = &converted.tables["E"];
        assert_eq!(table.names(), ["timestamp_ns", "id", "gone", "new", "id_2", "trace_file"]);
        assert_eq!(table.column("timestamp_ns"), json!([1, 2, 3, 1]));
        assert_eq!(table.column("id"), json!([1, 1_u64 << 40, null, 1]));
        assert_eq!(table.column("gone"), json!([true, null, null, true]));
        assert_eq!(table.column("id_2"), json!([null, null, "x", null]));
        assert_eq!(table.column("trace_file"), json!(["input0", "input0", "input1", "input1"]));
    }
}

#[test]
fn hosts_that_write_a_field_at_different_widths_give_one_schema() {
    let narrow = one("E", 1, &[("id", FieldType::U8)], &[Arg::U8(1)]);
    let wide = one("E", 1, &[("id", FieldType::Varint)], &[Arg::Varint(1 << 40)]);
    for format in FORMATS {
        let [narrow, wide] =
            [&narrow, &wide].map(|bytes| plainly(format, &[bytes]).tables["E"].schema.clone());
        assert_eq!(narrow, wide);
    }
}

#[test]
fn times_are_signed_and_those_too_great_for_that_lie_beside_them() {
    let event = |time| one("E", time, &[("took_ns", FieldType::Varint)], &[Arg::Varint(time)]);
    let most = i64::MAX.cast_unsigned();
    for format in FORMATS {
        let table = &plainly(format, &[&event(most)]).tables["E"];
        assert_eq!(table.names(), ["timestamp_ns", "took_ns", "trace_file"]);

        let table = &plainly(format, &[&event(most), &event(most + 1)]).tables["E"];
        for name in ["timestamp_ns", "took_ns"] {
            assert_eq!(table.field(name).data_type(), &DataType::Int64);
            assert_eq!(table.column(name), json!([most, null]));
        }
        assert_eq!(table.column("unsigned_timestamp_ns"), json!([most, most + 1]));
        assert_eq!(table.column("took_ns_2"), json!([null, (most + 1).to_string()]));
    }
}

#[test]
fn a_map_has_each_key_once_and_what_it_leaves_out_lies_beside_it() {
    let event = |entries| one("E", 0, &[("m", FieldType::StringMap)], &[Arg::StringMap(entries)]);
    let inputs = [event(&[["a", "1"]]), event(&[["a", "1"], ["b", "2"], ["a", "3"]])];
    for format in FORMATS {
        let table = &plainly(format, &[&inputs.concat()]).tables["E"];
        let entry = |key, value| json!({"key": key, "value": value});
        assert_eq!(
            table.column("m"),
            json!([[entry("a", "1")], [entry("b", "2"), entry("a", "3")]])
        );
        assert_eq!(table.column("m_2"), json!([null, r#"{"a":"1","b":"2","a":"3"}"#]));
    }
}

#[test]
fn the_values_and_labels_of_a_profile_are_columns() {
    for name in ["pprof/go-heap.pb.gz", "pprof/go-cpu.pb.gz", "pprof/edge-cases.pb.gz"] {
        let (bytes, mut lines) = (data(name), Vec::new());
        let mut reader = Reader::new(Options::default());
        assert!(reader.read(Source::new(&*bytes), &mut JsonLines::new(&mut lines)).error.is_none());
        let table = &plainly(FileFormat::Parquet, &[&bytes]).tables["sample"];
        let columns =
            BTreeMap::from_iter(table.names().into_iter().map(|it| (it, table.column(it))));
        let samples = serde_json::Deserializer::from_slice(&lines).into_iter::<Value>();
        for (row, sample) in samples.map(Result::unwrap).enumerate() {
            let [values, labels] =
                ["values", "labels"].map(|key| sample["fields"][key].as_object().unwrap());
            for (key, value) in values {
                assert_eq!(&columns[key.as_str()][row], value, "{name}: {key}");
                assert!(table.field(key).metadata().contains_key("unit"));
            }
            for (key, all) in labels {
                let is_json = table.field(key).metadata().contains_key("tracewire.encoding");
                let wanted = if is_json { json!(all.to_string()) } else { all[0].clone() };
                assert_eq!(columns[key.as_str()][row], wanted, "{name}: {key}");
            }
        }
        assert!(!lines.is_empty() && !columns.contains_key("values"));
    }
}

#[test]
fn units_that_differ_do_not_share_a_column() {
    static MS: SchemaDef =
        SchemaDef::new("E", &[FieldDef::new("wait", FieldType::U8).annotated(&[("unit", "ms")])]);
    static NS: SchemaDef =
        SchemaDef::new("E", &[FieldDef::new("wait", FieldType::U8).annotated(&[("unit", "ns")])]);
    let [ms, ns] = [&MS, &NS]
        .map(|schema| trace(|out| out.write_event(schema, Some(0), &[Arg::U8(5)]).unwrap()));
    let table = &plainly(FileFormat::Parquet, &[&ms, &ns]).tables["E"];
    assert_eq!(table.column("wait_2"), json!([null, 5]));
    assert_eq!(["wait", "wait_2"].map(|name| &table.field(name).metadata()["unit"]), ["ms", "ns"]);
}

#[test]
fn layouts_with_little_in_common_go_on_in_another_table() {
    let batches =
        (0..300).map(|n| one("E", n, &[(&format!("f{n}"), FieldType::U8)], &[Arg::U8(1)]));
    let converted = plainly(FileFormat::Arrow, &[&Vec::from_iter(batches).concat()]);
    assert_eq!(converted.names(), ["E", "E_2"]);
    assert_eq!(converted.tables["E_2"].column("timestamp_ns"), json!(Vec::from_iter(257..300)));
}

#[test]
fn fields_whose_names_clash_are_numbered() {
    let names = ["timestamp_ns", "a", "a", "A", "a_2", "", "trace_file", "host"];
    let bytes = one(
        "E",
        9,
        &names.map(|name| (name, FieldType::U8)),
        &[1, 2, 3, 4, 5, 6, 7, 8].map(Arg::U8),
    );
    for format in FORMATS {
        let mut options = TableOptions::new(format);
        options.dataset = Dataset::new("none".as_ref(), &["host=a".parse().unwrap()], format).ok();
        let table =
            convert(&[&bytes], Options::default(), options).tables.into_values().next().unwrap();
        let columns = ["timestamp_ns_2", "a", "a_3", "A_4", "a_2", "_2", "trace_file_2", "host_2"];
        for (position, (column, name)) in columns.iter().zip(names).enumerate() {
            assert_eq!(table.column(column), json!([position + 1]));
            assert_eq!(
                table
                    .field(column)
                    .metadata()
                    .get("tracewire.field")
                    .map_or(*column, String::as_str),
                name
            );
        }
        assert_eq!(table.column("timestamp_ns"), json!([9]));
    }
}

#[test]
fn no_type_name_chooses_a_path() {
    let long = "x".repeat(300);
    let names = [
        "../up", "/abs", "a/b", "a:b", "a_b", "", ".", "..", ".hidden", "_x", "-x", "NUL",
        "com1.x", "Tick", "tick", "tick_2", "é\n", &long,
    ];
    let converted =
        plainly(FileFormat::Parquet, &[&names.map(|name| one(name, 0, &[], &[])).concat()]);
    let found =
        converted.tables.values().map(|table| table.schema.metadata["tracewire.event"].as_str());
    assert_eq!(HashSet::<&str>::from_iter(found), HashSet::from(names));
    assert_eq!(
        HashSet::<String>::from_iter(converted.tables.keys().map(|stem| stem.to_lowercase())).len(),
        names.len()
    );
    for stem in converted.names() {
        assert!(
            stem.starts_with(|c: char| c.is_ascii_alphanumeric()) && stem.len() < 120,
            "{stem}"
        );
        assert!(
            stem.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) && stem != "NUL",
            "{stem}"
        );
    }
}

#[test]
fn an_unresolved_stack_keeps_its_id() {
    let mut bytes = trace(|out| {
        let stack = out.intern_stack(&[1]).unwrap();
        assert_eq!(stack, StackId(0));
        let sample = schema("S", &[("stack", FieldType::PooledStack)]);
        (0..2).for_each(|time| {
            out.write_event(sample, Some(time), &[Arg::PooledStack(stack)]).unwrap()
        });
    });
    let id_at = bytes.len() - 4;
    bytes[id_at] = 7;
    let table = &plainly(FileFormat::Parquet, &[&bytes]).tables["S"];
    assert_eq!(table.column("stack"), json!([[1], null]));
    assert_eq!(table.column("stack_2"), json!([null, "<unresolved stack#7>"]));
}

#[test]
fn wall_time_comes_from_the_latest_anchor_or_else_the_first() {
    let anchored =
        [tick(90), anchor(100, 5000), tick(110), anchor(200, 9000), tick(210), tick(u64::MAX)]
            .concat();
    let converted =
        plainly(FileFormat::Parquet, &[&anchored, &tick(1), &[tick(2), anchor(0, 70)].concat()]);
    assert_eq!(
        converted.tables["Tick"].column("wall_time_ns"),
        json!([4990, 5010, 9010, null, null, 72])
    );
    assert_eq!(
        plainly(FileFormat::Parquet, &[&tick(1)]).tables["Tick"].names(),
        ["timestamp_ns", "trace_file"]
    );
}

#[test]
fn a_filter_spares_the_anchors_and_the_symbols_that_are_needed() {
    let sample = one("Sample", 50, &[("callchain", FieldType::Stack)], &[Arg::Stack(&[7])]);
    let symbol = one("SymbolTableEntry", 0, &[("addr", FieldType::Varint)], &[Arg::Varint(7)]);
    let bytes = [anchor(0, 1000), tick(10), tick(50), sample, symbol].concat();
    let only = |event: &str| {
        let mut options = Options::default();
        (options.selection.events, options.selection.since) =
            (vec![event.to_owned()], Some(Bound::Trace(20)));
        convert(&[&bytes], options, TableOptions::new(FileFormat::Arrow))
    };
    assert_eq!(only("Sample").names(), ["Sample", "SymbolTableEntry"]);
    assert_eq!(only("Tick").names(), ["Tick"]);
    assert_eq!(only("Tick").tables["Tick"].column("wall_time_ns"), json!([1050]));
    assert_eq!(only("*").names(), ["ClockSyncEvent", "Sample", "SymbolTableEntry", "Tick"]);
}

#[test]
fn a_truncated_trace_converts_up_to_the_cut() {
    let bytes = [tick(1), tick(2), tick(3)].concat();
    let converted = convert(
        &[&bytes[..bytes.len() - 1]],
        Options::default(),
        TableOptions::new(FileFormat::Parquet),
    );
    assert_eq!(converted.fault(), "truncated");
    assert_eq!(converted.tables["Tick"].column("timestamp_ns"), json!([1, 2]));
}

#[test]
fn thousands_of_types_keep_their_order_through_the_spool() {
    // 36 MB of rows, so that every table goes to disk together.
    let (types, filler) = (2000, [0; 9000]);
    let schemas = Vec::from_iter(
        (0..types).map(|n| schema(&format!("T{n}"), &[("filler", FieldType::Bytes)])),
    );
    let bytes = trace(|out| {
        for (time, schema) in (0..2 * types).zip(schemas.iter().cycle()) {
            out.write_event(schema, Some(time), &[Arg::Bytes(&filler)]).unwrap();
        }
    });
    let converted = plainly(FileFormat::Arrow, &[&bytes]);
    for n in 0..types {
        assert_eq!(
            converted.tables[&format!("T{n}")].column("timestamp_ns"),
            json!([n, types + n])
        );
    }
}

#[test]
fn a_dictionary_serves_all_batches_until_it_overflows() {
    let log =
        schema("Log", &[("short", FieldType::PooledString), ("long", FieldType::PooledString)]);
    let texts = |n: u64| [format!("s{n}"), "x".repeat(n as usize * 1000)];
    let bytes = trace(|out| {
        for n in 0..130 {
            let ids = texts(n).map(|text| Arg::PooledString(out.intern_string(&text).unwrap()));
            out.write_event(log, Some(n), &ids).unwrap();
        }
    });
    for format in FORMATS {
        let table = &plainly(format, &[&bytes]).tables["Log"];
        assert!(format == FileFormat::Parquet || table.batches.len() > 1);
        assert!(matches!(table.field("short").data_type(), DataType::Dictionary(..)));
        assert_eq!(table.field("long").data_type(), &DataType::Utf8);
        for (position, name) in ["short", "long"].into_iter().enumerate() {
            assert!(
                table.column(name)
                    == json!(Vec::from_iter((0..130).map(|n| texts(n)[position].clone())))
            );
        }
    }
}

#[test]
fn too_many_fields_meet_a_limit() {
    let with = |count| {
        let bytes = one("Wide", 0, &vec![("f", FieldType::U8); count], &vec![Arg::U8(0); count]);
        convert(&[&bytes], Options::default(), TableOptions::new(FileFormat::Arrow))
    };
    assert_eq!(with(2048).tables["Wide"].names().len(), 2050);
    assert_eq!(with(2049).fault(), "too_many_columns");
}

#[test]
fn a_partition_is_a_key_and_an_escaped_value() {
    assert_eq!("host=../a b".parse::<Partition>().unwrap().to_string(), "host=..%2Fa%20b");
    for bad in
        ["host", "host=", "=a", "_x=a", "a/b=c", "Timestamp_ns=1", &format!("a={}", "/".repeat(99))]
    {
        assert!(bad.parse::<Partition>().is_err(), "{bad}");
    }
}

#[test]
fn values_with_no_declared_type_are_native_unless_they_differ() {
    let mut options = Options::default();
    options.format = Some(crate::format("cells"));
    for (name, data_type) in
        [("ints", DataType::Int64), ("strings", DataType::Utf8), ("mixed", DataType::Utf8)]
    {
        let (bytes, mut lines) = (data(&format!("cells/{name}.cells")), Vec::new());
        let report = Reader::new(options.clone())
            .read(Source::new(&*bytes), &mut JsonLines::new(&mut lines));
        assert!(report.error.is_none());
        let events = serde_json::Deserializer::from_slice(&lines).into_iter::<Value>();
        let printed = events.map(|event| event.unwrap()["fields"]["value"].take());
        let table = &convert(&[&bytes], options.clone(), TableOptions::new(FileFormat::Parquet))
            .tables["cell"];
        let is_json = table.field("value").metadata().contains_key("tracewire.encoding");
        assert_eq!((table.field("value").data_type(), is_json), (&data_type, name == "mixed"));
        let parse = |cell: &Value| match cell.as_str().filter(|_| is_json) {
            Some(text) => serde_json::from_str(text).unwrap(),
            None => cell.clone(),
        };
        assert!(table.column("value").as_array().unwrap().iter().map(parse).eq(printed), "{name}");
    }
}

#[test]
fn perf_data_has_meta_and_the_wall_time_of_its_clock() {
    use tracewire::perf::{self, Attr, Clock, Parts, Recording, Source};
    let format = "name: tick\nID: 7\nformat:\n\n\tfield:u32 count;\toffset:0;\tsize:4;\n";
    let attr = Attr::new(Attr::TRACEPOINT, 7, Attr::TIME | Attr::CPU | Attr::RAW);
    let sources = [Source::new("demo:tick", attr, &[1]).with_format("demo", format)];
    let samples = [(90, 3), (150, 4)].map(|(time, cpu)| {
        let mut parts = Parts::default();
        (parts.time, parts.cpu, parts.raw) = (Some(time), Some(cpu), Some(&[42, 0, 0, 0][..]));
        parts
    });
    let recording = Recording::new(&sources).with_clock(Clock::new(1, 5000, 100));
    let mut encoder = perf::Encoder::new(Vec::new());
    encoder.write_file(&recording, &samples).unwrap();
    let bytes = encoder.into_sink();
    for format in FORMATS {
        let table = plainly(format, &[&bytes]).tables.into_values().next().unwrap();
        assert_eq!(table.names(), ["timestamp_ns", "count", "meta", "wall_time_ns", "trace_file"]);
        assert_eq!(table.column("count"), json!([42, 42]));
        assert_eq!(
            table.column("meta")[1],
            json!({"time": "1970-01-01T00:00:00.000005050Z", "cpu": 4})
        );
        assert_eq!(table.column("wall_time_ns"), json!([4990, 5050]));
    }
}
