//! `tracewire convert` and `tracewire slice`

use tracewire_convert::model::Error;
use tracewire_convert::model::meaning::SampleKind;
use tracewire_convert::outputs::Settings;

use crate::args::{self, Target};
use crate::job::Job;
use crate::outcome::Exit;
use crate::output::file::{self, Kind};

pub(super) const SYMBOLS_UNUSED: &str =
    "--symbols is for a profile, a flame graph, a timeline or --derived";

pub(crate) fn slice(args: &args::Slice) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    file::write(&args.output, &job, Kind::Slice(&args.redact))
}

pub(crate) fn convert(args: &args::Convert) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    let refusal = match args.to {
        _ if args.profile.is_some()
            && !matches!(args.to, Target::File(output) if output.takes_samples) =>
        {
            "--profile is for --to pprof, folded or flamegraph"
        }
        Target::File(output) if !args.symbols.directories.is_empty() && !output.takes_symbols => {
            SYMBOLS_UNUSED
        }
        #[cfg(feature = "tables")]
        Target::Tables(format) => return super::tables::convert(args, job, format),
        #[cfg(feature = "tables")]
        Target::File(_) if args.tables != super::TableArgs::default() => {
            "--partition, --derived and the flags for HDF5 need --to parquet or --to arrow"
        }
        Target::File(output) => {
            let mut settings = Settings::default();
            settings.symbols = args.symbols.files();
            settings.samples = match args.profile {
                None | Some(args::Profile::Cpu) => SampleKind::Timer,
                Some(args::Profile::Switches) => SampleKind::Switch,
                Some(args::Profile::Alloc) => SampleKind::Allocation,
            };
            return file::write(&args.output, &job, Kind::Converted(output, &settings));
        }
    };
    job.outcome.fail(&Error::Usage(refusal.to_owned()));
    job.outcome.exit()
}
