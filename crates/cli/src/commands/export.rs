//! `tracewire slice`, and `tracewire convert` to one file.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tracewire_convert::{Error, Export, JsonLines, Profile, ProfileKind, Slice, Timeline};

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files, output};

pub(crate) fn slice(args: &args::Slice) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading).with_progress();
    compressible(&args.output, &job, |out| run(&job, &args.output, Slice::new(out)))
}

pub(super) fn pprof(args: &args::Convert, job: &Job<'_>) -> Exit {
    let kind = match args.profile {
        None | Some(args::Profile::Cpu) => ProfileKind::Cpu,
        Some(args::Profile::Switches) => ProfileKind::Switches,
        Some(args::Profile::Alloc) => ProfileKind::Alloc,
    };
    output::file(&args.output, &job.outcome, |out| run(job, &args.output, Profile::new(out, kind)))
}

pub(super) fn perfetto(args: &args::Convert, job: &Job<'_>) -> Exit {
    compressible(&args.output, job, |out| run(job, &args.output, Timeline::new(out)))
}

pub(super) fn jsonl(args: &args::Convert, job: &Job<'_>) -> Exit {
    compressible(&args.output, job, |out| {
        job.read(&mut JsonLines::new(out));
        Ok(())
    })
}

/// A file that is gzipped if its name says so.
fn compressible(
    output: &args::Output,
    job: &Job<'_>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Exit {
    output::file(output, &job.outcome, |out| {
        if output.path.extension().is_none_or(|extension| extension != "gz") {
            return write(out);
        }
        let mut gzip = GzEncoder::new(out, Compression::default());
        write(&mut gzip)?;
        gzip.try_finish().map_err(Error::Write)
    })
}

/// Reads the inputs into `export`. After a fault in one, only a stream gets the rest of what came
/// before it: anything else is about to be removed.
pub(super) fn run(
    job: &Job<'_>,
    output: &args::Output,
    mut export: impl Export,
) -> Result<(), Error> {
    job.for_each_input(|reader, input| export.add(reader, input));
    let exit = job.outcome.exit();
    if exit == Exit::Done || exit != Exit::Trouble && files::is_pipe(&output.path) {
        job.outcome.begin_all();
        let written = job.outcome.progress.writing(|| export.finish())?;
        written.warnings.iter().for_each(|warning| job.outcome.say("warning", warning));
    }
    Ok(())
}
