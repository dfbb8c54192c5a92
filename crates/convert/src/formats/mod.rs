//! From bytes to the model. Each format has a folder, and an entry in [`FORMATS`].

#[cfg(feature = "tables")]
mod batches;
mod cells;
mod ctf;
mod dial9;
mod eventheader;
mod format;
#[cfg(feature = "hdf5")]
pub mod hdf5;
#[cfg(feature = "hdf5")]
mod helper;
mod link;
mod options;
mod perf;
mod pprof;
mod report;
mod run;

pub use dial9::Slice;
pub use format::Format;
pub use options::Options;
pub use report::{DatasetInfo, Report, Sizes};
pub(crate) use run::Run;
pub use run::Warning;

use tracewire::link::{MAX_PACKET_LEN, has_packet};

use crate::input::{Input, Source, foreign};
use crate::model::Error;

/// Every format, in the order in which their magics are tried.
pub static FORMATS: &[&Format] = &[
    &dial9::FORMAT,
    &link::FORMAT,
    &ctf::FORMAT,
    &perf::FORMAT,
    &eventheader::FORMAT,
    #[cfg(feature = "hdf5")]
    &hdf5::FORMAT,
    &pprof::FORMAT,
    &cells::CHUNKS,
    &cells::QUERY_RESULT,
];

impl Format {
    /// The one of [`FORMATS`] with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        FORMATS.iter().copied().find(|format| format.name() == name)
    }
}

/// How much of an input with no magic is looked at: as far as the magic behind a user block of 64 KiB.
const LOOK_AHEAD: usize = (64 << 10) + 8;

/// The format that was asked for, or else the one that the input shows.
pub(crate) fn detect(input: &mut Input<'_>, options: &Options) -> Result<&'static Format, Error> {
    if input.tree.is_some() || options.ctf_metadata.is_some() {
        return match options.format.filter(|&format| format != &ctf::FORMAT) {
            Some(other) => Err(Error::Usage(format!(
                "this has the metadata of CTF, and so cannot be read as {}",
                other.name()
            ))),
            None => Ok(&ctf::FORMAT),
        };
    }
    input.peek(1);
    let by_magic = || FORMATS.iter().copied().find(|format| (format.has_magic)(input));
    if let Some(format) = options.format.or_else(by_magic) {
        return Ok(format);
    }
    // A bare stream of CTF may be live, and is known by the metadata beside it.
    if (ctf::FORMAT.has_late_marks)(input) {
        return Ok(&ctf::FORMAT);
    }
    // A capture has no magic, and nor has a trace that is joined in the middle. Either may be live, so
    // from here on nothing waits for more of it than its first packet or header.
    let has_header = |bytes: &[u8]| options.recover && dial9::has_header(bytes);
    look_ahead(input, |bytes| has_packet(bytes) || has_header(bytes));
    let is_joined = has_header(input.peek(0));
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

/// Reads ahead until the bytes have what `is_found` looks for, which is no longer than a packet.
fn look_ahead(input: &mut Input<'_>, is_found: impl Fn(&[u8]) -> bool) {
    let mut seen = 0;
    while seen < LOOK_AHEAD {
        let bytes = input.peek(seen + 1);
        if bytes.len() == seen || is_found(&bytes[seen.saturating_sub(2 * MAX_PACKET_LEN)..]) {
            return;
        }
        seen = bytes.len();
    }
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
