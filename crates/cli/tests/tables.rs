//! `convert --to parquet|arrow`, and `stats` for HDF5. The library's tests read the tables back.

#![cfg(feature = "hdf5")]

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::json;
use tempfile::TempDir;
use walkdir::WalkDir;

const TICK: &[u8] = b"TRC\0\x01\x01\x07\0\x04\0Tick\x01\x01\0\x01\0n\x0b\x02\x07\0\x64\0\0\x2a";

/// A directory to run in, with `in/tick.bin` and `in/robot.h5`.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        let place = Self(tempfile::tempdir().unwrap());
        let robot = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data/hdf5/robot.h5");
        place.write("in/tick.bin", TICK);
        place.write("in/robot.h5", &fs::read(robot).unwrap());
        place
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracewire"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn run(&self, line: &str, code: i32, message: &str) -> Output {
        let output = self.command(line).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(code) && said.contains(message),
            "{}: {said}",
            output.status
        );
        output
    }

    /// Every file that is not an input, and every hidden directory.
    fn outputs(&self) -> Vec<String> {
        let entries =
            WalkDir::new(self.0.path()).min_depth(1).sort_by_file_name().into_iter().flatten();
        let shown = entries.filter(|entry| {
            entry.file_type().is_file() || entry.file_name().as_encoded_bytes()[0] == b'.'
        });
        let paths = shown.map(|entry| {
            entry.path().strip_prefix(self.0.path()).unwrap().to_string_lossy().replace('\\', "/")
        });
        paths.filter(|path| !path.starts_with("in/")).collect()
    }
}

#[test]
fn only_force_replaces_tables_and_nothing_replaces_other_files() {
    let place = Place::new();
    fs::create_dir(place.0.path().join("out")).unwrap();
    place.run("convert in/tick.bin --to parquet -o out", 0, "");
    place.run("convert in/tick.bin --to arrow -o out", 2, "--force");
    assert_eq!(place.outputs(), ["out/Tick.parquet"]);
    place.run("convert in/tick.bin --to arrow -o out --force", 0, "");
    assert_eq!(place.outputs(), ["out/Tick.arrow"]);
    place.write("out/notes.txt", b"");
    place.run("convert in/tick.bin --to parquet -o out --force", 2, "notes.txt");
    assert_eq!(place.outputs(), ["out/Tick.arrow", "out/notes.txt"]);
}

#[test]
fn a_failed_run_leaves_nothing_and_a_truncated_one_its_rows() {
    let place = Place::new();
    place.write("in/bad.bin", &[TICK, b"\xee"].concat());
    place.write("in/cut.bin", &[TICK, b"\x02\x07"].concat());
    place.run("convert in/tick.bin in/bad.bin --to parquet -o out", 1, "not written");
    place.run("convert in/bad.bin --to parquet -o fleet --partition host=a", 1, "not written");
    place.run("convert in/cut.bin --to parquet -o out --strict", 3, "not written");
    assert_eq!(place.outputs(), [""; 0]);
    place.run("convert in/cut.bin --to parquet -o out", 0, "warning");
    assert_eq!(place.outputs(), ["out/Tick.parquet"]);
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_leaves_nothing() {
    use std::io::Write;
    use std::process::Stdio;

    for flags in ["", " --partition host=a"] {
        let place = Place::new();
        let mut command = place.command(&format!("convert - --to parquet -o out{flags}"));
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        // Far more than a pipe holds, so the run has spooled rows by the time this returns.
        stdin.write_all(&[TICK, &b"\x02\x07\0\x64\0\0\x2a".repeat(200_000)].concat()).unwrap();
        assert!(place.outputs().iter().any(|path| path.ends_with(".rows")));
        assert!(
            Command::new("sh")
                .arg("-c")
                .arg(format!("kill -TERM {}", child.id()))
                .status()
                .unwrap()
                .success()
        );
        assert!(!child.wait().unwrap().success());
        assert_eq!(place.outputs(), [""; 0]);
    }
}

#[test]
fn runs_add_to_a_dataset_side_by_side_and_a_repeat_adds_nothing() {
    let place = Place::new();
    let line = |host| format!("convert in/tick.bin --to parquet -o fleet --partition host={host}");
    let runs = Vec::from_iter((0..8).map(|host| place.command(&line(host)).spawn().unwrap()));
    assert!(runs.into_iter().all(|mut run| run.wait().unwrap().success()));
    let files = place.outputs();
    let directories = Vec::from_iter(files.iter().map(|file| file.rsplit_once('/').unwrap().0));
    assert_eq!(directories, Vec::from_iter((0..8).map(|host| format!("fleet/Tick/host={host}"))));
    place.run(&line(0), 2, "--force");
    place.run(&(line(0) + " --force"), 0, "");
    assert_eq!(place.outputs(), files);
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let place = Place::new();
    place.run("convert in/tick.bin --to jsonl -o out --partition a=b", 2, "--to parquet");
    place.run("convert in/tick.bin --to arrow -o out --partition a=b --partition A=c", 2, "twice");
    place.run("convert in/robot.h5 --to arrow -o out --index time", 2, "--index-unit");
    place.run("convert in/robot.h5 --to arrow -o out --no-structs", 2, "--layout components");
    place.run(
        "convert in/robot.h5 --to arrow -o out --index time --index-unit s --since +1s",
        2,
        "nanoseconds",
    );
    place.run("cat in/robot.h5", 2, "`convert`");
    assert_eq!(place.outputs(), [""; 0]);
}

#[test]
fn hdf5_converts_beside_a_trace() {
    let place = Place::new();
    place.run(
        "convert in/robot.h5 in/tick.bin --to arrow -o out --root log --ignore codes --ignore x",
        0,
        "no /x to ignore",
    );
    assert_eq!(place.outputs(), ["out/Tick.arrow", "out/root.arrow"]);
}

#[test]
fn stats_lists_datasets() {
    let place = Place::new();
    let text = String::from_utf8(place.run("stats in/robot.h5", 0, "").stdout).unwrap();
    assert!(
        text.lines().any(|line| line == "uint8      [6, 2, 3]          /camera/frame"),
        "{text}"
    );
    let stats: serde_json::Value =
        serde_json::from_slice(&place.run("stats --json in/robot.h5", 0, "").stdout).unwrap();
    let mass = json!({"file": "in/robot.h5", "path": "/mass", "shape": [], "dtype": "float64", "skipped": null});
    assert_eq!(stats["datasets"][0], mass);
}
