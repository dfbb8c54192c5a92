//! Writes packets, and describes each track before its first event.

use std::io::{BufWriter, Write};

use indexmap::IndexSet;
use tracewire::protobuf::{Encoder, Fields};
use tracewire::sink::IoSink;

use super::body::append;
use super::gather::Facts;
use super::proto::{TRACE_PACKET, annotation, clock, counter, event, interned, packet, track};
use super::tracks::{Role, Track, TrackId, Tracks};
use crate::dial9::vocabulary::{BLOCKING_POOL, UNKNOWN_WORKER};
use crate::export::blame;
use crate::{Error, json};

/// An event's part in the arrows between events.
#[derive(Clone, Copy)]
pub(super) enum Flow<'a> {
    None,
    Starts(u64),
    Ends(&'a [u64]),
}

pub(super) struct Packets<W: Write> {
    out: Encoder<IoSink<BufWriter<W>>>,
    facts: Facts,
    /// By track.
    is_described: Vec<bool>,
    event: Vec<u8>,
}

impl<W: Write> Packets<W> {
    /// Begins with the wall clock and the names of the stacks' `frames`.
    pub(super) fn begin(
        out: W,
        facts: Facts,
        frames: &IndexSet<(TrackId, u64)>,
    ) -> Result<Self, Error> {
        let mut out = Encoder::new(IoSink::new(BufWriter::with_capacity(json::BUFFER_LEN, out)));
        write(&mut out, packet::STATE_CLEARED, |_| {})?;
        if let Some(anchor) = facts.anchor {
            let clocks =
                [(clock::BOOTTIME, anchor.timestamp_ns), (clock::REALTIME, anchor.unix_ns)];
            let snapshot = |fields: &mut Fields<'_>| {
                for (id, time) in clocks {
                    fields.message(clock::IN_SNAPSHOT, |fields| {
                        fields.uint64(clock::ID, id);
                        fields.uint64(clock::TIMESTAMP, time);
                    });
                }
            };
            write(&mut out, 0, |fields| fields.message(packet::CLOCK_SNAPSHOT, snapshot))?;
        }
        for (frame, id) in frames.iter().zip(1..) {
            let name = match facts.symbols.get(frame) {
                Some(&name) => facts.tracks.names.text(name),
                None => &format!("{:#x}", frame.1),
            };
            let entry = |fields: &mut Fields<'_>| {
                fields.uint64(interned::ID, id);
                fields.bytes(interned::TEXT, name);
            };
            write(&mut out, packet::NEEDS_STATE, |fields| {
                fields.message(packet::INTERNED_DATA, |data| {
                    data.message(interned::ANNOTATION_STRING, entry)
                });
            })?;
        }
        Ok(Self { out, facts, is_described: Vec::new(), event: Vec::new() })
    }

    pub(super) fn tracks(&mut self) -> &mut Tracks {
        &mut self.facts.tracks
    }

    pub(super) fn event(
        &mut self,
        time: u64,
        event_type: u64,
        track: TrackId,
        flow: Flow<'_>,
        body: &[u8],
    ) -> Result<(), Error> {
        self.describe(track)?;
        self.event.clear();
        append(&mut self.event, |fields| {
            fields.uint64(event::TYPE, event_type);
            fields.uint64(event::TRACK_UUID, uuid(track));
            match flow {
                Flow::None => {}
                Flow::Starts(id) => fields.fixed64(event::FLOW_ID, id),
                Flow::Ends(ids) => {
                    ids.iter().for_each(|&id| fields.fixed64(event::TERMINATING_FLOW_ID, id))
                }
            }
        })?;
        self.event.extend_from_slice(body);
        write(&mut self.out, packet::NEEDS_STATE, |fields| {
            fields.uint64(packet::TIMESTAMP, time);
            fields.bytes(packet::TRACK_EVENT, &self.event);
        })
    }

    /// Ends a slice whose own end is not in the trace, and says so in its arguments.
    pub(super) fn unfinished(&mut self, time: u64, track: TrackId) -> Result<(), Error> {
        let mut body = Vec::new();
        append(&mut body, |fields| {
            fields.message(event::ANNOTATION, |fields| {
                fields.bytes(annotation::NAME, "unfinished");
                fields.bool(annotation::BOOL, true);
            });
        })?;
        self.event(time, event::END, track, Flow::None, &body)
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.out.into_sink().into_inner().flush().map_err(Error::Write)
    }

    /// It recurses as deep as the tree, which has three levels.
    fn describe(&mut self, id: TrackId) -> Result<(), Error> {
        self.is_described.resize(self.is_described.len().max(id + 1), false);
        if std::mem::replace(&mut self.is_described[id], true) {
            return Ok(());
        }
        let track = self.facts.tracks.get(id);
        let parent = self.parent(track);
        parent.map_or(Ok(()), |parent| self.describe(parent))?;
        let (name, names) = (self.name(track), &self.facts.tracks.names);
        let descriptor = |fields: &mut Fields<'_>| {
            fields.uint64(track::UUID, uuid(id));
            fields.bytes(track::NAME, &name);
            if let Some(parent) = parent {
                fields.uint64(track::PARENT_UUID, uuid(parent));
            }
            if let Role::Counter { unit, .. } = track.role {
                fields.message(track::COUNTER, |fields| match unit.map(|unit| names.text(unit)) {
                    Some("ns") => fields.uint64(counter::UNIT, counter::NANOSECONDS),
                    Some("bytes") => fields.uint64(counter::UNIT, counter::BYTES),
                    Some(unit) => fields.bytes(counter::UNIT_NAME, unit),
                    None => {}
                });
            }
        };
        write(&mut self.out, 0, |fields| fields.message(packet::TRACK_DESCRIPTOR, descriptor))
    }

    fn parent(&mut self, Track { process, role }: Track) -> Option<TrackId> {
        let parent = match role {
            Role::Process => return None,
            // A process that is alone needs no group.
            Role::Group(_) | Role::Runtime { .. } => {
                return (self.facts.processes.len() > 1).then_some(process);
            }
            Role::Worker(id) => match self.facts.runtimes.get(&(process, id)) {
                Some(&name) => Role::Runtime { name },
                None => Role::Group("workers"),
            },
            Role::Spans { .. } => Role::Group("spans"),
            Role::Instants { .. } => Role::Group("events"),
            Role::Counter { .. } => Role::Group("counters"),
        };
        Some(self.facts.tracks.id(process, parent))
    }

    fn name(&self, track: Track) -> String {
        let names = &self.facts.tracks.names;
        match track.role {
            Role::Process => {
                let found = self.facts.processes.iter().find(|(_, id)| **id == track.process);
                let name = found.and_then(|(directory, _)| directory.as_ref()?.file_name());
                name.map_or("process".into(), |name| name.to_string_lossy().into())
            }
            Role::Group(name) => name.to_owned(),
            Role::Runtime { name } => format!("runtime {}", names.text(name)).trim_end().to_owned(),
            Role::Worker(BLOCKING_POOL) => "blocking pool".to_owned(),
            Role::Worker(UNKNOWN_WORKER) => "other threads".to_owned(),
            Role::Worker(id) => format!("worker {id}"),
            Role::Spans { name, .. } | Role::Instants { name } | Role::Counter { name, .. } => {
                names.text(name).to_owned()
            }
        }
    }
}

fn uuid(track: TrackId) -> u64 {
    track as u64 + 1
}

fn write<W: Write>(
    out: &mut Encoder<IoSink<W>>,
    flags: u64,
    describe: impl Fn(&mut Fields<'_>),
) -> Result<(), Error> {
    let packet = |fields: &mut Fields<'_>| {
        fields.uint64(packet::SEQUENCE_ID, 1);
        if flags != 0 {
            fields.uint64(packet::SEQUENCE_FLAGS, flags);
        }
        describe(fields);
    };
    out.write_fields(|trace| trace.message(TRACE_PACKET, packet))
        .map_err(|error| blame(out.sink_mut(), error))
}
