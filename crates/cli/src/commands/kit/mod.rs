//! `tracewire generate`, `tracewire mutate` and `tracewire shrink`

mod generate;
mod mutate;
mod shrink;

use std::cell::OnceCell;
use std::io;
use std::path::PathBuf;

use bytesize::ByteSize;
use tracewire::dial9::generate::{Expected, Trace};
use tracewire_convert::formats::{Format, Options, Report, Slice};
use tracewire_convert::input::Source;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::JsonLines;
use tracewire_convert::{Export, Reader};

use super::check::verdict;
use crate::job::Job;
use crate::outcome::Exit;
use crate::output::file::{self, Kind};
use crate::{args, files};
pub(crate) use generate::{Generate, generate};
pub(crate) use mutate::{Mutate, mutate};
pub(crate) use shrink::{Shrink, shrink};

/// What the three commands share.
#[derive(Debug, clap::Args)]
struct Common {
    #[command(flatten)]
    output: args::Output,
    /// Also print what a right decoder gives for OUT: its events as `cat` does, and then the verdict of `check --json`
    #[arg(long)]
    expected: bool,
    /// The most bytes to read in all, after decompression. They are all held in memory
    #[arg(long, value_name = "SIZE", default_value = "64MiB")]
    max_input: ByteSize,
}

impl Common {
    /// Writes what `make` gives, in the format of this name if that is known. It gives nothing if an input failed.
    fn write(
        &self,
        inputs: &[PathBuf],
        format: Option<&str>,
        make: impl Fn(&Job<'_>) -> Result<Option<Vec<u8>>, Error>,
    ) -> Exit {
        let (job, made) = (Job::with_options(inputs, Options::default()), OnceCell::new());
        let make = || {
            if self.expected && files::is_stream(&self.output.path) {
                return Err(Error::Usage("--expected prints there too; give -o a file".into()));
            }
            Ok(make(&job)?.map(|bytes| made.get_or_init(|| bytes).clone()))
        };
        let exit = file::write(&self.output, &job, Kind::TestTrace(&make));
        if let Some(bytes) = made.get().filter(|_| self.expected && exit == Exit::Done) {
            let mut options = Options::default();
            options.format = format.and_then(Format::named);
            let report = Reader::new(options)
                .read(Source::new(&bytes[..]), &mut JsonLines::new(io::stdout().lock()));
            job.outcome.begin(&self.output.path);
            job.outcome.print(verdict(&report, &job.outcome.name(), true));
        }
        job.outcome.exit()
    }

    /// Shows `check` the bytes of each input, and joins what it gives. There is none if one fails.
    fn read(
        &self,
        job: &Job<'_>,
        check: impl Fn(&mut Reader<'_>, &mut Vec<u8>) -> Report,
    ) -> Option<Vec<u8>> {
        let mut all = Vec::new();
        job.for_each_input(|reader, source| {
            let (mut bytes, cut) =
                source.read_all(self.max_input.as_u64().saturating_sub(all.len() as u64));
            let report = check(reader, &mut bytes);
            all.append(&mut bytes);
            // A frame that is cut short is the result of what ended the bytes early.
            let is_graver = report.error.as_ref().is_some_and(|error| !error.is_truncation());
            if is_graver { report } else { Report { error: cut.or(report.error), ..report } }
        });
        (job.outcome.exit() == Exit::Done).then_some(all)
    }

    /// The job's inputs as one trace. A torn tail is left out, with a warning.
    fn read_trace(&self, job: &Job<'_>) -> Result<Option<Trace>, Error> {
        let sound = self.read(job, |reader, bytes| {
            let mut report = reader.read(Source::new(&bytes[..]), &mut ());
            bytes.truncate(usize::try_from(report.offset).unwrap_or(usize::MAX));
            match report.format.map(|format| format.name()) {
                None | Some("dial9") => {}
                Some("link") => report.error = unwrap(bytes).err().or(report.error),
                Some(other) => {
                    let message =
                        format!("this is {other}, and the command takes dial9 or a capture");
                    report.error = Some(Error::Usage(message));
                }
            }
            report
        });
        match sound.map(|bytes| Expected::of(&bytes).into_trace()) {
            Some(trace) if trace.bytes().is_empty() => Err(Error::Usage(
                "the input has no whole header, so there is nothing to start from".into(),
            )),
            trace => Ok(trace),
        }
    }
}

/// Puts plain dial9 in the place of a capture that has been read once, and so warned of.
fn unwrap(capture: &mut Vec<u8>) -> Result<(), Error> {
    let (options, packets) = (Options::default(), std::mem::take(capture));
    let mut slice = Slice::new(capture, &[], options.budget());
    let mut reader = Reader::with_origins(options);
    slice.add(&mut reader, Source::new(&packets[..])).error.map_or(Ok(()), Err)?;
    slice.finish(reader).map(drop)
}
