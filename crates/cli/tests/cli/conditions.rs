//! `--where`

use serde_json::Value;
use tracewire::dial9::Arg;

use crate::support::{Scratch, Trace, times};

fn scratch() -> Scratch {
    let row = |trace: Trace, time, number, text, float| {
        let fields = [
            ("n", Arg::Varint(number)),
            ("a.b", Arg::String(text)),
            ("x", Arg::F64(float)),
            ("stack", Arg::Stack(&[time, 0x10 + time])),
            ("tags", Arg::StringMap(&[["zone", text]])),
        ];
        trace.event("Row", time, &fields)
    };
    let trace = row(row(Trace::new(), 1, 9, "9", 0.5), 2, 10, "10", f64::NAN);
    let trace = row(trace, 3, u64::MAX, "src/main.rs", -2.0).numbers("Other", 4, &[("task_id", 9)]);
    let scratch = Scratch::new();
    scratch.write("in", trace.bytes());
    scratch
}

#[test]
fn each_operator_compares_as_the_type_of_the_value_does() {
    let scratch = scratch();
    let cases: [(_, &[u64]); 18] = [
        ("n=9", &[1]),
        ("n!=9", &[2, 3]),
        ("n<10", &[1]),
        ("n<=0xa", &[1, 2]),
        ("n>18446744073709551614", &[3]),
        ("n>=9.5", &[2, 3]),
        ("n>-1 --where n<10", &[1]),
        ("n=nine", &[]),
        ("a.b=10", &[2]),
        ("a.b='10'", &[2]),
        ("a.b>9", &[2]),
        ("a.b>a", &[3]),
        ("a.b~*.r?", &[3]),
        ("x<1", &[1, 3]),
        ("x!=0.5", &[2, 3]),
        ("stack=0x12", &[2]),
        ("tags.zone==9", &[1]),
        ("n=9 --where task_id=9", &[]),
    ];
    for (condition, expected) in cases {
        let ran = scratch.expect(&format!("cat in --where {condition}"), 0, "");
        assert_eq!(times(&ran.lines()), expected, "{condition}");
        assert_eq!(ran.stderr.contains("no event was selected"), expected.is_empty());
    }
}

#[test]
fn a_field_that_no_event_has_is_an_error_with_near_names() {
    let scratch = scratch();
    for command in ["cat", "stats", "report", "slice -o out", "convert --to perfetto -o out"] {
        scratch.expect(
            &format!("{command} in --where taskid=9"),
            2,
            "field \"taskid\"; did you mean \"task_id\"?",
        );
    }
    assert_eq!(scratch.names(), ["in"]);
    scratch.expect("cat in --where zone=9", 2, "\"tags.zone\"");
    scratch.expect("cat in --event Row --where task_id=9", 2, "no selected event has");
    scratch.expect("cat in --until 1 --where task_id=9", 0, "no event was selected");
    scratch.expect("cat in --where task_id", 2, "as in task_id=9");
}

#[test]
fn every_command_selects_the_same_events() {
    let scratch = Scratch::new();
    scratch.fetch("dial9/cpu.bin.gz", "in");
    let mut expected = scratch.cat("in");
    expected.retain(|event| event["fields"]["source"] == 0);
    assert!(expected.len() > 100 && scratch.cat("in --where source=0") == expected);
    let stats: Value =
        serde_json::from_slice(&scratch.ok("stats in --json --where source=0")).unwrap();
    assert_eq!(stats["events"], expected.len());
    scratch.ok("slice in --where source=0 -o slice");
    assert!(scratch.cat("slice --event Cpu*") == expected);
    let thread = &expected[0]["fields"]["tid"];
    let folded =
        |input: &str| scratch.ok(&format!("convert {input} --to folded -o - --where tid={thread}"));
    assert!(
        folded("in") == folded("slice")
            && folded("in") != scratch.ok("convert in --to folded -o -")
    );
}

#[test]
fn it_reaches_what_a_container_says_and_the_items_of_lists() {
    let scratch = Scratch::new();
    scratch.fetch("compat/outputs/perf.data", "perf");
    let all = scratch.cat("perf");
    let mut expected = all.clone();
    expected.retain(|event| event["meta"]["tid"] == all[0]["meta"]["tid"]);
    for name in ["tid", "meta.tid"] {
        assert_eq!(
            scratch.cat(&format!("perf --where {name}={}", all[0]["meta"]["tid"])),
            expected
        );
    }
    scratch.fetch("pprof/go-heap.pb.gz", "heap");
    let mut expected = scratch.cat("heap");
    let count = expected.len();
    expected.retain(|sample| {
        sample["fields"]["stack"].as_array().unwrap().contains(&"main.hashBatch".into())
    });
    assert!((1..count).contains(&expected.len()));
    assert_eq!(scratch.cat("heap --where stack~*hashBatch"), expected);
}
