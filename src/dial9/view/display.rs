//! Events and values as one line of text that is safe for a terminal.

use core::fmt::{self, Debug, Display, Formatter};

use super::{Event, List, Map, Stack, StringMap, Value};
use crate::Limits;

/// A list or a map whose closing bracket is still to come.
struct Open {
    is_map: bool,
    left: u32,
}

/// Part of a value's text.
pub(crate) enum Piece<'a> {
    /// The whole of a value, or the opening bracket of a list or a map.
    Value(Value<'a>),
    /// A separator or a closing bracket.
    Mark(&'static str),
}

impl<'a> Value<'a> {
    /// Hands `put` the pieces of this value's text, in order.
    pub(crate) fn spell(&self, mut put: impl FnMut(Piece<'a>) -> fmt::Result) -> fmt::Result {
        let mut open = heapless::Vec::<Open, { Limits::DEPTH_CEILING }>::new();
        for value in self.walk() {
            put(Piece::Value(value))?;
            if let Some(parent) = open.last_mut() {
                parent.left = parent.left.saturating_sub(1);
            }
            if let Some(elements) = value.elements() {
                let is_map = matches!(value, Value::Map(_));
                open.push(Open { is_map, left: elements.count }).map_err(|_| fmt::Error)?;
                if elements.count > 0 {
                    continue;
                }
            }
            while let Some(&Open { is_map, left }) = open.last() {
                if left > 0 {
                    put(Piece::Mark(if is_map && left % 2 == 1 { ": " } else { ", " }))?;
                    break;
                }
                put(Piece::Mark(if is_map { "}" } else { "]" }))?;
                open.pop();
            }
        }
        Ok(())
    }
}

impl Display for Value<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.spell(|piece| match piece {
            Piece::Value(value) => begin(value, f),
            Piece::Mark(mark) => f.write_str(mark),
        })
    }
}

fn begin(value: Value<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    match value {
        Value::Absent => f.write_str("null"),
        Value::I64(number) => write!(f, "{number}"),
        Value::F64(number) => write!(f, "{number:?}"),
        Value::Bool(flag) => write!(f, "{flag}"),
        Value::Varint(number) => write!(f, "{number}"),
        Value::U8(number) => write!(f, "{number}"),
        Value::U16(number) => write!(f, "{number}"),
        Value::U32(number) => write!(f, "{number}"),
        Value::String(text) | Value::PooledString(_, Some(text)) => write!(f, "{text:?}"),
        Value::PooledString(id, None) => write!(f, "<unresolved pool#{}>", id.0),
        Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => write!(f, "{stack:?}"),
        Value::PooledStack(id, None) => write!(f, "<unresolved stack#{}>", id.0),
        Value::Bytes(bytes) => write!(f, "b\"{}\"", bytes.escape_ascii()),
        Value::StringMap(map) => write!(f, "{map:?}"),
        Value::List(_) => f.write_str("["),
        Value::Map(_) => f.write_str("{"),
    }
}

impl Display for Event<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.name())?;
        if let Some(timestamp) = self.timestamp_ns() {
            write!(f, " @{timestamp}")?;
        }
        self.fields().try_for_each(|(field, value)| write!(f, " {:?}={value}", field.name()))
    }
}

impl Debug for Event<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl Debug for Stack<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut list = f.debug_list();
        self.iter().for_each(|address| _ = list.entry(&format_args!("{address:#x}")));
        list.finish()
    }
}

impl Debug for StringMap<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl Debug for List<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&Value::List(*self), f)
    }
}

impl Debug for Map<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        Display::fmt(&Value::Map(*self), f)
    }
}
