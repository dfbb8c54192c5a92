use std::fs;

use crate::support::{Scratch, ticks, times};

const COMMANDS: [&str; 3] = ["slice", "convert --to pprof", "convert --to perfetto"];

#[test]
fn a_failed_run_leaves_nothing_and_replaces_nothing() {
    let scratch = Scratch::new();
    scratch.write("bad", [ticks([1]), vec![0x77]].concat());
    scratch.fetch("compat/outputs/trace.bin", "good");
    for command in COMMANDS {
        scratch.ok(&format!("{command} good -o old"));
        let precious = scratch.read("old");
        assert_eq!(scratch.run(&format!("{command} bad -o new")).code, 1);
        assert_eq!(scratch.run(&format!("{command} bad -o old --force")).code, 1);
        assert_eq!(scratch.run(&format!("{command} missing -o new")).code, 2);
        for nothing in ["-", "good --event None"] {
            scratch.expect(&format!("{command} {nothing} -o old --force"), 2, "not replaced");
        }
        assert_eq!(scratch.names(), ["bad", "good", "old"]);
        assert_eq!(scratch.read("old"), precious);
        fs::remove_file(scratch.path("old")).unwrap();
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
        if command == "slice" {
            // It also records the gap at its end.
            scratch.write("out", &bad.stdout);
            assert_eq!(scratch.cat("out"), scratch.cat("good"));
        } else {
            assert!(bad.stdout == good.stdout, "{command}");
        }
    }
}

#[test]
fn force_replaces_only_what_a_run_of_the_same_kind_made() {
    let scratch = Scratch::new();
    scratch.fetch("compat/outputs/trace.bin", "good");
    scratch.fetch("dial9/plain.bin", "recording");
    scratch.fetch("pprof/go-cpu.pb.gz", "from-go");
    let commands = [&COMMANDS[..], &["convert --to jsonl"]].concat();
    for (number, command) in commands.iter().enumerate() {
        scratch.ok(&format!("{command} good -o {number}.gz"));
    }
    for (number, command) in commands.iter().enumerate() {
        for name in scratch.names().iter().filter(|&name| *name != format!("{number}.gz")) {
            let ran =
                scratch.expect(&format!("{command} good -o {name} --force"), 2, "tracewire wrote");
            assert!(!ran.stderr.contains("--force"));
        }
        scratch.expect(&format!("{command} good -o {number}.gz"), 2, "--force replaces it");
        scratch.ok(&format!("{command} good -o {number}.gz --force"));
    }
}

#[test]
fn force_spares_a_recording_that_is_joined_behind_a_slice() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    let joined = [scratch.ok("slice a -o -"), ticks([2])].concat();
    scratch.write("s.bin", &joined);
    scratch.expect("slice a -o s.bin --force", 2, "tracewire wrote");
    assert_eq!(scratch.read("s.bin"), joined);
}

#[test]
fn force_spares_json_lines_that_are_not_ours() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    scratch.fetch("pprof/go-cpu.pb.gz", "with-meta");
    let (ours, theirs) = (scratch.ok("cat a"), b"{\"event\":\"login\",\"user\":\"me\"}\n".to_vec());
    let (ours_first, ours_last) = ([&ours[..], &theirs].concat(), [&theirs[..], &ours].concat());
    for log in [theirs, crate::support::gzip(&ours_first), ours_first, ours_last] {
        scratch.write("log", &log);
        scratch.expect("convert a --to jsonl -o log --force", 2, "tracewire wrote");
        assert_eq!(scratch.read("log"), log);
    }
    scratch.write("log", scratch.ok("cat with-meta"));
    scratch.ok("convert a --to jsonl -o log --force");
}

#[cfg(unix)]
#[test]
fn an_input_is_never_the_output() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1, 2]));
    scratch.write("d/t.bin", ticks([3]));
    scratch.ok("slice a -o d/s.bin");
    std::os::unix::fs::symlink("d/s.bin", scratch.path("link")).unwrap();
    let before = scratch.read("d/s.bin");
    for line in ["d/s.bin -o d/s.bin", "d/s.bin -o link", "d -o d/s.bin"] {
        scratch.expect(&format!("slice {line} --since 2 --force"), 2, "also the output");
    }
    let appended = fs::File::options().append(true).open(scratch.path("d/s.bin")).unwrap();
    let done = scratch.command("cat d/s.bin").stdout(appended).output().unwrap();
    assert_eq!((done.status.code(), scratch.read("d/s.bin")), (Some(2), before));
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_that_the_shell_opened_is_added_to() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    for (name, descriptor) in [("/dev/stdout", 1), ("/dev/fd/3", 3), ("/proc/self/fd/3", 3)] {
        scratch.write("log", "earlier\n");
        let binary = env!("CARGO_BIN_EXE_tracewire");
        let line = format!("{binary} convert a --to jsonl --force -o {name} {descriptor}>>log");
        let mut shell = std::process::Command::new("sh");
        assert!(
            shell.args(["-c", &line]).current_dir(scratch.path("")).status().unwrap().success()
        );
        assert_eq!(scratch.read("log"), [b"earlier\n".to_vec(), scratch.ok("cat a")].concat());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_descriptor_is_used_as_the_shell_opened_it() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    let convert = format!("{} convert a --to jsonl -o", env!("CARGO_BIN_EXE_tracewire"));
    let run = |line: String| {
        let mut shell = std::process::Command::new("sh");
        crate::support::Ran::of(shell.args(["-c", &line]).current_dir(scratch.path("")), b"")
    };
    let wanted = [&b"first\n"[..], &scratch.ok("cat a"), b"last\n"].concat();
    for (name, n) in [("/dev/stdout", 1), ("/dev/stderr", 2), ("/dev/fd/3", 3)] {
        run(format!("(echo first >&{n}; {convert} {name}; echo last >&{n}) {n}>log"));
        assert_eq!(scratch.read("log"), wanted, "{name}");
    }
    for output in ["/dev/stdin <log", "/dev/stdin", "/dev/fd/3 3<log", "/dev/fd/3 3>&-"] {
        let ran = run(format!("{convert} {output}"));
        assert!(ran.code == 2 && ran.stderr.contains("not open for writing"), "{}", ran.stderr);
        assert_eq!(scratch.read("log"), wanted, "{output}");
    }
}

#[cfg(unix)]
#[test]
fn a_private_file_stays_private() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    scratch.write("out", "");
    fs::set_permissions(scratch.path("out"), PermissionsExt::from_mode(0o640)).unwrap();
    // Only root is sure to be allowed another group. Anyone else keeps their own.
    _ = std::os::unix::fs::chown(scratch.path("out"), None, Some(54321));
    let access =
        || scratch.path("out").metadata().map(|found| (found.mode(), found.gid())).unwrap();
    let before = access();
    scratch.ok("slice a -o out --force");
    assert_eq!((access(), times(&scratch.cat("out"))), (before, vec![1]));
}

#[cfg(target_os = "linux")]
#[test]
fn a_replaced_file_keeps_its_acl_and_gains_none() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};

    const ACCESS: &str = "system.posix_acl_access";
    // The version, and then user::rw-, user:12345:r--, group::---, mask::r-- and other::---.
    let words = [2, 0x6_0001, !0, 0x4_0002, 12345, 0x4, !0, 0x4_0010, !0, 0x20, !0];
    let acl = words.map(u32::to_le_bytes).concat();
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    ["with", "without"].iter().for_each(|name| scratch.write(name, ""));
    match setxattr(scratch.path("with"), ACCESS, &acl, XattrFlags::empty()) {
        Err(rustix::io::Errno::NOTSUP) => return,
        set => set.unwrap(),
    }
    let acl_after_replacing = |name| {
        scratch.ok(&format!("slice a -o {name} --force"));
        let mut found = [0; 64];
        getxattr(scratch.path(name), ACCESS, &mut found[..]).ok().map(|len| found[..len].to_vec())
    };
    assert_eq!(acl_after_replacing("with").as_ref(), Some(&acl));
    setxattr(scratch.path(""), "system.posix_acl_default", &acl, XattrFlags::empty()).unwrap();
    assert_eq!(acl_after_replacing("without"), None);
}

#[cfg(all(unix, feature = "tables"))]
#[test]
fn a_private_table_stays_private_in_another_format() {
    use std::os::unix::fs::PermissionsExt;

    let scratch = Scratch::new();
    let trace = |names: &[&str]| {
        let trace = crate::support::Trace::new();
        names.iter().fold(trace, |trace, name| trace.event(name, 1, &[])).bytes()
    };
    scratch.write("old", trace(&["A", "B", "C"]));
    scratch.write("new", trace(&["A", "B", "C", "D"]));
    scratch.ok("convert old --to parquet -o t");
    for (name, mode) in [("A", 0o644), ("B", 0o600), ("C", 0o640)] {
        let table = scratch.path(&format!("t/{name}.parquet"));
        fs::set_permissions(table, PermissionsExt::from_mode(mode)).unwrap();
    }
    scratch.ok("convert new --to arrow -o t --force");
    let mode =
        |name| scratch.path(&format!("t/{name}.arrow")).metadata().unwrap().permissions().mode();
    assert_eq!(["A", "B", "C", "D"].map(|name| mode(name) & 0o777), [0o644, 0o600, 0o640, 0o600]);
}

#[test]
fn a_file_is_compressed_as_its_name_says_or_not_written() {
    let scratch = Scratch::new();
    scratch.fetch("compat/outputs/trace.bin", "good");
    for (number, command) in COMMANDS.into_iter().chain(["convert --to jsonl"]).enumerate() {
        scratch.expect(&format!("{command} good -o x.xz"), 2, "a .xz file cannot be written");
        scratch.ok(&format!("{command} good -o {number}.GZ"));
        let mut plain = Vec::new();
        let gzipped = scratch.read(&format!("{number}.GZ"));
        std::io::copy(&mut flate2::read::GzDecoder::new(&gzipped[..]), &mut plain).unwrap();
        #[cfg(feature = "zstd")]
        {
            scratch.ok(&format!("{command} good -o {number}.zst"));
            assert_eq!(
                zstd::decode_all(&scratch.read(&format!("{number}.zst"))[..]).unwrap(),
                plain
            );
        }
    }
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

#[cfg(target_os = "linux")]
#[test]
fn a_signal_removes_the_draft() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, Stdio};

    use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM};

    for signal in [SIGALRM, SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGVTALRM] {
        let scratch = Scratch::new();
        // Whatever runs the tests may ignore signals, and a child inherits that.
        let mut command = Command::new("env");
        command.args([
            "--default-signal",
            env!("CARGO_BIN_EXE_tracewire"),
            "slice",
            "-",
            "-o",
            "out",
        ]);
        let mut child =
            command.current_dir(scratch.path("")).stdin(Stdio::piped()).spawn().unwrap();
        let _held_open = child.stdin.take();
        while scratch.names().is_empty() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        crate::support::kill(&child, rustix::process::Signal::from_named_raw(signal).unwrap());
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert_eq!(scratch.names(), [""; 0]);
    }
}

#[cfg(unix)]
#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let (scratch, mut command) = (Scratch::new(), Command::new("nohup"));
    command
        .args([env!("CARGO_BIN_EXE_tracewire"), "slice", "-", "-o", "out"])
        .stdout(Stdio::null());
    let mut child = command.current_dir(scratch.path("")).stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the run has begun by the time this returns.
    child.stdin.as_ref().unwrap().write_all(&ticks(0..10_000)).unwrap();
    crate::support::kill(&child, rustix::process::Signal::HUP);
    assert!(child.wait().unwrap().success());
    assert_eq!(scratch.cat("out").len(), 10_000);
}
