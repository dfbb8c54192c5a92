use arbitrary::Arbitrary;
use tracewire::Limits;
use tracewire::dial9::generate::{ModelEvent, ModelValue, Trace};
use tracewire::dial9::{
    Arg, Decoder, Edit, FieldType, FrameKind, REDACTED, Rewriter, Storage, Value,
};

use super::outcome::Outcome;
use super::strategy;

const SECRET: &str = "a secret";

/// What [`rewrite`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    /// A bit for each event, used over again.
    dropped: u8,
    /// A bit for each field, used over again from event to event.
    redacted: u16,
    #[proptest(strategy = "strategy::trace()")]
    trace: Trace,
}

/// A rewritten trace has exactly the events that were kept, with exactly the chosen values redacted.
/// No byte of those remains: every pool entry is one that the next event uses, and a secret that was
/// planted in them is gone.
pub fn rewrite(Case { dropped, redacted, trace }: Case) {
    crate::keep(trace.bytes());
    let is_kept = |nth: usize| dropped >> (nth % 8) & 3 != 3;
    let mut choices = (0..16).map(|bit| redacted >> bit & 1 == 1).cycle();
    let chosen = choices.clone();

    let kept = trace.events().iter().enumerate().filter(|&(nth, _)| is_kept(nth));
    let mut expected = Vec::from_iter(kept.map(|(_, event)| event.clone()));
    for field in expected.iter_mut().flat_map(|event| &mut event.fields) {
        if choices.next() == Some(true) {
            field.values = vec![blank(&field.values[0])];
        }
    }

    let planted = apply(trace.bytes(), is_kept, chosen.clone(), plant);
    let has_secret =
        |bytes: &[u8]| bytes.windows(SECRET.len()).any(|text| text == SECRET.as_bytes());
    for output in [
        apply(trace.bytes(), is_kept, chosen.clone(), |_, _| Edit::Redact),
        apply(&planted, |_| true, chosen, |_, _| Edit::Redact),
    ] {
        let outcome = Outcome::of(&output, Limits::new());
        assert_eq!(
            (without_offsets(outcome.events), outcome.error),
            (without_offsets(expected.clone()), None)
        );
        assert!(!has_secret(&output) || has_secret(trace.bytes()));
        assert_pools_are_used(&output);
    }
}

/// Rewrites the events that are kept, with `edit` for each field that is `chosen`.
fn apply(
    input: &[u8],
    is_kept: impl Fn(usize) -> bool,
    mut chosen: impl Iterator<Item = bool>,
    edit: fn(FieldType, Value<'_>) -> Edit<'static>,
) -> Vec<u8> {
    let (mut decoder, mut rewriter) =
        (Decoder::new(input, Storage::heap()), Rewriter::new(Vec::new()));
    rewriter.set_keeps_all_symbols(true);
    let mut events = 0..;
    while let Some(frame) = decoder.next_frame().unwrap() {
        let Some(event) = rewriter.observe(&frame).unwrap() else { continue };
        if !events.next().is_some_and(&is_kept) {
            continue;
        }
        let choices = Vec::from_iter(chosen.by_ref().take(event.values().len()));
        let mut choice = choices.iter();
        if choices.contains(&true) {
            rewriter.change(&event, |field, value| match choice.next() {
                Some(true) => edit(field.field_type(), value),
                _ => Edit::Keep,
            })
        } else {
            rewriter.keep(&event)
        }
        .unwrap();
    }
    rewriter.finish().unwrap()
}

/// Puts the secret in any value that can hold it.
fn plant(field_type: FieldType, value: Value<'_>) -> Edit<'static> {
    const WORD: u64 = u64::from_le_bytes(*SECRET.as_bytes().first_chunk().unwrap());
    Edit::Set(match field_type {
        _ if value == Value::Absent => return Edit::Keep,
        FieldType::String | FieldType::PooledString => return Edit::SetText(SECRET.to_owned()),
        FieldType::Stack | FieldType::PooledStack => Arg::Stack(&[WORD]),
        FieldType::Bytes => Arg::Bytes(SECRET.as_bytes()),
        FieldType::I64 => Arg::I64(WORD.cast_signed()),
        FieldType::StringMap => Arg::StringMap(&[[SECRET; 2]]),
        FieldType::List => Arg::List(&[Arg::String(SECRET)]),
        FieldType::Map => Arg::Map(&[[Arg::String(SECRET); 2]]),
        _ => return Edit::Keep,
    })
}

fn blank(value: &ModelValue) -> ModelValue {
    use ModelValue::*;
    match value {
        Absent => Absent,
        String(_) => String(REDACTED.into()),
        PooledString(_) => PooledString(Some(REDACTED.into())),
        PooledStack(_) => PooledStack(Some(Vec::new())),
        I64(_) => I64(0),
        F64(_) => F64(0),
        Bool(_) => Bool(false),
        Bytes(_) => Bytes(Vec::new()),
        Stack(_) => Stack(Vec::new()),
        Varint(_) => Varint(0),
        StringMap(_) => StringMap(Vec::new()),
        U8(_) => U8(0),
        U16(_) => U16(0),
        U32(_) => U32(0),
        List(_) => List(0),
        Map(_) => Map(0),
        other => unreachable!("{other:?}"),
    }
}

fn without_offsets(mut events: Vec<ModelEvent>) -> Vec<ModelEvent> {
    events.iter_mut().for_each(|event| event.offset = 0);
    events
}

fn assert_pools_are_used(trace: &[u8]) {
    let (mut decoder, mut unused) = (Decoder::new(trace, Storage::heap()), Vec::new());
    while let Some(frame) = decoder.next_frame().unwrap() {
        match frame.kind() {
            FrameKind::StringPool(pool) => unused.extend(pool.iter().map(|(id, _)| (true, id.0))),
            FrameKind::StackPool(pool) => unused.extend(pool.iter().map(|(id, _)| (false, id.0))),
            FrameKind::Event(event) => {
                for value in event.values().flat_map(|value| value.walk()) {
                    let used = match value {
                        Value::PooledString(id, _) => (true, id.0),
                        Value::PooledStack(id, _) => (false, id.0),
                        _ => continue,
                    };
                    // An id that is defined twice leaves its first entry unused.
                    if let Some(position) = unused.iter().position(|&entry| entry == used) {
                        unused.swap_remove(position);
                    }
                }
                assert_eq!(unused, []);
            }
            _ => {}
        }
    }
    assert_eq!(unused, []);
}
