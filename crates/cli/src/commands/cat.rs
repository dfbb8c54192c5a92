//! `tracewire cat`

use std::io::{self, Write};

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
    let (mut out, mut found) = (Watched { out: io::stdout().lock(), is_used: false }, 0);
    let mut lines = JsonLines::new(&mut out);
    job.for_each_input(|reader, input| {
        let report = reader.read(input, &mut lines);
        found += report.events;
        report
    });
    drop(lines);
    if found > 0 && !out.is_used {
        job.outcome.begin_all();
        job.outcome.say("warning", &"no event was selected");
    }
    job.outcome.exit()
}

struct Watched<W> {
    out: W,
    is_used: bool,
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.is_used = true;
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
