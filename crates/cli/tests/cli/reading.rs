//! `cat`, `check`, `stats` and `dump` on dial9 traces, as users really have them.

use serde_json::{Value, json};

use crate::support::{data, gzip, run};

/// A trace of one event, whose type has this name and one byte for a field.
fn one_event(name: &str) -> Vec<u8> {
    [
        b"TRC\0\x01\x01\0\0",
        &[name.len() as u8, 0][..],
        name.as_bytes(),
        b"\x01\x01\0\x01\0n\x0b\x02\0\0\x64\0\0\x2a",
    ]
    .concat()
}

/// JSON has one kind of number.
fn normalized(value: &Value) -> Value {
    match value {
        Value::Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() || float.abs() < 1e15 || float.abs() > 2e19 => {
                json!(float + 0.0)
            }
            _ => value.clone(),
        },
        Value::Array(items) => items.iter().map(normalized).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, value)| (key.clone(), normalized(value))).collect()
        }
        _ => value.clone(),
    }
}

#[test]
fn every_ruling_has_its_events_verdict_and_exit_status() {
    let cases: serde_json::Map<_, _> =
        serde_json::from_slice(&data("conformance/expected.json")).unwrap();
    for (name, expected) in &cases {
        let path = format!("conformance/{name}");
        let (check, status) =
            (run(&["check", "--json", &path], b""), expected["status"][0].as_str().unwrap());
        let verdict = &check.lines()[0];
        assert_eq!(
            (&verdict["status"], &verdict["offset"]),
            (&json!(status), &expected["offset"]),
            "{name}"
        );
        assert_eq!(
            check.code,
            [("ok", 0), ("truncated", 3)]
                .iter()
                .find(|known| known.0 == status)
                .map_or(1, |known| known.1)
        );
        if !name.starts_with("many-") {
            let cat = run(&["cat", &path], b"");
            assert_eq!(normalized(&cat.lines().into()), normalized(&expected["events"]), "{name}");
            assert_eq!(
                (cat.code, cat.stderr.is_empty()),
                (check.code % 3, status == "ok" && expected["warns"] == false),
                "{name}"
            );
        }
    }
}

#[test]
fn stats_size_a_decoder() {
    let stats = &run(&["stats", "--json", "dial9/plain.bin"], b"").lines()[0];
    assert_eq!((&stats["events"], &stats["batches"]), (&json!(22_407), &json!(10)));
    assert_eq!(stats["types"]["PollEndEvent"], json!({"events": 5934, "bytes": 5934 * 7}));
    let text = run(&["stats", "dial9/plain.bin"], b"").text().to_owned();
    assert!(text.starts_with("22,407 events in 264.2 KiB, 10 batches\n2.134s"), "{text}");
    assert!(
        text.contains("[0; 290]") && text.contains("FixedStorage::<48, 9, 0, 488, 0>"),
        "{text}"
    );
}

#[test]
fn globs_pick_event_types() {
    let stats = run(
        &["stats", "--json", "--event", "Poll*", "--event", "TaskSpaw?Event", "dial9/plain.bin"],
        b"",
    );
    let names = Vec::from_iter(stats.lines()[0]["types"].as_object().unwrap().keys().cloned());
    assert_eq!(names, ["PollEndEvent", "PollStartEvent", "TaskSpawnEvent"]);
}

#[test]
fn what_follows_a_trace_is_named_after_its_events() {
    let trace = one_event("E");
    let mut wrong_sum = gzip(&trace);
    *wrong_sum.iter_mut().nth_back(5).unwrap() ^= 1;
    for (input, message) in [
        (
            [gzip(&trace), b"\x1b[2Jjunk".to_vec()].concat(),
            r#"at byte 25: the gzip data is followed by garbage that begins "\x1b[2Jjunk""#,
        ),
        (wrong_sum, "at byte 25: the gzip data is damaged"),
        ([trace.clone(), gzip(&trace)].concat(), "gzip data may have been joined to a plain trace"),
        (
            [trace.clone(), vec![0; 9]].concat(),
            "this may be padding or erased flash; --recover goes on at the next header",
        ),
    ] {
        let (cat, recovered) =
            (run(&["cat", "-"], &input), run(&["cat", "--recover", "-"], &input));
        assert_eq!(
            (cat.code, cat.lines().len(), recovered.code, recovered.text()),
            (1, 1, 0, cat.text()),
            "{message}"
        );
        assert!(
            cat.stderr.contains(message)
                && recovered.stderr.starts_with("warning: standard input: at byte 25"),
            "{}",
            cat.stderr
        );
    }
}

#[test]
fn recovery_joins_in_the_middle_and_drops_a_torn_frame() {
    let (first, second) = (one_event("first"), one_event("second"));
    let cat =
        run(&["cat", "--recover", "-"], &[&first[9..], &first, b"\x02\0\0", &second].concat());
    assert_eq!(
        Vec::from_iter(cat.lines().iter().map(|event| &event["event"])),
        ["first", "second"]
    );
    assert!(
        cat.code == 0
            && cat.stderr.contains("skipped 20 bytes")
            && cat.stderr.contains("skipped 3 bytes"),
        "{}",
        cat.stderr
    );
}

#[test]
fn each_limit_names_its_flag() {
    let bomb = gzip(&one_event("E").repeat(10_000));
    for (flag, value, events) in
        [("--max-input", "250", 10), ("--max-frame", "8", 0), ("--max-storage", "8", 0)]
    {
        let check = run(&["check", "--json", flag, value, "-"], &bomb);
        assert_eq!(
            (check.code, &check.lines()[0]["status"], &check.lines()[0]["events"]),
            (1, &json!("limit"), &json!(events))
        );
        assert!(check.stderr.contains(&format!("{flag} raises it")), "{}", check.stderr);
    }
    assert_eq!(run(&["check", "--max-input", "250kB", "-"], &bomb).code, 0);
    assert_eq!(run(&["check", "--max-depth", "33", "conformance/depth-33.bin"], b"").code, 0);
}

#[test]
fn types_without_end_meet_the_storage_limit() {
    let trace = Vec::from_iter((0..2000).flat_map(|n| one_event(&n.to_string())));
    let check = run(&["check", "--max-storage", "100kB", "-"], &trace);
    assert!(check.code == 1 && check.stderr.contains("distinct event types"), "{}", check.stderr);
}

#[test]
fn text_from_a_trace_cannot_steer_a_terminal() {
    let name = "\u{1b}[2J\u{7f}\u{9b}\u{202e}\"\\é";
    let is_safe =
        |text: &str| !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}');
    for args in [&["cat", "-"][..], &["stats", "-"], &["stats", "--json", "-"], &["dump", "-"]] {
        let ran = run(args, &one_event(name));
        assert!(
            ran.code == 0 && ran.text().contains("[2J") && is_safe(ran.text()),
            "{args:?}: {:?}",
            ran.text()
        );
    }
    assert_eq!(run(&["cat", "-"], &one_event(name)).lines()[0]["event"], name);
    assert!(is_safe(&run(&["cat", name], b"").stderr));
}

#[test]
fn dump_is_one_document_even_when_the_trace_is_cut() {
    let dump =
        run(&["dump", "-"], &[&data("conformance/pooled-in-list.bin")[..], b"\x02"].concat());
    let document: Value = serde_json::from_str(dump.text()).unwrap();
    let event = json!({"type": "event", "typeId": 0, "name": "E", "values": {"v": [1, 1]}, "timestamp_ns": "1"});
    assert_eq!((dump.code, document["frames"].as_array().unwrap().last()), (0, Some(&event)));
    assert_eq!(document["stringPool"], json!({"1": "pooled"}));
    assert_eq!(document["stackPool"], json!({"1": ["18446744071578845184", "4198400"]}));
}

#[test]
fn dump_shows_nothing_of_a_pool_frame_that_is_cut() {
    let dump = run(&["dump", "conformance/cut-in-pool.bin"], b"");
    let document: Value = serde_json::from_str(dump.text()).unwrap();
    let frames = document["frames"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(frames.iter().map(|frame| &frame["type"])),
        ["schema", "event", "event"]
    );
    assert_eq!((dump.code, &document["stringPool"]), (0, &json!({})));
}

#[test]
fn a_missing_file_does_not_stop_the_others() {
    let cat = run(&["cat", "missing.bin", "-"], &one_event("E"));
    assert!(
        cat.code == 2
            && cat.lines().len() == 1
            && cat.stderr.starts_with("error: missing.bin: cannot read"),
        "{}",
        cat.stderr
    );
}

#[test]
fn a_batch_may_fill_nearly_all_of_max_storage() {
    let text = vec![b'x'; 950_000];
    let trace =
        [&b"TRC\0\x01\x03\x01\0\0\0\0\0\0\0"[..], &950_000u32.to_le_bytes(), &text].concat();
    for (limit, code) in [("1MB", 0), ("950kB", 1)] {
        assert_eq!(run(&["cat", "--max-storage", limit, "-"], &trace.repeat(2)).code, code);
    }
}
