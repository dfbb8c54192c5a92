//! `convert --derived`

use arrow_array::cast::AsArray;
use arrow_array::types::{Int64Type, UInt64Type};
use arrow_array::{Array, ArrayRef};
use serde_json::{Value, json};
use tracewire::dial9::Arg;

use crate::support::{Scratch, Trace};

fn cell(column: &ArrayRef, row: usize) -> Value {
    if column.is_null(row) {
        return Value::Null;
    }
    let list = |list: ArrayRef| (0..list.len()).map(|item| cell(&list, item)).collect();
    (column.as_primitive_opt::<Int64Type>().map(|it| it.value(row).into()))
        .or(column.as_primitive_opt::<UInt64Type>().map(|it| it.value(row).into()))
        .or(column.as_boolean_opt().map(|it| it.value(row).into()))
        .or(column.as_string_opt::<i32>().map(|it| it.value(row).into()))
        .unwrap_or_else(|| list(column.as_list::<i32>().value(row)))
}

/// These columns of the Arrow files at or below `path`, with the rows in the order of their text.
fn rows(scratch: &Scratch, path: &str, columns: &[&str]) -> Value {
    let mut rows = Vec::new();
    assert!(scratch.path(path).exists());
    for batch in scratch.batches(path) {
        let row = |row| Value::from_iter(columns.iter().map(|&name| cell(&batch[name], row)));
        rows.extend((0..batch.num_rows()).map(row));
    }
    rows.sort_by_key(Value::to_string);
    rows.into()
}

fn begun() -> Trace {
    let trace = Trace::new().numbers("ClockSyncEvent", 0, &[("realtime_ns", 5000)]);
    trace
        .metadata("cpu.profile.frequency_hz", "100")
        .metadata("cpu.profile.machine_hostname", "web")
}

#[test]
fn a_sample_has_the_task_only_of_a_poll_that_is_finished() {
    let sample = |trace: Trace, time| {
        trace.event(
            "CpuSampleEvent",
            time,
            &[("worker_id", Arg::Varint(0)), ("callchain", Arg::Stack(&[1, 2]))],
        )
    };
    let trace = sample(sample(begun().poll([10, 30], 0, 7).begin_poll(40, 0, 8), 20), 50);
    let scratch = Scratch::new();
    scratch.write("in", trace.symbol(1, 0, "outer").symbol(1, 1, "inlined").bytes());
    scratch.ok("convert in --to arrow --derived -o out");
    let columns = [
        "kind",
        "name",
        "start_ns",
        "duration_ns",
        "task_id",
        "unfinished",
        "wall_time_ns",
        "host",
    ];
    assert_eq!(
        rows(&scratch, "out/intervals.arrow", &columns),
        json!([
            ["poll", "a.rs:1", 10, 20, 7, false, 5010, "web"],
            ["poll", "a.rs:1", 40, 10, 8, true, 5040, "web"]
        ])
    );
    let stack = json!(["inlined", "outer", "0x2"]);
    assert_eq!(
        rows(
            &scratch,
            "out/samples.arrow",
            &["time_ns", "kind", "weight", "stack", "task_id", "poll"]
        ),
        json!([
            [20, "cpu", 10_000_000, stack, 7, "a.rs:1"],
            [50, "cpu", 10_000_000, stack, null, null]
        ])
    );

    scratch.ok("convert in --to arrow --derived -o out --force --since 25 --where task_id=7");
    assert_eq!(
        rows(&scratch, "out/intervals.arrow", &["start_ns", "duration_ns", "clipped"]),
        json!([[25, 5, true]])
    );
    assert_eq!(rows(&scratch, "out/samples.arrow", &["kind"]), json!([]));
    assert!(
        !scratch.path("out/PollEndEvent.arrow").exists()
            && !scratch.path("out/PollStartEvent.arrow").exists()
    );
}

#[test]
fn a_dataset_gets_each_interval_once_with_the_run_that_has_its_end() {
    let (scratch, add) =
        (Scratch::new(), "convert in --to arrow --derived -o fleet --partition host=a");
    let start = || begun().poll([10, 20], 0, 1).begin_poll(30, 0, 2).sample(31, &[1]);
    scratch.write("in/t.0.bin", start().bytes());
    scratch.expect(add, 0, "1 intervals have not ended");
    scratch.write("in/t.0.bin", start().end_poll(90, 0).begin_poll(95, 0, 3).bytes());
    scratch.write("in/t.1.bin", Trace::new().end_poll(200, 0).sample(201, &[1]).bytes());
    for _ in 0..2 {
        scratch.expect(add, 0, "");
        let columns = ["task_id", "duration_ns", "unfinished", "host_2"];
        let expected =
            json!([[1, 10, false, "web"], [2, 60, false, "web"], [3, 105, false, "web"]]);
        assert_eq!(rows(&scratch, "fleet/intervals", &columns), expected);
        assert_eq!(rows(&scratch, "fleet/samples", &["time_ns"]), json!([[201], [31]]));
    }
    scratch.expect(&format!("{add} --since 5"), 2, "takes no --event, --where");
}

#[test]
fn a_dataset_gets_the_rows_that_a_condition_left_out() {
    let scratch = Scratch::new();
    scratch.write(
        "in",
        (1..=4).fold(begun(), |trace, n| trace.numbers("Tick", n, &[("n", n % 3)])).bytes(),
    );
    let steps = [
        (" --where n=1", json!([[1], [4]])),
        (" --where n>0", json!([[1], [2], [4]])),
        ("", json!([[1], [2], [3], [4]])),
    ];
    for (selection, expected) in steps {
        for _ in 0..2 {
            scratch.ok(&format!("convert in --to arrow -o fleet --partition host=a{selection}"));
            assert_eq!(rows(&scratch, "fleet/Tick", &["timestamp_ns"]), expected);
        }
    }
}

#[test]
fn an_event_type_does_not_take_the_name_of_a_derived_table() {
    let scratch = Scratch::new();
    scratch.write("in", Trace::new().numbers("intervals", 1, &[]).bytes());
    scratch.ok("convert in --to arrow --derived -o out");
    assert_eq!(rows(&scratch, "out/intervals_2.arrow", &["timestamp_ns"]), json!([[1]]));
    scratch.expect(
        "convert in --to arrow --derived -o fleet --partition a=b",
        2,
        "is called intervals",
    );
}

#[test]
fn force_spares_a_copy_of_a_derived_table_and_a_damaged_table_is_only_refused() {
    let (scratch, line) = (Scratch::new(), "convert t.bin --to arrow --derived -o t --force");
    scratch.write("t.bin", Trace::new().poll([1, 2], 0, 0).bytes());
    scratch.expect(line, 0, "");
    scratch.expect(line, 0, "");
    let table = scratch.read("t/PollEndEvent.arrow");
    scratch.write("t/mine.arrow", scratch.read("t/intervals.arrow"));
    scratch.expect(line, 2, "mine.arrow");
    for at in (table.len() - 400..table.len()).step_by(4) {
        let mut damaged = table.clone();
        damaged[at + 3] ^= 0x7f;
        scratch.write("t/PollEndEvent.arrow", damaged);
        scratch.expect(line, 2, "");
    }
}
