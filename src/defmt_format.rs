//! `defmt::Format` for errors and values. The wording stays on the host, so it takes no flash.

use defmt::{Format, Formatter, write};

use crate::dial9::{Event, List, Map, Piece, Stack, StringMap, Value};
use crate::{Error, Text};

impl Format for Error {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "at byte {=u64}: {}", self.offset(), self.kind());
        if let Some(detail) = self.detail() {
            write!(f, " ({=u64})", detail);
        }
        if let (Some(needed), Some(allowed)) = (self.needed(), self.allowed()) {
            write!(f, " (it needs at least {=u64}, and the limit is {=u64})", needed, allowed);
        } else if let Some(allowed) = self.allowed() {
            write!(f, " (the limit is {=u64})", allowed);
        }
    }
}

/// Quoted and escaped, since the text comes from a trace and goes to a terminal.
impl Format for Text<'_> {
    fn format(&self, f: Formatter<'_>) {
        match self.as_str() {
            Some(text) => write!(f, "{=str:?}", text),
            None => write!(f, "{=[u8]:a}", self.as_bytes()),
        }
    }
}

impl Format for Event<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "{}", self.name());
        if let Some(timestamp) = self.timestamp_ns() {
            write!(f, " @{=u64}", timestamp);
        }
        self.fields().for_each(|(field, value)| write!(f, " {}={}", field.name(), value));
    }
}

impl Format for Value<'_> {
    fn format(&self, f: Formatter<'_>) {
        let _ = self.spell(|piece| {
            match piece {
                Piece::Value(value) => begin(value, f),
                Piece::Mark(mark) => write!(f, "{=str}", mark),
            }
            Ok(())
        });
    }
}

/// The whole of a value, or the opening bracket of a list or a map.
fn begin(value: Value<'_>, f: Formatter<'_>) {
    match value {
        Value::Absent => write!(f, "null"),
        Value::I64(number) => write!(f, "{=i64}", number),
        Value::F64(number) => write!(f, "{=f64}", number),
        Value::Bool(flag) => write!(f, "{=bool}", flag),
        Value::Varint(number) => write!(f, "{=u64}", number),
        Value::U8(number) => write!(f, "{=u8}", number),
        Value::U16(number) => write!(f, "{=u16}", number),
        Value::U32(number) => write!(f, "{=u32}", number),
        Value::String(text) | Value::PooledString(_, Some(text)) => write!(f, "{}", text),
        Value::PooledString(id, None) => write!(f, "<unresolved pool#{=u32}>", id.0),
        Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => write!(f, "{}", stack),
        Value::PooledStack(id, None) => write!(f, "<unresolved stack#{=u32}>", id.0),
        Value::Bytes(bytes) => write!(f, "{=[u8]:a}", bytes),
        Value::StringMap(map) => write!(f, "{}", map),
        Value::List(_) => write!(f, "["),
        Value::Map(_) => write!(f, "{{"),
    }
}

impl Format for Stack<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "[");
        separated(self.iter(), f, |address| write!(f, "{=u64:#x}", address));
        write!(f, "]");
    }
}

impl Format for StringMap<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "{{");
        separated(self.iter(), f, |(key, value)| write!(f, "{}: {}", key, value));
        write!(f, "}}");
    }
}

impl Format for List<'_> {
    fn format(&self, f: Formatter<'_>) {
        Value::List(*self).format(f);
    }
}

impl Format for Map<'_> {
    fn format(&self, f: Formatter<'_>) {
        Value::Map(*self).format(f);
    }
}

fn separated<T>(items: impl Iterator<Item = T>, f: Formatter<'_>, write_item: impl Fn(T)) {
    for (position, item) in items.enumerate() {
        if position > 0 {
            write!(f, ", ");
        }
        write_item(item);
    }
}

#[cfg(feature = "eventheader")]
impl Format for crate::eventheader::Str<'_> {
    fn format(&self, f: Formatter<'_>) {
        write!(f, "\"");
        self.chars().flat_map(char::escape_debug).for_each(|char| write!(f, "{=char}", char));
        write!(f, "\"");
    }
}
