//! How far a run has come, drawn on standard error if that is a terminal.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tracewire_convert::input::Source;

#[derive(Clone, Debug)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    pub(crate) fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    pub(crate) fn shown() -> Self {
        // There is nothing to draw until a pass starts.
        Self(ProgressBar::no_length().with_style(style("")))
    }

    /// Starts a pass over the inputs, towards `len` bytes if that is known.
    pub(crate) fn start_pass(&self, name: &'static str, len: impl FnOnce() -> Option<u64>) {
        if self.0.is_hidden() {
            return;
        }
        let len = len();
        let template = match len {
            Some(_) => "{msg} {wide_bar} {bytes} of {total_bytes}, {eta} left",
            None => "{msg} {bytes}, {bytes_per_sec}",
        };
        self.start(name, template, len);
    }

    /// Has the bytes of `source` count towards the pass.
    pub(crate) fn counting<'a>(&self, source: Source<'a>) -> Source<'a> {
        let bar = self.0.clone();
        source.on_read(move |len| {
            bar.inc(len);
            Ok(())
        })
    }

    /// Shows that `work` goes on, though not how far it has come unless it counts its rows.
    pub(crate) fn writing<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.0.is_hidden() {
            self.start("writing", "{spinner} {msg}", None);
            self.0.enable_steady_tick(Duration::from_millis(100));
        }
        let outcome = work();
        self.clear();
        outcome
    }

    #[cfg(feature = "tables")]
    pub(crate) fn count_rows(&self, done: u64, total: u64) {
        if self.0.length().is_none() {
            let template = "{msg} {wide_bar} {human_pos} of {human_len} rows, {eta} left";
            self.start("writing", template, Some(total));
        }
        self.0.set_position(done);
    }

    /// Shows a line that `message` keeps up to date, in place of a bar.
    pub(crate) fn show(&self, message: impl FnOnce() -> String) {
        if self.0.is_hidden() {
            return;
        }
        if self.0.message().is_empty() {
            self.start("", "{spinner} {elapsed_precise} {wide_msg}", None);
        }
        self.0.set_message(message());
    }

    /// Takes the bar away while `print` runs.
    pub(crate) fn aside<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }

    pub(crate) fn clear(&self) {
        self.0.finish_and_clear();
    }

    fn start(&self, name: &'static str, template: &str, len: Option<u64>) {
        // Each step may draw, and must not show a mix of the old and the new.
        self.0.set_style(style(""));
        self.0.reset();
        len.map_or_else(|| self.0.unset_length(), |len| self.0.set_length(len));
        self.0.set_style(style(template));
        self.0.set_message(name);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}
