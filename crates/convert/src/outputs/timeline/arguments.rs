//! An event's fields, as they lie behind its mark.

use std::io::Cursor;

use crate::analysis::texts::{MAX_STACK_DEPTH, MAX_TEXT_LEN, TextId, Texts};
use crate::model::{Budget, Error, Value, json};

/// Past this, an event's further fields are left out.
const MAX_LEN: usize = 1 << 20;
/// A longer text that can repeat is written to the timeline only once.
pub(super) const MAX_INLINE_LEN: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Argument<'a> {
    Bool(bool),
    Int(i64),
    UInt(u64),
    Float(f64),
    Text(&'a [u8]),
    Interned(TextId),
    /// Little-endian addresses, as their symbols may be yet to come.
    Stack(&'a [[u8; 8]]),
}

impl Argument<'_> {
    /// It lies as its name, a tag, a number, and for some that many bytes.
    fn append(self, name: TextId, out: &mut Vec<u8>) {
        let (tag, number, bytes): (u8, u64, &[u8]) = match self {
            Self::Bool(flag) => (0, flag.into(), &[]),
            Self::Int(number) => (1, number.cast_unsigned(), &[]),
            Self::UInt(number) => (2, number, &[]),
            Self::Float(number) => (3, number.to_bits(), &[]),
            Self::Interned(id) => (4, id.into(), &[]),
            Self::Text(text) => (5, text.len() as u64, text),
            Self::Stack(stack) => (6, size_of_val(stack) as u64, stack.as_flattened()),
        };
        out.extend_from_slice(&name.to_ne_bytes());
        out.push(tag);
        out.extend_from_slice(&number.to_ne_bytes());
        out.extend_from_slice(bytes);
    }
}

/// The names and the values in what [`Arguments`] has made.
pub(super) fn each(mut bytes: &[u8]) -> impl Iterator<Item = (TextId, Argument<'_>)> + Clone {
    std::iter::from_fn(move || {
        let (name, rest) = bytes.split_first_chunk()?;
        let (tag, rest) = rest.split_first()?;
        let (number, rest) = rest.split_first_chunk()?;
        let number = u64::from_ne_bytes(*number);
        bytes = rest;
        let argument = match tag {
            0 => Argument::Bool(number != 0),
            1 => Argument::Int(number.cast_signed()),
            2 => Argument::UInt(number),
            3 => Argument::Float(f64::from_bits(number)),
            4 => Argument::Interned(number as TextId),
            5 => Argument::Text(bytes.split_off(..number as usize)?),
            _ => Argument::Stack(bytes.split_off(..number as usize)?.as_chunks().0),
        };
        Some((TextId::from_ne_bytes(*name), argument))
    })
}

/// Gathers the arguments of one event at a time.
#[derive(Debug)]
pub(super) struct Arguments {
    pub(super) bytes: Vec<u8>,
    pub(super) has_stack: bool,
    pub(super) cut_texts: u64,
    pub(super) cut_stacks: u64,
    pub(super) left_out: u64,
    max_len: usize,
    json: Vec<u8>,
}

impl Arguments {
    pub(super) fn new(budget: &Budget) -> Self {
        let (max_len, json) = (budget.share(16, MAX_LEN), vec![0; MAX_TEXT_LEN]);
        Self {
            bytes: Vec::new(),
            has_stack: false,
            cut_texts: 0,
            cut_stacks: 0,
            left_out: 0,
            max_len,
            json,
        }
    }

    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.has_stack = false;
    }

    #[inline]
    pub(super) fn add(
        &mut self,
        name: TextId,
        value: &Value<'_>,
        texts: &mut Texts,
    ) -> Result<(), Error> {
        let text;
        let argument = match *value {
            Value::Null => return Ok(()),
            _ if self.bytes.len() > self.max_len => {
                self.left_out += 1;
                return Ok(());
            }
            Value::Bool(flag) => Argument::Bool(flag),
            Value::Int(number) => Argument::Int(number),
            Value::UInt(number) => Argument::UInt(number),
            Value::F32(number) => Argument::Float(number.into()),
            Value::F64(number) => Argument::Float(number),
            Value::Text(whole) if whole.key.is_some() && whole.len() > MAX_INLINE_LEN => {
                Argument::Interned(texts.id(whole)?)
            }
            Value::Text(whole) => {
                self.cut_texts += u64::from(whole.len() > MAX_TEXT_LEN);
                text = whole.prefix(MAX_TEXT_LEN);
                Argument::Text(text.as_bytes())
            }
            Value::Stack(stack) if !stack.is_empty() => {
                self.has_stack = true;
                self.cut_stacks += u64::from(stack.len() > MAX_STACK_DEPTH);
                Argument::Stack(&stack.as_le_bytes()[..stack.len().min(MAX_STACK_DEPTH)])
            }
            _ => {
                let mut room = Cursor::new(&mut self.json[..]);
                self.cut_texts += u64::from(json::write_value(&mut room, value).is_err());
                let len = room.position() as usize;
                text = String::from_utf8_lossy(&self.json[..len]);
                // Bytes are a JSON string of hex digits.
                let is_string = matches!(value, Value::Bytes(_));
                Argument::Text(if is_string { text.trim_matches('"') } else { &text }.as_bytes())
            }
        };
        argument.append(name, &mut self.bytes);
        Ok(())
    }
}
