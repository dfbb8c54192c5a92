//! `tracewire cat`

use std::io;

use tracewire_convert::JsonLines;

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files, follow};

pub(crate) fn cat(args: &args::Cat) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading);
    // A pipe is always read as it comes.
    if args.follow && !args.inputs.files.iter().all(|path| files::is_pipe(path)) {
        return follow::follow(&job, &args.inputs.files);
    }
    // A terminal shows the lines themselves, and a pipe may lead to a pager.
    let stdout = same_file::Handle::stdout().and_then(|stdout| stdout.as_file().metadata());
    let job = if stdout.is_ok_and(|stdout| stdout.is_file()) { job.with_progress() } else { job };
    job.read(&mut JsonLines::new(io::stdout().lock()));
    job.outcome.exit()
}
