use std::iter;

use tracewire::eventheader::{
    Arg, Arity, Decoder, Draft, Encoder, Event, Format, Item, Name, Str, StreamDecoder,
    TracepointName, Value,
};
use tracewire::{ErrorKind, EventHeaderErrorKind, Limits};

use crate::stream::check_against;

/// Low enough that short inputs reach each limit.
const LIMITS: Limits =
    Limits::new().with_max_depth(4).with_max_expansion(4).with_max_frame_len(2048);

/// Any bytes give sound records and then an end that repeats, in one slice or in chunks. Each event
/// is examined, and a sound one survives being written again.
pub fn raw(data: &[u8]) {
    crate::keep(data);
    let mut decoder = Decoder::new(data).with_limits(LIMITS);
    let end = loop {
        let mut by_event = decoder;
        match decoder.next_record() {
            Ok(Some(record)) => {
                assert_eq!(record.offset() + record.size() as u64, decoder.offset());
                let alone = Event::parse(record.tracepoint_bytes(), record.event_bytes(), LIMITS);
                assert_eq!(alone.is_ok(), by_event.next_event().is_ok());
                if let Ok(event) = record.event() {
                    examine(&event, record.event_bytes().len() * LIMITS.max_expansion());
                }
            }
            end => break end.map(|_| ()),
        }
    };
    assert_eq!(decoder.next_event().map(|event| assert!(event.is_none())), end);
    assert_eq!(end.is_ok(), decoder.offset() == data.len() as u64);

    check_against!(data, Decoder, StreamDecoder, next_record, with_limits(LIMITS));
    check_against!(data, Decoder, StreamDecoder, next_event, with_limits(LIMITS));
}

/// Items are balanced, take at most twice `work` steps, and end as `check` says.
pub(crate) fn examine(event: &Event<'_>, work: usize) {
    let tracepoint = event.tracepoint();
    examine_text(tracepoint.provider());
    if let Some(group) = tracepoint.group() {
        assert!(tracepoint.options().to_string().contains(&format!("G{group}")));
    }
    event.name().into_iter().for_each(examine_name);

    let (mut reader, mut items, mut open) = (event.items(), Vec::new(), Vec::new());
    let end = loop {
        match reader.next_item() {
            Ok(Some(item)) => items.push(item),
            end => break end,
        }
        assert!(items.len() <= 2 * work);
    };
    assert_eq!(reader.next_item(), end);
    assert_eq!(event.check(), end.map(|_| ()));
    for item in &items {
        examine_item(item);
        match item {
            Item::ArrayStart(..) => open.push(Item::ArrayEnd),
            Item::StructStart(_) => open.push(Item::StructEnd),
            Item::ArrayEnd | Item::StructEnd => assert_eq!(open.pop().as_ref(), Some(item)),
            Item::Value(..) => {}
        }
    }
    if end.is_ok() {
        assert!(open.is_empty());
        write_again(event, &items);
    }
}

pub(crate) fn examine_item(item: &Item<'_>) {
    let Item::Value(field, datum) = item else { return };
    examine_name(field.name());
    match datum.value() {
        Value::Null => assert!(datum.bytes().is_empty()),
        Value::Bytes(bytes) => assert_eq!(bytes, datum.bytes()),
        Value::String(text) => {
            assert!(datum.bytes().ends_with(text.as_bytes()));
            examine_text(text);
        }
        _ => assert!(datum.bytes().len().is_power_of_two()),
    }
}

fn examine_name(name: Name<'_>) {
    assert!(!name.base().as_bytes().contains(&b';'));
    let read = name.attributes().map(|a| a.key().chars().count() + a.value().count() + 1);
    assert!(read.sum::<usize>() <= name.full().as_bytes().len(), "{name:?}");
}

fn examine_text(text: Str<'_>) {
    let utf8 = text.to_string_lossy();
    assert!(text == &*utf8 && text == Str::from(&*utf8) && text.to_string() == utf8);
    assert!(!format!("{text:?}").contains(char::is_control));
}

fn write_again(event: &Event<'_>, items: &[Item<'_>]) {
    let mut fields = event.fields();
    let fields =
        Vec::from_iter(iter::from_fn(|| fields.next_field().expect("they have been read")));
    let values = Vec::from_iter(items.iter().filter_map(|item| match item {
        Item::Value(_, datum) => Some(Arg::Bytes(datum.bytes())),
        Item::ArrayStart(field, len) if field.arity() == Arity::Variable => Some(Arg::Count(*len)),
        _ => None,
    }));
    // A decoder takes names that a writer may not use.
    let tracepoint = TracepointName::new("P", 1, 0);
    let name = event.name().expect("it has fields");
    let mut draft = Draft::new(tracepoint, "", &fields).with_name(name).with_header(event.header());
    if let Some(id) = event.activity_id() {
        draft = draft.with_activity(id, event.related_activity_id());
    }
    let mut encoder = Encoder::new(Vec::new());
    if let Err(error) = encoder.write_record(&draft, &values) {
        // Without its padding, the event may be allowed less work.
        return assert_eq!(error.kind(), ErrorKind::EventHeader(EventHeaderErrorKind::TooMuchWork));
    }
    let file = encoder.into_sink();
    let again = Decoder::new(&file).next_event().unwrap().unwrap();
    assert_eq!((again.name(), again.header()), (event.name(), event.header()));
    assert!(event.payload().starts_with(again.payload()));
    let mut reader = again.items();
    for item in items {
        let same = reader.next_item().unwrap().unwrap();
        let is_rewritten = |item: &Item<'_>| matches!(item, Item::Value(f, _) | Item::ArrayStart(f, _) if f.format() == Format::IP_ADDRESS);
        assert!(same == *item || is_rewritten(&same), "{same:?} was {item:?}");
    }
    assert_eq!(reader.next_item(), Ok(None));
}
