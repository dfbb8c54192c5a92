//! CTF traces, from directories and as bare streams.

mod kernel;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, data, gzip, run, times};
use crate::timeline::draw;
use kernel::{METADATA, PREEMPTED, SLEEPING, interrupt, packet, softirq, switch, wake};

/// With a trace `in`, which has these streams.
fn trace(streams: &[(&str, &[&[u8]])]) -> Scratch {
    let scratch = Scratch::new();
    for (name, packets) in streams {
        let path = std::path::Path::new("in").join(name);
        scratch.write(path.to_str().unwrap(), packets.concat());
        scratch.write(path.with_file_name("metadata").to_str().unwrap(), METADATA);
    }
    scratch
}

/// A packet of CPU 0 with one event, whose time is 5 more than the packet's.
fn numbered(number: u64) -> Vec<u8> {
    packet(0, number, 0, &[wake(100 * number + 5, 1)])
}

/// The name, the start and the duration of the longest intervals of a kind, earliest first.
fn intervals(scratch: &Scratch, kind: &str) -> Vec<(String, u64, u64)> {
    let report = &scratch.expect("report --json in", 0, "").lines()[0];
    let interval = |it: &Value| {
        (
            it["name"].as_str().unwrap().to_owned(),
            it["start_ns"].as_u64().unwrap(),
            it["duration_ns"].as_u64().unwrap(),
        )
    };
    let mut all = Vec::from_iter(
        report["intervals"][kind]["longest"].as_array().into_iter().flatten().map(interval),
    );
    all.sort_by_key(|interval| interval.1);
    all
}

#[test]
fn a_recording_of_lttng_is_merged_in_time_with_its_contexts_and_its_losses() {
    let events = run(&["cat", "ctf/lttng-threads"], b"").lines();
    assert!(events.len() == 1600 && times(&events).is_sorted());
    let fields =
        json!({"index": -307, "angle": 0.75, "name": "", "mode": 1, "mask": 306, "port": 65229});
    let meta = json!({"cpu_id": 1, "vtid": 8252, "procname": "arm"});
    assert_eq!(
        events[4],
        json!({"event": "arm:joint", "timestamp_ns": 1_798_270_428_835_909_807_u64, "fields": fields, "meta": meta})
    );

    let lossy = run(&["cat", "ctf/lttng-lossy", "--event", "TraceGap"], b"");
    assert_eq!(
        lossy.lines().iter().map(|gap| gap["fields"]["count"].as_u64().unwrap()).sum::<u64>(),
        46_463
    );
    assert!(
        lossy
            .stderr
            .contains("3677 events are missing, as the tracer discarded them; this is in c_0.gz")
    );
    let dated =
        run(&["cat", "ctf/lttng-threads", "--until", "2026-12-26T07:33:48.835908958Z"], b"");
    assert_eq!(dated.lines().len(), 3);
}

#[test]
fn a_stream_reads_the_same_however_it_and_its_metadata_come() {
    let (scratch, stream) = (Scratch::new(), data("ctf/zephyr-shaped/channel0_0"));
    let text = String::from_utf8(data("ctf/zephyr-shaped/metadata")).unwrap();
    let wanted = run(&["cat", "ctf/zephyr-shaped"], b"").stdout;
    assert!(times(&crate::support::json_lines(&wanted)).last() > Some(&(3 << 32)));
    scratch
        .write("saved/METADATA", format!("\u{feff}// Of the board.\n{text}").replace('\n', "\r\n"));
    scratch.write("packed/metadata.gz", gzip(text.as_bytes()));
    for name in ["saved/channel0_0", "packed/channel0_0", "uart.log"] {
        scratch.write(name, &stream);
    }
    scratch.write("packed/channel0_0.gz", gzip(&stream));
    scratch.write("packed/README.md", "No stream.");
    for arguments in
        ["saved", "packed", "packed/channel0_0.gz", "uart.log --metadata saved/METADATA"]
    {
        assert!(scratch.ok(&format!("cat {arguments}")) == wanted, "{arguments}");
    }
    assert!(
        Ran::of(&mut scratch.command("cat - --metadata packed/metadata.gz"), &stream).stdout
            == wanted
    );
    scratch.expect("cat packed/metadata.gz", 2, "give its directory");
    scratch.fetch("ctf/barectf-bits/stream", "alone");
    scratch.expect("cat alone", 2, "pass --metadata");
    scratch.expect("cat alone --metadata missing", 2, "missing: No such file");
}

#[test]
fn bad_metadata_is_placed_and_the_other_traces_are_read() {
    let scratch = trace(&[("a/s", &[&numbered(0)]), ("b/s", &[&numbered(0)])]);
    for (text, message) in [
        (
            METADATA.replace("u64 cpu_id", "u46 cpu_id").into_bytes(),
            "in a/metadata, at line 12, column 124, near \"u46 cpu_id;\": this type has not",
        ),
        (METADATA.as_bytes()[..60].to_vec(), "where the text ends"),
        (b"\x1e{\"type\": \"preamble\"}".to_vec(), "this is CTF 2"),
        (METADATA.encode_utf16().flat_map(u16::to_le_bytes).collect(), "save it as UTF-8"),
    ] {
        scratch.write("in/a/metadata", text);
        assert_eq!(times(&scratch.expect("cat in", 1, message).lines()), [5]);
    }
}

#[test]
fn rotated_files_are_one_stream_and_snapshots_give_each_packet_once() {
    let packets = [0, 1, 2, 3, 6].map(numbered);
    let [a, b, c, d, e] = packets.each_ref().map(Vec::as_slice);
    let scratch = trace(&[
        ("1/s_9", &[a]),
        ("1/s_0", &[b, c]),
        ("2/s", &[c, d, e]),
        ("2/other", &[&packet(1, 0, 0, &[wake(50, 2)])]),
    ]);
    let ran = scratch.expect("cat in", 0, "as 2 packets were lost; this is in 2/s");
    assert_eq!(times(&ran.lines()), [5, 50, 105, 205, 305, 600, 605]);
    assert_eq!(ran.lines()[5]["fields"], json!({"count": null, "cause": "2 packets were lost"}));
}

#[test]
fn only_lttng_repeats_packets_and_only_one_copy_of_a_stream_is_read() {
    let [a, b, c] = [0, 1, 2].map(numbered);
    let scratch = trace(&[("first", &[&a, &c]), ("second", &[&b])]);
    scratch.write("in/metadata", METADATA.replace("lttng-modules", "barectf"));
    assert!(times(&scratch.expect("cat in", 0, "as after a restart").lines()).contains(&105));

    scratch.write("two/metadata", METADATA);
    scratch.expect("check two", 0, "no file beside metadata looks like a stream");
    scratch.fetch("ctf/zephyr-shaped/metadata", "two/metadata");
    for name in ["two/s.gz", "two/s.zst"] {
        scratch.write(name, gzip(&data("ctf/zephyr-shaped/channel0_0")));
    }
    assert_eq!(scratch.expect("cat two", 0, "").lines().len(), 600);
    scratch.expect("cat two --format dial9", 2, "cannot be read as dial9");
    scratch.expect("mutate two -o out", 2, "not one stream of bytes");
    let report = scratch.expect("report two/s.gz --metadata two/metadata", 0, "");
    assert!(report.text().contains("convert two/s.gz --metadata two/metadata"));
}

#[test]
fn recovery_is_not_misled_by_the_first_packet() {
    let mut first = numbered(0);
    first[4] = 9;
    let scratch = trace(&[("s", &[&first, &numbered(1), &numbered(2), &numbered(3)])]);
    let times = times(&scratch.expect("cat in --recover --event sched*", 0, "are skipped").lines());
    assert_eq!(times, [5, 205, 305]);
}

#[test]
fn damage_ends_one_stream_and_recovery_goes_on_at_its_next_packet() {
    let (sound, other) = ([0, 1, 2].map(numbered), packet(1, 0, 0, &[wake(500, 2)]));
    let (len, event_at, size_at) = (sound[0].len(), 68, 36);
    let changed = |at: usize, byte| {
        let mut bytes = sound.concat();
        bytes[at] = byte;
        bytes
    };
    for (stream, message, strict, recovered) in [
        (
            changed(len + event_at, 77),
            "no event with this id (77); this is in s",
            &[5][..],
            &[5, 200, 205][..],
        ),
        (changed(len, 0), "CTF's magic", &[5], &[5, 200, 200, 205]),
        (changed(size_at + 1, 0x0f), "begins in the padding of another", &[5], &[5, 100, 105, 205]),
        (
            [&sound.concat()[..2 * len - 9], &sound[2]].concat(),
            "begins in the padding of another",
            &[5, 105],
            &[5, 105, 200, 205],
        ),
    ] {
        let scratch = trace(&[("s", &[&stream]), ("t", &[&other])]);
        assert_eq!(times(&scratch.expect("cat in", 1, message).lines()), [strict, &[500]].concat());
        assert_eq!(
            times(&scratch.expect("cat in --recover", 0, "are skipped").lines()),
            [recovered, &[500]].concat()
        );
    }
    let scratch = trace(&[("s", &[&sound.concat()[..2 * len + event_at + 3]])]);
    assert_eq!(
        times(&scratch.expect("cat in", 0, "its last 3 bytes are an unfinished frame").lines()),
        [5, 105]
    );
    scratch.expect("check in", 3, "cut short");
    scratch.expect("check in --max-input 200", 1, "--max-input");
}

#[test]
fn a_stream_with_no_packets_gives_every_event_before_the_damage() {
    let (scratch, mut stream) = (Scratch::new(), data("ctf/zephyr-shaped/channel0_0"));
    // The id of the fourth event.
    stream[29 + 5 + 5 + 4] = 0xee;
    scratch.write("in/channel0_0", stream);
    scratch.fetch("ctf/zephyr-shaped/metadata", "in/metadata");
    assert_eq!(scratch.expect("cat in", 1, "at byte 39").lines().len(), 3);
    assert_eq!(
        scratch.expect("cat in --recover", 0, "nothing after it can be read").lines().len(),
        3
    );
}

#[test]
fn a_tracer_that_starts_again_is_another_process() {
    let first = packet(0, 1, 0, &[switch(110, 0, 0, 1)]);
    let scratch = trace(&[(
        "s",
        &[
            &first,
            &packet(0, 0, 0, &[switch(20, 0, 0, 2)]),
            &packet(0, 1, 0, &[switch(150, 1, SLEEPING, 0)]),
        ],
    )]);
    let events = scratch.expect("cat in", 0, "as after a restart").lines();
    assert_eq!(
        (&events[1]["event"], times(&events)),
        (&json!("TraceRestart"), vec![110, 0, 20, 150])
    );
    assert_eq!(intervals(&scratch, "running"), []);
}

#[test]
fn the_kernels_switches_wakes_and_handlers_are_paired_by_cpu() {
    let ([hard, hard_end], [soft, soft_end], [far, far_end]) =
        (interrupt(22, 25), softirq(20, 28), interrupt(23, 40));
    // The first wake only keeps a thread that runs from sleeping.
    let first = [
        switch(10, 0, 0, 1),
        wake(12, 1),
        soft,
        hard,
        hard_end,
        soft_end,
        switch(30, 1, SLEEPING, 2),
        switch(50, 2, PREEMPTED, 0),
    ];
    let second = [
        far,
        far_end,
        wake(60, 1),
        switch(64, 0, 0, 1),
        switch(70, 1, 32, 2),
        switch(90, 2, SLEEPING, 0),
    ];
    let scratch =
        trace(&[("c_0", &[&packet(0, 0, 0, &first)]), ("c_1", &[&packet(1, 0, 0, &second)])]);
    for (kind, wanted) in [
        ("running", &[("one", 10, 20), ("two", 30, 20), ("one", 64, 6), ("two", 70, 20)][..]),
        ("blocked", &[("one", 30, 34)]),
        ("preempted", &[("two", 50, 20)]),
        ("ready", &[("one", 60, 4)]),
        ("interrupt", &[("softirq NET_RX", 20, 8), ("eth0", 22, 3), ("eth0", 23, 17)]),
    ] {
        assert_eq!(json!(intervals(&scratch, kind)), json!(wanted), "{kind}");
    }
    let report = String::from_utf8(scratch.ok("report in")).unwrap();
    assert!(report.contains("it ran for 12ns, and interrupts took 8ns"), "{report}");
    let drawn = draw(&scratch, "in");
    for line in [
        "60 /threads/one (1) instant ready from#2",
        "64 /threads/one (1) begin one to#2",
        "23 /CPU/interrupts on CPU 1 begin eth0",
    ] {
        assert!(drawn.contains(&line.to_owned()), "{line}: {drawn:#?}");
    }
}

#[test]
fn no_wait_is_measured_while_a_cpu_lacks_its_events() {
    let turns = |start| {
        [
            switch(start, 0, 0, 1),
            switch(start + 5, 1, SLEEPING, 0),
            switch(start + 10, 0, 0, 1),
            switch(start + 15, 1, SLEEPING, 0),
        ]
    };
    let whole = [0, 1, 2].map(|number| packet(0, number, 0, &turns(100 * number + 20)));
    let lossy = [packet(1, 0, 0, &[wake(90, 2)]), packet(1, 2, 0, &[])];
    let scratch = trace(&[("c_0", &[&whole.concat()]), ("c_1", &[&lossy.concat()])]);
    let starts =
        |kind| Vec::from_iter(intervals(&scratch, kind).into_iter().map(|interval| interval.1));
    assert_eq!(
        (starts("running"), starts("blocked")),
        (vec![20, 30, 120, 130, 220, 230], vec![25, 225])
    );

    // Nor is one from one session to the next.
    let scratch = trace(&[("a/s", &[&whole[0]]), ("b/s", &[&packet(0, 0, 0, &turns(500))])]);
    scratch.write("in/b/metadata", METADATA.replace("000000000001", "000000000002"));
    assert_eq!(
        Vec::from_iter(intervals(&scratch, "blocked").into_iter().map(|interval| interval.1)),
        [25, 505]
    );
}

#[test]
fn zephyrs_threads_go_by_their_names_and_its_idle_thread_is_no_task() {
    let event = |time: u32, id: u8, thread: u32, name: &str| {
        [&time.to_le_bytes()[..], &[id], &thread.to_le_bytes(), format!("{name:\0<20}").as_bytes()]
            .concat()
    };
    let turn = |start, end, thread, name| {
        [event(start, 0x11, thread, name), event(end, 0x10, thread, name)].concat()
    };
    let (scratch, ready) = (
        Scratch::new(),
        "event { name = thread_ready; id = 0x17; fields := struct { u32 thread_id; letter name[20]; }; };",
    );
    scratch.write("in/metadata", [&data("ctf/zephyr-shaped/metadata"), ready.as_bytes()].concat());
    scratch.write(
        "in/s",
        [
            turn(10, 20, 1, "main"),
            turn(20, 90, 2, "idle"),
            event(91, 0x17, 3, "unknown"),
            turn(95, 99, 3, "unknown"),
        ]
        .concat(),
    );
    assert_eq!(json!(intervals(&scratch, "task")), json!([["main", 10, 10], ["task 3", 95, 4]]));
    assert_eq!(
        json!([intervals(&scratch, "idle"), intervals(&scratch, "ready")]),
        json!([[["idle", 20, 70]], [["task 3", 91, 4]]])
    );
    assert_eq!(
        draw(&scratch, "in")[..3],
        ["10 /CPU/main (1) begin main", "20 /CPU/main (1) end", "20 /CPU/idle begin idle"]
    );
}

#[cfg(feature = "tables")]
mod tables {

    use arrow_array::RecordBatch;
    use arrow_array::cast::AsArray;
    use arrow_array::types::UInt64Type;

    use super::*;

    #[test]
    fn structs_and_enumerations_stay_what_they_are() {
        let scratch = Scratch::new();
        let fields = "struct { u8 x, y; } at; enum : u8 { off, on = 1 ... 2, far = 100 ... 255 } mode; variant <mode> { u8 off; string on; } why;";
        let text =
            "/* CTF 1.8 */ typealias integer { size = 8; } := u8; trace { byte_order = be; };";
        scratch.write(
            "in/metadata",
            format!("{text} event {{ name = e; fields := struct {{ {fields} }}; }};"),
        );
        scratch.write("in/s", b"\x03\x04\x02hi\0");
        scratch.ok("convert in --to arrow -o out");
        let batch = &scratch.batches("out")[0];
        assert_eq!(batch["at"].as_struct()["y"].as_primitive::<UInt64Type>().value(0), 4);
        assert_eq!(batch["why"].as_string::<i32>().value(0), r#"{"on":"hi"}"#);
        let keys = batch.schema().field_with_name("mode").unwrap().metadata().clone();
        assert_eq!(
            [&keys["tracewire.labels"], &keys["ranges"]],
            [r#"[[0,"off"],[1,"on"],[2,"on"]]"#, r#"[[100,255,"far"]]"#]
        );
    }

    #[test]
    fn a_dataset_doubles_no_row() {
        let (scratch, other) = (trace(&[("a", &[&numbered(0)])]), |number| {
            packet(1, number, 0, &[wake(100 * number + 2, 2)])
        });
        let add = |code, message| {
            scratch.expect("convert in --to arrow -o fleet --partition host=a", code, message);
            scratch.batches("fleet/sched_waking").iter().map(RecordBatch::num_rows).sum::<usize>()
        };
        scratch.write("in/b", other(0));
        assert_eq!([add(0, ""), add(0, "")], [2, 2]);
        scratch.write("in/b", gzip(&[other(0), other(1)].concat()));
        assert_eq!(add(0, ""), 3);
        scratch.write("in/a", [numbered(0), numbered(1)].concat());
        assert_eq!(add(2, "to double no row"), 3);
    }
}
