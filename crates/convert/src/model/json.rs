//! JSON that is safe on a terminal, written as it goes so that no value has to fit in memory.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, SerializeSeq, Serializer};
use serde_json::ser::Formatter;

use super::escape::is_unsafe;
use super::{Text, Value};

/// How much output is gathered before it is written.
pub(crate) const BUFFER_LEN: usize = 64 << 10;

/// Writes anything as compact JSON.
#[inline]
pub fn write(out: &mut impl Write, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Safe))?)
}

/// Writes what [`write`] does, and is quicker for the values that most events have.
#[inline]
pub(crate) fn write_value(out: &mut impl Write, value: &Value<'_>) -> io::Result<()> {
    match value {
        Value::UInt(number) => write_u64(out, *number),
        Value::Int(number) => Safe.write_i64(out, *number),
        Value::Text(text) => write_str(out, &text.to_str()),
        Value::Stack(stack) => write_array(out, stack.iter(), |out, address| {
            write_plain(out, Hex::new(address).as_bytes())
        }),
        _ => write(out, value),
    }
}

/// Most numbers are small, and a copy of a fixed length takes no call.
#[inline(always)]
pub(crate) fn write_u64(out: &mut impl Write, number: u64) -> io::Result<()> {
    match number {
        0..10 => out.write_all(&[b'0' + number as u8]),
        10..100 => out.write_all(&[b'0' + number as u8 / 10, b'0' + number as u8 % 10]),
        _ => Safe.write_u64(out, number),
    }
}

#[inline(always)]
pub(crate) fn write_str(out: &mut impl Write, text: &str) -> io::Result<()> {
    if is_plain(text) { write_plain(out, text.as_bytes()) } else { write(out, text) }
}

#[inline]
pub(crate) fn write_array<W: Write, T>(
    out: &mut W,
    items: impl Iterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    Safe.begin_array(out)?;
    for (index, item) in items.enumerate() {
        Safe.begin_array_value(out, index == 0)?;
        write(out, item)?;
    }
    Safe.end_array(out)
}

#[inline]
pub(crate) fn write_object(out: &mut impl Write, members: &[(&str, Value<'_>)]) -> io::Result<()> {
    Safe.begin_object(out)?;
    for (index, (key, value)) in members.iter().enumerate() {
        Safe.begin_object_key(out, index == 0)?;
        write_str(out, key)?;
        Safe.begin_object_value(out)?;
        write_value(out, value)?;
    }
    Safe.end_object(out)
}

/// Writes a number as a string, for readers whose own numbers have too few bits.
#[inline]
pub(crate) fn write_decimal(out: &mut impl Write, number: u64) -> io::Result<()> {
    write_plain(out, itoa::Buffer::new().format(number).as_bytes())
}

#[inline]
fn write_plain(out: &mut impl Write, text: &[u8]) -> io::Result<()> {
    Safe.begin_string(out)?;
    out.write_all(text)?;
    Safe.end_string(out)
}

/// Whether it needs no escape. With no early exit, the test is done on many bytes at a time.
#[inline]
fn is_plain(text: &str) -> bool {
    let is_plain_byte = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
    let is_plain_block = |block: &[u8; 16]| {
        block.map(|byte| u8::from(!is_plain_byte(byte)).wrapping_neg()) == [0; 16]
    };
    // The last block overlaps the one before it, so that no byte is left to be tested alone.
    let bytes = text.as_bytes();
    match (bytes.last_chunk::<16>(), bytes.first_chunk::<8>().zip(bytes.last_chunk::<8>())) {
        (Some(last), _) => is_plain_block(last) && bytes.as_chunks().0.iter().all(is_plain_block),
        (_, Some((&first, &last))) => is_plain_block(&bytemuck::cast([first, last])),
        _ => bytes.iter().all(|&byte| is_plain_byte(byte)),
    }
}

/// Escapes what JSON allows in a string, and a terminal should not get.
struct Safe;

impl Formatter for Safe {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        if !is_plain(text) {
            for (at, character) in
                text.char_indices().filter(|&(_, character)| is_unsafe(character))
            {
                write!(out, "{}\\u{:04x}", &text[written..at], u32::from(character))?;
                written = at + character.len_utf8();
            }
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// As `cat` shows it. It recurses only as deep as the decoders let values nest.
impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        // JSON has no word for a number that is not finite.
        let word = |number: f64| match number {
            f64::INFINITY => "Infinity",
            f64::NEG_INFINITY => "-Infinity",
            _ => "NaN",
        };
        match *self {
            Self::Null => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(flag),
            Self::Int(number) => out.serialize_i64(number),
            Self::UInt(number) => out.serialize_u64(number),
            Self::F32(number) if number.is_finite() => out.serialize_f32(number),
            Self::F64(number) if number.is_finite() => out.serialize_f64(number),
            Self::F32(number) => out.serialize_str(word(number.into())),
            Self::F64(number) => out.serialize_str(word(number)),
            Self::Text(text) => text.serialize(out),
            Self::Bytes(bytes) => out.collect_str(&HexBytes(bytes)),
            Self::Stack(stack) => out.collect_seq(stack.iter().map(Hex::new)),
            Self::List(items) | Self::Map(items) => {
                let (mut list, is_map) = (out.serialize_seq(None)?, matches!(self, Self::Map(_)));
                items.try_for_each(|key, value| match is_map {
                    true => list.serialize_element(&(key, value)),
                    false => list.serialize_element(&value),
                })?;
                list.end()
            }
            Self::Object(members) => {
                let mut object = out.serialize_map(None)?;
                members.try_for_each(|key, value| object.serialize_entry(&key, &value))?;
                object.end()
            }
        }
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

#[inline]
fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

struct HexBytes<'a>(&'a [u8]);

impl std::fmt::Display for HexBytes<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.chunks(32).try_for_each(|bytes| {
            let digits: [_; 32] =
                std::array::from_fn(|at| hex_digits(*bytes.get(at).unwrap_or(&0)));
            f.write_str(&String::from_utf8_lossy(digits[..bytes.len()].as_flattened()))
        })
    }
}

/// An address, as `{:#x}` has it but in a fraction of the time.
struct Hex {
    text: [u8; 18],
    start: usize,
}

impl Hex {
    #[inline]
    fn new(address: u64) -> Self {
        let (mut text, start) = ([0; 18], (address | 1).leading_zeros() as usize / 4);
        text[2..].copy_from_slice(address.to_be_bytes().map(hex_digits).as_flattened());
        text[start..start + 2].copy_from_slice(b"0x");
        Self { text, start }
    }

    #[inline]
    fn as_bytes(&self) -> &[u8] {
        &self.text[self.start..]
    }
}

impl Serialize for Hex {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// The keys of an event type's objects, each escaped once and with its punctuation.
#[derive(Debug)]
pub(crate) struct Keys(Vec<Vec<u8>>);

impl Keys {
    pub(crate) fn new(names: impl Iterator<Item = impl AsRef<str>>) -> io::Result<Self> {
        let keys = names.enumerate().map(|(position, name)| {
            let mut key = Vec::new();
            Safe.begin_object_key(&mut key, position == 0)?;
            write_str(&mut key, name.as_ref())?;
            Safe.begin_object_value(&mut key)?;
            Ok(key)
        });
        keys.collect::<io::Result<_>>().map(Self)
    }

    /// How much memory they take.
    pub(crate) fn size(&self) -> usize {
        self.0.iter().map(|key| key.capacity() + 2 * size_of_val(key)).sum()
    }

    /// Writes an object with these keys.
    #[inline]
    pub(crate) fn write<W: Write, T>(
        &self,
        out: &mut W,
        values: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut W, T) -> io::Result<()>,
    ) -> io::Result<()> {
        Safe.begin_object(out)?;
        for (key, value) in self.0.iter().zip(values) {
            out.write_all(key)?;
            write(out, value)?;
        }
        Safe.end_object(out)
    }
}
