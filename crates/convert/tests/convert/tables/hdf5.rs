use arrow_schema::DataType;
use serde_json::json;
use tracewire_convert::Reader;
use tracewire_convert::formats::hdf5::{Hdf5Options, Index, Layout, TimeUnit};
use tracewire_convert::formats::{Options, Report};
use tracewire_convert::input::Source;
use tracewire_convert::model::{Bound, Error};
use tracewire_convert::outputs::tables::{FileFormat, TableOptions};
use tracewire_convert::outputs::{JsonLines, Stats};

use super::support::{Converted, FORMATS, convert, data};

fn file(name: &str) -> Vec<u8> {
    data(&format!("hdf5/{name}.h5"))
}

fn read_with(
    bytes: &[u8],
    mut options: Options,
    change: impl FnOnce(&mut Hdf5Options),
) -> Converted {
    change(&mut options.hdf5);
    convert(&[bytes], options, TableOptions::new(FileFormat::Arrow))
}

fn with(name: &str, change: impl FnOnce(&mut Hdf5Options)) -> Converted {
    read_with(&file(name), Options::default(), change)
}

fn plainly(name: &str) -> Converted {
    let converted = with(name, |_| {});
    assert!(converted.errors.is_empty(), "{:?}", converted.errors);
    converted
}

fn seconds(path: &str) -> Option<Index> {
    Some(Index::new(path, TimeUnit::Seconds))
}

/// The paths that the warnings begin with.
fn skipped(converted: &Converted) -> Vec<&str> {
    let places = converted.warnings.iter().map(|warning| warning.split(": ").next().unwrap());
    let mut paths =
        Vec::from_iter(places.flat_map(|it| it.trim_end_matches(" is skipped").split(", ")));
    paths.sort_unstable();
    paths
}

#[test]
fn numbers_keep_their_widths_and_extremes() {
    for format in FORMATS {
        let table = &convert(&[&file("big-endian")], Options::default(), TableOptions::new(format))
            .tables["be"];
        assert_eq!(table.schema.metadata["tracewire.group"], "/be");
        let maxima = json!({
            "int8": i8::MAX, "int16": i16::MAX, "int32": i32::MAX, "int64": i64::MAX, "float32": f32::MAX,
            "uint8": u8::MAX, "uint16": u16::MAX, "uint32": u32::MAX, "uint64": u64::MAX, "float64": f64::MAX,
        });
        for (name, maximum) in maxima.as_object().unwrap() {
            assert_eq!(table.field(name).data_type().to_string().to_lowercase(), *name);
            assert_eq!(table.column(name)[1], *maximum);
        }
    }
}

#[test]
fn strings_are_text_and_bad_ones_are_named() {
    let converted = plainly("strings");
    let table = &converted.tables["root"];
    assert_eq!(table.column("utf8_fixed"), json!(["é", "把持", "a b "]));
    assert_eq!(table.column("latin1_vlen"), json!(["caf\u{fffd}", "ok", ""]));
    assert_eq!(table.column("grid"), json!([["a", "b"], ["c", ""], ["e", "f"]]));
    assert!(
        converted.warnings[0].ends_with("/latin1_vlen: U+FFFD stands for text that is not UTF-8")
    );
    assert_eq!(
        plainly("userblock").tables["data"].column("text"),
        json!(["a", "b", "c", "d", "e", "f"])
    );
}

#[test]
fn rank_decides_the_form_and_the_shape_is_kept() {
    let camera = &plainly("robot").tables["camera"];
    assert!(matches!(camera.field("frame").data_type(), DataType::List(_)));
    assert_eq!(camera.field("frame").metadata()["tracewire.shape"], "[6, 2, 3]");
    assert_eq!(camera.column("frame")[1], json!([6, 7, 8, 9, 10, 11]));
    for format in FORMATS {
        let tables = convert(
            &[&file("zero-width"), &file("empty")],
            Options::default(),
            TableOptions::new(format),
        )
        .tables;
        assert_eq!(tables["root"].column("flat"), json!([[], [], [], [], []]));
        assert_eq!(tables["root"].column("cube"), json!([[], [], [], [], []]));
        assert_eq!(tables["root"].column("unwritten"), json!([9, 9, 9, 9, 9]));
        assert_eq!(tables["root_2"].column("matrix"), json!([]));
        assert!(matches!(
            tables["root_2"].field("matrix").data_type(),
            DataType::FixedSizeList(_, 3)
        ));
    }
}

#[test]
fn scalars_and_attributes_have_a_table_of_their_own() {
    let converted = plainly("robot");
    let table = &converted.tables["root.properties"];
    assert_eq!(table.schema.metadata["tracewire.properties"], "/");
    assert_eq!(table.names(), ["gain", "ids", "joints", "ok", "robot", "mass", "time@unit"]);
    let row: Vec<_> = table.names().iter().map(|name| table.column(name)[0].clone()).collect();
    assert_eq!(json!(row), json!([0.5, [0, 1, 2], ["a", "b"], true, "arm", 18.5, "s"]));
    assert_eq!(table.field("gain").data_type(), &DataType::Float32);
    assert_eq!(table.field("time@unit").metadata()["tracewire.attribute_of"], "/time");
    assert_eq!(converted.tables["root"].field("time").metadata()["unit"], "s");
}

#[test]
fn the_index_dates_each_table_that_has_its_row_count() {
    let converted = with("robot", |options| options.index = seconds("time"));
    assert_eq!(
        converted.names(),
        ["camera", "log.codes", "log.text", "root", "root.properties", "tail"]
    );
    let times =
        json!(Vec::from_iter((0..6).map(|n| 1_700_000_000_000_000_000_i64 + n * 250_000_000)));
    for name in ["camera", "log.text", "root"] {
        assert_eq!(converted.tables[name].column("timestamp_ns"), times);
    }
    assert_eq!(converted.tables["log.text"].column("timestamp_ns_2"), json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(converted.tables["log.codes"].names(), ["codes"]);
    assert_eq!(
        converted.warnings[0],
        "the table log.codes, the table tail: no timestamp_ns, as /time does not fit: it has 6 rows"
    );
    assert_eq!(plainly("mismatched-rows").names(), ["calibration", "gps", "imu", "root"]);
}

#[test]
fn a_time_window_applies_to_the_index() {
    let mut options = Options::default();
    (options.selection.since, options.selection.until) =
        (Some(Bound::Trace(250_000_000)), Some(Bound::Trace(999_999_999)));
    let converted =
        read_with(&file("index-nan"), options, |options| options.index = seconds("time_unsorted"));
    assert_eq!(converted.tables["root"].column("value"), json!([3]));
    let whole = with("index-nan", |options| options.index = seconds("time_unsorted"));
    assert_eq!(
        whole.tables["root"].column("timestamp_ns"),
        json!([1_000_000_000, -500_000_000, 1_000_000_000, 250_000_000])
    );
}

#[test]
fn an_index_that_is_no_time_leaves_no_table() {
    let cases = [
        ("index-overflow", "seconds_i64", TimeUnit::Seconds),
        ("index-overflow", "seconds_f64", TimeUnit::Seconds),
        ("index-overflow", "nanos_u64", TimeUnit::Nanoseconds),
        ("index-nan", "time", TimeUnit::Seconds),
        ("index-nan", "time_inf", TimeUnit::Seconds),
    ];
    for (name, path, unit) in cases {
        let converted = with(name, |options| {
            (options.index, options.window_bytes) = (Some(Index::new(path, unit)), 0)
        });
        assert_eq!((converted.fault(), converted.tables.len()), ("bad_index", 0));
        let message = converted.errors[0].to_string();
        assert!(message.contains(path) && message.contains("in row 2"), "{message}");
    }
    for path in ["missing", "camera", "camera/frame", "log/text", "mass"] {
        let converted = with("robot", |options| options.index = seconds(path));
        assert!(
            matches!(&converted.errors[..], [Error::Usage(message)] if message.contains(path)),
            "{path}"
        );
    }
}

#[test]
fn components_wrap_each_row_and_pack_even_one_dataset() {
    let packed = with("robot", |options| {
        (options.layout, options.index) = (Layout::Components, seconds("time"))
    });
    assert_eq!(packed.tables["camera"].names(), ["timestamp_ns", "data"]);
    assert_eq!(packed.tables["camera"].column("data")[0], json!([{"frame": [0, 1, 2, 3, 4, 5]}]));
    assert_eq!(packed.tables["root.properties"].column("ids"), json!([[[0, 1, 2]]]));
    assert!(!packed.tables.contains_key("root"));
    let unpacked = with("robot", |options| {
        (options.layout, options.window_bytes) = (Layout::UnpackedComponents, 0)
    });
    assert_eq!(unpacked.tables["log.codes"].column("row_index"), json!([0, 1]));
    assert_eq!(unpacked.tables["log.codes"].column("codes"), json!([[0], [1]]));
}

#[test]
fn a_root_and_an_ignore_list_choose_what_converts() {
    let converted = with("robot", |options| {
        (options.root, options.ignore) = ("log/".into(), vec!["codes".into(), "/time".into()]);
        options.index = Some(Index::new("timestamp_ns", TimeUnit::Milliseconds));
    });
    assert_eq!(converted.names(), ["root"]);
    assert_eq!(converted.tables["root"].column("timestamp_ns")[2], 2_000_000);
    assert_eq!(converted.warnings, ["there is no /time to ignore"]);
    let converted = with("robot", |options| {
        options.ignore = ["log", "log/text", "tail"].map(String::from).into()
    });
    assert_eq!(
        (converted.names(), converted.warnings.len()),
        (vec!["camera", "root", "root.properties"], 0)
    );
    assert!(matches!(
        with("robot", |options| options.root = "time".into()).errors[..],
        [Error::Usage(_)]
    ));
}

#[test]
fn a_window_counts_all_columns_and_real_strings() {
    let rows = |table: &str, window| {
        let converted = with("robot", |options| options.window_bytes = window);
        Vec::from_iter(converted.tables[table].batches.iter().map(|batch| batch.num_rows()))
    };
    assert_eq!(rows("tail", 1600), [400, 400, 200]);
    assert_eq!(rows("log.text", 3000), [1, 4, 1]);
    assert_eq!(rows("camera", 0), [1; 6]);
}

#[test]
fn every_index_of_chunks_is_read() {
    for window in [0, 500, 1 << 20] {
        let converted = with("layouts", |options| {
            (options.window_bytes, options.index) =
                (window, Some(Index::new("fixed_array", TimeUnit::Nanoseconds)));
        });
        assert!(converted.errors.is_empty(), "{:?}", converted.errors);
        let table = &converted.tables["root"];
        for name in
            ["timestamp_ns", "fixed_array", "extensible_array", "single_chunk", "long_chunk"]
        {
            assert_eq!(table.column(name), json!(Vec::from_iter(0..60)), "{name}");
        }
        for name in ["btree", "btree_filtered"] {
            assert_eq!(
                table.column(name),
                json!(Vec::from_iter(Vec::from_iter(0..240).chunks(4))),
                "{name}"
            );
        }
        assert_eq!(table.field("fixed_array").metadata()["unit"], "ms");
        assert_eq!(converted.tables["unwritten"].column("btree"), json!([[7, 7], [7, 7]]));
    }
}

#[test]
fn whatever_is_skipped_is_named() {
    for name in ["soft-links", "soft-links-latest"] {
        let converted = plainly(name);
        assert_eq!(skipped(&converted), ["/dangling", "/data/up", "/soft_group", "/soft_value"]);
        assert_eq!(
            converted.tables["root"].column("hard_alias"),
            converted.tables["data"].column("value")
        );
    }
    let cycle = plainly("hard-link-cycle");
    assert_eq!((skipped(&cycle), cycle.names()), (vec!["/a/b/back"], vec!["a.b", "root"]));
    assert_eq!(skipped(&plainly("elsewhere")), ["/external", "/many/soft", "/raw", "/virtual"]);
    assert_eq!(skipped(&plainly("null-dataspace")), ["/null"]);
    assert_eq!(skipped(&plainly("other-filters")), [""; 0]);
}

#[test]
fn no_other_file_is_looked_at() {
    let path = crate::data_path("hdf5/growing.h5");
    let report = Reader::new(Options::default()).read_or_list(Source::open(path).unwrap(), &mut ());
    // Its source lies beside it, and has 1,000 rows.
    assert_eq!(
        Vec::from_iter(report.datasets.iter().map(|it| (&*it.path, &it.shape))),
        [("/virtual", &None)]
    );
    assert!(matches!(
        with("growing", |it| it.root = "external".into()).errors[..],
        [Error::Usage(_)]
    ));
}

#[test]
fn compounds_enumerations_arrays_and_sequences_convert() {
    let records = json!([
        {"id": 1, "at": {"x": 1.5, "y": -0.25}, "ok": true, "colour": -1, "grid": [1, 2, 3, 4], "tag": "ab", "name": "é", "more": [7, 8]},
        {"id": 2, "at": {"x": 2.5, "y": 65504.0}, "ok": false, "colour": 2, "grid": [5, 6, 7, 8], "tag": "xyz", "name": "", "more": []},
    ]);
    for (name, window) in [("types", 0), ("types", 999), ("short-addresses", 0)] {
        let converted = with(name, |options| options.window_bytes = window);
        let table = &converted.tables["root"];
        assert_eq!(
            (table.column("records"), table.column("name")),
            (records.clone(), json!(["é", ""]))
        );
        assert_eq!(
            table.field("colour").metadata()["tracewire.labels"],
            r#"[[2,"green"],[-1,"red"]]"#
        );
        assert_eq!(converted.tables["linked"].column("partly"), json!([{"n": 5}]));
        assert_eq!(
            converted.warnings[..2],
            [
                "/linked/references is skipped: its type, reference, does not convert",
                "/linked/partly lacks members that do not convert: to"
            ]
        );
    }
    let table = &plainly("types").tables["root.properties"];
    assert_eq!(
        (table.column("first"), table.column("empty")),
        (json!([records[0]]), json!([null]))
    );
    assert_eq!(plainly("unsupported").warnings, [""; 0]);
}

#[test]
fn a_group_with_a_time_of_its_own_uses_that() {
    let converted =
        with("sensors", |it| it.index = Some(Index::new("imu/time", TimeUnit::Microseconds)));
    for (table, first) in [("imu", 10_000), ("gps", 20_000), ("gps.raw", 20_000), ("other", 10_000)]
    {
        assert_eq!(converted.tables[table].column("timestamp_ns"), json!([first, first + 1000]));
    }
    let [dataset, links, time] = &converted.warnings[..] else {
        panic!("{:?}", converted.warnings)
    };
    assert!(dataset.starts_with("/other/z is skipped") && links.contains(" and 17 more: skipped"));
    assert_eq!(time, "the table other: timestamp_ns is from /imu/time, which is in another group");
}

/// With 60 kB the chunks go through the spool, and with 400 kB to Parquet one column at a time.
#[test]
fn chunks_that_outgrow_memory_give_the_same_rows() {
    for (format, storage) in
        FORMATS.into_iter().flat_map(|it| [(it, 60_000), (it, 400_000), (it, 1 << 28)])
    {
        let mut options = Options::new(Options::default().limits().with_max_storage(storage));
        options.hdf5.window_bytes = 500;
        options.hdf5.index = Some(Index::new("tall/c0", TimeUnit::Nanoseconds));
        options.selection.until = Some(Bound::Trace(3));
        let tables = convert(&[&file("channels")], options, TableOptions::new(format)).tables;
        for (name, width) in [("flat", 7), ("cube", 15)] {
            let counted = Vec::from_iter(0..600 * width);
            assert_eq!(tables["root"].column(name), json!(Vec::from_iter(counted.chunks(width))));
        }
        assert_eq!(tables["root"].column("plain"), json!(Vec::from_iter(0..600)));
        for number in 0..8 {
            let kept = (0..5000).filter(|row| row % 9 <= 3).map(|row| row % (9 + number));
            assert_eq!(tables["tall"].column(&format!("c{number}")), json!(Vec::from_iter(kept)));
        }
    }
}

#[test]
fn sizes_that_a_small_file_declares_meet_limits() {
    for (root, fault) in
        [("rows", "input_too_large"), ("wide", "row_too_large"), ("chunk", "frame_too_large")]
    {
        assert_eq!(with("declared", |options| options.root = root.into()).fault(), fault);
    }
    let mut options = Options::default();
    options = Options::new(options.limits().with_max_depth(1));
    assert_eq!(read_with(&file("hard-link-cycle"), options, |_| {}).fault(), "too_deep");
}

#[test]
fn a_truncated_file_converts_up_to_the_cut() {
    let cut = |bytes: &[u8]| read_with(&bytes[..bytes.len() - 10], Options::default(), |_| {});
    let converted = cut(&file("appended"));
    assert_eq!(converted.fault(), "truncated");
    assert_eq!(converted.warnings, ["/count is null from row 900: the file is cut short"]);
    let rows =
        (0..1000).map(|row| [(row < 900).then_some(if row / 100 == 2 { -1 } else { row }); 2]);
    assert_eq!(converted.tables["root"].column("count"), json!(Vec::from_iter(rows)));

    let bytes = file("robot");
    assert_eq!(
        cut(&bytes).warnings,
        ["/tail/count is skipped: the file is cut short before its end"]
    );
    assert_eq!(cut(&bytes).tables["log.codes"].column("codes"), json!([0, 1]));
    for len in (8..bytes.len()).step_by(397) {
        assert_eq!(
            read_with(&bytes[..len], Options::default(), |_| {}).fault(),
            "truncated",
            "{len}"
        );
    }
}

#[test]
fn stats_lists_datasets_and_cat_refuses_them() {
    let (bytes, mut stats) = (file("unsupported"), Stats::default());
    let mut reader = Reader::new(Options::default());
    let Report { error: None, datasets, .. } =
        reader.read_or_list(Source::new(&*bytes), &mut stats)
    else {
        panic!("the file is sound");
    };
    let types = Vec::from_iter(datasets.iter().map(|dataset| dataset.dtype.as_str()));
    assert_eq!(
        types,
        [
            "bool",
            "complex128",
            "compound",
            "enum",
            "float16",
            "int32",
            "void32",
            "ragged",
            "float64"
        ]
    );
    assert_eq!(
        (datasets[5].path.as_str(), datasets[5].shape.as_deref()),
        ("/kept", Some(&[8][..]))
    );
    let report = reader.read(Source::new(&*bytes), &mut JsonLines::new(Vec::new()));
    assert!(matches!(report.error, Some(Error::Usage(_))));
}
