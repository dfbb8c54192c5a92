//! What perf.data means beyond its samples' bytes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tracewire::perf::Attr;
use tracewire_properties::perf::kernel::{DEFERRED, KERNEL, Kernel, USER};

use crate::support::Scratch;
use crate::timeline::draw;

fn with(kernel: &Kernel) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in", &kernel.bytes);
    scratch
}

fn folded(scratch: &Scratch, arguments: &str) -> String {
    String::from_utf8(scratch.ok(&format!("convert --no-symbols --to folded -o - {arguments}")))
        .unwrap()
}

fn column(events: &[Value], field: &str) -> Value {
    events.iter().map(|event| json!([event["event"], event["fields"][field]])).collect()
}

#[test]
fn a_fixed_period_is_the_weight_and_markers_are_no_frames() {
    let scratch = with(Kernel::new(0).sample(&[KERNEL, 0xf0, USER, 0x10]));
    let fields = json!({"ip": 0xabc, "period": 1000, "callchain": ["0xf0", "0x10"]});
    assert_eq!(scratch.cat("in")[0]["fields"], fields);
    scratch.ok("convert in --to pprof -o out");
    assert_eq!(scratch.cat("out")[0]["fields"]["values"], json!({"samples": 1, "cpu": 1000}));

    let dumped: Value = serde_json::from_slice(&scratch.ok("dump in")).unwrap();
    assert_eq!(
        (dumped[0]["callchain"].as_array().unwrap().len(), dumped[0].get("period")),
        (4, None)
    );
}

#[test]
fn a_leader_stands_for_each_counter_that_grew() {
    let mut kernel = Kernel::new(Attr::INHERIT);
    kernel
        .read(&[[2, 5], [1, 100]])
        .read(&[[2, 7], [1, 100]])
        .at(1, [1, 2])
        .read(&[[2, 9], [3, 1]]);
    let scratch = with(&kernel);
    let ran =
        scratch.expect("cat in", 0, "1 values are of counters that the file does not describe");
    let expected =
        json!([["page-faults", 5], ["cpu-clock", 100], ["page-faults", 2], ["page-faults", 9]]);
    assert_eq!(column(&ran.lines(), "period"), expected);
    scratch.expect(
        "convert in --to folded -o -",
        0,
        "--event chooses among page-faults, cpu-clock",
    );
}

#[test]
fn deferred_frames_join_their_samples_in_either_order() {
    let mut kernel = Kernel::new(0);
    kernel.sample(&[KERNEL, 0xf1, DEFERRED, 7]).sample(&[KERNEL, 0xf2, DEFERRED, 7]);
    kernel.at(0, [1, 2]).sample(&[KERNEL, 0xf3, DEFERRED, 7]).at(0, [1, 1]);
    kernel.defer(7, &[USER, 0x10, 0x20]).defer(8, &[0x30]).sample(&[KERNEL, 0xf4, DEFERRED, 8]);
    let ran = with(&kernel).expect("cat in", 0, "1 samples lack their user frames");
    let chains =
        Vec::from_iter(ran.lines().iter().map(|event| event["fields"]["callchain"].clone()));
    assert_eq!(
        json!(chains),
        json!([["0xf1", "0x10", "0x20"], ["0xf2", "0x10", "0x20"], ["0xf4", "0x30"], ["0xf3"]])
    );
}

#[test]
fn what_is_left_out_is_counted_and_a_filter_loses_nothing() {
    let mut kernel = Kernel::new(0);
    kernel.sample(&[]).record(76, 0, &[0; 40]).record(76, 0, &[0; 40]).sideband(
        13,
        1 << 15,
        &[9; 8],
    );
    let ran = with(&kernel).expect(
        "cat in",
        0,
        "2 values of counters from `perf stat record` are left out",
    );
    assert_eq!(ran.stderr.lines().count(), 1);

    // The first attr's `sample_type` lies at byte 48.
    kernel.bytes[49] |= 0x28;
    let ran = with(&kernel).expect("cat in", 0, "1 samples have a branch stack");
    assert!(
        ran.stderr.contains("1 samples have a copy of their stack")
            && ran.stderr.contains("--call-graph fp")
    );
}

#[test]
fn a_thread_has_its_samples_and_the_times_that_it_ran() {
    let mut kernel = Kernel::new(Attr::CONTEXT_SWITCHES);
    kernel.at(1, [1, 1]).name("main", true).fork([1, 2]).at(30, [1, 2]).switch(true);
    kernel
        .at(10, [1, 2])
        .switch(false)
        .at(20, [1, 2])
        .sample(&[1])
        .at(21, [1, 2])
        .name("worker", false);
    kernel.at(40, [1, 2]).switch(false).at(50, [1, 2]).exit();
    kernel.at(60, [1, 1]).switch(false).lose(2).at(90, [1, 1]).switch(true);
    let expected = [
        "10 /main (1)/worker (2) begin running",
        "20 /main (1)/worker (2) instant cpu-clock",
        "30 /main (1)/worker (2) end",
        "40 /main (1)/worker (2) begin running",
        "50 /main (1)/worker (2) end",
        "60 /main (1)/main (1)' begin running",
        "60 /main (1)/main (1)' end unfinished",
    ];
    assert_eq!(draw(&with(&kernel), "in"), expected);
}

/// The changes go into the file in one order, and a model that knows each byte takes them in that of time.
#[test]
fn mappings_follow_fork_exec_and_mmap_in_order_of_time() {
    let mut seed = 1u64;
    let mut below = |limit: u64| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) % limit
    };
    let (mut memory, mut records) = (vec![BTreeMap::new(); 4], Vec::new());
    let mut expected = BTreeMap::<String, u64>::new();
    for time in 1..3000 {
        let (pid, start, len) = (below(4) as usize, below(64), below(24));
        let mut kernel = Kernel { bytes: Vec::new(), thread: [pid as u32; 2], time };
        match below(16) {
            0 => (memory[pid], _) = (BTreeMap::new(), kernel.name("new", true)),
            1 => {
                (memory[len as usize % 4], _) =
                    (memory[pid].clone(), kernel.fork([len as u32 % 4; 2]))
            }
            2 => {
                kernel.unmap(start, len);
                memory[pid].retain(|address, _| !(start..start + len).contains(address));
            }
            3..8 => {
                let (file, offset) = (below(3), below(3) * 0x100);
                kernel.map([start, len, offset], &format!("/lib/{file}"), &[]);
                memory[pid]
                    .extend((0..len).map(|at| (start + at, format!("{file}+{:#x}", offset + at))));
            }
            _ => {
                kernel.sample(&[start]);
                *expected
                    .entry(memory[pid].get(&start).cloned().unwrap_or(format!("{start:#x}")))
                    .or_default() += 1;
            }
        }
        records.push((below(3), kernel.bytes));
    }
    records.sort_by_key(|&(cpu, _)| cpu);
    let mut kernel = Kernel::new(0);
    kernel.bytes.extend(records.into_iter().flat_map(|(_, bytes)| bytes));
    let expected =
        String::from_iter(expected.iter().map(|(name, count)| format!("{name} {count}\n")));
    assert_eq!(folded(&with(&kernel), "in"), expected);
    // So little storage sends the records through temporary files.
    assert_eq!(folded(&with(&kernel), "in --max-storage 1MiB --max-frame 64KiB"), expected);
}

#[test]
fn a_caller_is_looked_up_inside_its_call_and_recordings_share_no_process() {
    let scratch = with(
        Kernel::new(0)
            .map([0x10, 0x10, 0], "/a", &[])
            .map([0x20, 0x10, 0], "/b", &[])
            .sample(&[0x20, 0x20]),
    );
    scratch.write("other", &Kernel::new(0).sample(&[0x20]).bytes);
    assert_eq!(folded(&scratch, "in other"), "0x20 1\na+0xf;b+0x0 1\n");
}

#[test]
fn a_directory_is_read_with_all_its_parts() {
    // Feature 24 says that it is one.
    let scratch = Scratch::new();
    let mut header = Kernel::new(0);
    header.record(80, 0, &[24u64, 1].map(u64::to_le_bytes).concat()).map([0, 0x100, 0], "/a", &[]);
    let part =
        |address| Kernel { bytes: Vec::new(), ..header.clone() }.sample(&[address]).bytes.clone();
    scratch.write("d/data", &header.bytes);
    scratch.expect("cat d", 1, "its files data.N are not beside it");
    scratch.write("d/data.0", part(1));
    scratch.write("d/data.1", [part(2), part(2)].concat());
    for input in ["d", "d/data"] {
        assert_eq!(folded(&scratch, input), "a+0x1 1\na+0x2 2\n");
    }
    scratch.write("d/data.0", &[part(1), part(1)].concat()[..70]);
    scratch.write("d/data.3", part(3));
    let ran = scratch.expect("cat d --strict", 3, "this is in data.0");
    assert!(ran.stderr.contains("1 of the files data.N are missing"));
    assert_eq!(ran.lines().len(), 4);
    scratch.write("d/data.3", &part(3)[..20]);
    assert!(scratch.expect("cat d", 0, "this is in data.0").stderr.contains("this is in data.3"));
    let limit = header.bytes.len() + 100;
    scratch.expect(&format!("check d --max-input {limit}"), 1, "longer than the limit");
}

#[test]
fn text_is_aligned_and_stays_text() {
    let scratch = with(
        Kernel::new(Attr::CONTEXT_SWITCHES).at(1_500_000_000, [3, 4]).sample(&[1]).switch(true),
    );
    let expected = "         1.500000000  cpu-clock                ip=0xabc period=1000 callchain=[\"0x1\"] | pid=3 tid=4
         1.500000000  context-switch-out       preempted=false | pid=3 tid=4
";
    assert_eq!(scratch.run("cat --text in").text(), expected);

    let fields = [
        ("k\x1b", tracewire::dial9::Arg::String("a b\n")),
        ("word", tracewire::dial9::Arg::String("a.rs:1")),
    ];
    scratch.write("odd", crate::support::Trace::new().event("E\r", None, &fields).bytes());
    let expected = format!("{:>20}  {:24} k\\u{{1b}}=\"a b\\n\" word=a.rs:1\n", "-", "E\\r");
    assert_eq!(scratch.run("cat --text odd").text(), expected);
}

#[test]
fn a_report_tells_running_from_blocked_from_preempted() {
    const SWITCH: u32 = 14;
    const OUT_AND_PREEMPTED: u16 = 3 << 13;
    let mut kernel = Kernel::new(0);
    kernel.at(10, [1, 1]).name("app", false).switch(false).at(15, [1, 1]).sample(&[0x10]);
    kernel.at(30, [1, 1]).switch(true).at(130, [1, 1]).switch(false);
    kernel.at(135, [1, 1]).sideband(SWITCH, OUT_AND_PREEMPTED, &[]).at(142, [1, 1]).switch(false);
    let found: Value =
        serde_json::from_slice(&with(kernel.at(143, [1, 1]).switch(true)).ok("report in --json"))
            .unwrap();
    let totals =
        ["running", "blocked", "preempted"].map(|kind| &found["intervals"][kind]["total_ns"]);
    assert_eq!(json!(totals), json!([26, 100, 7]));
    let longest = &found["intervals"]["running"]["longest"][0];
    assert_eq!(json!([longest["name"], longest["profiles"]["cpu"]["total"]]), json!(["app", 1000]));
}
