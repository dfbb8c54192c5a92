use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{Scratch, gzip, ticks};

/// Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running `cat`, and the timestamps that it prints.
struct Watcher {
    child: Child,
    times: Receiver<u64>,
}

impl Watcher {
    fn new(scratch: &Scratch, line: &str) -> Self {
        Self::of(&mut scratch.command(line))
    }

    fn of(command: &mut std::process::Command) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (stdout, (sender, times)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            for line in BufReader::new(stdout).lines().map_while(Result::ok) {
                let event: serde_json::Value = serde_json::from_str(&line).unwrap();
                _ = sender.send(event["timestamp_ns"].as_u64().unwrap());
            }
        });
        Self { child, times }
    }

    fn take(&self, count: usize) -> Vec<u64> {
        (0..count).map(|_| self.times.recv_timeout(PATIENCE).unwrap()).collect()
    }

    #[track_caller]
    fn expect(&self, times: &[u64]) {
        assert_eq!(self.take(times.len()), times);
    }

    /// Checks that nothing more was printed, and returns the warnings.
    fn stop(mut self) -> String {
        self.child.kill().unwrap();
        assert_eq!(Vec::from_iter(&self.times), [0; 0]);
        let mut warnings = String::new();
        self.child.stderr.take().unwrap().read_to_string(&mut warnings).unwrap();
        warnings
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn append(scratch: &Scratch, name: &str, bytes: &[u8]) {
    File::options()
        .append(true)
        .create(true)
        .open(scratch.path(name))
        .unwrap()
        .write_all(bytes)
        .unwrap();
}

fn seal(scratch: &Scratch, name: &str) {
    fs::rename(scratch.path(&format!("{name}.active")), scratch.path(name)).unwrap();
}

#[test]
fn events_from_a_slow_pipe_are_printed_as_they_come() {
    let scratch = Scratch::new();
    for line in ["cat -", "cat --follow -"] {
        let mut watcher = Watcher::new(&scratch, line);
        for time in 1..4 {
            watcher.child.stdin.as_ref().unwrap().write_all(&ticks([time])).unwrap();
            watcher.expect(&[time]);
        }
        watcher.child.stdin = None;
        assert!(watcher.child.wait().unwrap().success());
    }
}

#[test]
fn an_active_file_is_followed_until_it_is_sealed() {
    let (scratch, bytes) = (Scratch::new(), ticks([1, 2]));
    let (head, tail) = bytes.split_at(bytes.len() - 2);
    scratch.write("trace.0.bin.active", head);
    let mut watcher = Watcher::new(&scratch, "cat --follow trace.0.bin.active");
    watcher.expect(&[1]);
    append(&scratch, "trace.0.bin.active", tail);
    seal(&scratch, "trace.0.bin");
    watcher.expect(&[2]);
    assert!(watcher.child.wait().unwrap().success());
    assert_eq!(watcher.stop(), "");
}

#[test]
fn symbols_arrive_once_by_compression_or_by_rewriting() {
    let scratch = Scratch::new();
    scratch.write("d/trace.9.bin.active", ticks([1]));
    let watcher = Watcher::new(&scratch, "cat --follow d");
    watcher.expect(&[1]);
    append(&scratch, "d/trace.9.bin.active", &ticks([2]));
    seal(&scratch, "d/trace.9.bin");
    let compressed = gzip(&[ticks([1]), ticks([2]), ticks([4])].concat());
    scratch.write("d/trace.9.bin.gz", &compressed[..20]);
    scratch.write("d/trace.10.bin.active", ticks([3]));
    watcher.expect(&[2, 3]);
    append(&scratch, "d/trace.9.bin.gz", &compressed[20..]);
    fs::remove_file(scratch.path("d/trace.9.bin")).unwrap();
    watcher.expect(&[4]);

    seal(&scratch, "d/trace.10.bin");
    scratch.write("d/trace.10.bin", "");
    scratch.write("d/trace.11.bin.active", ticks([5]));
    watcher.expect(&[5]);
    append(&scratch, "d/trace.10.bin", &[ticks([3]), ticks([6])].concat());
    watcher.expect(&[6]);
    assert_eq!(watcher.stop(), "");
}

#[test]
fn a_killed_writer_holds_up_no_one_and_its_name_can_be_taken() {
    let (scratch, torn) = (Scratch::new(), ticks([1, 99]));
    scratch.write("d/a/trace.0.bin.active", &torn[..torn.len() - 1]);
    scratch.write("d/b/trace.0.bin", [ticks([2]), vec![0x77]].concat());
    let watcher = Watcher::new(&scratch, "cat --follow d");
    watcher.expect(&[1, 2]);
    scratch.write("d/b/trace.3.bin.active", ticks([3]));
    watcher.expect(&[3]);
    fs::remove_file(scratch.path("d/a/trace.0.bin.active")).unwrap();
    scratch.write("d/a/trace.0.bin.active", ticks([4, 5]));
    watcher.expect(&[4, 5]);
    // The torn tail is warned of at the end of that look, and only the next finds a new file.
    scratch.write("d/c/trace.0.bin", ticks([6]));
    watcher.expect(&[6]);
    let warnings = watcher.stop();
    for expected in ["error: ", "2 of the files before", "cut short"] {
        assert_eq!(warnings.matches(expected).count(), 1, "{warnings}");
    }
}

#[test]
fn writers_that_wait_for_no_one_lose_and_repeat_nothing() {
    const FILES: u64 = 12;
    const EVENTS: u64 = 200;
    let scratch = Scratch::new();
    ["d/0", "d/1"].iter().for_each(|name| fs::create_dir_all(scratch.path(name)).unwrap());
    let watcher = Watcher::new(&scratch, "cat --follow d");
    let write = |process: u64| {
        for file in 0..FILES {
            let (name, first) =
                (format!("d/{process}/t.{file}.bin"), (process * FILES + file) * EVENTS);
            let events = ticks(first..first + EVENTS - 1);
            for piece in events.chunks(701) {
                append(&scratch, &format!("{name}.active"), piece);
                std::thread::sleep(Duration::from_millis(file));
            }
            seal(&scratch, &name);
            let symbolized = [events, ticks([first + EVENTS - 1])].concat();
            if process == 0 {
                scratch.write(&format!("{name}.gz"), gzip(&symbolized));
                fs::remove_file(scratch.path(&name)).unwrap();
            } else {
                scratch.write(&name, symbolized);
            }
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(|| write(0));
        write(1);
    });
    let mut times = watcher.take((2 * FILES * EVENTS) as usize);
    times.sort_unstable();
    assert_eq!(times, Vec::from_iter(0..2 * FILES * EVENTS));
    watcher.stop();
}

#[test]
fn a_window_counts_from_what_is_there_at_the_start() {
    let scratch = Scratch::new();
    scratch.write("d/trace.0.bin.active", "");
    assert_eq!(scratch.run("cat --follow d --since +5ns").code, 2);
    append(&scratch, "d/trace.0.bin.active", &ticks([10, 15]));
    let watcher = Watcher::new(&scratch, "cat --follow d --since +5ns");
    watcher.expect(&[15]);
    append(&scratch, "d/trace.0.bin.active", &ticks([1, 14, 16]));
    watcher.expect(&[16]);
    assert_eq!(watcher.stop(), "");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let scratch = Scratch::new();
    scratch.write("d/trace.0.bin.active", ticks(0..10_000));
    let mut command = scratch.command("cat --follow d");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout = None;
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]));
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_ends_it_while_the_files_are_idle() {
    let scratch = Scratch::new();
    scratch.write("d/trace.0.bin.active", ticks([1]));
    let mut child = scratch.command("cat --follow d").stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait().unwrap()));
    assert!(ended.recv_timeout(PATIENCE).unwrap().success());
}

#[cfg(unix)]
#[test]
fn handles_are_bounded() {
    let scratch = Scratch::new();
    (0..400).for_each(|n| scratch.write(&format!("d/{n}/t.0.bin.active"), ticks([n])));
    let line = format!("ulimit -n 40 && exec {} cat --follow d", env!("CARGO_BIN_EXE_tracewire"));
    let mut command = std::process::Command::new("sh");
    let watcher = Watcher::of(command.args(["-c", &line]).current_dir(scratch.path("")));
    watcher.expect(&Vec::from_iter(0..400));
    append(&scratch, "d/0/t.0.bin.active", &ticks([400]));
    watcher.expect(&[400]);
    assert_eq!(watcher.stop(), "");
}

#[test]
fn a_condition_on_a_field_that_is_yet_to_come_only_warns() {
    let scratch = Scratch::new();
    scratch.write("in/t.0.bin.active", ticks([1]));
    let mut watcher = Watcher::new(&scratch, "cat in --follow --where task=9");
    let mut warning = String::new();
    BufReader::new(watcher.child.stderr.as_mut().unwrap()).read_line(&mut warning).unwrap();
    assert!(warning.contains("so far, no selected event"), "{warning}");
    let later = crate::support::Trace::new().numbers("Run", 2, &[("task", 9)]).bytes();
    scratch.write("in/t.1.bin.active", later);
    watcher.expect(&[2]);
}

#[test]
fn a_stream_of_ctf_is_followed_by_the_metadata_beside_it() {
    let scratch = Scratch::new();
    for name in ["metadata", "channel0_0"] {
        scratch.fetch(&format!("ctf/zephyr-shaped/{name}"), name);
    }
    let watcher = Watcher::new(&scratch, "cat --follow channel0_0");
    watcher.expect(&crate::support::times(&scratch.cat("channel0_0")));
}
