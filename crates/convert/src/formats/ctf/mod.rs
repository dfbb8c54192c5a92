//! CTF: a tree of traces, or one stream by itself.
//!
//! [`recordings`] sorts the files into recordings and streams. A [`stream`] reads its [`file`]s in turn, and
//! says what is missing from them. [`merge`] takes the streams of a recording in order of time, and
//! [`events`] fills the model.

mod events;
mod faults;
mod file;
mod meaning;
mod merge;
mod recordings;
mod stream;
mod trace;
mod types;
mod values;

use std::path::Path;

use super::{Format, Run};
use crate::input::{Input, Tree, display_name, is_metadata, metadata_beside};
use crate::model::{Consumer, Error};
use faults::Faults;
use file::{Bytes, OpenFile};
use stream::Stream;
use trace::Trace;

pub(super) static FORMAT: Format = Format {
    has_magic: |input| tracewire::ctf::has_magic(input.peek(4)) || is_metadata(input.peek(0)),
    has_late_marks: |input| input.path().and_then(metadata_beside).is_some(),
    ..Format::new("ctf", read)
};

fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let mut faults = Faults::default();
    let outcome = match &input.tree {
        Some(tree) => read_tree(tree, input, run, consumer, &mut faults),
        None => read_stream(input, run, consumer, &mut faults),
    };
    faults.conclude(outcome, run)
}

fn read_tree(
    tree: &Tree,
    input: &Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
    faults: &mut Faults,
) -> Result<(), Error> {
    let mut traces = Vec::new();
    for directory in &tree.traces {
        let metadata = run.options.ctf_metadata.as_ref().unwrap_or(&directory.metadata);
        let place = directory.metadata.parent().unwrap_or(&tree.root);
        if directory.streams.is_empty() {
            let name = tree.name_of(&directory.metadata);
            run.warn(format_args!(
                "no file beside {name} looks like a stream; name one to read it"
            ));
        }
        match Trace::load(metadata, &tree.name_of(metadata), place, run) {
            Ok(trace) => traces.push((trace, &directory.streams[..])),
            Err(error) => faults.add(error, run)?,
        }
    }
    for recording in recordings::group(&traces) {
        let streams = recordings::streams(&recording, tree, run.options)?;
        if streams.len() > 1 {
            recording.iter().for_each(|(trace, _)| consumer.recording(trace.digest()));
        }
        merge::read(&recording[0].0, streams, Some(input), &input.cap, run, consumer, faults)?;
    }
    Ok(())
}

fn read_stream(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
    faults: &mut Faults,
) -> Result<(), Error> {
    if is_metadata(input.peek(10)) {
        let message = "this is the metadata of a CTF trace; give its directory, or pass it as --metadata and give a stream";
        return Err(Error::Usage(message.to_owned()));
    }
    let metadata = run.options.ctf_metadata.clone().or_else(|| metadata_beside(input.path()?));
    let metadata = metadata.ok_or(Error::Usage(
        "this CTF stream has no file metadata beside it; pass --metadata".to_owned(),
    ))?;
    let (trace, cap) = (
        Trace::load(&metadata, &display_name(&metadata), Path::new(&input.name), run)?,
        input.cap.clone(),
    );
    let file = OpenFile::new(Bytes::Given(input), &trace, None, run.options)?;
    merge::read(&trace, vec![Stream::of(file)], None, &cap, run, consumer, faults)
}
