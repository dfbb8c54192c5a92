//! Decoders that wait at the end of a file, so that one which grows is read only once.
//!
//! A [`Reader`] pulls its input, so each has a thread. Only one runs at a time: the follower waits
//! while it does.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use super::Watcher;
use super::growing::Growing;
use super::shown::{Digest, SharedShown, Verdict};
use super::trace::Trace;
use crate::formats::Options;
use crate::input::{FileCursor, Source, TraceFile, Version};
use crate::model::{Consumer, Error, Event, EventType, Interest};
use crate::outputs::{JsonLines, TextLines};
use crate::reader::Reader;

/// A file that grows when it has no decoder is read from its start again.
const MAX_DECODERS: usize = 256;
/// A handle is kept so that what is written just before a file is removed can still be read.
pub(super) const MAX_HANDLES: usize = 16;

const UNKNOWN: &str = "the file was rewritten too far from its start to tell which of its events \
    are new, so some may be missing";

/// How events are read and shown.
#[derive(Clone, Debug)]
pub(super) struct Printing {
    pub(super) options: Options,
    pub(super) is_text: bool,
}

/// Those of the files that grew last come last.
#[derive(Debug, Default)]
pub(super) struct Decoders(VecDeque<Decoder>);

#[derive(Debug)]
struct Decoder {
    trace: Trace,
    /// The file as it was when it was last read.
    version: Version,
    handle: Option<TraceFile>,
    /// Dropping it ends the input.
    files: Option<SyncSender<FileCursor>>,
    messages: Receiver<Message>,
}

#[derive(Debug)]
enum Message {
    Lines(Vec<u8>),
    Warning(String),
    Stop(Stop),
}

impl Message {
    /// Gives `watcher` what is meant for it. A stop is for the caller.
    fn pass_on(self, trace: &Trace, watcher: &mut dyn Watcher) -> io::Result<Option<Stop>> {
        match self {
            Self::Lines(bytes) => watcher.write(&bytes)?,
            Self::Warning(warning) => trace.warn(warning, watcher),
            Self::Stop(stop) => return Ok(Some(stop)),
        }
        Ok(None)
    }
}

#[derive(Debug)]
enum Stop {
    /// It has read all that there is.
    Waiting,
    Ended(Option<Error>),
    /// The file has to be read from its start again.
    Rewritten,
}

impl Decoders {
    /// Reads `file` from its start, and shows what is new to `trace`.
    pub(super) fn start(
        &mut self,
        trace: &Trace,
        file: &TraceFile,
        printing: &Printing,
        watcher: &mut dyn Watcher,
    ) -> io::Result<()> {
        self.0.retain(|decoder| decoder.trace != *trace);
        trace.set_outcome(None, watcher);
        loop {
            let decoder = Decoder::spawn(trace, file, printing)?;
            if self.run(decoder, watcher)? {
                return Ok(());
            }
        }
    }

    /// Like [`start`](Self::start), but leaves no decoder waiting. It needs no thread, and on a busy
    /// machine handing over to one takes far longer than reading a small file.
    pub(super) fn read_to_end(
        &mut self,
        trace: &Trace,
        file: &TraceFile,
        printing: &Printing,
        watcher: &mut dyn Watcher,
    ) -> io::Result<()> {
        self.0.retain(|decoder| decoder.trace != *trace);
        let (watcher, failure) = (RefCell::new(watcher), Cell::new(None));
        let send = |message: Message| {
            let passed = message.pass_on(trace, *watcher.borrow_mut());
            passed.map_err(|error| failure.set(Some(error))).is_ok()
        };
        loop {
            let (_, no_later_files) = mpsc::channel();
            let input = Growing::new(file.file.clone(), no_later_files, || {});
            let stop = decode(input, file.path(), printing, trace.shown(), &send);
            failure.take().map_or(Ok(()), Err)?;
            if let Stop::Ended(error) = stop {
                trace.set_outcome(error, *watcher.borrow_mut());
                return Ok(());
            }
        }
    }

    /// Reads on in `file` if that has a decoder and has only grown. Returns its trace if so.
    pub(super) fn continue_in(
        &mut self,
        file: &TraceFile,
        watcher: &mut dyn Watcher,
    ) -> io::Result<Option<Trace>> {
        let Some(mut decoder) = self.take(|decoder| decoder.version.id == *file.id()) else {
            return Ok(None);
        };
        // A write that added nothing has replaced something.
        if decoder.version != file.version && decoder.version.len == file.version.len {
            return Ok(None);
        }
        (decoder.version, decoder.handle) = (file.version.clone(), Some(file.clone()));
        decoder.files.iter().for_each(|files| _ = files.send(file.file.clone()));
        let trace = decoder.trace.clone();
        Ok(self.run(decoder, watcher)?.then_some(trace))
    }

    /// Reads on in each file that has changed.
    pub(super) fn read_on(&mut self, watcher: &mut dyn Watcher) -> io::Result<()> {
        for trace in Vec::from_iter(self.0.iter().map(|decoder| decoder.trace.clone())) {
            let decoder = self.0.iter().find(|decoder| decoder.trace == trace);
            if let Some(file) = decoder.and_then(Decoder::changed_file) {
                self.continue_in(&file, watcher)?;
            }
        }
        Ok(())
    }

    /// Ends the input of a trace's decoder, if it has one.
    pub(super) fn end(&mut self, trace: &Trace, watcher: &mut dyn Watcher) -> io::Result<()> {
        if let Some(mut decoder) = self.take(|decoder| decoder.trace == *trace) {
            decoder.files = None;
            self.run(decoder, watcher)?;
        }
        Ok(())
    }

    fn take(&mut self, is_wanted: impl Fn(&Decoder) -> bool) -> Option<Decoder> {
        self.0.remove(self.0.iter().position(is_wanted)?)
    }

    /// Passes on what `decoder` says until it stops. Returns false if its file was rewritten.
    fn run(&mut self, decoder: Decoder, watcher: &mut dyn Watcher) -> io::Result<bool> {
        loop {
            let message = decoder.messages.recv().map_err(io::Error::other)?;
            match message.pass_on(&decoder.trace, watcher)? {
                None => {}
                Some(Stop::Rewritten) => return Ok(false),
                Some(Stop::Ended(error)) => {
                    decoder.trace.set_outcome(error, watcher);
                    return Ok(true);
                }
                Some(Stop::Waiting) => break,
            }
        }
        self.0.push_back(decoder);
        self.0.iter_mut().rev().skip(MAX_HANDLES).for_each(|older| older.handle = None);
        if self.0.len() > MAX_DECODERS {
            self.end(&self.0[0].trace.clone(), watcher)?;
        }
        Ok(true)
    }
}

impl Decoder {
    fn spawn(trace: &Trace, file: &TraceFile, printing: &Printing) -> io::Result<Self> {
        let ((files, later), (sender, messages)) = (mpsc::sync_channel(1), mpsc::sync_channel(1));
        let (start, printing, shown) = (file.file.clone(), printing.clone(), trace.shown());
        let path = file.path().to_owned();
        thread::Builder::new().spawn(move || {
            let send = |message| sender.send(message).is_ok();
            let input = Growing::new(start, later, || _ = send(Message::Stop(Stop::Waiting)));
            send(Message::Stop(decode(input, &path, &printing, shown, &send)));
        })?;
        let (version, handle) = (file.version.clone(), Some(file.clone()));
        Ok(Self { trace: trace.clone(), version, handle, files: Some(files), messages })
    }

    /// Its file, if that has changed. Whatever cannot be opened is left to the next listing.
    fn changed_file(&self) -> Option<TraceFile> {
        if let Some(handle) = &self.handle {
            return handle.refreshed().ok().filter(|file| file.version != self.version);
        }
        let path = self.trace.path();
        let version = Version::of(&path, &path.metadata().ok()?);
        let has_changed = version.id == self.version.id && version != self.version;
        has_changed.then(|| TraceFile::open(&path).ok())??
    }
}

/// Takes a decoder's messages, and returns false if no more are wanted.
type Sink<'a> = &'a dyn Fn(Message) -> bool;

fn decode(
    mut growing: Growing<impl FnMut() + Send>,
    path: &Path,
    printing: &Printing,
    shown: SharedShown,
    send: Sink<'_>,
) -> Stop {
    let mut unseen = Unseen {
        lines: match printing.is_text {
            true => Box::new(TextLines::new(Lines(send))),
            false => Box::new(JsonLines::new(Lines(send))),
        },
        send,
        shown,
        digest: Digest::new(),
        index: 0,
        is_other_trace: false,
    };
    let warn =
        |warning: &crate::formats::Warning<'_>| _ = send(Message::Warning(warning.to_string()));
    let report = Reader::new(printing.options.with_own_budget())
        .on_warning(warn)
        .read(Source::new(&mut growing).with_path(path), &mut unseen);
    if growing.is_rewritten || unseen.is_other_trace {
        return Stop::Rewritten;
    }
    // dial9 removes a last file to which it has written nothing.
    Stop::Ended(report.error.filter(|error| !(growing.is_empty() && error.is_truncation())))
}

/// Prints the events that pass the selection and have not been shown.
struct Unseen<'a> {
    lines: Box<dyn Consumer + 'a>,
    send: Sink<'a>,
    shown: SharedShown,
    digest: Digest,
    index: usize,
    is_other_trace: bool,
}

impl Consumer for Unseen<'_> {
    fn interest(&mut self, _: &EventType) -> Interest {
        Interest::Always
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let verdict = self.shown.lock().judge(self.index, self.digest.add(event)?);
        self.index += 1;
        match verdict {
            Verdict::New if event.is_selected() => self.lines.event(event),
            Verdict::New | Verdict::Old => Ok(()),
            Verdict::Unknown => {
                (self.send)(Message::Warning(UNKNOWN.to_owned()));
                Ok(())
            }
            Verdict::OtherTrace => {
                self.is_other_trace = true;
                Err(Error::Write(io::ErrorKind::BrokenPipe.into()))
            }
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.lines.flush()
    }
}

struct Lines<'a>(Sink<'a>);

impl Write for Lines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_taken = (self.0)(Message::Lines(bytes.to_vec()));
        is_taken.then_some(bytes.len()).ok_or(io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
