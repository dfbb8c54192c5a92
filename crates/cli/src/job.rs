//! Takes a command through its inputs, with the selection applied and the progress shown.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use tracewire_convert::analysis::Moment;
use tracewire_convert::formats::{Options, Report, name_of};
use tracewire_convert::input::Source;
use tracewire_convert::input::{FileId, Found};
use tracewire_convert::model::Error;
use tracewire_convert::{Reader, Survey};

use crate::args;
use crate::files::{self, Argument};
use crate::outcome::{Exit, Outcome, input_name};
use crate::progress::Progress;

/// Each takes a handle, of which a process may have few.
const MAX_OPEN_INPUTS: usize = 8;

/// What is done for one path.
enum Turn {
    Read(Source<'static>),
    Warn(String),
    Fail(Error),
}

/// The inputs of one command, and how to read them.
pub(crate) struct Job<'a> {
    pub(crate) outcome: Outcome,
    paths: &'a [PathBuf],
    /// Its selection has only those ends of the `window` that do not depend on the events.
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
        job.outcome.has_reading_flags = true;
        job
    }

    /// A job that selects every event.
    pub(crate) fn with_options(paths: &'a [PathBuf], options: Options) -> Self {
        Self {
            outcome: Outcome::new(),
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
            true => self.options.selection.check().map(|()| self.options.clone()),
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
        if is_fixed && self.options.selection.conditions.is_empty() {
            return self.options.selection.check().map(|()| self.options.clone());
        }
        let arguments = Vec::from_iter(self.paths.iter().map(|path| Argument::new(path)));
        let survey = self.survey(&arguments, &mut Vec::new())?;
        if let Err(error) = survey.check_conditions() {
            self.outcome.say("warning", &format_args!("so far, {error}"));
        }
        match is_fixed {
            true => self.options.selection.check().map(|()| self.options.clone()),
            false if survey.has_times() => self.windowed(survey),
            false => {
                Err(Error::Usage("there is no event yet for a + or - time to count from".into()))
            }
        }
    }

    /// The next few inputs are opened before their turn, so that they decompress meanwhile.
    fn read(
        &self,
        arguments: Vec<Argument<'_>>,
        spools: Vec<Option<File>>,
        reader: &mut Reader<'_>,
        mut step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report,
    ) -> ControlFlow<()> {
        let (outcome, budget) = (&self.outcome, self.options.budget());
        outcome.progress.start_pass("reading", || arguments.iter().map(Argument::size).sum());
        let mut read = |(path, turn): (PathBuf, Turn)| {
            outcome.begin(&path);
            let error = match turn {
                Turn::Read(source) => {
                    let report = step(reader, source);
                    self.events.set(self.events.get() + report.events);
                    self.selected.set(self.selected.get() + report.selected);
                    outcome.skipped(report.skipped);
                    report.error
                }
                Turn::Warn(why) => {
                    outcome.say("warning", &why);
                    None
                }
                Turn::Fail(error) => Some(error),
            };
            error.iter().for_each(|error| outcome.fail(error));
            if let Some(Error::Write(_)) = error {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let (mut queue, mut spools) = (VecDeque::new(), spools.into_iter());
        // `ahead` is how many may wait afterwards.
        let mut enqueue = |turn: Option<(PathBuf, Turn)>, ahead: usize| {
            queue.extend(turn);
            let due = queue.len().saturating_sub(ahead);
            queue.drain(..due).try_for_each(&mut read)
        };
        let ahead = budget.jobs().min(MAX_OPEN_INPUTS) - 1;
        for argument in arguments {
            match (argument, spools.next().flatten()) {
                (Argument::One(path), spool) => {
                    // To open a pipe may be to wait for its writer.
                    let ahead = if files::is_pipe(path) { 0 } else { ahead };
                    enqueue(None, ahead)?;
                    let source =
                        spool.map_or_else(|| files::source(path), |copy| Ok(Source::new(copy)));
                    enqueue(
                        Some(self.turn(path, files::id(path, "/dev/stdin").as_ref(), source)),
                        ahead,
                    )?;
                }
                (Argument::Directory(mut listing), _) => {
                    let Options { max_input_len, recover, .. } = self.options;
                    for found in listing.open_all(max_input_len, recover, name_of) {
                        let path = found.path().to_owned();
                        let turn = match found {
                            Found::Trace(file) => {
                                self.turn(&path, Some(file.id()), Ok(file.source()))
                            }
                            Found::Tree(tree) => self.turn(&path, None, Ok(tree.source())),
                            Found::Skipped(_, why) => (path, Turn::Warn(why.to_string())),
                            Found::Unreadable(_, error) => (path, Turn::Fail(error)),
                        };
                        enqueue(Some(turn), ahead)?;
                    }
                }
            }
        }
        enqueue(None, 0)
    }

    fn turn(
        &self,
        path: &Path,
        id: Option<&FileId>,
        source: Result<Source<'static>, Error>,
    ) -> (PathBuf, Turn) {
        let turn = match source {
            _ if id.is_some() && self.output.borrow().as_ref() == id => Turn::Fail(Error::Usage(
                "this input is also the output; write to another file".into(),
            )),
            Ok(source) => {
                let source = self.outcome.progress.counting(source.with_name(input_name(path)));
                Turn::Read(source.begin(self.options.max_input_len, self.options.budget()))
            }
            Err(error) => Turn::Fail(error),
        };
        (path.to_owned(), turn)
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
                Argument::Directory(listing) => {
                    for found in listing.open(max_len, name_of) {
                        match found {
                            Found::Trace(file) => read(file.source()),
                            Found::Tree(tree) => read(tree.source()),
                            Found::Skipped(..) | Found::Unreadable(..) => {}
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
        for assumption in survey.select(&mut options.selection, self.window)? {
            self.outcome.say("warning", &assumption);
        }
        options.selection.check().map(|()| options)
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
