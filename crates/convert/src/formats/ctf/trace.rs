//! A trace's compiled metadata, and what that says of where it was recorded.

use std::cell::RefCell;
use std::hash::Hasher;
use std::io;
use std::path::{Path, PathBuf};

use tracewire::ctf::{Metadata, StreamDecoder};
use tracewire::{CtfErrorKind, ErrorKind};
use twox_hash::XxHash64;

use super::types::Plans;
use crate::formats::{Options, Run};
use crate::input::Source;
use crate::model::{Anchor, Charge, Error, Sign, cut};

/// Text from the metadata goes into the names of processes.
const MAX_NAME_LEN: usize = 256;

pub(super) struct Trace {
    pub(super) metadata: Metadata,
    pub(super) plans: RefCell<Plans>,
    /// Its directory, or its one stream.
    place: PathBuf,
    _charge: Charge,
}

impl Trace {
    /// `name` is what messages call the file.
    pub(super) fn load(
        path: &Path,
        name: &str,
        place: &Path,
        run: &mut Run<'_>,
    ) -> Result<Self, Error> {
        let options = run.options;
        let mut charge = options.budget().charge("the metadata and its tables");
        let in_file = |error| match error {
            Error::Read(error) => {
                Error::Read(io::Error::new(error.kind(), format!("{name}: {error}")))
            }
            // With half its metadata, a trace has no sound part, so that is no truncation.
            error => Error::of_kind(
                ErrorKind::Ctf(CtfErrorKind::BadMetadata),
                format_args!("in {name}, {error}"),
            ),
        };
        let max_len = charge.ceiling() / 4;
        let (text, end) = Source::open(path).map_err(in_file)?.read_all(max_len as u64);
        // The compiler refuses far less than that, and names the limit to raise.
        end.filter(|_| text.len() < max_len).map_or(Ok(()), |end| Err(in_file(end)))?;
        let metadata =
            Metadata::new_with_limits(&text, options.limits().with_max_storage(charge.ceiling()))
                .map_err(|error| Error::of_kind(error.kind(), format_args!("in {name}, {error}")))?;
        // Its environment and its clocks take no more than their text.
        charge.add_item::<Self>(metadata.table_bytes().len() + text.len())?;
        if let Some(scope) = metadata.unknown_scope() {
            run.warn(format_args!("in {name}, the scope {scope} is not one of its block's and is ignored, so events may be misread"));
        }
        let place = place.canonicalize().unwrap_or(place.to_owned());
        Ok(Self { metadata, plans: RefCell::default(), place, _charge: charge })
    }

    pub(super) fn decoder(&self, options: &Options) -> StreamDecoder<'_> {
        let decoder = StreamDecoder::heap(self.metadata.table()).with_limits(options.limits());
        if options.recover { decoder.recovering() } else { decoder }
    }

    /// Only LTTng gives each recording and each boot a UUID of its own. Other tracers have theirs built in.
    pub(super) fn is_lttng(&self) -> bool {
        self.metadata.env("tracer_name").is_some_and(|name| name.starts_with("lttng"))
    }

    /// What it has in common with its other chunks and snapshots, and with itself when it has grown.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = XxHash64::with_seed(0);
        match self.metadata.uuid().filter(|_| self.is_lttng()) {
            Some(uuid) => hasher.write(&uuid.to_be_bytes()),
            None => hasher.write(self.place.as_os_str().as_encoded_bytes()),
        }
        hasher.finish()
    }

    /// Gives the signs of a recording that begins with it.
    pub(super) fn begin_recording(&self, run: &mut Run<'_>) -> Result<(), Error> {
        run.sign(Sign::Opening)?;
        if self.metadata.clocks().iter().any(|clock| clock.is_absolute || clock.offset_ns != 0) {
            run.sign(Sign::Anchor(Anchor { timestamp_ns: 0, unix_ns: 0 }))?;
        }
        let host = self.metadata.env("hostname").map(|host| cut(host, MAX_NAME_LEN));
        let place = self.place.file_name().unwrap_or_default().to_string_lossy();
        run.sign(Sign::Recording { name: host.filter(|_| self.is_lttng()).unwrap_or(&place), host })
    }
}
