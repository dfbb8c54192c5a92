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
}

impl Hints {
    pub(super) fn new(args: &args::Report) -> Self {
        let files = &args.inputs.files;
        let can_repeat = files.len() <= MAX_FILES && !files.iter().any(|path| files::is_pipe(path));
        let words =
            files.iter().map(|path| word(path)).collect::<Option<Vec<_>>>().filter(|_| can_repeat);
        let mut inputs = words.map_or("FILE...".to_owned(), |words| words.join(" "));
        inputs.extend(args.reading.format.map(|format| format!(" --format {}", format.name())));
        inputs.extend(args.reading.recover.then_some(" --recover"));
        let directories = args.symbols.directories.iter();
        let mut symbols = String::from_iter(
            directories.map(|path| format!(" --symbols {}", word(path).unwrap_or("DIR".into()))),
        );
        symbols.extend(args.symbols.no_symbols.then_some(" --no-symbols"));
        Self { inputs, symbols }
    }

    /// Timestamps mean the same only within one process.
    pub(super) fn timeline(&self, kind: &str, interval: &Longest, is_one_process: bool) -> String {
        let Longest { start_ns, elapsed_ns, duration_ns, .. } = *interval;
        let window = match is_one_process {
            true => format!("--since {start_ns} --until {}", start_ns + duration_ns),
            false => format!(
                "--since +{elapsed_ns}ns --until +{}ns",
                elapsed_ns.saturating_add(duration_ns)
            ),
        };
        self.convert(&format!("{window} --to perfetto -o {kind}.pftrace"))
    }

    pub(super) fn convert(&self, flags: &str) -> String {
        format!("tracewire convert {}{} {flags}", self.inputs, self.symbols)
    }

    pub(super) fn stats(&self) -> String {
        format!("tracewire stats {}", self.inputs)
    }
}

/// A path has none if a terminal would not show it as it is.
fn word(path: &Path) -> Option<String> {
    let text = path.to_str().filter(|text| printable(text) == *text)?;
    let prefix = if text.starts_with('-') { "./" } else { "" };
    Some(format!("{prefix}{}", shlex::try_quote(text).ok()?))
}
