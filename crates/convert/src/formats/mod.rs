//! From bytes to the model. Each format has a folder, and an entry in [`FORMATS`].

mod cells;
mod dial9;
mod eventheader;
mod format;
#[cfg(feature = "hdf5")]
pub mod hdf5;
mod options;
mod perf;
mod pprof;
mod report;
mod run;

pub use dial9::Slice;
pub use format::Format;
pub use options::Options;
pub use report::{Report, Sizes};
pub(crate) use run::Run;
pub use run::Warning;

use crate::input::{Input, Source, foreign};
use crate::model::Error;

/// Every format, in the order in which their magics are tried.
pub static FORMATS: &[&Format] = &[
    &dial9::FORMAT,
    &perf::FORMAT,
    &eventheader::FORMAT,
    #[cfg(feature = "hdf5")]
    &hdf5::FORMAT,
    &pprof::FORMAT,
    &cells::CHUNKS,
    &cells::QUERY_RESULT,
];

/// How much of an input with no magic is looked at: as far as the magic behind a user block of 64 KiB.
const LOOK_AHEAD: usize = (64 << 10) + 8;

/// The format that was asked for, or else the one that the input shows.
pub(crate) fn detect(input: &mut Input<'_>, options: &Options) -> Result<&'static Format, Error> {
    input.peek(1);
    let by_magic = || FORMATS.iter().copied().find(|format| (format.has_magic)(input));
    if let Some(format) = options.format.or_else(by_magic) {
        return Ok(format);
    }
    // A trace that is joined in the middle has no magic. It may be live, so nothing waits for
    // more of it than its first header.
    let is_joined = options.recover && dial9::header_comes_within(input, LOOK_AHEAD);
    if !is_joined {
        input.peek(LOOK_AHEAD);
    }
    if let Some(format) = FORMATS.iter().find(|format| (format.has_late_marks)(input)) {
        return Ok(format);
    }
    let start = input.peek(0);
    if let Some(error) = foreign::error(start) {
        return Err(error);
    }
    if !options.recover {
        return if pprof::may_begin(start) { Ok(&pprof::FORMAT) } else { Err(format::unknown()) };
    }
    let max_len = options.limits().max_storage() / 4;
    let is_profile = !is_joined && pprof::is_protobuf_throughout(input, max_len, dial9::has_header);
    Ok(if is_profile { &pprof::FORMAT } else { &dial9::FORMAT })
}

/// The name of the format that surely begins with `start`.
pub fn name_of(start: &[u8]) -> Option<&'static str> {
    let input = &mut Input::new(Source::new(start), None);
    input.peek(start.len());
    let format = FORMATS
        .iter()
        .find(|format| (format.has_magic)(input) || (format.has_late_marks)(input))?;
    Some(format.name())
}
