//! A directory stands for each trace in it, once.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Scratch, gzip, ticks, times};

#[test]
fn traces_come_in_natural_order_under_any_name() {
    let scratch = Scratch::new();
    scratch.write("d/abcd-7/trace.0.bin", ticks([0]));
    scratch.write("d/TRACE.1.BIN", ticks([1]));
    scratch.write("d/trace.2.bin", gzip(&ticks([2])));
    scratch.write("d/trace.10.Bin.Gz", gzip(&ticks([10])));
    scratch.write("d/trace.11.bin.active", ticks([11]));
    scratch.write("d/upload-12", gzip(&ticks([12])));
    for other in ["notes.txt", "trace.2.bin.md5", "._trace.2.bin", ".Trash/trace.3.bin"] {
        scratch.write(&format!("d/{other}"), "no trace");
    }
    assert_eq!(times(&scratch.cat("d")), [1, 0, 2, 10, 11, 12]);
    assert_eq!(times(&scratch.cat("d/.Trash/../abcd-7 d/abcd-7/trace.0.bin")), [0, 0]);
    let verdicts = String::from_utf8(scratch.ok("check d/abcd-7 d/upload-12")).unwrap();
    let names = Vec::from_iter(verdicts.lines().filter_map(|line| line.split(": ok").next()));
    assert_eq!(names, ["d/abcd-7/trace.0.bin", "d/upload-12"]);
}

#[test]
fn of_the_copies_of_a_trace_the_fullest_is_read() {
    let (short, long, other) = (ticks([1]), ticks([1, 2]), ticks([3]));
    let half_compressed = gzip(&long)[..12].to_vec();
    for (files, wanted) in [
        ([("bin", &long), ("bin.active", &short)], &[1, 2][..]),
        ([("bin", &short), ("bin.active", &long)], &[1, 2]),
        ([("bin", &short), ("bin.gz", &gzip(&long))], &[1, 2]),
        ([("bin", &long), ("bin.gz", &half_compressed)], &[1, 2]),
        ([("bin", &long), ("BIN", &long)], &[1, 2]),
        ([("bin", &long), ("bin.bak", &long)], &[1, 2]),
        ([("bin", &long), ("bin~", &long)], &[1, 2]),
        ([("bin", &long), ("bin-old", &short)], &[1, 2]),
        ([("bin", &short), ("bin_1", &long)], &[1, 2]),
        ([("bin", &long), ("bin (1)", &long)], &[1, 2]),
        ([("bin", &long), ("bin-20261229", &other)], &[1, 2, 3]),
        ([("bin", &Vec::new()), ("bin.gz", &gzip(&long))], &[1, 2]),
        ([("bin", &long), ("bin.gz", &gzip(&other))], &[1, 2, 3]),
        ([("bin.gz", &gzip(&long)), ("bin.active", &other)], &[1, 2, 3]),
    ] {
        let scratch = Scratch::new();
        files.iter().for_each(|(ending, bytes)| scratch.write(&format!("d/t.0.{ending}"), bytes));
        assert_eq!(times(&scratch.cat("d")), wanted, "{:?}", files.map(|file| file.0));
    }
}

#[test]
fn a_damaged_copy_is_named_and_the_sound_one_is_read() {
    let (scratch, sound) = (Scratch::new(), crate::support::data("dial9/plain.bin"));
    let compressed = gzip(&sound);
    scratch.write("d/t.bin", &sound);
    for at in (10_000..compressed.len()).step_by(20_000).chain([compressed.len() - 8]) {
        let mut damaged = compressed.clone();
        damaged[at..at + 4].copy_from_slice(b"XXXX");
        scratch.write("d/t.bin.gz", damaged);
        let ran = scratch.expect("cat d", 0, "warning: d/t.bin.gz: d/t.bin is read in its place");
        assert_eq!(ran.text().lines().count(), 22_407, "{at}");
    }
    // Another trace is no stand-in.
    scratch.write("d/t.bin", ticks([1]));
    scratch.expect("cat d", 1, "error: d/t.bin.gz");
}

#[cfg(unix)]
#[test]
fn hard_links_count_once() {
    let scratch = Scratch::new();
    scratch.write("d/t.bin", ticks([1]));
    fs::create_dir(scratch.path("d/below")).unwrap();
    for link in ["d/a", "d/u.bin", "d/below/t.bin"] {
        fs::hard_link(scratch.path("d/t.bin"), scratch.path(link)).unwrap();
    }
    assert_eq!(times(&scratch.cat("d")), [1]);
}

#[test]
fn many_rotated_files_of_one_stem_are_each_read_once() {
    let scratch = Scratch::new();
    (1..=30).for_each(|number| scratch.write(&format!("d/t.bin.{number}"), ticks([number])));
    scratch.write("d/t.bin.7.gz", gzip(&ticks([7])));
    assert_eq!(times(&scratch.cat("d")), Vec::from_iter(1..=30));
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_double_nothing() {
    let scratch = Scratch::new();
    scratch.write("d/t.0.bin", ticks([1]));
    scratch.write("d/t.0.bin.gz", gzip(&ticks([1, 2])));
    scratch.write("elsewhere/t.0.bin", ticks([3]));
    for (link, target) in [
        ("d/latest.bin", "t.0.bin"),
        ("d/u", "../elsewhere"),
        ("d/v", "../elsewhere"),
        ("elsewhere/loop", "../d"),
    ] {
        std::os::unix::fs::symlink(target, scratch.path(link)).unwrap();
    }
    fs::hard_link(scratch.path("d/t.0.bin"), scratch.path("d/hard.bin")).unwrap();
    assert_eq!(times(&scratch.cat("d")), [1, 2, 3]);

    fs::remove_file(scratch.path("d/t.0.bin")).unwrap();
    scratch.expect("cat d", 0, "warning: d/latest.bin: this link leads nowhere");
}

#[test]
fn what_looks_like_a_trace_and_is_not_read_is_named() {
    let scratch = Scratch::new();
    scratch.write("d/t.0.bin", ticks([1]));
    scratch.fetch("compat/outputs/perf.data", "d/perf.data");
    scratch.expect("cat d", 0, "warning: d/perf.data: this is perf,");
    scratch.write("d/t.1.bin.xz", b"\xfd7zXZ\0\0\x04");
    let ran =
        scratch.expect("cat d", 1, "d/t.1.bin.xz: at byte 0: the input is compressed with xz");
    assert_eq!(times(&ran.lines()), [1]);
}

#[test]
fn what_may_hold_events_is_named_whatever_it_is_called() {
    use crate::support::data;

    for (content, why) in [
        (b"\xfd7zXZ\0\0\x04".to_vec(), "`xz -dc`"),
        (gzip(&ticks([2]))[..11].to_vec(), "the gzip data is cut short"),
        (data("pprof/go-cpu.pb.gz"), "this is pprof"),
        (data("compat/outputs/events.dat"), "this is eventheader"),
        #[cfg(feature = "hdf5")]
        (data("hdf5/userblock.h5"), "this is hdf5"),
    ] {
        let scratch = Scratch::new();
        scratch.write("d/t.0.bin", ticks([1]));
        scratch.write("d/other", content);
        scratch.write("d/index.html", "<html>");
        scratch.write("d/empty", "");
        scratch.write("d/log.gz", gzip(&b"a line\n".repeat(1000)));
        let ran = scratch.expect("cat d", 0, why);
        assert_eq!((times(&ran.lines()), ran.stderr.lines().count()), (vec![1], 1));
    }
}

#[test]
fn recovery_goes_past_a_file_of_zeros() {
    let scratch = Scratch::new();
    scratch.write("d/t.1.bin.active", [0; 4096]);
    scratch.expect("slice d --recover -o out", 2, "has no trace");
    scratch.write("d/t.0.bin", ticks([1]));
    scratch.write("d/t.2.bin", [vec![0; 100_000], ticks([2])].concat());
    scratch.expect("slice d -o out", 1, "error: d/t.1.bin.active");
    scratch.expect(
        "slice d --recover -o out",
        0,
        "warning: d/t.1.bin.active: this holds only zeros",
    );
    assert_eq!(times(&scratch.cat("out")), [1, 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_directory_that_cannot_be_read_is_named_and_stops_nothing() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let scratch = Scratch::new();
    scratch.write("d/t.0.bin", ticks([1]));
    fs::create_dir(scratch.path("d/lost+found")).unwrap();
    let set_mode =
        |name, mode| fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(mode));
    set_mode("d/lost+found", 0).and(set_mode("", 0o755)).unwrap();
    fs::copy(env!("CARGO_BIN_EXE_tracewire"), scratch.path("tracewire")).unwrap();
    let mut command = std::process::Command::new(scratch.path("tracewire"));
    command.args(["cat", "d"]).current_dir(scratch.path(""));
    // Root can read anything.
    if scratch.path("d").metadata().unwrap().uid() == 0 {
        command.uid(65534);
    }
    let ran = crate::support::Ran::of(&mut command, b"");
    set_mode("d/lost+found", 0o700).unwrap();
    assert_eq!((ran.code, times(&ran.lines())), (0, vec![1]));
    assert!(ran.stderr.starts_with("warning: d/lost+found: this cannot be read"), "{}", ran.stderr);
}

#[test]
fn files_that_are_sealed_or_compressed_meanwhile_are_read() {
    let scratch = Scratch::new();
    // Far more than a pipe holds, so the run is still in this file after its first line.
    scratch.write("d/t.0.bin", ticks(0..20_000));
    for (name, time) in [("1.bin", 1), ("2.bin.active", 2), ("3.bin.active", 3), ("4.bin", 4)] {
        scratch.write(&format!("d/t.{name}"), ticks([20_000 + time]));
    }
    let mut command = scratch.command("cat d");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    lines.next().unwrap().unwrap();
    for (from, to) in [("t.1.bin", "t.1.bin.gz"), ("t.3.bin.active", "t.3.bin.gz")] {
        scratch.write(&format!("d/{to}"), gzip(&scratch.read(&format!("d/{from}"))));
        fs::remove_file(scratch.path(&format!("d/{from}"))).unwrap();
    }
    fs::rename(scratch.path("d/t.2.bin.active"), scratch.path("d/t.2.bin")).unwrap();
    fs::remove_file(scratch.path("d/t.4.bin")).unwrap();
    assert_eq!(1 + lines.count(), 20_003);
    let said = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
    assert_eq!(said, "warning: d/t.4.bin: it was removed before it could be read\n");
}
