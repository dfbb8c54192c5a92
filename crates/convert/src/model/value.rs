//! The values of the event model.

use std::fmt;
use std::ops::ControlFlow;

use super::{Stack, Text};

/// The value of a field, borrowed from its decoder. Its [`DataType`](super::DataType) has its width.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// No value.
    Null,
    /// A flag.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A float of 32 bits.
    F32(f32),
    /// A float of 64 bits.
    F64(f64),
    /// Text.
    Text(Text<'a>),
    /// Bytes.
    Bytes(&'a [u8]),
    /// Addresses, leaf first.
    Stack(Stack<'a>),
    /// Values in order. Their keys are null.
    List(&'a dyn Items),
    /// A struct, or a map whose keys are text. Keys may repeat.
    Object(&'a dyn Items),
    /// A map whose keys may be any values.
    Map(&'a dyn Items),
}

impl<'a> Value<'a> {
    /// An integer of either sign, unless it is negative.
    #[inline]
    pub fn as_u64(&self) -> Option<u64> {
        match *self {
            Self::UInt(number) => Some(number),
            Self::Int(number) => number.try_into().ok(),
            _ => None,
        }
    }

    /// Text.
    #[inline]
    pub fn as_text(&self) -> Option<Text<'a>> {
        if let Self::Text(text) = *self { Some(text) } else { None }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

/// What a list or a map holds. It can be so large that it is left where it lies, and read as it is walked.
pub trait Items {
    /// How many items there are.
    fn count(&self) -> usize;

    /// Shows `visit` each key and value in order, until that breaks.
    fn walk(
        &self,
        visit: &mut dyn FnMut(Value<'_>, Value<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()>;
}

impl dyn Items + '_ {
    /// Shows `visit` each key and value in order, until that fails.
    pub fn try_for_each<E>(
        &self,
        mut visit: impl FnMut(Value<'_>, Value<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut outcome = Ok(());
        _ = self.walk(&mut |key, value| {
            outcome = visit(key, value);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome
    }
}

impl fmt::Debug for dyn Items + '_ {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} items", self.count())
    }
}

impl Items for &[Value<'_>] {
    fn count(&self) -> usize {
        self.len()
    }

    fn walk(
        &self,
        visit: &mut dyn FnMut(Value<'_>, Value<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.iter().try_for_each(|&value| visit(Value::Null, value))
    }
}

impl Items for &[(&str, Value<'_>)] {
    fn count(&self) -> usize {
        self.len()
    }

    fn walk(
        &self,
        visit: &mut dyn FnMut(Value<'_>, Value<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.iter().try_for_each(|&(key, value)| visit(key.into(), value))
    }
}
