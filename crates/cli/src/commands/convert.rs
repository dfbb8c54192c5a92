//! `tracewire convert`

use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;
use crate::output;

pub(crate) fn convert(args: &args::Convert) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading).with_progress();
    #[cfg(feature = "tables")]
    if let Some(exit) = super::tables::refuse_stray_flags(args, &job) {
        return exit;
    }
    match args.to {
        #[cfg(feature = "tables")]
        Target::Parquet | Target::Arrow => super::tables::convert(args, &job),
        Target::Jsonl => output::file(&args.output, &job.outcome, |out| {
            job.read(&mut tracewire_convert::JsonLines::new(out));
            Ok(())
        }),
    }
}
