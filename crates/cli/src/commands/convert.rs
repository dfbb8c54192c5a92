//! `tracewire convert`

use tracewire_convert::Error;

use super::export;
use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;

pub(crate) fn convert(args: &args::Convert) -> Exit {
    let job = Job::new(&args.inputs, &args.selection, &args.reading).with_progress();
    #[cfg(feature = "tables")]
    if let Some(exit) = super::tables::refuse_stray_flags(args, &job) {
        return exit;
    }
    if args.profile.is_some() && args.to != Target::Pprof {
        job.outcome.fail(&Error::Usage("--profile is for --to pprof".to_owned()));
        return job.outcome.exit();
    }
    match args.to {
        #[cfg(feature = "tables")]
        Target::Parquet | Target::Arrow => super::tables::convert(args, &job),
        Target::Pprof => export::pprof(args, &job),
        Target::Perfetto => export::perfetto(args, &job),
        Target::Jsonl => export::jsonl(args, &job),
    }
}
