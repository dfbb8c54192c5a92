//! `tracewire slice`, and `tracewire convert` to a profile or a timeline.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use tracewire_convert::{Error, Export, Profile, ProfileKind, Slice, Timeline};

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, output};

pub(crate) fn slice(args: &args::Slice) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading).with_progress();
    compressible(&args.output, &job, |out| run(&job, Slice::new(out)))
}

pub(super) fn pprof(args: &args::Convert, job: &Job<'_>) -> Exit {
    let kind = match args.profile {
        None | Some(args::Profile::Cpu) => ProfileKind::Cpu,
        Some(args::Profile::Switches) => ProfileKind::Switches,
        Some(args::Profile::Alloc) => ProfileKind::Alloc,
    };
    output::file(&args.output, &job.outcome, |out| run(job, Profile::new(out, kind)))
}

pub(super) fn perfetto(args: &args::Convert, job: &Job<'_>) -> Exit {
    compressible(&args.output, job, |out| run(job, Timeline::new(out)))
}

/// A file that is gzipped if its name says so.
pub(super) fn compressible(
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

fn run(job: &Job<'_>, mut export: impl Export) -> Result<(), Error> {
    job.for_each_input(|reader, input| export.add(reader, input));
    if job.outcome.exit() == Exit::Done {
        job.outcome.begin_all();
        let warnings = job.outcome.spin("writing", || export.finish())?;
        warnings.iter().for_each(|warning| job.outcome.say("warning", warning));
    }
    Ok(())
}
