//! Any bytes as a link, as the insides of its packets, and as a dump.

use tracewire::link::write::Dump;
use tracewire::link::{Decoder, FixedStorage, Found, Item, has_packet};

use super::framing::frame;

/// The decoder gives the same items however the input is split, and all that it hands out can be read.
/// A dump gives only whole packets, or an error.
pub fn raw(noise: &[u8]) {
    for input in [noise, &capture_of(noise)] {
        crate::keep(input);
        let (whole, has_found_packet) = items(input, usize::MAX);
        assert_eq!(items(input, 1 + noise.len() % 13), (whole, has_found_packet));
        assert!(has_found_packet || !has_packet(input));
    }
    if let Ok(dump) = Dump::find(noise) {
        let mut capture = Vec::new();
        let outcome = dump.unload(&mut vec![0; dump.words()], |packet| {
            assert!(has_packet(packet));
            capture.extend(packet);
        });
        assert!(outcome.is_ok() || capture.is_empty());
        items(&capture, usize::MAX);
    }
}

/// A fuzzer cannot guess a checksum. So each length byte and the bytes behind it are made a packet.
pub fn capture_of(mut noise: &[u8]) -> Vec<u8> {
    let mut capture = Vec::new();
    while let [len, rest @ ..] = noise {
        let packet;
        (packet, noise) = rest.split_at(rest.len().min((*len).into()));
        capture.extend(frame(packet));
    }
    capture
}

/// The storage is small enough for short inputs to fill each part.
fn items(input: &[u8], chunk_len: usize) -> (Vec<String>, bool) {
    let mut storage = FixedStorage::<24, 400, 3>::new();
    let (mut decoder, mut items) = (Decoder::new(&mut storage), Vec::new());
    for mut chunk in input.chunks(chunk_len) {
        while let Some(found) = decoder.next_item(&mut chunk) {
            items.push(show(&found, input));
        }
        assert!(chunk.is_empty());
    }
    while let Some(found) = decoder.finish() {
        items.push(show(&found, input));
    }
    (items, decoder.has_found_packet())
}

fn show(Found { item, packet }: &Found<'_>, input: &[u8]) -> String {
    assert!(packet.start <= packet.end && packet.end <= input.len() as u64);
    let Item::Event(event) = item else { return format!("{packet:?} {item:?}") };
    let (definition, values) = (event.definition(), Vec::from_iter(event.values()));
    let fields = definition
        .fields()
        .map(|field| (field.name(), field.value_type(), Vec::from_iter(field.annotations())));
    let fields = Vec::from_iter(fields);
    assert_eq!(fields.len(), values.len());
    assert!(event.size() >= 2 + values.len());
    let (kind, name, ticks) = (definition.kind(), definition.name(), event.ticks());
    format!(
        "{packet:?} {} {kind:?} {name:?} {ticks} {} {fields:?} {values:?}",
        event.id(),
        event.timestamp_ns()
    )
}
