use serde_json::{Value, json};
use tracewire::dial9::Arg;

use crate::support::{Scratch, Trace};

/// Each sample's stack and values.
fn samples(scratch: &Scratch) -> Value {
    let samples = scratch.cat("out").into_iter();
    samples.map(|sample| json!([sample["fields"]["stack"], sample["fields"]["values"]])).collect()
}

fn at_hz(hz: &str) -> Trace {
    Trace::new().metadata("cpu.profile.frequency_hz", hz)
}

#[test]
fn a_recorded_trace_splits_into_timer_samples_and_switches() {
    let scratch = Scratch::new();
    scratch.fetch("dial9/cpu.bin.gz", "in");
    for (profile, expected) in [("cpu", 1107 * 2_004_008), ("switches", 4572 - 1107)] {
        scratch.ok(&format!("convert in --to pprof --profile {profile} -o out --force"));
        let samples = scratch.cat("out");
        let values =
            samples.iter().map(|sample| sample["fields"]["values"][profile].as_u64().unwrap());
        assert_eq!(values.sum::<u64>(), expected);
    }
}

#[test]
fn joined_processes_keep_their_own_symbols_and_rates() {
    let scratch = Scratch::new();
    let first = at_hz("1000").sample(5, &[1, 2]).sample(6, &[1, 2]).sample(99, &[1]);
    let first = first.symbol(1, 1, "inlined").symbol(1, 0, "holder");
    let second = at_hz("10").sample(7, &[1]).symbol(1, 0, "other");
    scratch.write("in", [first.bytes(), second.bytes()].concat());
    scratch.ok("convert in --to pprof --until 50 -o out");
    let expected = json!([
        [["inlined", "holder", "0x2"], {"samples": 2, "cpu": 2_000_000}],
        [["other"], {"samples": 1, "cpu": 100_000_000}],
    ]);
    assert_eq!(samples(&scratch), expected);
}

#[test]
fn a_killed_process_has_only_the_symbols_of_its_own_earlier_files() {
    let scratch = Scratch::new();
    scratch.write("d/a/trace.0.bin", at_hz("1000").sample(1, &[1]).symbol(1, 0, "f").bytes());
    scratch.write("d/a/trace.1.bin.active", at_hz("1000").sample(2, &[1]).bytes());
    scratch.write("d/b/trace.0.bin.active", at_hz("1000").sample(3, &[1]).bytes());
    let ran = scratch.run("convert d --to pprof -o out");
    assert_eq!((ran.code, ran.stderr.lines().count()), (0, 1), "{}", ran.stderr);
    assert!(ran.stderr.contains("1 of the 2 addresses") && ran.stderr.contains("killed"));
    let expected = json!([
        [["f"], {"samples": 2, "cpu": 2_000_000}],
        [["0x1"], {"samples": 1, "cpu": 1_000_000}],
    ]);
    assert_eq!(samples(&scratch), expected);
}

#[test]
fn allocations_are_scaled_matched_with_frees_and_rid_of_the_hook() {
    let alloc = |trace: Trace, time: u64| {
        let fields = [
            ("size", Arg::Varint(1000)),
            ("addr", Arg::Varint(8)),
            ("callchain", Arg::Stack(&[1, 2])),
        ];
        trace.event("AllocEvent", time, &fields)
    };
    let free = |trace: Trace, of| {
        trace.numbers("FreeEvent", 50, &[("addr", 8), ("alloc_timestamp_ns", of)])
    };
    let trace = free(Trace::new().metadata("memory.sample_rate_bytes", "1000"), 10);
    let trace = free([10, 20, 30].into_iter().fold(trace, alloc), 20).symbol(1, 0, "unwind");
    let hook = "dial9_perf_self_profile::memory_profiling::hook::on_alloc";
    let trace = trace.symbol(2, 0, "caller").symbol(2, 1, hook).bytes();
    let scratch = Scratch::new();
    scratch.write("in", &trace);
    scratch.ok("convert in --to pprof --profile alloc -o out");
    // One sample stands for 1 / (1 - 1/e) = 1.582 objects.
    let values =
        json!({"alloc_objects": 5, "alloc_space": 4746, "inuse_objects": 2, "inuse_space": 1582});
    assert_eq!(samples(&scratch), json!([[["caller"], values]]));

    let overflow = Trace::new().numbers("MemoryProfileOverflowEvent", 60, &[("dropped_frees", 1)]);
    scratch.write("in", [trace, overflow.bytes()].concat());
    assert!(
        scratch
            .run("convert in --to pprof --profile alloc -o out --force")
            .stderr
            .contains("dropped 1")
    );
    assert_eq!(samples(&scratch), json!([[["caller"], {"alloc_objects": 5, "alloc_space": 4746}]]));
}

#[test]
fn what_is_missing_is_named() {
    let scratch = Scratch::new();
    scratch.write("in", Trace::new().sample(1, &[]).bytes());
    assert!(scratch.run("convert in --to pprof -o out").stderr.contains("99 Hz"));
    assert!(
        scratch.run("convert in --to pprof --profile alloc -o -").stderr.contains("no allocations")
    );
    scratch.fetch("compat/0.1.0/events.dat", "other");
    scratch.expect(
        "convert other --to pprof -o again",
        2,
        "made from stacks, and eventheader has none",
    );
}
