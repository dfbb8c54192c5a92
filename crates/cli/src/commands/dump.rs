//! `tracewire dump`

use std::{io, slice};

use tracewire_convert::model::Error;

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files};

pub(crate) fn dump(args: &args::Dump) -> Exit {
    let everything = args::Selection::default();
    let job = Job::new(slice::from_ref(&args.file), &everything, &args.reading);
    if files::is_directory(&args.file) {
        job.outcome.begin(&args.file);
        job.outcome
            .fail(&Error::Usage("this is a directory, and the command takes one file".into()));
    } else {
        job.for_each_input(|reader, source| {
            reader.dump(source, args.field_tags, &mut io::stdout().lock())
        });
    }
    job.outcome.exit()
}
