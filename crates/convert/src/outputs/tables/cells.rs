//! How a value lies in the spool. [`arrays`](super::arrays) reads it back.

use std::io::{self, Write};
use std::ops::ControlFlow;

use crate::model::packing::{Unpacker, put_bytes, put_number, put_pair};
use crate::model::{DataType, Field, Items, Map, Text, Value, json};

/// What begins an item of the spool.
pub(super) const UNTIMED_ROW: u64 = 0;
pub(super) const TIMED_ROW: u64 = 1;
pub(super) const SETTING: u64 = 2;
/// A column's tag is one more than its place.
pub(super) const END: u64 = 0;

pub(super) const MAX_TIME: u64 = i64::MAX.cast_unsigned();

/// What a column holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    /// Integers have 64 bits whatever their fields do, so that the tables of all writers merge.
    Unsigned,
    Signed,
    /// An unsigned time, which is signed in its column so that it can be subtracted.
    Time,
    /// With its width in bits.
    Float(u32),
    Text,
    Pooled,
    Bytes,
    Stack,
    StringMap,
    List(Box<Kind>),
    /// With each member's name.
    Struct(Vec<(String, Kind)>),
    Json,
    /// Any value, after its place in [`PLAIN_KINDS`] or else as JSON. It has the kind of all its
    /// values so far, which is the column's in the end: `Json` if they differ, `None` for no value.
    Dynamic(Option<Box<Kind>>),
}

static PLAIN_KINDS: [Kind; 7] = [
    Kind::Bool,
    Kind::Unsigned,
    Kind::Signed,
    Kind::Float(64),
    Kind::Float(32),
    Kind::Text,
    Kind::Bytes,
];

/// The index of a value's kind in [`PLAIN_KINDS`], or else their number.
fn plain_index(value: &Value<'_>) -> usize {
    match value {
        Value::Bool(_) => 0,
        Value::UInt(_) => 1,
        Value::Int(_) => 2,
        Value::F64(_) => 3,
        Value::F32(_) => 4,
        Value::Text(_) => 5,
        Value::Bytes(_) => 6,
        _ => PLAIN_KINDS.len(),
    }
}

impl Kind {
    pub(super) fn of_field(field: &Field) -> Self {
        let unit =
            field.annotation("unit").or(field.name.rsplit_once('_').map(|(_, ending)| ending));
        match Self::of_type(&field.data_type) {
            Self::Unsigned if matches!(unit, Some("ns" | "us" | "ms" | "s")) => Self::Time,
            kind => kind,
        }
    }

    fn of_type(data_type: &DataType) -> Self {
        match data_type {
            DataType::Bool => Self::Bool,
            DataType::UInt(_) => Self::Unsigned,
            DataType::Int(_) => Self::Signed,
            DataType::Enum(number, _) => Self::of_type(number),
            DataType::F32 => Self::Float(32),
            DataType::F64 => Self::Float(64),
            DataType::Text => Self::Text,
            DataType::PooledText => Self::Pooled,
            DataType::Bytes => Self::Bytes,
            DataType::Stack => Self::Stack,
            DataType::StringMap => Self::StringMap,
            DataType::List(item) => Self::List(Box::new(Self::of_inner_type(item))),
            // Parquet has no struct with no members.
            DataType::Struct(members) if members.is_empty() => Self::Json,
            DataType::Struct(members) => Self::Struct(
                members
                    .iter()
                    .map(|member| (member.name.clone(), Self::of_inner_type(&member.data_type)))
                    .collect(),
            ),
            DataType::Dynamic | DataType::Record(_) => Self::Dynamic(None),
        }
    }

    fn of_inner_type(data_type: &DataType) -> Self {
        match Self::of_type(data_type) {
            Self::Pooled => Self::Text,
            Self::Dynamic(_) => Self::Json,
            kind => kind,
        }
    }

    /// How many columns it takes in a file.
    pub(super) fn leaves(&self) -> usize {
        match self {
            Self::List(item) => item.leaves(),
            Self::Struct(members) => members.iter().map(|(_, member)| member.leaves()).sum(),
            _ => 1,
        }
    }

    /// For a value that comes with no declared type.
    pub(super) fn of_value(value: &Value<'_>) -> Self {
        match value {
            Value::Stack(_) => Self::Stack,
            _ => PLAIN_KINDS.get(plain_index(value)).cloned().unwrap_or(Self::Json),
        }
    }

    /// Whether its column is JSON text.
    pub(super) fn is_json(&self) -> bool {
        match self {
            Self::Dynamic(common) => common.as_deref().is_none_or(Self::is_json),
            kind => *kind == Self::Json,
        }
    }

    /// Whether a column of this kind can take the values of a field of the `other`.
    pub(super) fn takes(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Text | Self::Pooled, Self::Text | Self::Pooled)
                | (Self::Dynamic(_), Self::Dynamic(_))
        ) || self == other
    }
}

/// Spools a tag, and one more than the key that `text` has in its dictionary, or 0 and the text.
#[inline(always)]
pub(super) fn put_pooled(out: &mut Vec<u8>, tag: u64, key: Option<u32>, text: &Text<'_>) {
    put_pair(out, tag, key.map_or(0, |key| u64::from(key) + 1));
    if key.is_none() {
        put_bytes(out, text.to_str().as_bytes());
    }
}

/// Spools a value that is not null, and says whether it is of this kind. It gives up once `out`
/// is longer than `limit`.
pub(super) fn put(out: &mut Vec<u8>, kind: &Kind, value: &Value<'_>, limit: usize) -> bool {
    match (kind, value) {
        (Kind::Unsigned, &Value::UInt(number))
        | (Kind::Time, &Value::UInt(number @ ..=MAX_TIME)) => put_number(out, number),
        (Kind::Bool, Value::Bool(flag)) => put_number(out, (*flag).into()),
        (Kind::Signed, Value::Int(number)) => out.extend(number.to_ne_bytes()),
        (Kind::Float(32), Value::F32(number)) => put_number(out, number.to_bits().into()),
        (Kind::Float(64), Value::F64(number)) => out.extend(number.to_ne_bytes()),
        (Kind::Text, Value::Text(text)) => put_bytes(out, text.to_str().as_bytes()),
        (Kind::Bytes, Value::Bytes(bytes)) => put_bytes(out, bytes),
        (Kind::Stack, Value::Stack(stack)) => {
            put_number(out, stack.len() as u64);
            out.extend_from_slice(stack.as_le_bytes().as_flattened());
        }
        (Kind::List(kind), Value::List(items)) => {
            put_number(out, items.count() as u64);
            return items.try_for_each(|_, item| put_inner(out, kind, &item, limit)).is_ok()
                || out.len() > limit;
        }
        (Kind::Struct(kinds), Value::Object(members)) => {
            let mut kinds = kinds.iter();
            let outcome = members.try_for_each(|_, member| {
                put_inner(out, &kinds.next().ok_or(())?.1, &member, limit)
            });
            return outcome.is_ok() && kinds.len() == 0 || out.len() > limit;
        }
        (Kind::Json, _) => {
            // JSON text has no zero byte, so one can end it.
            _ = json::write_value(&mut Capped { out, limit }, value);
            out.push(0);
        }
        _ => return false,
    }
    true
}

/// Spools a map of texts with only the last value of each key, as readers of JSON take it. Says
/// whether that is all of it, or gives `None` if it is no such map.
pub(super) fn put_map(out: &mut Vec<u8>, entries: &dyn Items) -> Option<bool> {
    let (mut places, mut count) = (Map::default(), 0);
    // A frame can have millions of keys, so only their hashes are kept.
    let state = ahash::RandomState::new();
    let hash = |key: &str| [0_u8, 1].map(|seed| state.hash_one((seed, key)));
    let place_key = |key: Value<'_>, text: Value<'_>| {
        count += 1;
        places.insert(
            hash(&key.as_text().filter(|_| text.as_text().is_some()).ok_or(())?.to_str()),
            count,
        );
        Ok::<_, ()>(())
    };
    entries.try_for_each(place_key).ok()?;
    put_number(out, places.len() as u64);
    count = 0;
    _ = entries.walk(&mut |key, text| {
        count += 1;
        if let Some([key, text]) =
            key.as_text().zip(text.as_text()).map(|(key, text)| [key.to_str(), text.to_str()])
            && places[&hash(&key)] == count
        {
            [key, text].iter().for_each(|text| put_bytes(out, text.as_bytes()));
        }
        ControlFlow::Continue(())
    });
    Some(places.len() == count)
}

/// Spools an item of a list or a member of a struct, which may be null.
fn put_inner(out: &mut Vec<u8>, kind: &Kind, value: &Value<'_>, limit: usize) -> Result<(), ()> {
    let is_null = matches!(value, Value::Null);
    put_number(out, (!is_null).into());
    (out.len() <= limit && (is_null || put(out, kind, value, limit))).then_some(()).ok_or(())
}

/// Spools a value of a [`Kind::Dynamic`] column, whose earlier values have `common` as their kind.
pub(super) fn put_dynamic(
    out: &mut Vec<u8>,
    common: &mut Option<Box<Kind>>,
    value: &Value<'_>,
    limit: usize,
) {
    let index = plain_index(value);
    let kind = PLAIN_KINDS.get(index).unwrap_or(&Kind::Json);
    put_number(out, index as u64);
    put(out, kind, value, limit);
    let common = common.get_or_insert_with(|| Box::new(kind.clone()));
    if !matches!(**common, Kind::Json) && **common != *kind {
        **common = Kind::Json;
    }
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

impl<'a> Unpacker<'a> {
    #[inline]
    pub(super) fn words(&mut self, count: usize) -> Option<&'a [[u8; 8]]> {
        Some(self.0.split_off(..count.checked_mul(8)?)?.as_chunks().0)
    }

    pub(super) fn f32(&mut self) -> Option<f32> {
        Some(f32::from_bits(self.number()?.try_into().ok()?))
    }

    pub(super) fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    /// A value that [`put_dynamic`] spooled, as JSON. `text` is room for that.
    pub(super) fn dynamic<'t>(&mut self, text: &'t mut Vec<u8>) -> Option<&'t str>
    where
        'a: 't,
    {
        let value = match PLAIN_KINDS.get(self.narrow::<usize>()?) {
            None => return self.json(),
            Some(Kind::Bool) => Value::Bool(self.number()? != 0),
            Some(Kind::Unsigned) => Value::UInt(self.number()?),
            Some(Kind::Signed) => Value::Int(i64::from_ne_bytes(self.words(1)?[0])),
            Some(Kind::Float(32)) => Value::F32(self.f32()?),
            Some(Kind::Float(_)) => Value::F64(f64::from_ne_bytes(self.words(1)?[0])),
            Some(Kind::Text) => Value::Text(self.text()?.into()),
            Some(_) => Value::Bytes(self.bytes()?),
        };
        text.clear();
        json::write_value(text, &value).ok()?;
        str::from_utf8(text).ok()
    }

    pub(super) fn json(&mut self) -> Option<&'a str> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.0).ok()?.to_str().ok()?;
        self.0 = self.0.get(text.len() + 1..)?;
        Some(text)
    }
}
