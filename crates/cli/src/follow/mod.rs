//! `cat --follow`: prints events as dial9 writes, seals, compresses and evicts its files.
//!
//! A file that grows has a thread to itself, so that a killed writer's file holds up no other.

mod growing;
mod print;
mod segment;

use std::collections::{HashMap, HashSet};
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tracewire_convert::{Error, Options};

use crate::files;
use crate::job::Job;
use crate::outcome::{Exit, Outcome};
use segment::Segment;

/// How long to wait before looking at the files again.
const PAUSE: Duration = Duration::from_millis(100);

/// Goes on until the output is closed, or until all `paths` are files that have ended.
pub(crate) fn follow(job: &Job<'_>, paths: &[PathBuf]) -> Exit {
    let outcome = &job.outcome;
    let (mut directories, mut named) = (Vec::new(), Vec::new());
    for path in paths {
        outcome.begin(path);
        if path.is_dir() {
            directories.push(Directory::new(path));
        } else if path.is_file() && !files::is_stream(path) {
            named.push(Segment::named(path));
        } else {
            outcome.fail(&match path.metadata() {
                Err(error) if !files::is_stream(path) => Error::Read(error),
                _ => Error::Usage("a pipe cannot be followed beside files".to_owned()),
            });
            return outcome.exit();
        }
    }
    match job.options_for_files() {
        Ok(options) => _ = watch(&mut directories, &mut named, &options, outcome),
        Err(error) => outcome.fail(&error),
    }
    outcome.exit()
}

fn watch(
    directories: &mut [Directory],
    named: &mut Vec<Segment>,
    options: &Options,
    outcome: &Outcome,
) -> ControlFlow<()> {
    loop {
        named.iter_mut().try_for_each(|segment| segment.advance(options, outcome))?;
        named.retain(|segment| !segment.has_ended());
        directories.iter_mut().try_for_each(|directory| directory.advance(options, outcome))?;
        if named.is_empty() && directories.is_empty() {
            return ControlFlow::Continue(());
        }
        std::thread::sleep(PAUSE);
    }
}

struct Directory {
    path: PathBuf,
    /// By path without the ending.
    segments: HashMap<PathBuf, Segment>,
    /// The highest number so far in each series of files, such as `trace` for `trace.7.bin`.
    highest: HashMap<PathBuf, u64>,
}

impl Directory {
    fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), segments: HashMap::new(), highest: HashMap::new() }
    }

    fn advance(&mut self, options: &Options, outcome: &Outcome) -> ControlFlow<()> {
        let traces = match files::traces_in(&self.path) {
            Ok(traces) => traces,
            // A directory was removed while it was being listed.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => {
                outcome.begin(&self.path);
                outcome.fail(&Error::Read(error));
                return ControlFlow::Break(());
            }
        };
        let stems =
            Vec::from_iter(traces.iter().filter_map(|path| Some(files::split_stage(path)?.0)));
        // A listing can miss a file that is being renamed, so each segment looks for itself.
        let listed = HashSet::<&PathBuf>::from_iter(&stems);
        for (_, segment) in self.segments.iter_mut().filter(|(stem, _)| !listed.contains(stem)) {
            segment.advance(options, outcome)?;
        }
        self.segments.retain(|stem, segment| listed.contains(stem) || !segment.is_gone());
        for stem in &stems {
            if !self.segments.contains_key(stem) {
                self.check_for_gap(stem, outcome);
            }
            let segment = self.segments.entry(stem.clone()).or_insert_with(|| Segment::of(stem));
            segment.advance(options, outcome)?;
        }
        ControlFlow::Continue(())
    }

    /// A reader that falls behind can find that dial9 has evicted files which it never saw.
    fn check_for_gap(&mut self, stem: &Path, outcome: &Outcome) {
        let number = stem.extension().and_then(|number| number.to_str()?.parse::<u64>().ok());
        let Some(number) = number else { return };
        let highest = self.highest.entry(stem.with_extension("")).or_insert(number);
        let missing = number.saturating_sub(*highest).saturating_sub(1);
        *highest = number.max(*highest);
        if missing > 0 && Segment::of(&stem.with_extension((number - 1).to_string())).is_gone() {
            outcome.begin(stem);
            let gap = format_args!("{missing} of the files before this one were removed unread");
            outcome.say("warning", &gap);
        }
    }
}
