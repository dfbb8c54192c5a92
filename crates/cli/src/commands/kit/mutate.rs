//! `tracewire mutate`

use std::path::PathBuf;
use std::slice;

use tracewire::dial9::generate::Expected;

use super::Common;
use crate::outcome::Exit;

#[derive(Debug, clap::Args)]
pub(crate) struct Mutate {
    /// A dial9 trace, a directory of them, or - for standard input
    trace: PathBuf,
    /// Break it in one place, as a disk or a wire would, and say where a right decoder stops
    #[arg(long)]
    damage: bool,
    /// One seed always gives the same bytes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    common: Common,
}

pub(crate) fn mutate(args: &Mutate) -> Exit {
    args.common.write(slice::from_ref(&args.trace), Some("dial9"), |job| {
        let Some(trace) = args.common.read_trace(job)? else { return Ok(None) };
        if !args.damage {
            return Ok(Some(trace.mutated(args.seed).bytes().into()));
        }
        let (damage, bytes) = trace.broken(args.seed);
        if let Some(error) = Expected::of(&bytes).error() {
            job.outcome.begin_output();
            job.outcome.say("note", &format_args!("{damage}, and a right decoder stops {error}"));
        }
        Ok(Some(bytes))
    })
}
