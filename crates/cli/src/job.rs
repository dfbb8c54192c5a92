//! Takes a command through its inputs, with the selection applied and the progress shown.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tracewire_convert::analysis::Moment;
use tracewire_convert::formats::{Options, Report, name_of};
use tracewire_convert::input::Source;
use tracewire_convert::input::{FileId, Found};
use tracewire_convert::model::{Bound, Error};
use tracewire_convert::{Reader, Survey};

use crate::args;
use crate::files::{self, Argument};
use crate::outcome::{Exit, Outcome};
use crate::progress::Progress;

const NO_TRACE: &str = "this directory has no dial9 trace or capture: no file in it is named like trace.bin, \
    or begins as a trace does";

/// The inputs of one command, and how to read them.
pub(crate) struct Job<'a> {
    pub(crate) outcome: Outcome,
    paths: &'a [PathBuf],
    /// Its filter has only those ends of the `window` that do not depend on the events.
    pub(crate) options: Options,
    window: [Option<Moment>; 2],
    /// The file that the run writes to, which it may not also read.
    output: RefCell<Option<FileId>>,
    /// Over the inputs so far.
    events: Cell<u64>,
    selected: Cell<u64>,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        paths: &'a [PathBuf],
        selection: &args::Selection,
        reading: &args::Reading,
    ) -> Self {
        let mut job = Self::with_options(paths, reading.options(selection));
        (job.outcome.is_strict, job.window) = (reading.strict, selection.window());
        job
    }

    /// A job that selects every event.
    pub(crate) fn with_options(paths: &'a [PathBuf], options: Options) -> Self {
        Self {
            outcome: Outcome::new(false),
            paths,
            options,
            window: [None; 2],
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

    /// Runs `step` on each input. A bad input does not stop the others, but an output that fails
    /// does. The outcome has the faults.
    pub(crate) fn for_each_input(&self, step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report) {
        self.read_with(Reader::new, step);
        self.warn_if_none_selected();
    }

    pub(crate) fn warn_if_none_selected(&self) {
        if self.events.get() > 0 && self.selected.get() == 0 && self.outcome.exit() != Exit::Trouble
        {
            self.outcome.say("warning", &"no event was selected");
        }
    }

    /// The same with a reader from `new_reader`, which is given back unless the window is refused.
    pub(crate) fn read_with<'j>(
        &'j self,
        new_reader: fn(Options) -> Reader<'j>,
        step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report,
    ) -> Option<Reader<'j>> {
        let arguments = Vec::from_iter(self.paths.iter().map(|path| Argument::new(path)));
        let mut spools = Vec::new();
        // No trace is in time order, so all but a timestamp takes a pass of its own.
        let options = match self.window.iter().flatten().all(|end| matches!(end, Moment::Trace(_)))
        {
            true => in_order(self.options.clone()),
            false => self.survey(&arguments, &mut spools).and_then(|survey| self.windowed(survey)),
        };
        let options = options.inspect_err(|error| self.outcome.fail(error)).ok()?;
        let mut reader =
            new_reader(options).on_warning(|warning| self.outcome.say("warning", warning));
        _ = self.read(arguments, spools, &mut reader, step);
        self.outcome.progress.clear();
        self.outcome.begin_all();
        // After a fault, the field may be in what was not read.
        if let (Exit::Done, Err(error)) = (self.outcome.exit(), reader.check_conditions()) {
            self.outcome.fail(&error);
        }
        Some(reader)
    }

    /// The options for inputs that may yet grow. A window counts from what they hold now.
    pub(crate) fn options_for_files(&self) -> Result<Options, Error> {
        // A date needs no first pass here, as each file's anchors come as it is read.
        let is_fixed = self.window.iter().flatten().all(|end| end.bound().is_some());
        if is_fixed && self.options.filter.conditions.is_empty() {
            return in_order(self.options.clone());
        }
        let arguments = Vec::from_iter(self.paths.iter().map(|path| Argument::new(path)));
        let survey = self.survey(&arguments, &mut Vec::new())?;
        if let Err(error) = survey.check_conditions() {
            self.outcome.say("warning", &format_args!("so far, {error}"));
        }
        match is_fixed {
            true => in_order(self.options.clone()),
            false if survey.has_times() => self.windowed(survey),
            false => {
                Err(Error::Usage("there is no event yet for a + or - time to count from".into()))
            }
        }
    }

    fn read(
        &self,
        arguments: Vec<Argument<'_>>,
        spools: Vec<Option<File>>,
        reader: &mut Reader<'_>,
        mut step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report,
    ) -> ControlFlow<()> {
        let (max_len, outcome, mut spools) =
            (self.options.max_input_len, &self.outcome, spools.into_iter());
        let mut read = |id: Option<&FileId>, source: Result<Source<'_>, Error>| {
            let source = match id {
                Some(id) if self.output.borrow().as_ref() == Some(id) => {
                    Err(Error::Usage("this input is also the output; write to another file".into()))
                }
                _ => source,
            };
            let error = source.map_or_else(Some, |source| {
                let report =
                    step(reader, outcome.progress.counting(source.with_name(outcome.name())));
                self.events.set(self.events.get() + report.events);
                self.selected.set(self.selected.get() + report.selected);
                outcome.skipped(report.skipped);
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
                    let opened =
                        listing.copies.iter().flat_map(|copies| copies.open(max_len, name_of));
                    let mut has_trace = false;
                    for found in listing.trouble.into_iter().chain(opened) {
                        let found =
                            if self.options.recover { found.skipping_zeros() } else { found };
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

    /// A first pass, which leaves faults to the next. `spools` gets a copy of each argument that is a pipe.
    fn survey(
        &self,
        arguments: &[Argument<'_>],
        spools: &mut Vec<Option<File>>,
    ) -> Result<Survey, Error> {
        let (max_len, mut survey) = (self.options.max_input_len, Survey::new(&self.options));
        let progress = &self.outcome.progress;
        let mut read = |source: Source<'_>| survey.add(progress.counting(source));
        progress.start_pass("finding the window", || arguments.iter().map(Argument::size).sum());
        for argument in arguments {
            let mut spool = None;
            match argument {
                Argument::One(path) if files::is_pipe(path) => {
                    self.outcome.begin(path);
                    let name = self.outcome.name();
                    spool = Some(copy_as_it_is_read(path, |source| read(source.with_name(name)))?);
                }
                Argument::One(path) => files::source(path).into_iter().for_each(&mut read),
                Argument::Directory(_, listing) => {
                    for found in
                        listing.copies.iter().flat_map(|copies| copies.open(max_len, name_of))
                    {
                        if let Found::Trace(file) = found {
                            read(file.source());
                        }
                    }
                }
            }
            spools.push(spool);
        }
        self.outcome.begin_all();
        Ok(survey)
    }

    /// The options with their whole window.
    fn windowed(&self, survey: Survey) -> Result<Options, Error> {
        let mut options = self.options.clone();
        for assumption in survey.select(&mut options.filter, self.window)? {
            self.outcome.say("warning", &assumption);
        }
        in_order(options)
    }
}

fn in_order(options: Options) -> Result<Options, Error> {
    let (since, until) = match (options.filter.since, options.filter.until) {
        (Some(Bound::Trace(since)), Some(Bound::Trace(until))) => (since.into(), until.into()),
        (Some(Bound::Wall(since)), Some(Bound::Wall(until))) => (since, until),
        _ => (0, 0),
    };
    if since > until {
        return Err(Error::Usage(format!("--since ({since}) is later than --until ({until})")));
    }
    Ok(options)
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
    Error::Usage(format!("this window needs a temporary copy of this input: {error}"))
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
