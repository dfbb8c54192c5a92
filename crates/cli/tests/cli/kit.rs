//! `generate`, `mutate` and `shrink`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::{Scratch, data, gzip, json_lines};

fn names(events: &[Value]) -> BTreeSet<&str> {
    events.iter().map(|event| event["event"].as_str().unwrap()).collect()
}

#[test]
fn one_seed_gives_one_sound_trace_with_the_events_that_are_expected() {
    let scratch = Scratch::new();
    scratch.fetch("dial9/spans-custom.bin.gz", "real.gz");
    for flags in ["--events 30", "--events 30 --like real.gz", "--events 30 --format pprof"] {
        let make = |seed| scratch.ok(&format!("generate {flags} --seed {seed} -o -"));
        assert!(make(1) == make(1) && make(1) != make(2), "{flags}");
        let mut expected = json_lines(&scratch.ok(&format!("generate {flags} --expected -o out")));
        let verdict = expected.pop().unwrap();
        assert_eq!(
            (&verdict["status"], &verdict["events"], &verdict["warnings"]),
            (&json!("ok"), &json!(30), &json!(0))
        );
        assert_eq!(expected, scratch.cat("out"));
        assert_eq!(
            flags.contains("--like"),
            names(&expected).is_subset(&names(&scratch.cat("real.gz")))
        );
        std::fs::remove_file(scratch.path("out")).unwrap();
    }
}

#[test]
fn a_schema_names_the_events_and_their_fields() {
    let scratch = Scratch::new();
    let generate =
        |schema| scratch.command("generate -o out --schema").arg(schema).output().unwrap();
    let refused = generate("Read len:u128");
    assert!(String::from_utf8(refused.stderr).unwrap().contains("u128 is none of I64, F64, "));
    assert!(generate("Read port:PooledString len:u8?").status.success());
    let events = scratch.cat("out");
    assert_eq!((events.len(), names(&events)), (100, BTreeSet::from(["Read"])));
    assert!(events.iter().all(|event| event["fields"]["port"].is_string()));
    let kinds = BTreeSet::from_iter(events.iter().map(|event| event["fields"]["len"].is_null()));
    assert_eq!(kinds.len(), 2);
}

#[test]
fn an_artifact_becomes_the_trace_that_its_target_saw() {
    let (scratch, noise) = (Scratch::new(), &data("dial9/cpu.bin.gz")[..500]);
    scratch.write("crash", noise);
    let seen: tracewire::dial9::generate::Trace =
        arbitrary::Unstructured::new(noise).arbitrary().unwrap();
    assert!(seen.boundaries().len() > 1);
    assert_eq!(scratch.ok("generate --artifact crash -o -"), seen.bytes());
}

#[test]
fn a_mutant_is_sound_and_a_damaged_one_is_not() {
    let scratch = Scratch::new();
    scratch.ok("generate -o start");
    for seed in 0..8 {
        scratch.ok(&format!("mutate start --seed {seed} -o sound-{seed}"));
        scratch.ok(&format!("check sound-{seed}"));
        assert_ne!(scratch.read(&format!("sound-{seed}")), scratch.read("start"));

        let line = format!("mutate start --damage --expected --seed {seed} -o broken-{seed}");
        let ran = scratch.expect(&line, 0, ", and a right decoder stops at byte ");
        let verdict = ran.lines().pop().unwrap();
        assert_ne!(verdict["status"], "ok");
        assert!(ran.stderr.contains(&format!("stops at byte {}: ", verdict["offset"])));
    }
}

#[test]
fn a_torn_tail_is_left_out_and_other_input_is_refused() {
    let scratch = Scratch::new();
    scratch.write("torn", &data("dial9/plain.bin")[..1000]);
    scratch.expect("mutate torn -o out", 0, "warning: torn: ");
    scratch.ok("check out");
    scratch.write("bad", b"TRC\0\x01\x77");
    scratch.expect("mutate bad -o other", 1, "at byte 5");
    let packed = gzip(b"TRC\0\x01\x77");
    scratch.write("bad-and-cut", &packed[..packed.len() - 4]);
    scratch.expect("mutate bad-and-cut -o other", 1, "at byte 5");
    scratch.fetch("pprof/go-cpu.pb.gz", "profile");
    scratch.expect(
        "generate --like profile -o other",
        2,
        "this is pprof, and the command takes dial9",
    );
    scratch.expect("mutate torn --max-input 100 -o other", 1, "--max-input raises it");
    assert!(!scratch.path("other").exists());
}

#[test]
fn force_replaces_a_test_trace_and_never_a_recording() {
    let scratch = Scratch::new();
    scratch.ok("generate -o out");
    let can_label = xattr::set(scratch.path("out"), "user.probe", b"").is_ok();
    scratch.expect("generate --seed 1 -o out --force", if can_label { 0 } else { 2 }, "");
    scratch.expect("generate -o out", 2, "this exists already");
    scratch.expect("mutate out -o out --force", 2, "this input is also the output");
    scratch.fetch("dial9/plain.bin", "out");
    scratch.expect("generate -o out --force", 2, "is not a test trace that tracewire wrote");
    assert!(scratch.read("out") == data("dial9/plain.bin"));
}

#[cfg(unix)]
#[test]
fn a_recording_shrinks_under_a_command() {
    let scratch = Scratch::new();
    scratch.fetch("dial9/plain.bin", "real");
    let tracewire = env!("CARGO_BIN_EXE_tracewire");
    scratch.write("test.sh", format!("'{tracewire}' cat \"$1\" --event 'Tcp*' | grep -q 46477"));
    scratch.expect("shrink real -o small -- sh test.sh", 0, "270,525 bytes became ");
    assert_eq!(scratch.cat("small"), [json!({"event": "Tcp", "fields": {"": 46477}})]);

    scratch.expect("shrink real -o other -- false", 2, "fails on the whole input");
    scratch.expect("shrink real -o other -- ./nothing", 2, "cannot run ./nothing");
    scratch.write("hangs.sh", "exec sleep 60");
    scratch.expect(
        "shrink real -o other --timeout 20ms -- sh hangs.sh",
        2,
        "--timeout gives it longer",
    );
    assert!(!scratch.path("other").exists());
}
