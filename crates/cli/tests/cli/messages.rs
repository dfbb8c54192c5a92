//! What every command says when it is given the wrong thing.

use std::process::Stdio;

use crate::support::Scratch;

/// The commands that print, the ones that write a file, and the ones that write a directory.
const PRINTERS: &[&str] = &["cat", "check", "stats", "report", "dump"];
const WRITERS: &[&str] = &[
    "slice",
    "convert --to pprof",
    "convert --to perfetto",
    "convert --to jsonl",
    "convert --to folded",
];
const TABLES: &[&str] =
    if cfg!(feature = "tables") { &["convert --to parquet", "convert --to arrow"] } else { &[] };

const UNKNOWN: &str = "error: text: at byte 0: the input is not in a format that is known by its \
    first bytes; to name its format, pass --format dial9|";
const EMPTY: &str = "warning: empty: at byte 0: the input is empty";
const MISSING: &str = "error: missing: cannot read: ";
const NO_TRACE: &str = "error: folder: this directory has no trace: no file in it ";
const ONE_FILE: &str = "error: folder: this is a directory, and the command takes one file";
const EXISTS: &str = "error: text: this exists already, and is not ";
const NO_PARENT: &str = "error: missing/out: cannot write: its directory does not exist";
const NOT_FOR_TABLES: &str = ": tables are written to a directory, and this is not one";

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    scratch.fetch("compat/outputs/trace.bin", "good");
    scratch.write("text", "This is no trace.\n");
    scratch.write("empty", "");
    scratch.write("folder/notes.txt", "");
    scratch
}

#[test]
fn the_first_line_names_the_file_and_the_cause() {
    let makers = &[WRITERS, TABLES].concat()[..];
    let mut cases = vec![
        (PRINTERS, "text", 1, UNKNOWN),
        (makers, "text -o out", 1, UNKNOWN),
        (&["cat", "stats", "dump"], "empty", 0, EMPTY),
        (&["check"], "empty", 3, "error: empty: at byte 0: the input is empty"),
        (makers, "empty -o out", 0, EMPTY),
        (&["cat", "check", "stats"], "folder", 2, NO_TRACE),
        (&["dump"], "folder", 2, ONE_FILE),
        (makers, "folder -o out", 2, NO_TRACE),
        (PRINTERS, "missing", 2, MISSING),
        (&["cat --follow"], "missing", 2, MISSING),
        (makers, "missing -o out", 2, MISSING),
        (makers, "good -o missing/out", 2, NO_PARENT),
        (makers, "good -o text/out", 2, "error: text/out: cannot write: "),
        (WRITERS, "good -o text", 2, EXISTS),
        (WRITERS, "good -o folder", 2, "folder: this is a directory, and the output is one file"),
        (TABLES, "good -o folder", 2, "error: folder: this exists already"),
        (TABLES, "good -o text", 2, NOT_FOR_TABLES),
        (TABLES, "good -o -", 2, NOT_FOR_TABLES),
        (&["man"], "-o text", 2, "error: text: cannot write: "),
        (&["completions"], "text", 2, "error: invalid value 'text'"),
    ];
    if cfg!(target_os = "linux") {
        cases.push((WRITERS, "good -o /dev/full", 2, "error: /dev/full: cannot write: No space"));
    }
    for (commands, arguments, code, message) in cases {
        for command in commands {
            let (scratch, line) = (scratch(), format!("{command} {arguments}"));
            let ran = scratch.run(&line);
            let first = ran.stderr.lines().next().unwrap_or_default();
            assert!(ran.code == code && first.contains(message), "{line}: {}: {first}", ran.code);
            assert_eq!(ran.stderr.matches("error:").count(), usize::from(code != 0), "{line}");
            if code != 0 {
                assert_eq!(scratch.names(), ["empty", "folder", "good", "text"], "{line}");
            }
        }
    }
}

/// The exit status and the messages of each command that can write to standard output.
fn printing_to(stdout: impl Fn() -> Stdio) -> impl Iterator<Item = (String, Option<i32>, String)> {
    let scratch = scratch();
    let printers = PRINTERS.iter().map(|command| format!("{command} good"));
    let writers = WRITERS.iter().map(|command| format!("{command} good -o -"));
    printers.chain(writers).chain(["man", "completions bash"].map(String::from)).map(move |line| {
        let done = scratch.command(&line).stdout(stdout()).output().unwrap();
        (line, done.status.code(), String::from_utf8(done.stderr).unwrap())
    })
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    for (line, code, said) in printing_to(|| std::io::pipe().unwrap().1.into()) {
        assert_eq!((code, &*said), (Some(0), ""), "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_is_named_once() {
    for (line, code, said) in printing_to(|| std::fs::File::create("/dev/full").unwrap().into()) {
        let full = "error: standard output: cannot write: No space left on device (os error 28)\n";
        assert_eq!((code, &*said), (Some(2), full), "{line}");
    }
}
