//! Agreement with Microsoft's `tracepoint_decode`, on sound events and on damaged ones.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use tracepoint_decode::{
    EventHeaderEnumeratorContext, EventHeaderEnumeratorError as PeerError,
    EventHeaderEnumeratorState as State, PerfConvertOptions, PerfItemValue,
};
use tracewire::ErrorKind::EventHeader;
use tracewire::EventHeaderErrorKind::*;
use tracewire::eventheader::{Arity, ByteOrder, Decoder, Encoding, Event, Format, Item, Value};
use tracewire::{ErrorKind, Limits};

use crate::generate::{config, model};
use crate::items;

/// The peer's text for a value, where it differs from ours in nothing but notation.
fn assert_same_meaning(value: Value<'_>, peer: &PerfItemValue<'_>) {
    let mut text = String::new();
    peer.write_scalar_to(&mut text, PerfConvertOptions::None).unwrap();
    let hex = |bytes: &[u8]| bytes.iter().map(|b| format!("{b:02X}")).collect::<Vec<_>>().join(" ");
    let ours = match value {
        Value::Null => "null".to_owned(),
        Value::Unsigned(n) => n.to_string(),
        Value::Signed(n) => n.to_string(),
        Value::Hex(n) => format!("{n:#X}"),
        Value::Errno(n) | Value::Pid(n) => n.to_string(),
        Value::Time(n) => {
            let is_short = peer.bytes().len() == 4;
            return assert_eq!(
                n,
                if is_short { peer.to_time32(0).into() } else { peer.to_time64(0) }
            );
        }
        Value::Bool(n @ (0 | 1)) => (n == 1).to_string(),
        Value::Bool(n) => n.to_string(),
        Value::F32(n) => return assert_eq!(n.to_bits(), peer.to_f32(0).to_bits()),
        Value::F64(n) => return assert_eq!(n.to_bits(), peer.to_f64(0).to_bits()),
        Value::Bytes(bytes) => hex(bytes),
        Value::String(string) => string.to_string(),
        Value::Uuid(bytes) => hex(&bytes).replace(' ', "").to_lowercase(),
        Value::Port(port) => port.to_string(),
        // The peer shows a Value128 address as bytes.
        Value::Ip(_) if peer.metadata().encoding().without_flags().as_int() == 6 => {
            hex(peer.bytes())
        }
        Value::Ip(address) => address.to_string(),
        other => panic!("{other:?} has no text here"),
    };
    if matches!(value, Value::Uuid(_)) {
        text = text.replace('-', "");
    }
    assert_eq!(ours, text, "{peer:?}");
}

/// Walks an event that we accept beside the peer.
fn assert_same_items(name: &str, bytes: &[u8], event: &Event<'_>) {
    let mut context = EventHeaderEnumeratorContext::new();
    let mut peer = context.enumerate_with_name_and_data(name, bytes, u32::MAX).unwrap();
    let (info, header) = (peer.event_info(), event.header());
    assert_eq!(event.tracepoint().provider(), info.provider_name());
    assert_eq!(event.tracepoint().keyword(), info.keyword());
    assert_eq!(event.name().unwrap().full().as_bytes(), info.name_bytes());
    assert_eq!(event.activity_id().as_ref(), info.activity_id());
    assert_eq!(event.related_activity_id().as_ref(), info.related_activity_id());
    let theirs = info.header();
    assert_eq!(
        (header.version, header.id, header.tag, header.opcode),
        (theirs.version, theirs.id, theirs.tag, theirs.opcode.as_int())
    );

    for item in items(event).unwrap() {
        assert!(peer.move_next(), "{} before {item:?}", peer.last_error());
        let theirs = peer.item_info();
        let metadata = theirs.metadata();
        let (state, field) = match item {
            Item::Value(field, datum) => {
                assert_eq!(datum.bytes(), theirs.value().bytes());
                assert_eq!(field.format().code(), metadata.format().as_int());
                assert_eq!(header.byte_order == ByteOrder::Big, metadata.source_big_endian());
                if !is_disputed(field.encoding(), field.format()) {
                    assert_same_meaning(datum.value(), theirs.value());
                }
                (State::Value, Some(field))
            }
            // From the second element of a fixed array of structs, the peer takes the count for a name.
            Item::ArrayStart(field, 2..)
                if field.members() > 0 && field.arity() != Arity::Variable =>
            {
                return;
            }
            Item::ArrayStart(field, len) => {
                assert_eq!(len, metadata.element_count());
                (State::ArrayBegin, Some(field))
            }
            Item::StructStart(field) => (State::StructBegin, Some(field)),
            Item::ArrayEnd => (State::ArrayEnd, None),
            Item::StructEnd => (State::StructEnd, None),
        };
        assert_eq!(state, peer.state());
        if let Some(field) = field {
            assert_eq!(field.name().full().as_bytes(), theirs.name_bytes());
            assert_eq!(field.encoding().code(), metadata.encoding().without_flags().as_int());
            assert_eq!(field.tag(), metadata.field_tag());
            assert_eq!(field.arity() != Arity::Scalar, metadata.array_flag() != 0);
        }
    }
    assert!(!peer.move_next());
    assert_eq!(peer.last_error(), PeerError::Success);
}

/// Where `docs/eventheader.md` sides with Microsoft's other decoders.
fn is_disputed(encoding: Encoding, format: Format) -> bool {
    use Encoding::{String16, String32, ZString16, ZString32};
    format == Format::LATIN1 && matches!(encoding, ZString16 | ZString32 | String16 | String32)
}

fn peer_accepts(name: &str, bytes: &[u8]) -> bool {
    let mut context = EventHeaderEnumeratorContext::new();
    context.enumerate_with_name_and_data(name, bytes, 1 << 20).is_ok_and(|mut peer| {
        while peer.move_next() {}
        peer.last_error() == PeerError::Success
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 512, ..config() })]

    #[test]
    fn both_read_the_same(model in model(), damage in vec(any::<(Index, u8)>(), 0..3)) {
        let record = model.record();
        let record = Decoder::new(&record).next_record()?.unwrap();
        let (name, mut bytes) = (model.tracepoint().to_string(), record.event_bytes().to_vec());
        prop_assert_eq!(name.as_bytes(), record.tracepoint_bytes());
        for (at, byte) in &damage {
            *at.get_mut(&mut bytes) = *byte;
        }
        let event = Event::parse(name.as_bytes(), &bytes, Limits::new().with_max_depth(8));
        match event.and_then(|event| event.check().map(|()| event)) {
            Ok(event) => assert_same_items(&name, &bytes, &event),
            Err(error) => {
                prop_assert!(!damage.is_empty());
                // The peer lets an unterminated string run to the end, does not check the
                // definitions that it skips, and bounds work differently.
                use ErrorKind::UnknownFieldType;
                let may_differ = matches!(error.kind(), EventHeader(ValueOverrun) | UnknownFieldType | EventHeader(BadMetadata) | EventHeader(TooMuchWork));
                prop_assert!(may_differ || !peer_accepts(&name, &bytes), "{}", error);
            }
        }
    }
}
