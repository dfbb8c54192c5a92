//! What becomes of one value.

use alloc::string::String;

use crate::ErrorKind;
use crate::dial9::encode::Arg;
use crate::dial9::view::Value;

/// What [`Edit::Redact`] puts in place of text.
pub const REDACTED: &str = "[redacted]";

/// What [`Rewriter::change`](super::Rewriter::change) does with the value of a field.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Edit<'a> {
    /// It stays as it is, byte for byte.
    Keep,
    /// Text becomes [`REDACTED`], and any other value zero or empty. An absent one stays absent.
    Redact,
    /// It becomes this, which must be of the field's type. For a pooled field, give an
    /// [`Arg::String`] or an [`Arg::Stack`]. A list or a map may hold only numbers, flags, text and bytes.
    Set(Arg<'a>),
    /// It becomes this text, whether the field is pooled or not.
    SetText(String),
}

impl Edit<'_> {
    /// What to write in place of `value`, if anything.
    pub(super) fn replacement(&self, value: Value<'_>) -> Result<Option<Arg<'_>>, ErrorKind> {
        Ok(Some(match self {
            Self::Keep => return Ok(None),
            Self::Redact => blank(value),
            Self::SetText(text) => Arg::String(text),
            Self::Set(arg) if stands_alone(arg) => *arg,
            Self::Set(_) => return Err(ErrorKind::ValueMismatch),
        }))
    }
}

fn blank(value: Value<'_>) -> Arg<'static> {
    match value {
        Value::Absent => Arg::Absent,
        Value::String(_) | Value::PooledString(..) => Arg::String(REDACTED),
        Value::Stack(_) | Value::PooledStack(..) => Arg::Stack(&[]),
        Value::I64(_) => Arg::I64(0),
        Value::F64(_) => Arg::F64(0.0),
        Value::Bool(_) => Arg::Bool(false),
        Value::Bytes(_) => Arg::Bytes(&[]),
        Value::Varint(_) => Arg::Varint(0),
        Value::StringMap(_) => Arg::StringMap(&[]),
        Value::U8(_) => Arg::U8(0),
        Value::U16(_) => Arg::U16(0),
        Value::U32(_) => Arg::U32(0),
        Value::List(_) => Arg::List(&[]),
        Value::Map(_) => Arg::Map(&[]),
    }
}

/// Whether a rewriter can see all that it depends on. A pool id would name nothing in the output.
fn stands_alone(arg: &Arg<'_>) -> bool {
    let elements = match *arg {
        Arg::PooledString(_) | Arg::PooledStack(_) => return false,
        Arg::List(elements) => elements,
        Arg::Map(pairs) => pairs.as_flattened(),
        _ => &[],
    };
    !elements.iter().any(|element| {
        matches!(
            element,
            Arg::PooledString(_) | Arg::PooledStack(_) | Arg::Stack(_) | Arg::List(_) | Arg::Map(_)
        )
    })
}
