//! Takes a command through its inputs, with the selection applied and the progress shown.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tracewire_convert::input::{FileId, Found};
use tracewire_convert::{Error, Filter, Options, Reader, Report, Source, Stats};

use crate::args;
use crate::files::{self, Argument};
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::window::Moment;

const NO_TRACE: &str = "this directory has no dial9 trace: no file in it is named like trace.bin, \
    or begins as a trace does";

/// The inputs of one command, and how to read them.
pub(crate) struct Job<'a> {
    pub(crate) outcome: Outcome,
    paths: &'a [PathBuf],
    selection: &'a args::Selection,
    reading: &'a args::Reading,
    /// The file that the run writes to, which it may not also read.
    output: RefCell<Option<FileId>>,
    /// Over the inputs so far.
    events: Cell<u64>,
    selected: Cell<u64>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        paths: &'a [PathBuf],
        selection: &'a args::Selection,
        reading: &'a args::Reading,
    ) -> Self {
        Self {
            outcome: Outcome::new(reading.strict),
            paths,
            selection,
            reading,
            output: files::id(Path::new("-"), "/dev/stdout").into(),
            events: Cell::new(0),
            selected: Cell::new(0),
        }
    }

    /// The same job, with a progress bar if standard error is a terminal.
    pub(crate) fn with_progress(mut self) -> Self {
        self.outcome.progress = Progress::shown();
        self
    }

    /// Says where the data goes, if not to standard output.
    pub(crate) fn set_output(&self, path: &Path) {
        self.outcome.set_output(path);
        self.output.replace(files::id(path, "/dev/stdout"));
    }

    /// Whether the inputs had an event that the selection passed, or a row of HDF5.
    pub(crate) fn has_selected_any(&self) -> bool {
        self.selected.get() > 0
    }

    /// Runs `step` on each input. A bad input does not stop the others, but an output that fails
    /// does. The outcome has the faults.
    pub(crate) fn for_each_input(&self, step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report) {
        let arguments = Vec::from_iter(self.paths.iter().map(|path| Argument::new(path)));
        let mut spools = Vec::new();
        let origin_ns = self.origin_ns(&arguments, &mut spools);
        let is_whole = match origin_ns.and_then(|origin_ns| self.options(origin_ns.unwrap_or(0))) {
            Ok(options) => self.read(arguments, spools, options, step).is_continue(),
            Err(error) => return self.outcome.fail(&error),
        };
        self.outcome.progress.clear();
        self.outcome.begin_all();
        if is_whole && self.events.get() > 0 && !self.has_selected_any() {
            self.outcome.say("warning", &"no event was selected");
        }
    }

    /// The options for inputs that may yet grow. A window counts from what they hold now.
    pub(crate) fn options_for_files(&self) -> Result<Options, Error> {
        let arguments = Vec::from_iter(self.paths.iter().map(|path| Argument::new(path)));
        let no_origin = || Error::Usage("there is no event yet for a + time to count from".into());
        self.options(self.origin_ns(&arguments, &mut Vec::new())?.ok_or_else(no_origin)?)
    }

    fn options(&self, origin_ns: u64) -> Result<Options, Error> {
        self.outcome.begin_all();
        Ok(self.reading.options(self.selection.filter(origin_ns)?))
    }

    fn read(
        &self,
        arguments: Vec<Argument<'_>>,
        spools: Vec<Option<File>>,
        options: Options,
        mut step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report,
    ) -> ControlFlow<()> {
        let (max_len, outcome) = (options.max_input_len, &self.outcome);
        let (mut reader, mut spools) = (outcome.reader(options), spools.into_iter());
        let mut read = |id: Option<&FileId>, source: Result<Source<'_>, Error>| {
            let source = match id {
                Some(id) if self.output.borrow().as_ref() == Some(id) => {
                    Err(Error::Usage("this input is also the output; write to another file".into()))
                }
                _ => source,
            };
            let error = source.map_or_else(Some, |source| {
                let report =
                    step(&mut reader, outcome.progress.counting(source.with_name(outcome.name())));
                self.events.set(self.events.get() + report.events);
                self.selected.set(self.selected.get() + report.selected);
                report.error
            });
            error.iter().for_each(|error| outcome.fail(error));
            if let Some(Error::Write(_)) = error {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        outcome.progress.start_pass("reading", || arguments.iter().map(Argument::size).sum());
        for argument in arguments {
            match (argument, spools.next().flatten()) {
                (Argument::One(path), spool) => {
                    outcome.begin(path);
                    let source =
                        spool.map_or_else(|| files::source(path), |copy| Ok(Source::new(copy)));
                    read(files::id(path, "/dev/stdin").as_ref(), source)?;
                }
                (Argument::Directory(directory, listing), _) => {
                    let opened = listing.copies.iter().flat_map(|copies| copies.open(max_len));
                    let mut has_trace = false;
                    for found in listing.trouble.into_iter().chain(opened) {
                        outcome.begin(found.path());
                        has_trace |= !matches!(found, Found::Skipped(..));
                        match found {
                            Found::Trace(file) => read(Some(file.id()), Ok(file.source()))?,
                            Found::Skipped(_, why) => outcome.say("warning", &why),
                            Found::Unreadable(_, error) => outcome.fail(&error),
                        }
                    }
                    if !has_trace {
                        outcome.begin(directory);
                        outcome.fail(&Error::Usage(NO_TRACE.to_owned()));
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// What the window counts from. No trace is in time order, so a relative time takes a pass of
    /// its own, which leaves faults to the next. `spools` gets a copy of each argument that is a pipe.
    fn origin_ns(
        &self,
        arguments: &[Argument<'_>],
        spools: &mut Vec<Option<File>>,
    ) -> Result<Option<u64>, Error> {
        if !self.selection.window().any(Moment::is_relative) {
            return Ok(Some(0));
        }
        let (options, progress) = (self.reading.options(Filter::default()), &self.outcome.progress);
        let (max_len, mut reader, mut stats) =
            (options.max_input_len, Reader::new(options), Stats::default());
        let mut read = |source: Source<'_>| _ = reader.read(progress.counting(source), &mut stats);
        progress.start_pass("finding the earliest event", || {
            arguments.iter().map(Argument::size).sum()
        });
        for argument in arguments {
            let mut spool = None;
            match argument {
                Argument::One(path) if files::is_pipe(path) => {
                    self.outcome.begin(path);
                    spool = Some(copy_as_it_is_read(path, &mut read)?);
                }
                Argument::One(path) => files::source(path).into_iter().for_each(&mut read),
                Argument::Directory(_, listing) => {
                    for found in listing.copies.iter().flat_map(|copies| copies.open(max_len)) {
                        if let Found::Trace(file) = found {
                            read(file.source());
                        }
                    }
                }
            }
            spools.push(spool);
        }
        Ok(stats.time_span_ns().map(|span| *span.start()))
    }
}

/// The copy ends where the reader's limits stopped it.
fn copy_as_it_is_read(path: &Path, read: impl FnOnce(Source<'_>)) -> Result<File, Error> {
    let pipe: Box<dyn Read + Send> = match files::is_stream(path) {
        true => Box::new(io::stdin()),
        false => Box::new(File::open(path).map_err(Error::Read)?),
    };
    let mut tee = Tee { pipe, copy: tempfile::tempfile().map_err(cannot_copy)?, failure: None };
    read(Source::new(&mut tee));
    tee.failure.map_or(Ok(()), Err)?;
    tee.copy.rewind().map_err(cannot_copy)?;
    Ok(tee.copy)
}

fn cannot_copy(error: io::Error) -> Error {
    Error::Usage(format!("a relative time needs a temporary copy of this input: {error}"))
}

struct Tee {
    pipe: Box<dyn Read + Send>,
    copy: File,
    failure: Option<Error>,
}

impl Read for Tee {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let copied = self.pipe.read(buffer).map_err(Error::Read).and_then(|len| {
            self.copy.write_all(&buffer[..len]).map_err(cannot_copy)?;
            Ok(len)
        });
        Ok(copied.unwrap_or_else(|error| {
            self.failure = Some(error);
            0
        }))
    }
}
