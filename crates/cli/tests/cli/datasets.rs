//! `--partition` adds each row once.

use std::fs::{self};

use arrow_array::cast::AsArray;
use arrow_array::types::{Int32Type, Int64Type};

use crate::support::{Scratch, Trace, data, gzip, ticks};

const ADD: &str = "--to arrow -o fleet --partition host=a";

/// The time and the `trace_file` of each row of a table, in order of time.
fn rows(scratch: &Scratch, table: &str) -> Vec<(u64, String)> {
    let mut rows = Vec::new();
    for batch in scratch.batches(&format!("fleet/{table}")) {
        let names = batch["trace_file"].as_dictionary::<Int32Type>();
        let name =
            |row| names.values().as_string::<i32>().value(names.key(row).unwrap()).to_owned();
        let times = batch["timestamp_ns"].as_primitive::<Int64Type>().values().iter();
        rows.extend(times.enumerate().map(|(row, &time)| (time.cast_unsigned(), name(row))));
    }
    rows.sort();
    rows
}

fn times(scratch: &Scratch, table: &str) -> Vec<u64> {
    rows(scratch, table).into_iter().map(|(time, _)| time).collect()
}

/// A file as dial9 writes it: an anchor in a batch of its own, and then the events.
fn recording(anchor_ns: u64, times: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let anchor = [("realtime_ns", 1_000_000 + anchor_ns)];
    [Trace::new().numbers("ClockSyncEvent", anchor_ns, &anchor).bytes(), ticks(times)].concat()
}

#[test]
fn a_trace_is_known_by_its_content() {
    let scratch = Scratch::new();
    scratch.write("in/t.0.bin", ticks([1, 2]));
    scratch.ok(&format!("convert in in/t.0.bin {ADD}"));
    let first = scratch.files("fleet");
    scratch.write("moved.gz", gzip(&ticks([1, 2])));
    scratch.ok(&format!("convert ./in/../in moved.gz {ADD} --force"));
    assert_eq!(scratch.files("fleet"), first);

    scratch.write("in/t.1.bin", ticks([3]));
    scratch.ok(&format!("convert in {ADD}"));
    let piped =
        crate::support::Ran::of(&mut scratch.command(&format!("convert - {ADD}")), &ticks([3]));
    assert_eq!((piped.code, times(&scratch, "Tick")), (0, vec![1, 2, 3]));

    scratch.ok("convert in/t.1.bin --to arrow -o fleet --partition host=b");
    assert_eq!(times(&scratch, "Tick"), [1, 2, 3, 3]);
}

#[test]
fn a_trace_that_grows_adds_its_new_rows_under_its_first_name() {
    let (scratch, whole) = (Scratch::new(), ticks(1..=9));
    scratch.write("t.0.bin.active", &ticks(1..=5)[..ticks(1..=5).len() - 1]);
    scratch.expect(&format!("convert t.0.bin.active {ADD}"), 0, "cut short");
    scratch.write("t.0.bin.gz", gzip(&whole));
    scratch.ok(&format!("convert t.0.bin.gz {ADD}"));
    scratch.write("stale", ticks(1..=7));
    scratch.expect(&format!("convert stale {ADD}"), 0, "a shorter copy of t.0.bin.active");
    let wanted = Vec::from_iter((1..=9).map(|time| (time, "t.0.bin.active".to_owned())));
    assert_eq!(rows(&scratch, "Tick"), wanted);
}

#[test]
fn traces_that_only_begin_alike_are_both_added() {
    for (first, second) in
        [(&[1, 2, 3, 4][..], &[1, 2, 9][..]), (&[1, 2], &[1, 9, 10]), (&[1, 2], &[9])]
    {
        let scratch = Scratch::new();
        for events in [first, second] {
            scratch.write("t.bin", ticks(events.iter().copied()));
            let warning = if events == [1, 9, 10] { "goes on otherwise" } else { "" };
            scratch.expect(&format!("convert t.bin {ADD}"), 0, warning);
        }
        assert_eq!(times(&scratch, "Tick").len(), first.len() + second.len());
    }
}

#[test]
fn a_trace_is_known_wherever_it_is_joined() {
    let anchored = [recording(0, [1, 2, 6]), recording(3, [4, 5]), recording(7, [8, 9])];
    let unanchored = [[ticks([1, 2]), ticks([6])].concat(), ticks([4, 5]), ticks([8, 9])];
    for (files, anchors) in [(anchored, &[0, 3, 7][..]), (unanchored, &[])] {
        for runs in [
            &[&[1][..], &[0, 1, 2]][..],
            &[&[0, 1, 2], &[2], &[1], &[0]],
            &[&[0, 1], &[1, 2]],
            &[&[0, 1], &[2, 1, 0], &[0, 1, 2]],
        ] {
            let scratch = Scratch::new();
            for numbers in runs {
                let joined = numbers.iter().flat_map(|&number| files[number].clone());
                scratch.write("t.bin", Vec::from_iter(joined));
                scratch.ok(&format!("convert t.bin {ADD}"));
            }
            assert_eq!(times(&scratch, "Tick"), [1, 2, 4, 5, 6, 8, 9], "{runs:?}");
            assert_eq!(times(&scratch, "ClockSyncEvent"), anchors, "{runs:?}");
        }
    }
}

#[test]
fn a_repeat_within_one_input_is_left_out_only_if_an_anchor_shows_it() {
    for (once, wanted) in [(recording(0, [1]), 1), (ticks([1]), 300)] {
        let scratch = Scratch::new();
        scratch.write("t.bin", once.repeat(300));
        (0..2).for_each(|_| _ = scratch.expect(&format!("convert t.bin {ADD}"), 0, ""));
        assert_eq!(times(&scratch, "Tick").len(), wanted);
    }
}

#[test]
fn a_long_trace_does_not_hide_the_short_ones_that_begin_like_it() {
    let scratch = Scratch::new();
    scratch.write("in", [ticks(1..99), ticks([1, 2]), ticks([1])].concat());
    for _ in 0..2 {
        assert_eq!(scratch.run(&format!("convert in {ADD}")).code, 0);
        assert_eq!(times(&scratch, "Tick").len(), 101);
    }
}

#[test]
fn a_trace_of_many_batches_grows_under_its_first_name() {
    let scratch = Scratch::new();
    for (name, batches) in [("first", 2), ("second", 400), ("third", 500)] {
        scratch.write(name, Vec::from_iter((0..batches).flat_map(|time| ticks([time]))));
        scratch.ok(&format!("convert {name} {ADD}"));
    }
    let wanted = Vec::from_iter((0..500).map(|time| (time, "first".to_owned())));
    assert_eq!(rows(&scratch, "Tick"), wanted);
}

#[test]
fn a_slice_that_overlaps_what_is_there_is_refused() {
    for whole in [recording(0, 1..=6), ticks(1..=6)] {
        for (first, second) in [("whole", "early"), ("early", "whole"), ("early", "middle")] {
            let scratch = Scratch::new();
            scratch.write("whole", &whole);
            scratch.ok("slice whole --since 2 --until 3 -o early");
            scratch.ok("slice whole --since 3 --until 4 -o middle");
            scratch.ok(&format!("convert {first} {ADD}"));
            let before = scratch.files("fleet");
            scratch.expect(&format!("convert {second} {ADD}"), 2, "to double no row");
            scratch.ok(&format!("convert {first} {ADD}"));
            assert_eq!(scratch.files("fleet"), before);
        }
    }
}

#[test]
fn slices_that_do_not_overlap_are_both_added() {
    let scratch = Scratch::new();
    scratch.write("whole", recording(0, 1..=6));
    scratch.ok("slice whole --until 3 -o early");
    scratch.ok("slice whole --since 4 -o late");
    scratch.ok(&format!("convert early late {ADD}"));
    scratch.ok(&format!("convert late early {ADD}"));
    assert_eq!(times(&scratch, "Tick"), [1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_copy_that_differs_midway_or_lacks_its_start_is_refused() {
    let scratch = Scratch::new();
    let whole = [recording(0, 1..=6), recording(7, [])].concat();
    scratch.write("whole", &whole);
    scratch.write("changed", recording(0, [1, 2, 30, 4, 5, 6]));
    scratch.ok(&format!("convert whole {ADD}"));
    scratch.expect(&format!("convert changed {ADD}"), 2, "to double no row");

    let closing = [("realtime_ns", 77)];
    let last = Trace::new().event("Tick", 21, &[]).numbers("ClockSyncEvent", 22, &closing).bytes();
    scratch.write("sealed", [recording(19, [20]), last.clone()].concat());
    scratch.write("headless", last);
    scratch.ok(&format!("convert sealed {ADD}"));
    scratch.expect(&format!("convert headless {ADD}"), 2, "to double no row");
    assert_eq!(times(&scratch, "Tick"), [1, 2, 3, 4, 5, 6, 20, 21]);
}

#[test]
fn a_shorter_copy_that_was_cut_back_and_went_on_loses_no_new_event() {
    let scratch = Scratch::new();
    scratch.write("t.bin", recording(0, 1..=1000));
    scratch.ok(&format!("convert t.bin {ADD}"));
    scratch.write("t.bin", recording(0, (1..=995).chain([2000])));
    scratch.expect(&format!("convert t.bin {ADD}"), 0, "a shorter copy");
    assert_eq!(times(&scratch, "Tick"), Vec::from_iter((1..=1000).chain([2000])));
}

#[test]
fn a_part_that_was_removed_is_made_again() {
    let scratch = Scratch::new();
    scratch.write("t.bin", ticks(1..=3));
    scratch.ok(&format!("convert t.bin {ADD}"));
    let early = scratch.files("fleet");
    scratch.write("t.bin", ticks(1..=5));
    scratch.ok(&format!("convert t.bin {ADD}"));
    fs::remove_file(&early[0]).unwrap();
    scratch.ok(&format!("convert t.bin {ADD}"));
    assert_eq!(times(&scratch, "Tick"), [1, 2, 3, 4, 5]);
}

#[test]
fn a_part_that_was_written_around_a_removed_one_is_not_believed() {
    let scratch = Scratch::new();
    scratch.write("t.bin", ticks(1..=5));
    scratch.ok(&format!("convert t.bin --since 2 --until 3 {ADD}"));
    let narrow = scratch.files("fleet");
    for _ in 0..2 {
        scratch.ok(&format!("convert t.bin {ADD}"));
    }
    assert_eq!(times(&scratch, "Tick"), [1, 2, 3, 4, 5]);
    fs::remove_file(&narrow[0]).unwrap();
    scratch.expect(&format!("convert t.bin {ADD}"), 2, "a file of Tick has been removed");
}

#[test]
fn a_file_of_datasets_that_has_changed_is_refused() {
    let scratch = Scratch::new();
    scratch.fetch("hdf5/robot.h5", "log.h5");
    scratch.ok(&format!("convert log.h5 {ADD}"));
    scratch.fetch("hdf5/strings.h5", "log.h5");
    scratch.expect(&format!("convert ./log.h5 {ADD}"), 2, "as it was before it changed");
    fs::rename(scratch.path("log.h5"), scratch.path("other.h5")).unwrap();
    scratch.expect(&format!("convert other.h5 {ADD}"), 0, "");
}

#[test]
fn an_input_of_very_many_traces_that_are_alike_is_refused() {
    let scratch = Scratch::new();
    scratch.write("t.bin", Vec::from_iter((1..100).flat_map(|time| recording(0, [time]))));
    scratch.expect(&format!("convert t.bin {ADD}"), 1, "share a clock anchor");
}

#[test]
fn a_wider_selection_adds_only_what_it_adds() {
    let scratch = Scratch::new();
    scratch.write("t.bin", [ticks(1..=5), Trace::new().event("Tock", 3, &[]).bytes()].concat());
    for selection in
        ["--event Tick --since 2 --until 3", "--event Tick --until 4", "--event T*", "--since 3"]
    {
        scratch.ok(&format!("convert t.bin {ADD} {selection}"));
    }
    assert_eq!((times(&scratch, "Tick"), times(&scratch, "Tock")), (vec![1, 2, 3, 4, 5], vec![3]));

    // So a run that was killed between two of its files is made good by the next.
    fs::remove_dir_all(scratch.path("fleet/Tock")).unwrap();
    scratch.ok(&format!("convert t.bin {ADD}"));
    assert_eq!((times(&scratch, "Tick").len(), times(&scratch, "Tock")), (5, vec![3]));
}

#[test]
fn other_formats_are_added_once_too() {
    let scratch = Scratch::new();
    let names = [
        "hdf5/robot.h5",
        "compat/outputs/perf.data",
        "compat/outputs/events.dat",
        "pprof/go-heap.pb.gz",
    ];
    names.iter().enumerate().for_each(|(number, name)| scratch.fetch(name, &number.to_string()));
    scratch.ok(&format!("convert 0 1 2 3 {ADD}"));
    let first = scratch.files("fleet");
    scratch.write("4", gzip(&data(names[0])));
    scratch.ok(&format!("convert 4 3 2 1 {ADD}"));
    scratch.expect(
        &format!("convert 0 {ADD} --ignore log"),
        2,
        "converted with --root / --layout flat",
    );
    assert!(first.len() > 6 && scratch.files("fleet") == first);
}

#[test]
fn runs_at_the_same_time_double_nothing() {
    let scratch = Scratch::new();
    scratch.write("t.bin", ticks(0..1000));
    let line =
        |host| format!("convert t.bin --to arrow -o fleet --partition host=web-{}", host % 2);
    let runs = Vec::from_iter((0..8).map(|host| scratch.command(&line(host)).spawn().unwrap()));
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    assert_eq!((times(&scratch, "Tick").len(), scratch.files("fleet").len()), (2000, 2));
}

#[test]
fn a_run_that_would_not_fit_the_dataset_is_refused() {
    let scratch = Scratch::new();
    scratch.write("t.bin", ticks([1]));
    scratch.ok("convert t.bin --to parquet -o fleet --partition day=1 --partition host=a");
    scratch.ok("convert t.bin --to parquet -o tables");
    let before = scratch.files("");
    for (flags, message) in [
        ("--to parquet -o fleet --partition host=b --partition day=1", "keys are day, host"),
        ("--to parquet -o fleet --partition day=2", "keys are day, host"),
        ("--to arrow -o fleet --partition day=2 --partition host=a", "pass --to parquet"),
        ("--to parquet -o tables --partition day=2", "is in no partition"),
        ("--to parquet -o fleet", "--partition adds"),
        ("--to parquet -o fleet --force", "--partition adds"),
        ("--to parquet -o fleet/Tick/day=1/host=a --force", "--partition adds"),
    ] {
        let ran = scratch.expect(&format!("convert t.bin {flags}"), 2, message);
        assert!(!ran.stderr.contains("--force"), "{}", ran.stderr);
    }
    assert_eq!(scratch.files(""), before);
}

#[test]
fn a_run_that_fails_while_it_publishes_leaves_no_part() {
    let scratch = Scratch::new();
    scratch.write("t.bin", Trace::new().event("A", 1, &[]).event("B", 1, &[]).bytes());
    scratch.write("fleet/B", "a file where a directory is needed");
    scratch.expect(&format!("convert t.bin {ADD}"), 2, "cannot write");
    assert_eq!(scratch.files("fleet"), [scratch.path("fleet/B")]);
}

#[cfg(target_os = "linux")]
#[test]
fn directories_do_not_depend_on_the_other_inputs() {
    let scratch = Scratch::new();
    scratch.write("lower", Trace::new().event("tick", 1, &[]).bytes());
    scratch.write("upper", Trace::new().event("Tick", 2, &[]).bytes());
    scratch.ok(&format!("convert lower upper {ADD}"));
    scratch.ok("convert upper lower --to arrow -o fleet --partition host=b");
    assert_eq!((times(&scratch, "tick"), times(&scratch, "Tick")), (vec![1, 1], vec![2, 2]));
}

#[test]
fn a_dataset_of_the_first_version_is_left_as_it_is() {
    let scratch = Scratch::new();
    let stored = std::path::PathBuf::from(crate::support::recorded("compat/outputs/dataset"));
    for file in scratch.files(stored.to_str().unwrap()) {
        let name = file.strip_prefix(&stored).unwrap().to_str().unwrap();
        scratch.write(&format!("fleet/{name}"), fs::read(&file).unwrap());
    }
    let before = scratch.files("fleet");
    scratch.fetch("compat/0.1.0/dial9-derived.bin", "t.bin");
    for host in ["a", "b"] {
        let line = format!("convert t.bin --to arrow -o fleet --partition host={host}");
        scratch.expect(&line, 2, "give -o a new directory");
    }
    scratch.expect("convert t.bin --to arrow -o fleet --force", 2, "--partition adds");
    assert_eq!(scratch.files("fleet"), before);
}

#[test]
fn a_value_that_looks_like_a_number_gets_a_neighbour_that_is_plainly_text() {
    let scratch = Scratch::new();
    scratch.write("in", ticks([1, 2]));
    for (value, count) in [("web-1", 1), ("007", 3), ("007", 3), ("2026-08-14", 4), ("~text", 5)] {
        scratch.ok(&format!("convert in --to arrow -o fleet --partition host={value}"));
        assert_eq!(scratch.files("fleet").len(), count, "{value}");
    }
    assert_eq!(scratch.files("fleet/Tick/host=~text").len(), 1);
    assert_eq!(times(&scratch, "Tick"), [[1; 4], [2; 4]].concat());
}
