//! Prints the part of a trace that has not been printed yet.

use std::io::{self, StdoutLock, Write};
use std::path::Path;

use tracewire_convert::{Consumer, Error, Event, Input, JsonLines, Options};

use crate::outcome::Outcome;

/// How much of a trace has been shown. Every form that dial9 gives it begins with the same events.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shown {
    events: u64,
    warnings: u64,
}

/// Reads `input` from its start, and returns what stopped it.
pub(super) fn rest(
    input: Input<'_>,
    path: &Path,
    options: &Options,
    shown: &mut Shown,
) -> Option<Error> {
    let outcome = Outcome::new(false);
    outcome.begin(path);
    outcome.skip_warnings(shown.warnings);
    let mut lines = Unseen { lines: JsonLines::new(Turn(None)), skip: shown.events, seen: 0 };
    let report = outcome.reader(options.clone()).read(input, &mut lines);
    outcome.end(None);
    shown.events = shown.events.max(lines.seen);
    shown.warnings = shown.warnings.max(report.warnings);
    report.error
}

struct Unseen {
    lines: JsonLines<Turn>,
    skip: u64,
    seen: u64,
}

impl Consumer for Unseen {
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.seen += 1;
        if self.seen > self.skip { self.lines.event(event) } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.lines.flush()
    }
}

/// Holds standard output from a write to the next flush, so that threads never mix within a line.
struct Turn(Option<StdoutLock<'static>>);

impl Write for Turn {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_or_insert_with(|| io::stdout().lock()).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.take().map_or(Ok(()), |mut stdout| stdout.flush())
    }
}
