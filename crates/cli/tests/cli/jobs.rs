//! Nothing that a run gives depends on `--jobs`.

use std::fs;

use tracewire::dial9::Arg;

use crate::support::{Scratch, Trace, data, gzip};

/// The exit status, both streams, and the files.
fn outcome(scratch: &Scratch, line: &str) -> (i32, String, Vec<Vec<u8>>) {
    _ = fs::remove_dir_all(scratch.path("out"));
    let ran = scratch.run(line);
    let files = scratch.files("out").into_iter().map(|file| fs::read(file).unwrap());
    (ran.code, ran.stderr, files.chain([ran.stdout]).collect())
}

#[track_caller]
fn assert_same(scratch: &Scratch, command: &str, code: i32, message: &str) {
    let [one, many] = [1, 3].map(|jobs| outcome(scratch, &format!("{command} --jobs {jobs}")));
    assert!(one.0 == code && one.1.contains(message), "{command}: {}: {}", one.0, one.1);
    assert_eq!((one.0, &one.1), (many.0, &many.1), "{command}");
    assert!(one.2 == many.2, "{command}");
}

/// Enough batches for several threads, around `middle`.
fn around(middle: &[u8]) -> Vec<u8> {
    let plain = data("dial9/plain.bin");
    [&plain, middle, &plain].concat()
}

/// A batch that is long enough to be read ahead, and ends with an event of this text.
fn batch_with(text: &str) -> Vec<u8> {
    let filler = "x".repeat(1000);
    let note = |trace: Trace, text| trace.event("Note", 5, &[("text", Arg::String(text))]);
    note((0..200).fold(Trace::new(), |trace, _| note(trace, &filler)), text).bytes()
}

#[test]
fn every_output_is_the_same() {
    let scratch = Scratch::new();
    scratch.write("in/t.0.bin", around(&batch_with("a")));
    scratch.write("in/t.1.bin.gz", gzip(&data("dial9/plain.bin")));
    for command in [
        "check --json",
        "stats --json",
        "cat",
        "cat --text --event Poll* --where worker_id=1 --since +1ms",
        "convert --to perfetto -o -",
        #[cfg(feature = "tables")]
        "convert --to arrow -o out",
    ] {
        assert_same(&scratch, &format!("{command} in"), 0, "");
    }
}

#[test]
fn damage_warnings_and_limits_come_at_the_same_place() {
    let sound = batch_with("é");
    let scratch = Scratch::new();
    for (middle, flags, code, message) in [
        ([&sound[..], b"\xee"].concat(), "", 1, "frame tag"),
        ([&sound[..sound.len() - 1], b"\xff"].concat(), "", 0, "UTF-8"),
        (sound[..sound.len() - 1].to_vec(), "", 1, "at byte"),
        (sound.clone(), " --max-frame 900", 1, "--max-frame"),
        (sound.clone(), " --max-input 600000", 1, "--max-input"),
    ] {
        scratch.write("in", around(&middle));
        assert_same(&scratch, &format!("cat in{flags}"), code, message);
    }
}

#[test]
fn a_header_inside_a_text_begins_no_batch() {
    // A trace of its own, which would be read as sound from there to the next true header.
    let inner = Trace::new().event("False", None, &[]).bytes();
    let scratch = Scratch::new();
    scratch.write("in", around(&batch_with(str::from_utf8(&inner).unwrap())));
    assert_same(&scratch, "cat in", 0, "");
    scratch.expect("cat in --event False --jobs 3", 0, "no event was selected");
}
