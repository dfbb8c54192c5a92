//! `tracewire cat`

use std::io;

use tracewire_convert::JsonLines;

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;

pub(crate) fn cat(args: &args::Cat) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading);
    job.read(&mut JsonLines::new(io::stdout().lock()));
    job.outcome.exit()
}
