//! An event's fields, as they lie behind its stroke.
//!
//! Most are **ready**: they are written as the annotations that they will be, and only copied after
//! that. The **late** ones follow, which are stacks and long texts.

use std::io::Cursor;

use super::proto::{annotation, event, iid};
use super::wire::{Fields, take_varint};
use crate::analysis::texts::{MAX_STACK_DEPTH, MAX_TEXT_LEN, TextId, Texts};
use crate::model::packing::{Unpacker, put_bytes, put_pair};
use crate::model::{Budget, Error, Value, json};

/// Past this, an event's further fields are left out.
const MAX_LEN: usize = 1 << 20;
/// A longer text that can repeat is written to the timeline only once.
pub(super) const MAX_INLINE_LEN: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Argument<'a> {
    /// The annotation's fields but for its name.
    Ready(&'a [u8]),
    Interned(TextId),
    /// Little-endian addresses, as their symbols may be yet to come.
    Stack(&'a [[u8; 8]]),
}

/// What [`Arguments`] has made of one event.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Gathered<'a> {
    pub(super) ready: &'a [u8],
    late: &'a [u8],
}

impl<'a> Gathered<'a> {
    #[inline(always)]
    pub(super) fn of(bytes: &'a [u8]) -> Self {
        let mut bytes = Unpacker(bytes);
        Self { ready: bytes.bytes().unwrap_or_default(), late: bytes.0 }
    }

    #[inline]
    pub(super) fn late(self) -> impl Iterator<Item = (TextId, Argument<'a>)> {
        let mut late = Unpacker(self.late);
        std::iter::from_fn(move || {
            Some(match (late.narrow()?, late.narrow::<TextId>()?.checked_sub(1)) {
                (name, Some(text)) => (name, Argument::Interned(text)),
                (name, None) => (name, Argument::Stack(late.bytes()?.as_chunks().0)),
            })
        })
    }

    #[inline]
    pub(super) fn all(self) -> impl Iterator<Item = (TextId, Argument<'a>)> {
        let mut rest = self.ready;
        // Each is a key, a length, and in that the key of its name.
        let ready = std::iter::from_fn(move || {
            rest.split_off_first()?;
            let len = take_varint(&mut rest)? as usize;
            let mut fields = rest.split_off(..len)?.get(1..)?;
            Some((take_varint(&mut fields)? as TextId - 1, Argument::Ready(fields)))
        });
        ready.chain(self.late())
    }
}

/// Gathers the arguments of one event at a time.
#[derive(Debug)]
pub(super) struct Arguments {
    ready: Vec<u8>,
    late: Vec<u8>,
    pub(super) has_stack: bool,
    pub(super) cut_texts: u64,
    pub(super) cut_stacks: u64,
    pub(super) left_out: u64,
    /// By text, whether it is the name of any argument.
    pub(super) is_name: Vec<bool>,
    max_len: usize,
    json: Vec<u8>,
}

impl Arguments {
    pub(super) fn new(budget: &Budget) -> Self {
        let ((ready, late, is_name), max_len, json) =
            (Default::default(), budget.share(16, MAX_LEN), vec![0; MAX_TEXT_LEN]);
        Self {
            ready,
            late,
            has_stack: false,
            cut_texts: 0,
            cut_stacks: 0,
            left_out: 0,
            is_name,
            max_len,
            json,
        }
    }

    /// Moves them to `out`, where they are [`Gathered`].
    #[inline(always)]
    pub(super) fn drain(&mut self, out: &mut Vec<u8>) {
        if self.ready.is_empty() && self.late.is_empty() {
            return;
        }
        put_bytes(out, &self.ready);
        self.ready.clear();
        if !self.late.is_empty() {
            out.append(&mut self.late);
            self.has_stack = false;
        }
    }

    /// Sets a counter's value, and says whether it can be plotted.
    pub(super) fn count(&mut self, value: &Value<'_>) -> bool {
        match *value {
            Value::Int(number) => self.ready.uint64(event::COUNTER_VALUE, number.cast_unsigned()),
            Value::UInt(number) if i64::try_from(number).is_ok() => {
                self.ready.uint64(event::COUNTER_VALUE, number)
            }
            Value::UInt(number) => return self.count(&Value::F64(number as f64)),
            Value::F32(number) => return self.count(&Value::F64(number.into())),
            Value::F64(number) if number.is_finite() => {
                self.ready.fixed64(event::DOUBLE_COUNTER_VALUE, number.to_bits())
            }
            _ => return false,
        }
        true
    }

    #[inline(always)]
    pub(super) fn add(
        &mut self,
        name: TextId,
        value: &Value<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        if matches!(value, Value::Null) {
            return Ok(());
        }
        if self.ready.len() + self.late.len() > self.max_len {
            self.left_out += 1;
            return Ok(());
        }
        if self.is_name.len() <= name as usize {
            self.is_name.resize(name as usize + 1, false);
        }
        self.is_name[name as usize] = true;
        match *value {
            Value::UInt(number) => {
                annotate(&mut self.ready, name, |it| it.uint64(annotation::UINT, number))
            }
            Value::Text(text) if text.key.is_none() || text.len() <= MAX_INLINE_LEN => {
                self.cut_texts += u64::from(text.len() > MAX_TEXT_LEN);
                annotate(&mut self.ready, name, |it| {
                    it.bytes(annotation::STRING, text.prefix(MAX_TEXT_LEN).as_bytes())
                });
            }
            _ => return self.add_other(name, value, texts),
        }
        Ok(())
    }

    #[inline(never)]
    fn add_other(
        &mut self,
        name: TextId,
        value: &Value<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        let ready = &mut self.ready;
        match *value {
            Value::Bool(flag) => {
                annotate(ready, name, |it| it.uint64(annotation::BOOL, flag.into()))
            }
            Value::Int(number) => {
                annotate(ready, name, |it| it.uint64(annotation::INT, number.cast_unsigned()))
            }
            Value::F32(number) => annotate(ready, name, |it| {
                it.fixed64(annotation::DOUBLE, f64::from(number).to_bits())
            }),
            Value::F64(number) => {
                annotate(ready, name, |it| it.fixed64(annotation::DOUBLE, number.to_bits()))
            }
            Value::Text(text) => {
                put_pair(&mut self.late, name.into(), u64::from(texts.id(text)?) + 1)
            }
            Value::Stack(stack) if !stack.is_empty() => {
                self.has_stack = true;
                self.cut_stacks += u64::from(stack.len() > MAX_STACK_DEPTH);
                put_pair(&mut self.late, name.into(), 0);
                put_bytes(
                    &mut self.late,
                    stack.as_le_bytes()[..stack.len().min(MAX_STACK_DEPTH)].as_flattened(),
                );
            }
            _ => {
                let mut room = Cursor::new(&mut self.json[..]);
                self.cut_texts += u64::from(json::write_value(&mut room, value).is_err());
                let len = room.position() as usize;
                let text = String::from_utf8_lossy(&self.json[..len]);
                // Bytes are a JSON string of hex digits.
                let text =
                    if matches!(value, Value::Bytes(_)) { text.trim_matches('"') } else { &text };
                annotate(ready, name, |it| it.bytes(annotation::STRING, text.as_bytes()));
            }
        }
        Ok(())
    }
}

/// Appends an annotation, whose name must be interned before it is read.
#[inline(always)]
pub(super) fn annotate(out: &mut Vec<u8>, name: TextId, value: impl FnOnce(&mut Vec<u8>)) {
    out.message(event::ANNOTATION, |fields| {
        fields.uint64(annotation::INTERNED_NAME, iid(name));
        value(fields);
    });
}
