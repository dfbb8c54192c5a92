//! Reads inputs on a thread of their own, while Python goes on and can be interrupted.

use std::cell::RefCell;
use std::io;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tracewire_convert::analysis::Moment;
use tracewire_convert::formats::{Options, Report};
use tracewire_convert::input::Source;
use tracewire_convert::model::{Budget, Error, Fault, printable};
use tracewire_convert::{Reader, Survey};

use crate::inputs::{Input, Opened};
use crate::settings::Settings;

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// The result, unless the last of the problems has stopped the work.
pub(crate) type Outcome<T> = PyResult<(Option<T>, Vec<Problem>)>;

/// A warning, or a fault in an input.
#[derive(IntoPyObject)]
pub(crate) struct Problem {
    file: Option<String>,
    message: String,
    status: Option<&'static str>,
    name: Option<&'static str>,
    offset: Option<u64>,
}

impl Problem {
    pub(crate) fn warning(file: Option<String>, message: String) -> Self {
        let message = file
            .as_ref()
            .map_or(printable(&message), |file| printable(&format!("{file}: {message}")));
        Self { file, message, status: None, name: None, offset: None }
    }

    fn fault(file: Option<String>, fault: &Fault, offset: Option<u64>) -> Self {
        let (status, name) = (Some(fault.status().name()), Some(fault.name()));
        Self {
            status,
            name,
            offset,
            ..Self::warning(file, Error::Input(fault.clone()).to_string())
        }
    }
}

pub(crate) struct Job {
    inputs: Vec<Input>,
    options: Options,
    window: [Option<Moment>; 2],
    is_strict: bool,
    is_partial: bool,
    is_interrupted: Arc<AtomicBool>,
    /// The input that is being read.
    name: RefCell<Option<String>>,
    problems: RefCell<Vec<Problem>>,
}

/// After a signal it returns at once, and the thread ends at its next read.
pub(crate) fn run<T: Send + 'static>(
    py: Python<'_>,
    inputs: Vec<Input>,
    settings: &Settings,
    work: impl FnOnce(&Job) -> Result<Option<T>, Error> + Send + 'static,
) -> Outcome<T> {
    let (is_interrupted, caller) = (Arc::<AtomicBool>::default(), thread::current());
    let job = Job {
        inputs,
        options: settings.options()?,
        window: settings.window()?,
        is_strict: settings.strict,
        is_partial: settings.partial,
        is_interrupted: Arc::clone(&is_interrupted),
        name: RefCell::default(),
        problems: RefCell::default(),
    };
    let is_done = Arc::<AtomicBool>::default();
    let says_done = Arc::clone(&is_done);
    let worker = thread::Builder::new().spawn(move || {
        let result = work(&job);
        says_done.store(true, Relaxed);
        caller.unpark();
        (result, job.problems.take())
    })?;
    while !is_done.load(Relaxed) && !worker.is_finished() {
        py.detach(|| thread::park_timeout(SIGNAL_INTERVAL));
        py.check_signals().inspect_err(|_| is_interrupted.store(true, Relaxed))?;
    }
    let (result, mut problems) =
        py.detach(|| worker.join()).unwrap_or_else(|panic| resume_unwind(panic));
    match result {
        Ok(result) => Ok((result, problems)),
        Err(Error::Input(fault)) => {
            problems.push(Problem::fault(None, &fault, None));
            Ok((None, problems))
        }
        // An exception from a file object comes back as it was.
        Err(Error::Read(error) | Error::Write(error)) => Err(error.into()),
        Err(error) => Err(PyValueError::new_err(printable(&error.to_string()))),
    }
}

impl Job {
    pub(crate) fn options(&self) -> &Options {
        &self.options
    }

    pub(crate) fn budget(&self) -> &Budget {
        self.options.budget()
    }

    pub(crate) fn add(&self, problem: Problem) {
        self.problems.borrow_mut().push(problem);
    }

    pub(crate) fn check_signals(&self) -> Result<(), Error> {
        check(&self.is_interrupted).map_err(Error::Read)
    }

    /// Runs `step` on each trace. Gives back the reader, unless a fault has stopped it.
    pub(crate) fn read(
        &self,
        mut step: impl FnMut(&mut Reader<'_>, Source<'_>) -> Report,
    ) -> Result<Option<Reader<'_>>, Error> {
        let name = || self.name.borrow().clone();
        let mut reader = Reader::with_origins(self.windowed()?)
            .on_warning(move |warning| self.add(Problem::warning(name(), warning.to_string())));
        let is_whole = self.for_each(true, |source| {
            let report = step(&mut reader, source);
            let Some(error) = report.error else { return Ok(true) };
            let Some(fault) = error.fault() else { return Err(error) };
            self.add(Problem::fault(name(), fault, Some(report.offset)));
            Ok(self.is_partial || error.is_truncation() && !self.is_strict)
        })?;
        if is_whole && !self.is_partial {
            reader.check_conditions()?;
        }
        Ok(is_whole.then_some(reader))
    }

    /// All but a timestamp takes a first pass.
    fn windowed(&self) -> Result<Options, Error> {
        let mut options = self.options.clone();
        if !self.window.iter().flatten().all(|end| matches!(end, Moment::Trace(_))) {
            let mut survey = Survey::new(&options);
            self.for_each(false, |source| {
                survey.add(source);
                Ok(true)
            })?;
            let assumptions = survey.select(&mut options.selection, self.window)?;
            assumptions.into_iter().for_each(|warning| self.add(Problem::warning(None, warning)));
        }
        options.selection.check().map(|()| options)
    }

    /// Says whether `take` went on to the end.
    fn for_each(
        &self,
        warns: bool,
        mut take: impl FnMut(Source<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let mut take = |opened: Opened<'_>| match opened {
            Opened::Source { name, source, .. } => {
                self.check_signals()?;
                self.name.replace(Some(name));
                let is_interrupted = Arc::clone(&self.is_interrupted);
                take(source.on_read(move |_| check(&is_interrupted)))
            }
            Opened::Skipped(name, why) => {
                self.problems.borrow_mut().extend(warns.then(|| Problem::warning(Some(name), why)));
                Ok(true)
            }
        };
        self.inputs
            .iter()
            .try_fold(true, |goes_on, input| Ok(goes_on && input.open(&self.options, &mut take)?))
    }
}

fn check(is_interrupted: &AtomicBool) -> io::Result<()> {
    if is_interrupted.load(Relaxed) { Err(io::Error::other("interrupted")) } else { Ok(()) }
}
