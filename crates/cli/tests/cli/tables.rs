//! `convert --to parquet|arrow`, and `stats` for HDF5. The library's tests read the tables back.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::Scratch;

const TICK: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";

/// A directory to run in, with `in/tick.bin` and `in/robot.h5`.
fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("in/tick.bin", TICK);
    scratch.fetch("hdf5/robot.h5", "in/robot.h5");
    scratch
}

/// Every file that is not an input, and every hidden directory.
fn outputs(scratch: &Scratch) -> Vec<String> {
    let root = scratch.path("");
    let entries = WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter().flatten();
    let shown = entries.filter(|entry| {
        entry.file_type().is_file() || entry.file_name().as_encoded_bytes()[0] == b'.'
    });
    let paths = shown.map(|entry| {
        entry.path().strip_prefix(&root).unwrap().to_string_lossy().replace('\\', "/")
    });
    paths.filter(|path| !path.starts_with("in/")).collect()
}

#[test]
fn only_force_replaces_tables_and_nothing_replaces_other_files() {
    let scratch = scratch();
    fs::create_dir(scratch.path("out")).unwrap();
    scratch.expect("convert in/tick.bin --to parquet -o out", 0, "");
    scratch.expect("convert in/tick.bin --to arrow -o out", 2, "--force");
    assert_eq!(outputs(&scratch), ["out/Tick.parquet"]);
    scratch.expect("convert in/tick.bin --to arrow -o out --force", 0, "");
    assert_eq!(outputs(&scratch), ["out/Tick.arrow"]);
    scratch.write("out/notes.txt", b"");
    scratch.expect("convert in/tick.bin --to parquet -o out --force", 2, "notes.txt");
    assert_eq!(outputs(&scratch), ["out/Tick.arrow", "out/notes.txt"]);
}

#[test]
fn a_failed_run_leaves_nothing_and_a_truncated_one_its_rows() {
    let scratch = scratch();
    scratch.write("in/bad.bin", [TICK, b"\xee"].concat());
    scratch.write("in/cut.bin", [TICK, b"\x02\x07"].concat());
    scratch.expect("convert in/tick.bin in/bad.bin --to parquet -o out", 1, "not written");
    scratch.expect("convert in/bad.bin --to parquet -o fleet --partition host=a", 1, "not written");
    scratch.expect("convert in/cut.bin --to parquet -o out --strict", 3, "not written");
    assert_eq!(outputs(&scratch), [""; 0]);
    scratch.expect("convert in/cut.bin --to parquet -o out", 0, "warning");
    assert_eq!(outputs(&scratch), ["out/Tick.parquet"]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_nothing() {
    use std::io::Write;
    use std::process::Stdio;

    for flags in ["", " --partition host=a"] {
        let scratch = scratch();
        let mut command = scratch.command(&format!("convert - --to parquet -o out{flags}"));
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // Far more than a pipe holds, so the run has its draft by the time this returns.
        stdin.write_all(&[TICK, &b"\x02\x07\0\x64\0\0\x2a".repeat(200_000)].concat()).unwrap();
        assert!(outputs(&scratch).iter().any(|path| path.contains(".tracewire-")));
        crate::support::kill(&child, rustix::process::Signal::TERM);
        assert!(!child.wait().unwrap().success());
        assert_eq!(outputs(&scratch), [""; 0]);
    }
}

#[test]
fn force_spares_tables_that_are_not_ours_and_those_that_nothing_would_replace() {
    let scratch = scratch();
    scratch.ok("convert in/tick.bin --to parquet -o out");
    for nothing in ["-", "in/tick.bin --since 101"] {
        scratch.expect(
            &format!("convert {nothing} --to parquet -o out --force"),
            2,
            "not replaced",
        );
    }
    for (name, bytes) in
        [("sales.parquet", b"PAR1".to_vec()), ("kept.parquet", scratch.read("out/Tick.parquet"))]
    {
        scratch.write(&format!("out/{name}"), bytes);
        scratch.expect("convert in/tick.bin --to parquet -o out --force", 2, name);
        fs::remove_file(scratch.path(&format!("out/{name}"))).unwrap();
    }
    assert_eq!(outputs(&scratch), ["out/Tick.parquet"]);
}

#[test]
fn force_replaces_the_tables_of_the_first_release() {
    let scratch = scratch();
    for entry in fs::read_dir(crate::support::recorded("compat/outputs/parquet")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        scratch.fetch(&format!("compat/outputs/parquet/{name}"), &format!("out/{name}"));
    }
    scratch.ok("convert in/tick.bin --to parquet -o out --force");
    assert_eq!(outputs(&scratch), ["out/Tick.parquet"]);
}

#[cfg(unix)]
#[test]
fn a_directory_that_exists_stays_the_same_directory() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let scratch = scratch();
    fs::create_dir(scratch.path("out")).unwrap();
    let set_mode =
        |name, mode| fs::set_permissions(scratch.path(name), PermissionsExt::from_mode(mode));
    let identity =
        |name| scratch.path(name).metadata().map(|found| (found.ino(), found.mode())).unwrap();
    let convert_inside = || {
        let mut command = scratch.command("convert ../in/tick.bin --to parquet -o . --force");
        assert!(command.current_dir(scratch.path("out")).status().unwrap().success());
    };
    set_mode("out", 0o700).unwrap();
    let before = identity("out");
    convert_inside();
    set_mode("out/Tick.parquet", 0o600).unwrap();
    convert_inside();
    assert_eq!((identity("out"), identity("out/Tick.parquet").1 & 0o777), (before, 0o600));
    assert_eq!(outputs(&scratch), ["out/Tick.parquet"]);
}

#[test]
fn a_table_names_only_the_inputs_that_gave_it_rows() {
    let scratch = scratch();
    scratch
        .write("in/customer-acme.bin", crate::support::Trace::new().event("Other", 1, &[]).bytes());
    for (flags, table) in [("", "Tick.arrow"), (" --partition host=a", "Tick/")] {
        _ = fs::remove_dir_all(scratch.path("out"));
        scratch.expect(&format!("convert in --to arrow -o out{flags}"), 0, "");
        let path = outputs(&scratch).into_iter().find(|path| path.contains(table)).unwrap();
        let text = String::from_utf8_lossy(&scratch.read(&path)).into_owned();
        assert!(text.contains("in/tick.bin") && !text.contains("acme"));
    }
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let scratch = scratch();
    scratch.expect("convert in/tick.bin --to jsonl -o out --partition a=b", 2, "--to parquet");
    scratch.expect(
        "convert in/tick.bin --to arrow -o out --partition a=b --partition A=c",
        2,
        "twice",
    );
    scratch.expect("convert in/robot.h5 --to arrow -o out --index time", 2, "--index-unit");
    scratch.expect("convert in/robot.h5 --to arrow -o out --no-structs", 2, "--layout components");
    scratch.expect(
        "convert in/robot.h5 --to arrow -o out --index time --index-unit s --since +1s",
        2,
        "nanoseconds",
    );
    scratch.expect("cat in/robot.h5", 2, "`convert`");
    assert_eq!(outputs(&scratch), [""; 0]);
}

#[test]
fn hdf5_converts_beside_a_trace() {
    let scratch = scratch();
    scratch.expect(
        "convert in/robot.h5 in/tick.bin --to arrow -o out --root log --ignore codes --ignore x",
        0,
        "no /x to ignore",
    );
    assert_eq!(outputs(&scratch), ["out/Tick.arrow", "out/root.arrow"]);
}

#[test]
fn stats_lists_datasets() {
    let scratch = scratch();
    let text = String::from_utf8(scratch.expect("stats in/robot.h5", 0, "").stdout).unwrap();
    assert!(
        text.lines().any(|line| line == "uint8      [6, 2, 3]          /camera/frame"),
        "{text}"
    );
    let stats: serde_json::Value =
        serde_json::from_slice(&scratch.expect("stats --json in/robot.h5", 0, "").stdout).unwrap();
    let mass = json!({"file": "in/robot.h5", "path": "/mass", "shape": [], "dtype": "float64", "skipped": null});
    assert_eq!(stats["datasets"][0], mass);
}

#[test]
fn hdf5_says_what_it_leaves_undone() {
    let scratch = scratch();
    scratch.fetch("hdf5/sensors.h5", "in/sensors.h5");
    scratch.expect(
        "convert in/sensors.h5 --to arrow -o out --strict",
        3,
        "1 of the datasets would be lost",
    );
    assert_eq!(outputs(&scratch), [""; 0]);
    scratch.expect(
        "convert in/sensors.h5 --to arrow -o out --strict --ignore other/z --since 5",
        0,
        "no --index",
    );
}

/// The reader's cap is 64 MiB beyond the limits, and cannot hold this window.
#[cfg(target_os = "linux")]
#[test]
fn a_reader_that_passes_its_cap_is_an_error() {
    let scratch = scratch();
    scratch.fetch("hdf5/declared.h5", "in/declared.h5");
    let line = "convert in/declared.h5 --to arrow -o out --max-storage 1MiB --max-frame 1MiB --window 200MiB --root large";
    scratch.expect(line, 1, "cannot allocate");
    // This one fits once, but the reader dies as it makes an array of it.
    scratch.expect(&line.replace("200MiB", "40MiB"), 1, "its reader crashed, or passed its cap");
    assert_eq!(outputs(&scratch), [""; 0]);
}

#[cfg(unix)]
#[test]
fn plain_hdf5_needs_no_temporary_file() {
    let scratch = scratch();
    let mut command = scratch.command("convert in/robot.h5 --to arrow -o out");
    let ran = crate::support::Ran::of(command.env("TMPDIR", scratch.path("missing")), b"");
    assert_eq!((ran.code, &*ran.stderr), (0, ""));
}
