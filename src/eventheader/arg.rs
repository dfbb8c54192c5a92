//! The values that the encoder is given, and how each is checked and written.

use super::field::Framing;
use super::items::until_zero_unit;
use super::{ByteOrder, Field, Format};
use crate::invariant::Assumed;
use crate::wire::write::narrow;
use crate::{ErrorKind, Sink};

/// One value for the [`Encoder`](super::Encoder). Numbers, `bool`, `&str` and slices convert to it.
///
/// A number suits the `Value` encoding of its width, and `String8` or `Binary` as a nullable value.
/// Ports and IPv4 addresses given as numbers are put in network order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// The length of a variable array. Its elements come next.
    Count(u16),
    /// The bits of a 1-byte number.
    U8(u8),
    /// The bits of a 2-byte number.
    U16(u16),
    /// The bits of a 4-byte number.
    U32(u32),
    /// The bits of an 8-byte number.
    U64(u64),
    /// Any value as [`Datum::bytes`](super::Datum::bytes) gives it: 8-bit text, a UUID, and so on.
    Bytes(&'a [u8]),
    /// A string of 16-bit units.
    Units16(&'a [u16]),
    /// A string of 32-bit units.
    Units32(&'a [u32]),
}

impl Arg<'_> {
    /// A nullable value that is null.
    pub const NULL: Self = Self::Bytes(&[]);

    /// The bytes it takes, less any count or terminator.
    pub(super) const fn len(&self) -> usize {
        match *self {
            Self::U8(_) => 1,
            Self::Count(_) | Self::U16(_) => 2,
            Self::U32(_) => 4,
            Self::U64(_) => 8,
            Self::Bytes(bytes) => bytes.len(),
            Self::Units16(units) => size_of_val(units),
            Self::Units32(units) => size_of_val(units),
        }
    }

    pub(super) fn write(
        &self,
        sink: &mut (impl Sink + ?Sized),
        field: &Field<'_>,
        order: ByteOrder,
    ) -> Result<(), ErrorKind> {
        let (framing, unit) = field.encoding().layout();
        let units = self.units(framing, unit).ok_or(ErrorKind::ValueMismatch)?;
        match framing {
            Framing::Counted => order.put_u16(sink, narrow(units)?),
            Framing::Terminated if self.has_zero(unit) => return Err(ErrorKind::Unrepresentable),
            _ => {}
        }
        match (*self, field.format()) {
            (Self::U8(number), _) => sink.put(&[number]),
            (Self::U16(port), Format::PORT) => sink.put(&port.to_be_bytes()),
            (Self::U16(number) | Self::Count(number), _) => order.put_u16(sink, number),
            (Self::U32(address), Format::IP_ADDRESS | Format::OLD_IP_ADDRESS) => {
                sink.put(&address.to_be_bytes());
            }
            (Self::U32(number), _) => order.put_u32(sink, number),
            (Self::U64(number), _) => order.put_u64(sink, number),
            (Self::Bytes(bytes), _) => sink.put(bytes),
            (Self::Units16(units), _) => units.iter().for_each(|&unit| order.put_u16(sink, unit)),
            (Self::Units32(units), _) => units.iter().for_each(|&unit| order.put_u32(sink, unit)),
        }
        if framing == Framing::Terminated {
            sink.put([0; 4].get(..unit).assumed_or(&[]));
        }
        Ok(())
    }

    /// How many units it makes in this layout, if it suits it.
    fn units(&self, framing: Framing, unit: usize) -> Option<usize> {
        let suits = match (self, framing) {
            (Self::Count(_), _) => false,
            (Self::Units16(_), _) => framing != Framing::Single && unit == 2,
            (Self::Units32(_), _) => framing != Framing::Single && unit == 4,
            (_, Framing::Single) => self.len() == unit,
            (Self::Bytes(bytes), _) => bytes.len().checked_rem(unit)? == 0,
            (_, _) => framing == Framing::Counted && unit == 1,
        };
        self.len().checked_div(unit).filter(|_| suits)
    }

    fn has_zero(&self, unit: usize) -> bool {
        match self {
            Self::Units16(units) => units.contains(&0),
            Self::Units32(units) => units.contains(&0),
            other => matches!(other, Self::Bytes(bytes) if until_zero_unit(bytes, unit).is_ok()),
        }
    }
}

macro_rules! conversions {
    ($($value:ident: $from:ty => $input:expr;)*) => {$(
        impl<'a> From<$from> for Arg<'a> {
            fn from($value: $from) -> Self {
                $input
            }
        }
    )*};
}

conversions! {
    flag: bool => Self::U8(flag.into());
    number: u8 => Self::U8(number);
    number: u16 => Self::U16(number);
    number: u32 => Self::U32(number);
    number: u64 => Self::U64(number);
    number: i8 => Self::U8(number.cast_unsigned());
    number: i16 => Self::U16(number.cast_unsigned());
    number: i32 => Self::U32(number.cast_unsigned());
    number: i64 => Self::U64(number.cast_unsigned());
    number: f32 => Self::U32(number.to_bits());
    number: f64 => Self::U64(number.to_bits());
    text: &'a str => Self::Bytes(text.as_bytes());
    bytes: &'a [u8] => Self::Bytes(bytes);
    units: &'a [u16] => Self::Units16(units);
    units: &'a [u32] => Self::Units32(units);
}
