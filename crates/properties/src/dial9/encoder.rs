use arbitrary::Arbitrary;
use bumpalo::Bump;
use tracewire::dial9::generate::{ModelEvent, ModelValue, Trace};
use tracewire::dial9::{Arg, Encoder, FieldDef, SchemaDef, Usage};
use tracewire::sink::SliceSink;
use tracewire::{Error, ErrorClass, ErrorKind, Limits, Sink};

use super::input::draw_limits;
use super::outcome::{Outcome, unplaced};
use super::storage::borrowed;
use super::strategy;

/// What [`encoder`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    calls: [Call; 7],
    #[proptest(strategy = "proptest::prop_oneof![0..256u16, 0..1024u16]")]
    sink_len: u16,
    sizes: [u8; 5],
    #[arbitrary(with = draw_limits)]
    #[proptest(strategy = "strategy::limits()")]
    limits: Limits,
    #[proptest(strategy = "strategy::trace()")]
    trace: Trace,
}

/// What to do before an event is written.
#[derive(Arbitrary, Clone, Copy, Debug, proptest_derive::Arbitrary)]
pub enum Call {
    Nothing,
    Drain,
    StartBatch,
    WithoutLastValue,
    WithTimestampFlipped,
    WithFirstValueOfOtherType,
}

/// Any sequence of calls, right or wrong, with a sink and storage that fill up, leaves a stream
/// that decodes under the same limits to exactly the events that were accepted.
pub fn encoder(Case { calls, sink_len, sizes, limits, trace }: Case) {
    let arena = Bump::new();
    let mut room = Usage::default();
    [room.schema_slots, room.string_slots, room.stack_slots, room.text, room.bytes] =
        sizes.map(|size| usize::from(size >> (size % 8)));
    let mut buffer = vec![0; usize::from(sink_len % 1024)];
    let mut encoder =
        Encoder::new(SliceSink::new(&mut buffer), borrowed(&arena, room)).with_limits(limits);
    let (mut types, mut stream, mut accepted) = (Types::new(&arena), Vec::new(), Vec::new());

    for (event, call) in
        trace.events().iter().filter(|event| is_writable(event)).zip(calls.iter().cycle())
    {
        let (schema, mut timestamp) = (types.get(event), event.timestamp_ns);
        match call {
            Call::Drain => {
                stream.extend(encoder.sink().written());
                encoder.sink_mut().clear();
            }
            Call::StartBatch => _ = encoder.start_batch(),
            _ => {}
        }
        let Ok(mut args) = args(&mut encoder, &arena, event) else { continue };
        let is_wrong = match (call, args.first_mut()) {
            (Call::WithoutLastValue, _) => args.pop().is_some(),
            (Call::WithTimestampFlipped, _) => {
                timestamp = timestamp.xor(Some(1));
                true
            }
            (Call::WithFirstValueOfOtherType, Some(first)) => {
                let field = &event.fields[0];
                *first = match field.field_type {
                    _ if !field.optional && sink_len.is_multiple_of(2) => Arg::Absent,
                    tracewire::dial9::FieldType::U8 => Arg::U16(0),
                    _ => Arg::U8(0),
                };
                true
            }
            _ => false,
        };
        match encoder.write_event(schema, timestamp, &args) {
            Ok(()) => {
                assert!(!is_wrong, "{args:?} are accepted for {schema:?}");
                accepted.push(event.clone());
            }
            Err(error) => {
                assert_eq!(error.offset(), encoder.offset());
                match error.kind().class() {
                    ErrorClass::Full => {}
                    ErrorClass::Limit => assert_ne!(limits, Limits::new()),
                    _ => assert!(is_wrong && error.kind() == ErrorKind::ValueMismatch, "{error}"),
                }
            }
        }
    }

    stream.extend(encoder.sink().written());
    assert_eq!(encoder.offset(), stream.len() as u64);
    assert!(encoder.usage().schema_slots <= types.known.len());
    crate::keep(&stream);
    let outcome = Outcome::of(&stream, limits);
    assert_eq!(unplaced(&outcome.events), unplaced(&accepted));
    assert!(outcome.error.is_none() || stream.is_empty(), "{:?}", outcome.error);
}

/// Whether an encoder can say all that the event does: it writes only UTF-8 and defined ids.
pub(super) fn is_writable(event: &ModelEvent) -> bool {
    let is_text = |bytes: &Vec<u8>| str::from_utf8(bytes).is_ok();
    is_text(&event.name)
        && event.fields.iter().all(|field| {
            is_text(&field.name)
                && field.annotations.iter().all(|(key, value)| is_text(key) && is_text(value))
                && field.values.iter().all(|value| match value {
                    ModelValue::String(text) | ModelValue::PooledString(Some(text)) => {
                        is_text(text)
                    }
                    ModelValue::StringMap(pairs) => pairs.as_flattened().iter().all(is_text),
                    ModelValue::PooledString(None) | ModelValue::PooledStack(None) => false,
                    _ => true,
                })
        })
}

/// One definition for each distinct type, as a program would have.
pub(super) struct Types<'a> {
    arena: &'a Bump,
    known: Vec<&'a SchemaDef<'a>>,
}

impl<'a> Types<'a> {
    pub(super) fn new(arena: &'a Bump) -> Self {
        Self { arena, known: Vec::new() }
    }

    fn get(&mut self, event: &ModelEvent) -> &'a SchemaDef<'a> {
        let arena = self.arena;
        let fields = arena.alloc_slice_fill_iter(event.fields.iter().map(|field| {
            let annotations =
                field.annotations.iter().map(|(key, value)| (text(arena, key), text(arena, value)));
            let def = FieldDef::new(text(arena, &field.name), field.field_type)
                .annotated(arena.alloc_slice_fill_iter(annotations));
            if field.optional { def.optional() } else { def }
        }));
        let schema = SchemaDef::new(text(arena, &event.name), fields);
        let schema = if event.timestamp_ns.is_some() { schema } else { schema.without_timestamp() };
        self.known.iter().copied().find(|known| **known == schema).unwrap_or_else(|| {
            self.known.push(arena.alloc(schema));
            self.known[self.known.len() - 1]
        })
    }
}

fn text<'a>(arena: &'a Bump, bytes: &[u8]) -> &'a str {
    arena.alloc_str(str::from_utf8(bytes).expect("a writable event"))
}

pub(super) fn write<'a>(
    encoder: &mut Encoder<'a, impl Sink>,
    types: &mut Types<'a>,
    event: &ModelEvent,
) -> Result<(), Error> {
    let args = args(encoder, types.arena, event)?;
    encoder.write_event(types.get(event), event.timestamp_ns, &args)
}

fn args<'a>(
    encoder: &mut Encoder<'_, impl Sink>,
    arena: &'a Bump,
    event: &ModelEvent,
) -> Result<Vec<Arg<'a>>, Error> {
    event.fields.iter().map(|field| arg(encoder, arena, &mut field.values.iter())).collect()
}

/// The next value with all that it contains, interning what is pooled.
fn arg<'a>(
    encoder: &mut Encoder<'_, impl Sink>,
    arena: &'a Bump,
    values: &mut std::slice::Iter<'_, ModelValue>,
) -> Result<Arg<'a>, Error> {
    let value = values.next().expect("as many values as the counts say");
    let mut elements =
        |count| (0..count).map(|_| arg(encoder, arena, values)).collect::<Result<Vec<_>, _>>();
    Ok(match *value {
        ModelValue::I64(number) => Arg::I64(number),
        ModelValue::F64(bits) => Arg::F64(f64::from_bits(bits)),
        ModelValue::Bool(flag) => Arg::Bool(flag),
        ModelValue::Varint(number) => Arg::Varint(number),
        ModelValue::U8(number) => Arg::U8(number),
        ModelValue::U16(number) => Arg::U16(number),
        ModelValue::U32(number) => Arg::U32(number),
        ModelValue::String(ref bytes) => Arg::String(text(arena, bytes)),
        ModelValue::Bytes(ref bytes) => Arg::Bytes(arena.alloc_slice_copy(bytes)),
        ModelValue::Stack(ref stack) => Arg::Stack(arena.alloc_slice_copy(stack)),
        ModelValue::PooledString(Some(ref bytes)) => {
            Arg::PooledString(encoder.intern_string(text(arena, bytes))?)
        }
        ModelValue::PooledStack(Some(ref stack)) => Arg::PooledStack(encoder.intern_stack(stack)?),
        ModelValue::StringMap(ref pairs) => Arg::StringMap(arena.alloc_slice_fill_iter(
            pairs.iter().map(|pair| pair.each_ref().map(|bytes| text(arena, bytes))),
        )),
        ModelValue::List(count) => Arg::List(arena.alloc_slice_copy(&elements(count)?)),
        ModelValue::Map(count) => {
            Arg::Map(arena.alloc_slice_copy(elements(2 * count)?.as_chunks().0))
        }
        _ => Arg::Absent,
    })
}
