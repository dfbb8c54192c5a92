//! Makes a table of the blocks of metadata.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;

use super::builder::Builder;
use super::error::Fault;
use super::grammar::BlockKind;
use super::layout::Layout;
use super::packets::CTF_2;
use super::parser::Block;
use super::references::{References, Scope};
use super::{Clock, Metadata};
use crate::ctf::table::{EventRecord, Role, StreamRecord};
use crate::memory::to_u32;
use crate::{ErrorKind, Limits};

const GIGA: u64 = 1_000_000_000;

/// `text` is all of it.
pub(super) fn compile<'a>(
    text: &'a str,
    blocks: &[Block<'a>],
    limits: &Limits,
) -> Result<Metadata, Fault<'a>> {
    let of_kind = |kind| blocks.iter().filter(move |block| block.kind == kind);
    let trace =
        of_kind(BlockKind::Trace).next().ok_or(Fault::new("", "there is no block `trace`"))?;
    if let Some(second) = of_kind(BlockKind::Trace).nth(1) {
        return Err(Fault::new(second.at, "there is a second block `trace`"));
    }
    if trace.attributes.number::<u64>("major")? > Some(1) {
        return Err(Fault::new(trace.at, CTF_2).of_kind(ErrorKind::UnsupportedVersion));
    }
    let entries = of_kind(BlockKind::Env).flat_map(|env| &env.attributes.0);
    let env =
        BTreeMap::from_iter(entries.map(|entry| (entry.name.join("."), entry.value.1.clone())));
    let mut clocks = BTreeMap::new();
    for block in of_kind(BlockKind::Clock) {
        let name =
            block.attributes.text("name")?.ok_or(Fault::new(block.at, "a clock needs a name"))?;
        if clocks.insert(name, clock(block)?).is_some() {
            return Err(Fault::new(block.at, "another clock has this name"));
        }
    }

    let mut layout = Layout {
        builder: Builder::new(text.len(), limits),
        references: References::default(),
        limits,
        is_big_endian: trace
            .attributes
            .byte_order()?
            .ok_or(Fault::new(trace.at, "the trace needs a byte_order of le or be"))?,
        env: &env,
        roles: Vec::new(),
    };
    let (uuid, packet_header) = (
        trace.attributes.uuid()?,
        layout.scope(Scope::PacketHeader, trace.scopes.get("packet.header"))?,
    );
    let has_magic = packet_header != 0
        && layout.builder.op(packet_header.saturating_add(1)).role == Role::Magic;
    let header = &mut layout.builder.header;
    (header.packet_header, header.has_magic, header.has_uuid, header.uuid) =
        (packet_header, has_magic, uuid.is_some(), uuid.unwrap_or(0));

    let streams = streams(of_kind(BlockKind::Stream), of_kind(BlockKind::Event))?;
    if streams.len() > 1 && !layout.has(Role::StreamId) {
        return Err(Fault::new(
            trace.at,
            "there are several streams, and the packet header has no stream_id",
        ));
    }
    for (id, stream) in streams {
        layout.stream(id, &stream, &clocks)?;
    }
    let table = layout.builder.finish();
    let env = env.into_iter().map(|(key, value)| (key, value.to_text())).collect();
    Ok(Metadata {
        unknown_scope: unknown_scope(blocks),
        table,
        uuid,
        env,
        clocks: clocks.into_values().collect(),
    })
}

fn clock<'a>(Block { at, attributes, .. }: &Block<'a>) -> Result<Clock, Fault<'a>> {
    let frequency = attributes.number("freq")?.unwrap_or(GIGA);
    let [seconds, cycles] = [attributes.number::<i128>("offset_s")?, attributes.number("offset")?];
    let [whole_ns, scaled] =
        [seconds, cycles].map(|offset| offset.unwrap_or(0).wrapping_mul(GIGA.into()));
    let offset_ns = scaled
        .checked_div_euclid(frequency.into())
        .and_then(|rest_ns| whole_ns.wrapping_add(rest_ns).try_into().ok());
    let offset_ns = offset_ns
        .ok_or(Fault::new(at, "this clock has a frequency of 0, or an offset of over 292 years"))?;
    Ok(Clock {
        frequency,
        offset_ns,
        uuid: attributes.uuid()?,
        is_absolute: attributes.flag("absolute")?,
    })
}

/// A class of streams, which need not be declared if it is the only one, and its events by id.
#[derive(Default)]
struct Stream<'b, 'a> {
    block: Option<&'b Block<'a>>,
    events: BTreeMap<u64, &'b Block<'a>>,
}

fn streams<'b, 'a>(
    declared: impl Iterator<Item = &'b Block<'a>>,
    events: impl Iterator<Item = &'b Block<'a>>,
) -> Result<BTreeMap<u64, Stream<'b, 'a>>, Fault<'a>> {
    let mut streams = BTreeMap::new();
    for block in declared {
        let stream = Stream { block: Some(block), ..Stream::default() };
        if streams.insert(block.attributes.number("id")?.unwrap_or(0), stream).is_some() {
            return Err(Fault::new(block.at, "another stream has this id"));
        }
    }
    if streams.is_empty() {
        streams.insert(0, Stream::default());
    }
    let only = streams.keys().next().copied().filter(|_| streams.len() == 1);
    for event in events {
        let stream =
            event.attributes.number("stream_id")?.or(only).and_then(|id| streams.get_mut(&id));
        let stream = stream.ok_or(Fault::new(
            event.at,
            "this event needs the stream_id of a stream that is declared",
        ))?;
        if stream.events.insert(event.attributes.number("id")?.unwrap_or(0), event).is_some() {
            return Err(Fault::new(event.at, "another event of its stream has this id"));
        }
    }
    Ok(streams)
}

impl<'a> Layout<'a, '_> {
    fn has(&self, wanted: Role) -> bool {
        self.roles.iter().any(|(role, _)| *role == wanted)
    }

    fn stream(
        &mut self,
        id: u64,
        stream: &Stream<'_, 'a>,
        clocks: &BTreeMap<String, Clock>,
    ) -> Result<(), Fault<'a>> {
        self.roles.clear();
        let mut scope =
            |scope, name| self.scope(scope, stream.block.and_then(|block| block.scopes.get(name)));
        let packet_context = scope(Scope::PacketContext, "packet.context")?;
        let event_header = scope(Scope::EventHeader, "event.header")?;
        let event_context = scope(Scope::StreamContext, "event.context")?;
        let (frequency, offset_ns) = self.clock(clocks)?;
        let (first_event, event_count) =
            (to_u32(self.builder.events.len()), to_u32(stream.events.len()));
        self.builder.streams.push(StreamRecord {
            id,
            packet_context,
            event_header,
            event_context,
            first_event,
            event_count,
            frequency,
            offset_ns,
        });
        if let Some(second) = stream.events.values().nth(1).filter(|_| !self.has(Role::EventId)) {
            return Err(Fault::new(
                second.at,
                "its stream has several events, and no id in their header",
            ));
        }
        for (&id, Block { at, attributes, scopes, .. }) in &stream.events {
            let name = attributes.text("name")?.ok_or(Fault::new(at, "an event needs a name"))?;
            let name = self.builder.text(at, &name)?;
            let context = self.scope(Scope::EventContext, scopes.get("context"))?;
            let payload = self.scope(Scope::Payload, scopes.get("fields"))?;
            self.builder.events.push(EventRecord { id, name, context, payload });
        }
        Ok(())
    }

    /// The frequency and the offset of the clock that a stream's times are of. A time that is mapped to
    /// none is of the only one, or else counts nanoseconds.
    fn clock(&self, clocks: &BTreeMap<String, Clock>) -> Result<(u64, i64), Fault<'a>> {
        let mut times = self
            .roles
            .iter()
            .filter(|(role, _)| matches!(role, Role::Timestamp | Role::BeginTime))
            .map(|(_, time)| *time);
        let Some((at, name)) = times.clone().max_by_key(|(_, clock)| clock.is_some()) else {
            return Ok((0, 0));
        };
        if let Some((at, _)) = times.find(|(_, other)| other.is_some() && *other != name) {
            return Err(Fault::new(at, "the times of one stream are of two clocks"));
        }
        let clock = match name {
            None if clocks.is_empty() => return Ok((GIGA, 0)),
            None => clocks.values().next().filter(|_| clocks.len() == 1),
            Some(name) => clocks.get(name),
        };
        clock
            .map(|clock| (clock.frequency, clock.offset_ns))
            .ok_or(Fault::new(at, "this time is not mapped to a clock that is declared"))
    }
}

fn unknown_scope(blocks: &[Block<'_>]) -> Option<String> {
    blocks.iter().find_map(|block| {
        let known: &[&str] = match block.kind {
            BlockKind::Trace => &["packet.header"],
            BlockKind::Stream => &["packet.context", "event.header", "event.context"],
            BlockKind::Event => &["context", "fields"],
            _ => &[],
        };
        block.scopes.keys().find(|name| !known.contains(&name.as_str())).cloned()
    })
}
