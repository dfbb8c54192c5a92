//! Compiles each trace's metadata, and finds which traces are one recording and which files one stream.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::hash::Hasher;
use std::io;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use tracewire::CtfErrorKind;
use tracewire::ctf::{Frame, Metadata, StreamDecoder};
use twox_hash::XxHash64;

use super::stream::{Stream, Waiting};
use super::types::Plans;
use crate::formats::{Options, Run};
use crate::input::{Input, Source, StreamFile, Tree};
use crate::model::{Anchor, Charge, Error, Sign, Status, cut};

/// Text from the metadata goes into the names of processes.
const MAX_NAME_LEN: usize = 256;

const BAD_METADATA: CtfErrorKind = CtfErrorKind::BadMetadata;

pub(super) struct Trace {
    pub(super) metadata: Metadata,
    pub(super) plans: RefCell<Plans>,
    /// Its directory, or its one stream.
    place: PathBuf,
    _charge: Charge,
}

/// A trace and its files.
pub(super) type Listed<'a> = (Trace, &'a [StreamFile]);

impl Trace {
    /// `name` is what messages call the file.
    pub(super) fn load(
        path: &Path,
        name: &str,
        place: &Path,
        options: &Options,
    ) -> Result<Self, Error> {
        let mut charge = options.budget().charge("the metadata and its tables");
        let in_file = |error| match error {
            Error::Read(error) => {
                Error::Read(io::Error::new(error.kind(), format!("{name}: {error}")))
            }
            // With half its metadata, a trace has no sound part, so that is no truncation.
            error => Error::input(
                Status::Malformed,
                BAD_METADATA.name(),
                format_args!("in {name}, {error}"),
            ),
        };
        let max_len = charge.ceiling() / 4;
        let (text, end) = Source::open(path).map_err(in_file)?.read_all(max_len as u64);
        // The compiler refuses far less than that, and names the limit to raise.
        end.filter(|_| text.len() < max_len).map_or(Ok(()), |end| Err(in_file(end)))?;
        let metadata =
            Metadata::with_limits(&text, options.limits().with_max_storage(charge.ceiling()))
                .map_err(|error| {
                    Error::of_kind(error.kind(), format_args!("in {name}, {error}"))
                })?;
        // Its environment and its clocks take no more than their text.
        charge.add_item::<Self>(metadata.table_bytes().len() + text.len())?;
        Ok(Self { metadata, plans: RefCell::default(), place: place.to_owned(), _charge: charge })
    }

    /// Only LTTng gives each recording and each boot a UUID of its own. Other tracers have theirs built in.
    fn is_lttng(&self) -> bool {
        self.metadata.env("tracer_name").is_some_and(|name| name.starts_with("lttng"))
    }

    /// What it has in common with its other chunks and snapshots, and with itself when it has grown.
    pub(super) fn digest(&self) -> u64 {
        let mut hasher = XxHash64::with_seed(0);
        match self.metadata.uuid().filter(|_| self.is_lttng()) {
            Some(uuid) => hasher.write(&uuid.to_be_bytes()),
            None => hasher.write(
                self.place
                    .canonicalize()
                    .unwrap_or(self.place.clone())
                    .as_os_str()
                    .as_encoded_bytes(),
            ),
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
        let place = self.place.canonicalize().unwrap_or(self.place.clone());
        let place = place.file_name().unwrap_or_default().to_string_lossy();
        run.sign(Sign::Recording { name: host.filter(|_| self.is_lttng()).unwrap_or(&place), host })
    }
}

/// The traces of each boot of each host.
pub(super) fn recordings<'t, 'a>(traces: &'t [Listed<'a>]) -> Vec<Vec<&'t Listed<'a>>> {
    let mut recordings = IndexMap::<_, Vec<_>>::new();
    for (index, listed @ (trace, _)) in traces.iter().enumerate() {
        let clock = trace
            .metadata
            .clocks()
            .first()
            .and_then(|clock| clock.uuid)
            .filter(|_| trace.is_lttng());
        recordings.entry(clock.ok_or(index)).or_default().push(listed);
    }
    recordings.into_values().collect()
}

/// What a file's first packet says.
#[derive(Default)]
struct Beginning {
    /// The ids of its stream's class and instance.
    stream: Option<(u64, u64)>,
    time_ns: u64,
    sequence_number: u64,
}

/// Rotation cuts a stream into files, which may lie in several directories.
pub(super) fn streams<'t, 'i>(
    recording: &[&'t Listed<'t>],
    tree: &Tree,
    options: &Options,
) -> Result<Vec<Stream<'t, 'i, 'static>>, Error> {
    let (mut chains, mut charge) =
        (IndexMap::<_, Vec<_>>::new(), options.budget().charge("the streams"));
    for (trace, files) in recording {
        let digest = trace.digest();
        for file in files.iter().filter(|file| file.size > 0) {
            charge.add_item::<(Stream<'_, '_, '_>, Waiting<'_>)>(file.path.as_os_str().len())?;
            let beginning = beginning(trace, file, options).unwrap_or_default();
            let key = beginning.stream.map(|stream| (digest, stream)).ok_or(&file.path);
            let waiting = Waiting { trace, file, name: tree.name_of(&file.path) };
            chains.entry(key).or_default().push((beginning, digest, waiting));
        }
    }
    let streams = chains.into_values().map(|mut files| {
        files.sort_by_key(|(beginning, _, waiting)| {
            (beginning.time_ns, beginning.sequence_number, Reverse(waiting.file.size))
        });
        let (Beginning { time_ns, sequence_number, .. }, digest, _) = files[0];
        Stream::new(
            files.into_iter().map(|(.., waiting)| waiting).collect(),
            digest,
            time_ns,
            sequence_number > 0,
        )
    });
    Ok(streams.collect())
}

/// Any fault is left to the reading of the file.
fn beginning(trace: &Trace, file: &StreamFile, options: &Options) -> Option<Beginning> {
    let mut input = Input::new(Source::open(&file.path).ok()?, options.max_input_len);
    let decoder = StreamDecoder::heap(trace.metadata.table()).with_limits(options.limits());
    let mut decoder = if options.recover { decoder.recovering() } else { decoder };
    let Frame::Packet(packet) = decoder.next_frame(&mut input.peek(64 << 10)).ok()?? else {
        return None;
    };
    Some(Beginning {
        stream: packet.instance_id().map(|instance| (packet.stream_id(), instance)),
        time_ns: packet.begin_ns().unwrap_or(0),
        sequence_number: packet.counters().sequence_number().unwrap_or(0),
    })
}
