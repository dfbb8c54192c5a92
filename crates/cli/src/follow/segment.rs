//! One trace, through all the names and forms that dial9 gives it.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::io::{self, Seek};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread::{self, JoinHandle};
use std::time::SystemTime;

use tracewire_convert::{Error, Input, Options, Status};

use super::growing::{Growing, Opening};
use super::print::{self, Shown};
use crate::files::{self, STAGES};
use crate::outcome::Outcome;

pub(super) struct Segment {
    /// The name under which it grows, and then its later ones. Looking in this order never misses
    /// it, and leaves the `.gz` file alone until that is whole.
    names: Vec<PathBuf>,
    follower: Option<JoinHandle<Pass>>,
    opening: Opening,
    shown: Shown,
    /// What the last pass read. While the file is like that, it has nothing new.
    read: Option<Version>,
    /// Where the last pass was cut short. It is reported unless the file turns out to be changing.
    cut: Option<(PathBuf, Error)>,
    /// A fault has been reported, and nothing can be read past it.
    is_broken: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Version {
    len: u64,
    modified: Option<SystemTime>,
}

impl Version {
    fn of(metadata: &Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }

    /// The file as far as it has been read.
    fn read_of(mut file: &File) -> Option<Self> {
        Some(Self { len: file.stream_position().ok()?, ..Self::of(&file.metadata().ok()?) })
    }
}

/// How one reading of the file, from its start, went.
struct Pass {
    opening: Opening,
    shown: Shown,
    read: Option<Version>,
    error: Option<Error>,
}

impl Segment {
    /// The trace whose names are `stem` and one of dial9's endings.
    pub(super) fn of(stem: &Path) -> Self {
        let name = |ending| OsString::from_iter([stem.as_os_str(), OsStr::new(ending)]).into();
        Self::with_names(STAGES.map(name).into())
    }

    /// A file that the user has named. Whatever its name, it may grow.
    pub(super) fn named(path: &Path) -> Self {
        match files::split_stage(path) {
            Some((stem, 0)) => Self::of(&stem),
            _ => Self::with_names(vec![path.to_owned()]),
        }
    }

    fn with_names(names: Vec<PathBuf>) -> Self {
        let (opening, shown) = Default::default();
        Self { names, follower: None, opening, shown, read: None, cut: None, is_broken: false }
    }

    /// Whether it has stopped growing, and all that there is to say of it has been said.
    pub(super) fn has_ended(&self) -> bool {
        self.is_idle() && (self.is_broken || !self.names[0].exists() && self.is_read())
    }

    pub(super) fn is_gone(&self) -> bool {
        self.is_idle() && self.find().is_none()
    }

    fn is_idle(&self) -> bool {
        self.follower.is_none() && self.cut.is_none()
    }

    fn is_read(&self) -> bool {
        self.find().is_none_or(|(_, version)| self.read == Some(version))
    }

    /// Which of its names it has now.
    fn find(&self) -> Option<(usize, Version)> {
        let version = |name: &PathBuf| name.metadata().ok().filter(Metadata::is_file);
        (0..).zip(&self.names).find_map(|(stage, name)| Some((stage, Version::of(&version(name)?))))
    }

    /// Prints what is new in it. Breaks if the output has failed.
    pub(super) fn advance(&mut self, options: &Options, outcome: &Outcome) -> ControlFlow<()> {
        let had_cut = self.cut.is_some();
        // Once the file is sealed its follower soon ends, and the next file must wait for that.
        let is_over =
            |follower: &mut JoinHandle<_>| follower.is_finished() || !self.names[0].exists();
        if let Some(follower) = self.follower.take_if(is_over) {
            let pass = follower.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            self.conclude(0, pass, outcome)?;
        }
        if self.follower.is_some() {
            return ControlFlow::Continue(());
        }
        let Some((stage, version)) = self.find().filter(|(_, version)| self.read != Some(*version))
        else {
            if had_cut {
                self.report_cut(outcome);
            }
            return ControlFlow::Continue(());
        };
        match self.start(stage, version, options, outcome) {
            Ok(Some(pass)) => return self.conclude(stage, pass, outcome),
            Ok(None) => {}
            // It has moved on to its next name.
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return self.advance(options, outcome);
            }
            Err(error) => {
                self.read = Some(version);
                self.fail(stage, &Error::Read(error), outcome);
            }
        }
        ControlFlow::Continue(())
    }

    /// Reads a sealed file, or follows a growing one and returns when that has caught up.
    fn start(
        &mut self,
        stage: usize,
        version: Version,
        options: &Options,
        outcome: &Outcome,
    ) -> io::Result<Option<Pass>> {
        let path = self.names[stage].clone();
        let file = File::open(&path)?;
        let opening = Opening::of(&file)?;
        if !self.opening.is_continued_by(&opening) {
            // A new writer has taken the name.
            self.report_cut(outcome);
            (self.opening, self.shown, self.is_broken) = (opening, Shown::default(), false);
        }
        self.cut = None;
        if self.is_broken {
            self.read = Some(version);
            return Ok(None);
        }
        let mut shown = self.shown;
        if stage > 0 {
            let error = print::rest(Input::new(&file), &path, options, &mut shown);
            let read = Version::read_of(&file).map(|read| Version { len: read.len, ..version });
            return Ok(Some(Pass { opening: Opening::of(&file)?, shown, read, error }));
        }
        let (catching_up, caught_up) = mpsc::channel();
        let (mut growing, options) = (Growing::new(file, &path, catching_up)?, options.clone());
        self.follower = Some(thread::Builder::new().spawn(move || {
            let error = print::rest(Input::new(&mut growing), &path, &options, &mut shown);
            // If another trace has been written over this one, none of that has been read.
            let is_same =
                Opening::of(growing.file()).is_ok_and(|now| growing.opening.is_continued_by(&now));
            let read = Version::read_of(growing.file()).filter(|_| is_same);
            Pass { opening: growing.opening.clone(), shown, read, error }
        })?);
        // Nothing is ever sent: this returns when the sender is dropped.
        _ = caught_up.recv();
        Ok(None)
    }

    fn conclude(&mut self, stage: usize, pass: Pass, outcome: &Outcome) -> ControlFlow<()> {
        self.opening.is_continued_by(&pass.opening);
        (self.shown, self.read) = (pass.shown, pass.read);
        match pass.error {
            Some(error @ Error::Write(_)) => {
                outcome.fail(&error);
                return ControlFlow::Break(());
            }
            Some(error)
                if error.fault().is_some_and(|fault| fault.status() == Status::Truncated) =>
            {
                // dial9 removes a last file to which it has written nothing.
                let is_empty = pass.read.is_some_and(|read| read.len == 0);
                self.cut = (!is_empty).then(|| (self.names[stage].clone(), error));
            }
            Some(error) => self.fail(stage, &error, outcome),
            None => {}
        }
        ControlFlow::Continue(())
    }

    fn fail(&mut self, stage: usize, error: &Error, outcome: &Outcome) {
        self.is_broken = true;
        outcome.begin(&self.names[stage]);
        outcome.fail(error);
    }

    fn report_cut(&mut self, outcome: &Outcome) {
        if let Some((path, error)) = self.cut.take() {
            outcome.begin(&path);
            outcome.fail(&error);
        }
    }
}
