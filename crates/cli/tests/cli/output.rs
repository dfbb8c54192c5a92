use crate::support::{Scratch, ticks, times};

const COMMANDS: [&str; 3] = ["slice", "convert --to pprof", "convert --to perfetto"];

#[test]
fn a_failed_run_leaves_nothing_and_replaces_nothing() {
    let scratch = Scratch::new();
    scratch.write("bad", [ticks([1]), vec![0x77]].concat());
    scratch.write("old", "precious");
    for command in COMMANDS {
        assert_eq!(scratch.run(&format!("{command} bad -o new")).code, 1);
        assert_eq!(scratch.run(&format!("{command} bad -o old --force")).code, 1);
        assert_eq!(scratch.run(&format!("{command} missing -o new")).code, 2);
        assert_eq!(scratch.names(), ["bad", "old"]);
        assert_eq!(scratch.read("old"), b"precious");
    }
}

#[test]
fn a_stream_has_every_whole_event_before_a_fault() {
    let scratch = Scratch::new();
    scratch.write("good", ticks([1, 2]));
    scratch.write("bad", [ticks([1, 2]), vec![0x77]].concat());
    for command in COMMANDS.into_iter().chain(["convert --to jsonl"]) {
        let [good, bad] =
            ["good", "bad"].map(|name| scratch.run(&format!("{command} {name} -o -")));
        assert_eq!((good.code, bad.code, good.stdout.is_empty()), (0, 1, false), "{command}");
        assert_eq!(bad.stdout, good.stdout, "{command}");
    }
}

#[test]
fn only_force_replaces() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1, 2]));
    let refused = scratch.run("slice a --since 2 -o a");
    assert!(refused.code == 2 && refused.stderr.contains("--force"));
    scratch.ok("slice a --since 2 -o a --force");
    assert_eq!(times(&scratch.cat("a")), [2]);
}

#[test]
fn a_truncated_input_converts_up_to_the_cut() {
    let (scratch, whole) = (Scratch::new(), ticks([1, 2, 3]));
    scratch.write("cut", &whole[..whole.len() - 1]);
    assert_eq!(scratch.run("slice cut --strict -o out").code, 3);
    assert_eq!(scratch.names(), ["cut"]);
    let ran = scratch.run("slice cut -o out.gz");
    assert!(ran.code == 0 && ran.stderr.contains("cut short"));
    assert!(scratch.read("out.gz").starts_with(&[0x1f, 0x8b]));
    assert_eq!(times(&scratch.cat("out.gz")), [1, 2]);
}

#[cfg(unix)]
#[test]
fn a_signal_removes_the_draft() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    for signal in [2, 15] {
        let scratch = Scratch::new();
        let mut child = scratch.command("slice - -o out").stdin(Stdio::piped()).spawn().unwrap();
        let _held_open = child.stdin.take();
        while scratch.names().is_empty() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(scratch.names(), [""; 0]);
    }
}
