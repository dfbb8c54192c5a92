//! `tracewire::ctf`.

use tracewire::ctf::*;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[decoder, frames, classes, encoder];

fn decoder() {
    let decoder = any::<&mut StreamDecoder<'_>>;
    keep((Table::new(any()), has_magic(any())));
    keep(StreamDecoder::new(any(), any()).with_limits(any()).recovering());
    keep(decoder().next_event(any()));
    keep(decoder().next_frame(any()));
    keep(decoder().peek_frame(any()));
    keep((decoder().finish(), decoder().offset(), decoder().unfinished()));
}

fn frames() {
    let (packet, event, counters) = (any::<Packet<'_>>(), any::<Event<'_>>(), any::<Counters>());
    keep((packet.offset(), packet.skipped(), packet.stream_id(), packet.instance_id()));
    keep((packet.begin_ns(), packet.end_ns(), packet.counters(), packet.context(), packet.items()));
    keep((counters.sequence_number(), counters.loss_since(any())));
    keep((event.class(), event.name(), event.timestamp_ns(), event.offset(), event.size()));
    keep((event.fields(), event.get(any()), event.context(), event.items()));
    drain(any::<Items<'_>>());
}

fn classes() {
    let (class, field) = (any::<EventClass<'_>>(), any::<Field<'_>>());
    keep((class.index(), class.name(), class.fields()));
    keep((field.name(), field.field_type(), field.is_structural(), field.members()));
    drain(field.labels());
    drain(any::<Members<'_>>());
}

fn encoder() {
    let encoder = any::<&mut Encoder<'_, SliceSink<'_>>>;
    let values = || any::<&[Value<'_>]>().iter().copied();
    keep(Encoder::new(any(), any(), any::<SliceSink<'_>>()).with_limits(any()));
    keep(encoder().begin_packet(values()));
    keep(encoder().write_event(values()));
    keep(encoder().end_packet(any()));
}
