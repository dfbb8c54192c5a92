//! Takes a command through its inputs, with the selection applied and the progress shown.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use tracewire_convert::{Consumer, Error, Filter, Input, Options, Reader, Report, Stats};

use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::window::Moment;
use crate::{args, files};

/// The inputs of one command, and how to read them.
pub(crate) struct Job<'a> {
    pub(crate) outcome: Outcome,
    paths: &'a [PathBuf],
    selection: &'a args::Selection,
    reading: &'a args::Reading,
}

/// Copies of the inputs that can be read only once.
type Spools = HashMap<PathBuf, File>;

impl<'a> Job<'a> {
    pub(crate) fn new(
        inputs: &'a args::Inputs,
        selection: &'a args::Selection,
        reading: &'a args::Reading,
    ) -> Self {
        Self { outcome: Outcome::new(reading.strict), paths: &inputs.files, selection, reading }
    }

    /// The same job, with a progress bar if standard error is a terminal.
    pub(crate) fn with_progress(mut self) -> Self {
        self.outcome.progress = Progress::shown();
        self
    }

    /// Hands the selected events of every input to `consumer`.
    pub(crate) fn read(&self, consumer: &mut dyn Consumer) {
        self.for_each_input(|reader, input| reader.read(input, consumer));
    }

    /// Runs `step` on each input. The outcome has the faults.
    pub(crate) fn for_each_input(
        &self,
        mut step: impl FnMut(&mut Reader<'_>, Input<'_>) -> Report,
    ) {
        let mut spools = Spools::new();
        match self.options(&mut spools) {
            Ok(options) => {
                let mut reader = self.outcome.reader(options);
                self.start_pass("reading");
                self.outcome.for_each_file(self.paths, |path| {
                    Ok(step(&mut reader, self.open(path, &spools)?.with_name(self.outcome.name())))
                });
            }
            Err(error) => self.outcome.fail(&error),
        }
        self.outcome.progress.clear();
    }

    /// The options for inputs that may yet grow. A window counts from what they hold now.
    pub(crate) fn options_for_files(&self) -> Result<Options, Error> {
        let no_origin = || Error::Usage("there is no event yet for a + time to count from".into());
        let origin_ns = self.origin_ns(&mut Spools::new())?.ok_or_else(no_origin)?;
        Ok(self.reading.options(self.selection.filter(origin_ns)?))
    }

    fn options(&self, spools: &mut Spools) -> Result<Options, Error> {
        let origin_ns = self.origin_ns(spools)?.unwrap_or(0);
        Ok(self.reading.options(self.selection.filter(origin_ns)?))
    }

    /// What the window counts from.
    fn origin_ns(&self, spools: &mut Spools) -> Result<Option<u64>, Error> {
        let is_relative = self.selection.window().any(Moment::is_relative);
        let origin_ns = if is_relative { self.earliest_ns(spools)? } else { Some(0) };
        self.outcome.begin_all();
        Ok(origin_ns)
    }

    /// No trace is in time order, so this takes a pass of its own. It leaves faults to the next.
    fn earliest_ns(&self, spools: &mut Spools) -> Result<Option<u64>, Error> {
        let mut reader = Reader::new(self.reading.options(Filter::default()));
        let mut stats = Stats::default();
        self.start_pass("finding the earliest event");
        for path in self.files() {
            self.outcome.begin(&path);
            if files::len(&path).is_none() {
                let Ok(source) = files::source(&path) else { continue };
                let spool = tempfile::tempfile().map_err(cannot_spool)?;
                let mut tee = Tee { source, copy: &spool, failure: None };
                _ = reader.read(Input::new(self.outcome.progress.counting(&mut tee)), &mut stats);
                tee.failure.map_or(Ok(()), Err)?;
                spools.entry(path).or_insert(spool);
            } else if let Ok(input) = self.open(&path, spools) {
                _ = reader.read(input, &mut stats);
            }
        }
        Ok(stats.time_span_ns().map(|span| *span.start()))
    }

    fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.paths.iter().flat_map(|path| files::expand(path).unwrap_or_default())
    }

    fn open<'s>(&self, path: &Path, spools: &'s Spools) -> Result<Input<'s>, Error> {
        let Some(mut spool) = spools.get(path) else { return self.outcome.open(path) };
        spool.rewind().map_err(Error::Read)?;
        Ok(Input::new(self.outcome.progress.counting(spool)))
    }

    fn start_pass(&self, name: &'static str) {
        self.outcome.progress.start_pass(name, || self.files().map(|path| files::len(&path)).sum());
    }
}

fn cannot_spool(error: io::Error) -> Error {
    Error::Usage(format!("a + time needs a temporary copy of this input: {error}"))
}

/// Copies what is read, so that the copy ends where the reader's limits stopped it.
struct Tee<'a> {
    source: Box<dyn Read + Send>,
    copy: &'a File,
    failure: Option<Error>,
}

impl Read for Tee<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let copied = self.source.read(buffer).map_err(Error::Read).and_then(|len| {
            io::Write::write_all(&mut self.copy, &buffer[..len]).map_err(cannot_spool)?;
            Ok(len)
        });
        Ok(copied.unwrap_or_else(|error| {
            self.failure = Some(error);
            0
        }))
    }
}
