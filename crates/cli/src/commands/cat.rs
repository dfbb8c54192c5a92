//! `tracewire cat`

use std::io;
use std::path::Path;

use tracewire_convert::model::Consumer;
use tracewire_convert::outputs::{JsonLines, TextLines};

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files, follow};

pub(crate) fn cat(args: &args::Cat) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading);
    // A pipe is always read as it comes.
    if args.follow && !args.inputs.files.iter().all(|path| files::is_pipe(path)) {
        return follow::follow(&job, &args.inputs.files, args.text);
    }
    // A terminal shows the lines themselves, and a pipe may lead to a pager.
    let job = if Path::new("/dev/stdout").is_file() { job.with_progress() } else { job };
    let out = io::stdout().lock();
    let mut lines: Box<dyn Consumer> =
        if args.text { Box::new(TextLines::new(out)) } else { Box::new(JsonLines::new(out)) };
    job.for_each_input(|reader, source| reader.read(source, &mut *lines));
    job.outcome.exit()
}
