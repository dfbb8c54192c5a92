//! Follows files and directories as dial9 writes, seals, compresses and evicts its traces.
//!
//! Each look lists the files as any other command does, and so takes the fullest copy of each
//! trace. What has been [shown](shown) of a trace outlives its files: when a file changes other
//! than by growing, it is read again from its start, and only the events that are new come out.

mod decoder;
mod growing;
mod places;
mod shown;
mod trace;

use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::formats::Options;
use crate::input::{Copies, Found, TraceFile};
use crate::model::Error;
use decoder::Decoders;
use places::Places;
use shown::Recent;
use trace::Trace;

/// How many traces are remembered after their files have gone, in case they come back.
const MAX_LOST: usize = 1024;

/// Takes what a [`Follower`] finds.
pub trait Watcher {
    /// Takes JSON lines as `cat` prints them, in pieces. A line is never broken by another.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Hears of a soft fault, a gap, or something that is left out.
    fn warn(&mut self, path: &Path, warning: &str);

    /// Hears what stopped the reading of a file. The others go on.
    fn fail(&mut self, path: &Path, error: &Error);
}

/// Gives each event of some files and directories once, as it arrives.
///
/// Only an error from [`Watcher::write`] makes a look fail.
#[derive(Debug)]
pub struct Follower {
    options: Options,
    places: Places,
    /// By stem.
    groups: HashMap<PathBuf, Group>,
    /// The traces that have no file now, oldest first.
    lost: VecDeque<Trace>,
    decoders: Decoders,
    recent: Recent,
}

/// The traces that some copies held when they were last read.
#[derive(Debug)]
struct Group {
    copies: Copies,
    /// Whether any later change is sure to show in the files' versions.
    is_settled: bool,
    traces: Vec<Trace>,
}

impl Follower {
    /// Follows each directory for good, and each file until it is sealed, renamed or removed.
    pub fn new(paths: &[PathBuf], options: Options) -> Self {
        Self {
            options,
            places: Places::new(paths),
            groups: HashMap::new(),
            lost: VecDeque::new(),
            decoders: Decoders::default(),
            recent: Recent::default(),
        }
    }

    /// Whether there is nothing left to follow.
    pub fn has_ended(&self) -> bool {
        self.places.is_empty() && self.groups.is_empty()
    }

    /// Reads on in the files that have grown of late. Its cost does not depend on the others.
    pub fn look_at_growing_files(&mut self, watcher: &mut dyn Watcher) -> io::Result<()> {
        self.decoders.read_on(watcher)
    }

    /// Lists all the files, and reads whatever is new. Returns how long the listing took.
    pub fn look(&mut self, watcher: &mut dyn Watcher) -> io::Result<Duration> {
        // A file that has been removed can still be read to its end through its handle.
        self.decoders.read_on(watcher)?;
        let start = Instant::now();
        let mut before = std::mem::take(&mut self.groups);
        let mut changed = Vec::new();
        for copies in self.places.list(watcher) {
            match before.remove_entry(copies.stem()) {
                Some((stem, group)) if group.is_settled && group.copies == copies => {
                    group.traces.iter().for_each(|trace| trace.rest(watcher));
                    self.groups.insert(stem, group);
                }
                group => {
                    self.lost.extend(group.into_iter().flat_map(|(_, group)| group.traces));
                    changed.push(copies);
                }
            }
        }
        let listing_time = start.elapsed();
        self.lost.extend(before.into_values().flat_map(|group| group.traces));
        for copies in changed {
            self.read_group(copies, watcher)?;
        }
        for trace in self.lost.iter().filter(|trace| !trace.is_lost()) {
            self.decoders.end(trace, watcher)?;
            trace.lose(watcher);
        }
        self.lost.drain(..self.lost.len().saturating_sub(MAX_LOST));
        Ok(listing_time)
    }

    fn read_group(&mut self, copies: Copies, watcher: &mut dyn Watcher) -> io::Result<()> {
        let (is_settled, mut traces) = (copies.is_settled(), Vec::new());
        for found in copies.open(self.options.max_input_len) {
            match found {
                Found::Trace(file) => traces.push(self.read_file(&file, &copies, watcher)?),
                trouble => self.places.report(trouble, watcher),
            }
        }
        self.groups.insert(copies.stem().to_owned(), Group { copies, is_settled, traces });
        Ok(())
    }

    fn read_file(
        &mut self,
        file: &TraceFile,
        copies: &Copies,
        watcher: &mut dyn Watcher,
    ) -> io::Result<Trace> {
        let is_named = self.places.is_named(file.path());
        let continued = self.decoders.continue_in(file, watcher)?;
        let trace = match &continued {
            Some(trace) => self.claim(|lost| lost == trace).unwrap_or_else(|| trace.clone()),
            None => {
                let first_event = shown::first_event(file, &self.options);
                let known = self.claim(|lost| lost.may_be_in(file, copies, first_event));
                known.unwrap_or_else(|| Trace::new(file))
            }
        };
        trace.move_to(file, is_named);
        if continued.is_none() {
            self.decoders.start(&trace, file, &self.options, watcher)?;
        }
        if !trace.is_growing() {
            self.decoders.end(&trace, watcher)?;
        }
        if is_named && trace.has_failed() {
            self.places.give_up(file.path());
        }
        self.recent.note(trace.shown());
        Ok(trace)
    }

    /// Takes the latest of the traces with no file that `is_wanted`.
    fn claim(&mut self, is_wanted: impl Fn(&Trace) -> bool) -> Option<Trace> {
        self.lost.remove(self.lost.iter().rposition(is_wanted)?)
    }
}
