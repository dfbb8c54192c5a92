//! Small traces from fleets, with gaps and with odd clocks, and the answers that are right for them.

use serde_json::{Value, json};
use tracewire::dial9::Arg;

use crate::support::{Ran, Scratch, Trace, recorded};
use crate::timeline::{draw_bytes, text_of};

/// Runs a line whose words that begin with `@` name files of `tests/data/faults`.
fn ran(line: &str, input: &[u8]) -> Ran {
    crate::support::ran(&line.replace('@', "faults/"), input)
}

fn timeline(arguments: &str, input: &[u8]) -> Vec<u8> {
    ran(&format!("convert --to perfetto -o - {arguments}"), input).stdout
}

/// The start and the length of each slice with this name, and whether it is finished.
fn slices_in(timeline: &[u8], name: &str) -> Vec<(u64, u64, bool)> {
    let lines = draw_bytes(timeline);
    let time = |line: &str| line.split(' ').next().unwrap().parse::<u64>().unwrap();
    let begins = lines.iter().enumerate().filter_map(|(index, line)| {
        let track = line.split_once(' ')?.1.strip_suffix(&format!(" begin {name}"))?;
        let end = lines[index..].iter().find(|end| end.contains(&format!("{track} end"))).unwrap();
        Some((time(line), time(end) - time(line), !end.ends_with("unfinished")))
    });
    begins.collect()
}

fn lengths(arguments: &str, name: &str) -> Vec<(u64, bool)> {
    slices_in(&timeline(arguments, b""), name)
        .into_iter()
        .map(|(_, length, is_finished)| (length, is_finished))
        .collect()
}

fn samples(arguments: &str) -> Vec<Value> {
    ran("cat -", &ran(&format!("convert --to pprof -o - {arguments}"), b"").stdout).lines()
}

fn total(arguments: &str, value: &str) -> u64 {
    let samples = samples(arguments);
    assert!(!samples.is_empty(), "{arguments}");
    samples.iter().map(|sample| sample["fields"]["values"][value].as_u64().unwrap()).sum()
}

const SECOND: u64 = 1_000_000_000;

#[test]
fn the_minutes_of_one_process_in_s3_are_one_origin() {
    assert_eq!(total("@s3 --profile alloc", "inuse_space"), 0);
    assert_eq!(lengths("@s3", "a.rs:1"), [(2 * SECOND, true)]);
    assert_eq!(lengths("@s3", "request"), [(4 * SECOND, true)]);
}

#[test]
fn processes_stay_apart_in_a_slice_and_under_one_name() {
    let sliced = timeline("-", &ran("slice @two -o -", b"").stdout);
    let mut lengths = Vec::from_iter(slices_in(&sliced, "d.rs:4").iter().map(|slice| slice.1));
    lengths.sort_unstable();
    assert_eq!(lengths, [100, 800]);
    let lines = draw_bytes(&timeline("@same-name", b""));
    let roots = Vec::from_iter(
        lines.iter().filter(|line| line.ends_with("k.rs:1")).map(|line| line.split('/').nth(1)),
    );
    assert!(roots.len() == 2 && roots[0] != roots[1], "{lines:?}");
}

#[test]
fn hosts_share_the_wall_clock() {
    let count =
        |window| ran(&format!("cat @hosts --event PollStartEvent {window}"), b"").lines().len();
    assert_eq!(count("--since +0.5s --until +1.5s"), 2);
    assert_eq!(count("--since 2026-08-14T19:37:01Z"), 4);
    assert_eq!(count("--since 2026-08-14T21:37:01+02:00"), 4);
    assert_eq!(count("--since -0.5s"), 2);
    let polls = slices_in(&timeline("@hosts", b""), "b.rs:2");
    assert_eq!((polls.len(), polls[5].0 - polls[0].0), (6, 2 * SECOND));
}

#[test]
fn a_profile_lasts_as_long_as_its_window() {
    let profile =
        ran("convert @window.bin --since 3000000000 --until 5000000000 --to pprof -o -", b"")
            .stdout;
    let mut plain = Vec::new();
    std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(&profile[..]), &mut plain)
        .unwrap();
    let duration = crate::timeline::fields(tracewire::protobuf::Decoder::new(&plain), 10);
    assert_eq!(duration[0].uint64(), Ok(2 * SECOND));
}

#[test]
fn an_interval_is_finished_only_by_its_own_end() {
    assert_eq!(lengths("@shared-span.bin", "shared"), [(20_000, true), (390_000, true)]);
    assert!(matches!(lengths("@dropped.bin", "isr")[..], [(..=1000, false)]));
    assert!(matches!(lengths("@stranded.bin", "f.rs:6")[..], [(_, false)]));
    assert!(matches!(lengths("@missing", "f.rs:6")[..], [(_, false)]));
}

#[test]
fn a_window_inside_a_stall_shows_the_stall() {
    assert_eq!(
        lengths("@stall.bin --since 2000000000 --until 4000000000", "g.rs:7"),
        [(2 * SECOND, true)]
    );
}

#[test]
fn a_span_needs_neither_a_timestamp_nor_a_name() {
    assert_eq!(
        slices_in(&timeline("@untimed-span.bin", b""), "load"),
        [(5 * SECOND, 250_000, true)]
    );
    assert_eq!(lengths("@blank-span.bin", "Job"), [(250_000, true)]);
}

#[test]
fn listeners_on_one_port_keep_their_own_gauges() {
    let lines = draw_bytes(&timeline("@gauges.bin", b""));
    let points = lines
        .iter()
        .filter(|line| line.contains(" count "))
        .map(|line| line.split_once(' ').unwrap().1);
    let points = Vec::from_iter(points);
    let tracks = std::collections::BTreeSet::from_iter(
        points.iter().map(|point| point.split(" count ").next()),
    );
    assert_eq!(
        (points.len(), tracks.len(), std::collections::BTreeSet::from_iter(&points).len()),
        (6, 2, 2)
    );
}

#[test]
fn a_timeline_has_inlined_frames_and_each_step_of_the_clock() {
    assert_eq!(
        text_of(&timeline("@inlined.bin", b""), &[1, 12, 29, 2]),
        ["inlined2", "inlined1", "outer"]
    );
    // Two snapshots, of two clocks each.
    assert_eq!(text_of(&timeline("@clock-step.bin", b""), &[1, 6, 1]).len(), 4);
}

#[test]
fn a_sample_has_the_worker_that_its_thread_was() {
    let samples = samples("@handoff.bin");
    let workers = samples.iter().map(|sample| {
        (
            sample["fields"]["stack"][0].as_str().unwrap(),
            sample["fields"]["labels"]["worker"].clone(),
        )
    });
    assert_eq!(Value::from_iter(workers), json!({"early": [2], "late": [1]}));
}

#[test]
fn samples_weigh_what_they_stand_for() {
    assert_eq!(total("@rate-1.bin --profile alloc", "alloc_objects"), 100);
    assert_eq!(
        total("@frees/tracked/trace.0.bin --profile alloc --until 150", "inuse_space"),
        1_000_000
    );
    assert_eq!(total("@frees --profile alloc", "inuse_space"), 0);
    let values = &samples("@other-source.bin")[0]["fields"]["values"];
    assert!(values.get("cpu").is_none() && values.as_object().unwrap().len() == 2, "{values}");
}

#[test]
fn what_cannot_be_trusted_or_shown_is_warned_of() {
    assert!(ran("convert @high-rate.bin --to pprof -o -", b"").stderr.contains("ctimer"));
    assert!(ran("convert @late.bin --to perfetto -o -", b"").stderr.contains("2^63"));
    let scratch = Scratch::new();
    std::fs::copy(recorded("faults/stall.bin"), scratch.path("in")).unwrap();
    for command in
        ["cat", "stats", "slice -o -", "convert --to pprof -o -", "convert --to perfetto -o -"]
    {
        scratch.expect(&format!("{command} in --event None"), 0, "no event was selected");
    }
}

#[test]
fn a_failed_source_and_what_is_cut_or_has_no_name_are_counted() {
    let (long, deep) = ("x".repeat(17 << 10), Vec::from_iter(1..=1025));
    let trace = Trace::new().metadata("cpu.profile.start_error", "no access").sample(5, &deep);
    let trace = trace.symbol(1, 0, &long).symbol(2, 0, "[unknown] 0x2").bytes();
    for output in ["pprof", "perfetto"] {
        let said = ran(&format!("convert - --to {output} -o -"), &trace).stderr;
        for warning in [
            "a source of events failed: the metadata has cpu.profile.start_error = no access",
            "1 of the texts were cut to 16 KiB",
            "1 of the stacks were cut to 1024 frames",
            "1023 of the 1024 addresses in stacks have no name",
        ] {
            assert!(said.contains(warning), "{output}: {said}");
        }
    }
}

#[test]
fn joined_traces_of_two_processes_keep_their_own_clocks() {
    let process = |boot_unix_ns: u64, name| {
        let anchor = [("realtime_ns", boot_unix_ns + 100)];
        let poll = [("worker_id", Arg::Varint(0)), ("spawn_loc", Arg::String(name))];
        let trace = Trace::new().numbers("ClockSyncEvent", 100, &anchor);
        let trace = trace.event("PollStartEvent", 200, &poll);
        trace.numbers("PollEndEvent", 300, &[("worker_id", 0)]).bytes()
    };
    let joined = [process(1000 * SECOND, "first"), process(5000 * SECOND, "second")].concat();
    let drawn = timeline("-", &joined);
    assert_eq!(slices_in(&drawn, "first"), [(1000 * SECOND + 200, 100, true)]);
    assert_eq!(slices_in(&drawn, "second"), [(5000 * SECOND + 200, 100, true)]);
}

#[test]
fn a_profile_keeps_its_units_and_system_names() {
    let printed = ran("cat @units.pb", b"");
    let meta = &printed.lines()[0]["meta"];
    assert_eq!(
        (&meta["units"]["wall"], &meta["label_units"]["wait"]),
        (&json!("microseconds"), &json!(["fortnights"]))
    );
    assert!(printed.text().contains("work"));
}

#[test]
fn a_direction_mark_is_escaped() {
    let printed = ran("cat @bidi.bin", b"");
    assert!(printed.text().contains("\\u200f") && !printed.text().contains('\u{200f}'));
}

#[test]
fn a_window_that_ends_in_a_gap_shows_it() {
    let lines = draw_bytes(&timeline("@dropped.bin --until 100000000", b""));
    assert!(lines.iter().any(|line| line.contains("244 missing")), "{lines:?}");
}
