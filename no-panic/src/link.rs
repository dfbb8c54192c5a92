//! Both ends of the recorder's link.

use tracewire::dial9::SchemaDef;
use tracewire::link::write::{Drain, Dump, PacketWriter, Record, Ring, Source, build_id};
use tracewire::link::{Decoder, Event, Field, Storage, describe, described_len, has_packet};

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[decoder, views, definitions, record, writer, ring, drains, dump];

fn decoder() {
    keep(Decoder::new(Storage::new(any(), any(), any())));
    keep(any::<&mut Decoder<'_>>().next_item(any()));
    keep(any::<&mut Decoder<'_>>().finish());
    keep((
        has_packet(any()),
        any::<&Decoder<'_>>().has_found_packet(),
        tracewire::link::Builtin::from_id(any()),
    ));
}

fn views() {
    let (event, field) = (any::<Event<'_>>(), any::<Field<'_>>());
    keep((
        event.id(),
        event.ticks(),
        event.timestamp_ns(),
        event.size(),
        event.definition().name(),
    ));
    drain(event.values());
    drain(event.definition().fields());
    keep((field.name(), field.value_type()));
    drain(field.annotations());
}

fn definitions() {
    keep((describe::<40>(any(), any()), described_len(any::<&SchemaDef<'_>>())));
    keep(build_id(any::<[&[u8]; 3]>()));
}

fn record() {
    let mut record = Record::new(any(), any());
    record.put(any::<i64>());
    record.put(any::<&str>());
    record.put(any::<&[u8]>());
    keep((record.head(), record.words()));
}

fn writer() {
    let writer = any::<&mut PacketWriter>;
    writer().begin_events(any());
    writer().begin_notes(any());
    writer().begin_definitions(any(), any());
    keep((
        writer().add_event(any(), any(), any()),
        writer().add_definition(any()),
        writer().seal(),
    ));
}

fn ring() {
    let ring = any::<&mut Ring<[u32]>>;
    keep(ring().start(any(), any(), any()));
    ring().set_clock(any(), any());
    ring().push(any(), any());
    ring().count_dropped(any());
    ring().name_task(any(), any());
}

struct AnySource;

impl Source for AnySource {
    type Words = [u32];

    fn with_ring<T>(&mut self, work: impl FnOnce(&mut Ring<[u32]>) -> T) -> Option<T> {
        any::<Option<_>>().map(work)
    }

    fn with_ring_and_clock<T>(&mut self, work: impl FnOnce(&mut Ring<[u32]>) -> T) -> Option<T> {
        self.with_ring(work)
    }

    fn definition(&self, _: u16) -> Option<&[u8]> {
        any()
    }
}

fn drains() {
    let drain = any::<&mut Drain<AnySource>>;
    drain().describe();
    keep((
        drain().next_packet(),
        drain().send_with(|_| any()),
        drain().send(&mut crate::embedded::Port),
    ));
}

fn dump() {
    keep(Dump::find(any()));
    keep(any::<Dump<'_>>().unload(any(), |packet| keep(packet)));
}
