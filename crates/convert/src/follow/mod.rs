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

use crate::formats::{self, Options};
use crate::input::{Copies, Found, TraceFile, display_name};
use crate::model::Error;
use decoder::{Decoders, MAX_HANDLES, Printing};
use places::Places;
use shown::{Opening, Recent};
use trace::Trace;

/// How many traces are remembered after their files have gone, in case they come back.
const MAX_LOST: usize = 1024;

/// Takes what a [`Follower`] finds.
pub trait Watcher {
    /// Takes lines as `cat` prints them, in pieces. A line is never broken by another.
    fn write(&mut self, bytes: &[u8]) -> io::Result<()>;

    /// Hears of a soft fault, a gap, or something that is left out.
    fn warn(&mut self, path: &Path, warning: &str);

    /// Hears what stopped the reading of a file. The others go on.
    fn fail(&mut self, path: &Path, error: &Error);
}

/// Gives each event of some files and directories once, as it arrives.
///
/// A look fails only if [`Watcher::write`] does, or a decoder's thread.
#[derive(Debug)]
pub struct Follower {
    printing: Printing,
    places: Places,
    /// By stem.
    groups: HashMap<PathBuf, Group>,
    /// The traces that have no file now, oldest first.
    lost: VecDeque<Trace>,
    /// By first event, the longest of the traces that earlier looks have found.
    originals: HashMap<u64, Trace>,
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
            printing: Printing { options, is_text: false },
            places: Places::new(paths),
            groups: HashMap::new(),
            lost: VecDeque::new(),
            originals: HashMap::new(),
            decoders: Decoders::default(),
            recent: Recent::default(),
        }
    }

    /// The same follower, printing as [`TextLines`](crate::outputs::TextLines) does if `is_text`.
    #[must_use]
    pub fn with_text(mut self, is_text: bool) -> Self {
        self.printing.is_text = is_text;
        self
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
        if !changed.is_empty() {
            self.index_originals();
        }
        // Of many files, the older are likely to be idle, and get a decoder only once they grow.
        let mut times = Vec::from_iter(changed.iter().map(Copies::modified));
        times.sort_unstable();
        let idle_before = times.into_iter().nth_back(MAX_HANDLES - 1).flatten();
        for copies in changed {
            let is_idle = copies.modified() < idle_before;
            self.read_group(copies, is_idle, watcher)?;
        }
        for trace in self.lost.iter().filter(|trace| !trace.is_lost()) {
            self.decoders.end(trace, watcher)?;
            trace.lose(watcher);
        }
        self.lost.drain(..self.lost.len().saturating_sub(MAX_LOST));
        Ok(listing_time)
    }

    fn read_group(
        &mut self,
        copies: Copies,
        is_idle: bool,
        watcher: &mut dyn Watcher,
    ) -> io::Result<()> {
        let (is_settled, mut traces) = (copies.is_settled(), Vec::new());
        for found in copies.open(self.printing.options.max_input_len, formats::name_of) {
            match found {
                Found::Trace(file) => {
                    traces.push(self.read_file(&file, &copies, is_idle, watcher)?)
                }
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
        is_idle: bool,
        watcher: &mut dyn Watcher,
    ) -> io::Result<Trace> {
        let is_named = self.places.is_named(file.path());
        let trace = if let Some(trace) = self.decoders.continue_in(file, watcher)? {
            self.claim(|lost| *lost == trace);
            trace.move_to(file, is_named);
            if !trace.is_growing() {
                self.decoders.end(&trace, watcher)?;
            }
            trace
        } else {
            let Opening { first_event, is_stream } = shown::opening(file, &self.printing.options);
            let known = self.claim(|lost| lost.may_be_in(file, copies, first_event));
            let is_worth_waiting = is_stream && (known.is_some() || !is_idle);
            let trace = known.unwrap_or_else(|| self.new_trace(file, first_event, watcher));
            trace.move_to(file, is_named);
            if trace.is_growing() && is_worth_waiting {
                self.decoders.start(&trace, file, &self.printing, watcher)?;
            } else {
                self.decoders.read_to_end(&trace, file, &self.printing, watcher)?;
            }
            trace
        };
        if is_named && trace.has_failed() {
            self.places.give_up(file.path());
        }
        self.recent.note(trace.shown());
        Ok(trace)
    }

    fn index_originals(&mut self) {
        let present = self.groups.values().flat_map(|group| &group.traces);
        let mut traces = Vec::from_iter(present.chain(&self.lost));
        traces.sort_by_cached_key(|trace| trace.shown().lock().count());
        let entry = |trace: &Trace| Some((trace.shown().lock().first_event()?, trace.clone()));
        self.originals = traces.into_iter().filter_map(entry).collect();
    }

    /// A file that is moved and compressed between two looks keeps neither its id nor its stem, so
    /// only its events tell that it is not new.
    fn new_trace(
        &self,
        file: &TraceFile,
        first_event: Option<u64>,
        watcher: &mut dyn Watcher,
    ) -> Trace {
        let trace = Trace::new(file);
        let Some(original) = first_event.and_then(|first| self.originals.get(&first)) else {
            return trace;
        };
        let path = original.path();
        let in_its_place = TraceFile::open(&path).ok().flatten();
        if in_its_place.is_none_or(|old| {
            shown::opening(&old, &self.printing.options).first_event != first_event
        }) {
            trace.inherit(original);
        } else if path.file_name() == file.path().file_name() {
            // A move to another file system copies first, and removes later.
            trace.inherit(original);
            let name = display_name(&path);
            trace.warn(
                format!(
                    "this begins as {name} does; if it is a copy, only what it adds is printed"
                ),
                watcher,
            );
        }
        trace
    }

    /// Takes the latest of the traces with no file that `is_wanted`.
    fn claim(&mut self, is_wanted: impl Fn(&Trace) -> bool) -> Option<Trace> {
        self.lost.remove(self.lost.iter().rposition(is_wanted)?)
    }
}
