//! The commands that show more of a finding.

use std::path::Path;

use tracewire_convert::model::printable;
use tracewire_convert::outputs::report::Longest;

use crate::{args, files};

/// More paths than this would fill the screen.
const MAX_FILES: usize = 3;

pub(super) struct Hints {
    /// The inputs and how to read them, as words for a shell.
    inputs: String,
    symbols: String,
    has_selection: bool,
}

impl Hints {
    pub(super) fn new(args: &args::Report) -> Self {
        let files = &args.inputs.files;
        let can_repeat = files.len() <= MAX_FILES && !files.iter().any(|path| files::is_pipe(path));
        let words =
            files.iter().map(|path| word(path)).collect::<Option<Vec<_>>>().filter(|_| can_repeat);
        let mut inputs = words.map_or("FILE...".to_owned(), |words| words.join(" "));
        inputs.extend(args.reading.format.map(|format| format!(" --format {}", format.name())));
        let metadata =
            args.reading.metadata.as_ref().map(|path| word(path).unwrap_or("FILE".into()));
        inputs.extend(metadata.map(|path| format!(" --metadata {path}")));
        inputs.extend(args.reading.max_input.map(|size| format!(" --max-input {}", size.as_u64())));
        inputs.extend(args.reading.recover.then_some(" --recover"));
        let directories = args.symbols.directories.iter();
        let mut symbols = String::from_iter(
            directories.map(|path| format!(" --symbols {}", word(path).unwrap_or("DIR".into()))),
        );
        symbols.extend(args.symbols.no_symbols.then_some(" --no-symbols"));
        Self { inputs, symbols, has_selection: !args.selection.is_everything() }
    }

    /// Timestamps mean the same only within one process.
    pub(super) fn timeline(&self, kind: &str, interval: &Longest, is_one_process: bool) -> String {
        let Longest { start_ns, elapsed_ns, duration_ns, .. } = *interval;
        let window = match is_one_process {
            true => format!("--since {start_ns} --until {}", start_ns + duration_ns),
            false => {
                // The clock's anchors differ a little, so the window has a margin.
                let [since_us, until_us] =
                    [elapsed_ns, elapsed_ns.saturating_add(duration_ns)].map(|time| time / 1000);
                format!("--since +{}us --until +{}us", since_us.saturating_sub(1), until_us + 2)
            }
        };
        self.convert(&format!(
            "{window} --to perfetto -o {kind}-{}ms.pftrace",
            elapsed_ns / 1_000_000
        ))
    }

    pub(super) fn convert(&self, flags: &str) -> String {
        format!("tracewire convert {}{} {flags}", self.inputs, self.symbols)
    }

    pub(super) fn for_nothing(&self) -> String {
        let cause = match self.has_selection {
            true => {
                "The selection leaves nothing to rank. It tests the event that starts an interval, as `cat` prints that."
            }
            false => "There is nothing to rank.",
        };
        format!("{cause}\n  $ tracewire stats {}", self.inputs)
    }
}

fn word(path: &Path) -> Option<String> {
    let text = path.to_str()?;
    Some(format!("{}{}", if text.starts_with('-') { "./" } else { "" }, quoted(text)?))
}

/// One word for a shell, unless a terminal would not show it as it is.
pub(super) fn quoted(text: &str) -> Option<String> {
    shlex::try_quote(text).ok().filter(|_| printable(text) == text).map(Into::into)
}
