//! JSON, written as it goes so that no value has to fit in memory.

mod lines;

use std::fmt;
use std::io::{self, Write};

pub use lines::JsonLines;
use tracewire::dial9;

use crate::Value;

/// How much output is gathered before it is written.
pub(crate) const BUFFER_LEN: usize = 64 << 10;

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = Vec::new();
        value(&mut json, self).map_err(|_| fmt::Error)?;
        f.pad(&String::from_utf8_lossy(&json))
    }
}

/// A value as `cat` shows it. It recurses only as deep as the decoders let values nest.
pub(crate) fn value(out: &mut impl Write, value: &Value<'_>) -> io::Result<()> {
    match value {
        Value::Null => out.write_all(b"null"),
        Value::Bool(flag) => boolean(out, *flag),
        Value::Int(number) => integer(out, *number),
        Value::UInt(number) => integer(out, *number),
        Value::Float(number) => float(out, *number),
        Value::Text(text) => string(out, text),
        Value::Bytes(bytes) => {
            quoted(out, |out| bytes.iter().try_for_each(|&byte| out.write_all(&hex(byte))))
        }
        Value::Stack(stack) => array(out, stack.iter(), address),
        Value::List(items) => array(out, items, self::value),
        Value::Object(members) => {
            object(out, members.iter().map(|(key, value)| (key, value)), self::value)
        }
        Value::Nested(nested) => element(out, *nested),
    }
}

fn element<W: Write>(out: &mut W, nested: dial9::Value<'_>) -> io::Result<()> {
    match nested {
        dial9::Value::StringMap(map) => {
            let members = map.iter().map(|(key, text)| (key.to_string_lossy(), text));
            object(out, members, |out, text| string(out, &text.to_string_lossy()))
        }
        dial9::Value::List(list) => array(out, list.iter(), element),
        dial9::Value::Map(map) => {
            array(out, map.iter(), |out, pair| array(out, <[_; 2]>::from(pair), element))
        }
        leaf => value(out, &crate::dial9::value(leaf)),
    }
}

#[inline]
pub(crate) fn array<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    separated(out, items, item)?;
    out.write_all(b"]")
}

#[inline]
pub(crate) fn object<W: Write, T>(
    out: &mut W,
    members: impl IntoIterator<Item = (impl AsRef<str>, T)>,
    mut value: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"{")?;
    separated(out, members, |out, (key, member)| {
        string(out, key.as_ref())?;
        out.write_all(b":")?;
        value(out, member)
    })?;
    out.write_all(b"}")
}

#[inline]
fn separated<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut item: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    items.into_iter().enumerate().try_for_each(|(position, each)| {
        if position > 0 {
            out.write_all(b",")?;
        }
        item(out, each)
    })
}

#[inline]
pub(crate) fn quoted<W: Write>(
    out: &mut W,
    content: impl FnOnce(&mut W) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"\"")?;
    content(out)?;
    out.write_all(b"\"")
}

#[inline]
pub(crate) fn boolean(out: &mut impl Write, flag: bool) -> io::Result<()> {
    out.write_all(if flag { b"true" } else { b"false" })
}

#[inline]
pub(crate) fn integer(out: &mut impl Write, number: impl itoa::Integer) -> io::Result<()> {
    out.write_all(itoa::Buffer::new().format(number).as_bytes())
}

/// The shortest form that round-trips. JSON has no word for the values that are not finite.
pub(crate) fn float(out: &mut impl Write, number: f64) -> io::Result<()> {
    match number {
        f64::INFINITY => out.write_all(br#""Infinity""#),
        f64::NEG_INFINITY => out.write_all(br#""-Infinity""#),
        _ if number.is_nan() => out.write_all(br#""NaN""#),
        _ => out.write_all(ryu::Buffer::new().format_finite(number).as_bytes()),
    }
}

fn hex(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

fn address(out: &mut impl Write, address: u64) -> io::Result<()> {
    let digits = address.to_be_bytes().map(hex);
    let zeros = (address | 1).leading_zeros() as usize / 4;
    out.write_all(b"\"0x")?;
    out.write_all(&digits.as_flattened()[zeros..])?;
    out.write_all(b"\"")
}

/// JSON ends up on terminals, so this also escapes what would steer one or reorder its text.
#[inline]
pub(crate) fn string(out: &mut impl Write, text: &str) -> io::Result<()> {
    // With no early exit, the test is done on many bytes at a time.
    let is_plain = text.bytes().fold(true, |plain, byte| {
        plain & (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\')
    });
    quoted(out, |out| if is_plain { out.write_all(text.as_bytes()) } else { escaped(out, text) })
}

fn escaped(out: &mut impl Write, text: &str) -> io::Result<()> {
    let is_special = |c: char| {
        c.is_control()
            || matches!(c, '"' | '\\' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut written = 0;
    for (at, special) in text.char_indices().filter(|&(_, c)| is_special(c)) {
        out.write_all(&text.as_bytes()[written..at])?;
        written = at + special.len_utf8();
        match special {
            '"' | '\\' | '\n' | '\r' | '\t' => write!(out, "{}", special.escape_default())?,
            _ => write!(out, "\\u{:04x}", u32::from(special))?,
        }
    }
    out.write_all(&text.as_bytes()[written..])
}

/// The fixed text of an event type's objects, escaped once: what comes before the first value's
/// key, and each key with its punctuation.
#[derive(Debug)]
pub(crate) struct Template {
    pub(crate) head: Vec<u8>,
    keys: Vec<Vec<u8>>,
}

impl Template {
    pub(crate) fn new(
        head: Vec<u8>,
        names: impl Iterator<Item = impl AsRef<str>>,
    ) -> io::Result<Self> {
        let keys = names.enumerate().map(|(position, name)| {
            let mut key = if position > 0 { vec![b','] } else { Vec::new() };
            string(&mut key, name.as_ref())?;
            key.push(b':');
            Ok(key)
        });
        Ok(Self { head, keys: keys.collect::<io::Result<_>>()? })
    }

    /// The members of the object, without its braces.
    #[inline]
    pub(crate) fn members<W: Write, T>(
        &self,
        out: &mut W,
        values: impl IntoIterator<Item = T>,
        mut value: impl FnMut(&mut W, T) -> io::Result<()>,
    ) -> io::Result<()> {
        self.keys.iter().zip(values).try_for_each(|(key, each)| {
            out.write_all(key)?;
            value(out, each)
        })
    }
}
