//! Damage is never taken for a torn tail, nor sound input for damage.

use crate::support::{Scratch, Trace, data, gzip, recorded, run, ticks, times};
use tracewire::dial9::Arg;

/// An event whose text has a length that runs past the end of any of these inputs.
fn with_bad_length() -> Vec<u8> {
    let mut trace = Trace::new().event("Log", 1, &[("text", Arg::String("abc"))]).bytes();
    *trace.iter_mut().nth_back(4).unwrap() ^= 0x10;
    trace
}

#[test]
fn a_frame_that_runs_over_a_header_is_damage() {
    let (scratch, damaged) = (Scratch::new(), [with_bad_length(), ticks([2, 3])].concat());
    let compressed = gzip(&damaged);
    scratch.write("plain", &damaged);
    scratch.write("cut.gz", &compressed[..compressed.len() - 4]);
    for name in ["plain", "cut.gz"] {
        scratch.expect(&format!("convert {name} --to jsonl -o out"), 1, "--recover");
        let ran = scratch.expect(&format!("cat --recover {name}"), 0, "skipped");
        assert_eq!(times(&ran.lines()), [2, 3]);
    }
    assert_eq!(scratch.run("check --json plain").lines()[0]["error"], "unfinished_frame");

    let mut records = data("compat/outputs/events.dat").repeat(3);
    let second = records.len() / 3;
    records[second + 2] ^= 0x10;
    scratch.write("events.dat", records);
    scratch.expect("cat events.dat", 1, "over later records");
}

#[test]
fn a_torn_tail_says_how_long_it_is() {
    let ran = run(&["cat", "-"], &with_bad_length());
    assert!(ran.code == 0 && ran.stderr.contains("its last 13 bytes are"), "{}", ran.stderr);
    for name in ["compat/outputs/events.dat", "compat/0.1.0/perf-pipe.data"] {
        let whole = data(name);
        let ran = run(&["cat", "-"], &whole[..whole.len() - 3]);
        assert!(ran.code == 0 && ran.stderr.contains("bytes are an unfinished"), "{}", ran.stderr);
    }
}

#[test]
fn recovery_changes_nothing_on_sound_input() {
    let conformance = std::fs::read_dir(recorded("conformance")).unwrap();
    let conformance =
        conformance.map(|entry| format!("conformance/{}", entry.unwrap().file_name().display()));
    let others = [
        "pprof/edge-cases.pb.gz",
        "pprof/go-cpu-unpacked-unknown.pb.gz",
        "compat/0.1.0/profile.pb",
        "compat/outputs/perf.data",
        "compat/outputs/events.dat",
        "hdf5/userblock.h5",
    ];
    let mut sound = 0;
    for name in conformance.chain(others.map(String::from)) {
        let plain = run(&["stats", "--strict", "--json", &name], b"");
        assert!(plain.code == 0 || name.starts_with("conformance/"), "{name}: {}", plain.stderr);
        if plain.code == 0 {
            let recovered = run(&["stats", "--recover", "--json", &name], b"");
            assert_eq!(
                (recovered.text(), &recovered.stderr),
                (plain.text(), &plain.stderr),
                "{name}"
            );
            sound += 1;
        }
    }
    assert!(sound > 30, "{sound}");
    let piped = run(&["cat", "--recover", "-"], &data(others[0]));
    assert_eq!(piped.text(), run(&["cat", others[0]], b"").text());
}

#[test]
fn recovery_drops_an_event_that_a_restart_has_completed() {
    let scratch = Scratch::new();
    let torn = Trace::new().event("Load", 1, &[("value", Arg::F64(0.5))]).bytes();
    // It takes the next header for its last five bytes, and no later frame is at fault.
    scratch.write("joined", [&torn[..torn.len() - 5], b"TRC\0\x01"].concat());
    assert_eq!(scratch.cat("joined").len(), 1);
    assert_eq!(scratch.expect("cat --recover joined", 0, "skipped").text(), "");
}

#[test]
fn recovery_that_finds_no_trace_is_an_error() {
    for format in
        [&[][..], &["--format", "dial9"], &["--format", "eventheader"], &["--format", "perf"]]
    {
        let ran =
            run(&[&["check", "--recover", "-"], format].concat(), b"Access denied, and no more.");
        assert!(ran.code == 1 && !ran.text().contains(": ok"), "{format:?}: {}", ran.stderr);
    }
    assert_eq!(run(&["check", "--recover", "-"], b"").code, 3);
}

#[test]
fn warnings_have_a_cap_in_recovery_too() {
    let ran = run(&["cat", "--recover", "-"], &[ticks([1]), vec![0x77]].concat().repeat(100));
    assert_eq!((ran.code, ran.lines().len(), ran.stderr.lines().count()), (0, 100, 22));
    assert!(ran.stderr.ends_with("80 more warnings\n"), "{}", ran.stderr);
}
