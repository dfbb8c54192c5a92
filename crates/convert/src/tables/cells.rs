//! How a value lies in the spool. [`arrays`](super::arrays) reads it back.

use std::collections::HashMap;
use std::io::{self, Write};

use tracewire::dial9;

use crate::{DataType, Value, json};

/// The largest row. A few bytes of a trace can name a long pool entry many times over.
pub(super) const MAX_ROW_BYTES: usize = 256 << 20;
/// What the dictionaries of all columns may take.
pub(super) const DICTIONARY_BYTES: usize = 32 << 20;
const LONGEST_DICTIONARY_ENTRY: usize = 64 << 10;

/// What a column holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    /// With its width in bits.
    Unsigned(u32),
    Signed,
    Float,
    Text,
    Pooled,
    Bytes,
    Stack,
    StringMap,
    List(Box<Kind>),
    Json,
}

impl Kind {
    pub(super) fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Bool => Self::Bool,
            DataType::U8 => Self::Unsigned(8),
            DataType::U16 => Self::Unsigned(16),
            DataType::U32 => Self::Unsigned(32),
            DataType::U64 => Self::Unsigned(64),
            DataType::I64 => Self::Signed,
            DataType::F64 => Self::Float,
            DataType::Text => Self::Text,
            DataType::PooledText => Self::Pooled,
            DataType::Bytes => Self::Bytes,
            DataType::Stack => Self::Stack,
            DataType::StringMap => Self::StringMap,
            DataType::List(item) => Self::List(Box::new(match Self::of_type(item) {
                Self::Pooled => Self::Text,
                item => item,
            })),
            _ => Self::Json,
        }
    }

    /// For a value that comes with no declared type.
    pub(super) fn of_value(value: &Value<'_>) -> Self {
        match value {
            Value::Bool(_) => Self::Bool,
            Value::UInt(_) => Self::Unsigned(64),
            Value::Int(_) => Self::Signed,
            Value::Float(_) => Self::Float,
            Value::Text(_) => Self::Text,
            Value::Bytes(_) => Self::Bytes,
            Value::Stack(_) => Self::Stack,
            _ => Self::Json,
        }
    }

    /// The kind that holds both, if the cells spooled as `self` are still right for it.
    pub(super) fn widened(&self, other: &Self) -> Option<Self> {
        match (self, other) {
            (Self::Unsigned(a), Self::Unsigned(b)) => Some(Self::Unsigned(*a.max(b))),
            (Self::Text | Self::Pooled, Self::Text | Self::Pooled) => Some(self.clone()),
            (Self::List(a), Self::List(b)) => Some(Self::List(Box::new(a.widened(b)?))),
            _ => (self == other).then(|| self.clone()),
        }
    }
}

/// The distinct strings of a column. An Arrow file has one dictionary for all its batches.
#[derive(Debug, Default)]
pub(super) struct Dictionary {
    keys: HashMap<Box<str>, u64, ahash::RandomState>,
    /// Whether some string found no room here, which makes the column one of plain strings.
    pub(super) overflowed: bool,
}

impl Dictionary {
    /// Spools one more than the key of `text`, or else 0 and the text.
    #[inline]
    pub(super) fn put(&mut self, out: &mut Vec<u8>, text: &str, bytes_left: &mut usize) {
        const PER_ENTRY: usize = 80;
        if let Some(key) = self.keys.get(text) {
            return put_number(out, key + 1);
        }
        match bytes_left.checked_sub(PER_ENTRY + text.len()) {
            Some(left) if text.len() <= LONGEST_DICTIONARY_ENTRY && !self.overflowed => {
                *bytes_left = left;
                self.keys.insert(text.into(), self.keys.len() as u64);
                put_number(out, self.keys.len() as u64);
            }
            _ => {
                self.overflowed = true;
                put_number(out, 0);
                put_bytes(out, text.as_bytes());
            }
        }
    }

    /// In the order of their keys.
    pub(super) fn strings(&self) -> Vec<&str> {
        let mut strings = vec![""; self.keys.len()];
        self.keys.iter().for_each(|(text, &key)| strings[key as usize] = text);
        strings
    }
}

/// Spools a value that is not null, and says whether it is of this kind. JSON is cut off once
/// `out` is longer than `limit`.
#[inline]
pub(super) fn put(out: &mut Vec<u8>, kind: &Kind, value: &Value<'_>, limit: usize) -> bool {
    match (kind, value) {
        (Kind::Unsigned(bits), Value::UInt(number)) if number >> (bits - 1) <= 1 => {
            put_number(out, *number)
        }
        (Kind::Bool, Value::Bool(flag)) => put_number(out, (*flag).into()),
        _ => return put_other(out, kind, value, limit),
    }
    true
}

fn put_other(out: &mut Vec<u8>, kind: &Kind, value: &Value<'_>, limit: usize) -> bool {
    match (kind, value) {
        (Kind::Signed, Value::Int(number)) => out.extend(number.to_ne_bytes()),
        (Kind::Float, Value::Float(number)) => out.extend(number.to_ne_bytes()),
        (Kind::Text, Value::Text(text)) => put_bytes(out, text.as_bytes()),
        (Kind::Bytes, Value::Bytes(bytes)) => put_bytes(out, bytes),
        (Kind::Stack, Value::Stack(stack)) => {
            put_number(out, stack.len() as u64);
            stack.iter().for_each(|address| out.extend_from_slice(&address.to_ne_bytes()));
        }
        (Kind::StringMap, Value::Nested(dial9::Value::StringMap(map))) => {
            put_number(out, map.iter().count() as u64);
            for text in map.iter().flat_map(<[_; 2]>::from) {
                put_bytes(out, text.to_string_lossy().as_bytes());
            }
        }
        (Kind::List(kind), Value::List(items)) => {
            put_number(out, items.len() as u64);
            return items.iter().all(|item| {
                let is_null = matches!(item, Value::Null);
                put_number(out, (!is_null).into());
                is_null || out.len() > limit || put(out, kind, item, limit)
            });
        }
        (Kind::Json, _) => {
            // JSON text has no zero byte, so one can end it.
            _ = json::value(&mut Capped { out, limit }, value);
            out.push(0);
        }
        _ => return false,
    }
    true
}

/// In seven bits a byte, the lowest first.
#[inline]
pub(super) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_number(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

struct Capped<'a> {
    out: &'a mut Vec<u8>,
    limit: usize,
}

impl Write for Capped<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.out.len() > self.limit { Ok(0) } else { self.out.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads the spool. `None` means that something else has changed its files.
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    #[inline]
    pub(super) fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    #[inline]
    pub(super) fn words(&mut self, count: usize) -> Option<&'a [[u8; 8]]> {
        Some(self.0.split_off(..count.checked_mul(8)?)?.as_chunks().0)
    }

    pub(super) fn bytes(&mut self) -> Option<&'a [u8]> {
        let len = self.count()?;
        self.0.split_off(..len)
    }

    pub(super) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub(super) fn json(&mut self) -> Option<&'a str> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.0).ok()?.to_str().ok()?;
        self.0 = self.0.get(text.len() + 1..)?;
        Some(text)
    }
}
