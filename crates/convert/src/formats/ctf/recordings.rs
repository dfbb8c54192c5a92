//! Finds which traces are one recording, and which files one stream.

use std::cmp::Reverse;

use indexmap::IndexMap;
use tracewire::ctf::Frame;

use super::file::Waiting;
use super::stream::Stream;
use super::trace::Trace;
use crate::formats::Options;
use crate::input::{Input, Source, StreamFile, Tree};
use crate::model::Error;

/// A trace and its files.
pub(super) type Listed<'a> = (Trace, &'a [StreamFile]);

/// The traces of each boot of each host.
pub(super) fn group<'t, 'a>(traces: &'t [Listed<'a>]) -> Vec<Vec<&'t Listed<'a>>> {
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
    let mut decoder = trace.decoder(options);
    let Frame::Packet(packet) = decoder.next_frame(&mut input.peek(64 << 10)).ok()?? else {
        return None;
    };
    Some(Beginning {
        stream: packet.instance_id().map(|instance| (packet.stream_id(), instance)),
        time_ns: packet.begin_ns().unwrap_or(0),
        sequence_number: packet.counters().sequence_number().unwrap_or(0),
    })
}
