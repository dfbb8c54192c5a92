use std::fs::File;

use crate::support::{Scratch, Trace, ticks, times};

const SECOND: u64 = 1_000_000_000;

#[test]
fn both_ends_are_inclusive() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([9, 10, 21, 20]));
    assert_eq!(times(&scratch.cat("a --since 10 --until 20")), [10, 20]);
    assert!(scratch.ok("stats a --since 10 --until 20").starts_with(b"2 events"));
}

#[test]
fn plus_counts_from_the_earliest_event_of_any_input_and_type() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([3 * SECOND, 5 * SECOND / 2 - 1, 5 * SECOND / 2]));
    scratch.write("b", Trace::new().symbol(1, 0, "f").event("Early", SECOND, &[]).bytes());
    let selected = scratch.cat("a b --event Tick --since +1.5s --until +1999ms");
    assert_eq!(times(&selected), [5 * SECOND / 2]);
}

#[test]
fn plus_works_on_standard_input() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([30, 10, 20]));
    let stdin = File::open(scratch.path("a")).unwrap();
    let piped = scratch.command("cat - --since +10ns").stdin(stdin).output().unwrap();
    assert_eq!(piped.stdout, scratch.ok("cat a --since 20"));
}

#[test]
fn a_senseless_window_is_wrong_usage() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    for window in ["--since 2 --until 1", "--since 1.5s", "--until +5"] {
        assert_eq!(scratch.run(&format!("cat a {window}")).code, 2, "{window}");
    }
}

#[test]
fn a_selection_of_nothing_is_warned_of() {
    let scratch = Scratch::new();
    scratch.write("a", ticks([1]));
    for selection in ["--since 2", "--event Tic"] {
        let ran = scratch.run(&format!("cat a {selection}"));
        assert_eq!((ran.code, ran.stderr.as_str()), (0, "warning: no event was selected\n"));
    }
}
