//! `tracewire convert` and `tracewire slice`

use tracewire_convert::{Error, ProfileKind};

use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;
use crate::output::file::{self, Kind};

pub(crate) fn slice(args: &args::Slice) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    file::write(&args.output, &job, Kind::Slice)
}

pub(crate) fn convert(args: &args::Convert) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    #[cfg(feature = "tables")]
    if let Some(exit) = super::tables::refuse_stray_flags(args, &job) {
        return exit;
    }
    if args.profile.is_some() && args.to != Target::Pprof {
        job.outcome.fail(&Error::Usage("--profile is for --to pprof".to_owned()));
        return job.outcome.exit();
    }
    let kind = match args.to {
        #[cfg(feature = "tables")]
        Target::Parquet | Target::Arrow => return super::tables::convert(args, &job),
        Target::Pprof => Kind::Profile(match args.profile {
            None | Some(args::Profile::Cpu) => ProfileKind::Cpu,
            Some(args::Profile::Switches) => ProfileKind::Switches,
            Some(args::Profile::Alloc) => ProfileKind::Alloc,
        }),
        Target::Perfetto => Kind::Timeline,
        Target::Jsonl => Kind::JsonLines,
    };
    file::write(&args.output, &job, kind)
}
