//! From a value's bytes to its meaning: the format, default-format and nullable-length rules.

use core::net::IpAddr;

use super::field::Framing;
use super::string::Charset;
use super::{ByteOrder, Encoding, Field, Format, Str};

/// The bytes of one value, not yet interpreted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Datum<'a> {
    bytes: &'a [u8],
    encoding: Encoding,
    format: Format,
    order: ByteOrder,
}

/// What a [`Datum`] means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Value<'a> {
    /// A counted value of length 0, with a format of fixed size.
    Null,
    /// An unsigned integer.
    Unsigned(u64),
    /// A signed integer.
    Signed(i64),
    /// An integer that is best shown in hex. It is not sign-extended.
    Hex(u64),
    /// A Linux error number.
    Errno(i32),
    /// A process id.
    Pid(i32),
    /// Seconds since 1970.
    Time(i64),
    /// 0 for false and 1 for true. Any other number is kept.
    Bool(i32),
    /// A 4-byte float.
    F32(f32),
    /// An 8-byte float.
    F64(f64),
    /// Plain bytes, in wire order.
    Bytes(&'a [u8]),
    /// A string, or a single character.
    String(Str<'a>),
    /// A UUID, in network order.
    Uuid([u8; 16]),
    /// A network port.
    Port(u16),
    /// An IP address.
    Ip(IpAddr),
}

impl<'a> Datum<'a> {
    /// Bytes to be read as a value of `field`, for a payload that an outside schema explains.
    #[inline]
    pub const fn new(bytes: &'a [u8], field: &Field<'_>, order: ByteOrder) -> Self {
        Self { bytes, encoding: field.encoding(), format: field.format(), order }
    }

    /// The bytes in the event's byte order, less any count or terminator.
    #[inline]
    pub const fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The value by its field's format, or by the encoding's default where that does not fit.
    #[inline]
    pub fn value(&self) -> Value<'a> {
        let (framing, unit) = self.encoding.layout();
        let utf = match unit {
            2 => Charset::Utf16(self.order),
            4 => Charset::Utf32(self.order),
            _ => Charset::Utf8,
        };
        let is_text = framing != Framing::Single;
        let is_nullable = framing == Framing::Counted && unit == 1;
        let text = |charset| Value::String(Str::new(self.bytes, charset));

        let declared = match self.format {
            Format::BYTES => Some(Value::Bytes(self.bytes)),
            Format::LATIN1 => (unit == 1).then(|| text(Charset::Latin1)),
            Format::UTF => (is_text || matches!(unit, 2 | 4)).then(|| text(utf)),
            Format::UTF_BOM | Format::XML | Format::JSON => {
                is_text.then(|| Value::String(Str::after_mark(self.bytes, utf)))
            }
            format if is_nullable && self.bytes.is_empty() => {
                matches!(format.code(), 1..=18).then_some(Value::Null)
            }
            _ if is_nullable || !is_text => self.fixed_size(),
            _ => None,
        };
        declared.unwrap_or_else(|| match self.integer() {
            Some((unsigned, _)) if !is_text => Value::Unsigned(unsigned),
            _ if !is_text || self.encoding == Encoding::Binary => Value::Bytes(self.bytes),
            _ => text(utf),
        })
    }

    /// The value by a format of fixed size, if it has a size that the format takes.
    #[inline]
    fn fixed_size(&self) -> Option<Value<'a>> {
        let Some((unsigned, signed)) = self.integer() else {
            let bytes: [u8; 16] = self.bytes.try_into().ok()?;
            return match self.format {
                Format::UUID => Some(Value::Uuid(bytes)),
                Format::IP_ADDRESS | Format::OLD_IP_ADDRESS => Some(Value::Ip(bytes.into())),
                _ => None,
            };
        };
        Some(match (self.format, self.bytes) {
            (Format::UNSIGNED, _) => Value::Unsigned(unsigned),
            (Format::SIGNED, _) => Value::Signed(signed),
            (Format::HEX, _) => Value::Hex(unsigned),
            (Format::PORT, &[high, low]) => Value::Port(u16::from_be_bytes([high, low])),
            (Format::IP_ADDRESS | Format::OLD_IP_ADDRESS, &[a, b, c, d]) => {
                Value::Ip([a, b, c, d].into())
            }
            (format, bytes) => match (format, bytes.len()) {
                (Format::ERRNO, 4) => Value::Errno(signed.try_into().ok()?),
                (Format::PID, 4) => Value::Pid(signed.try_into().ok()?),
                (Format::TIME, 4 | 8) => Value::Time(signed),
                (Format::BOOLEAN, 1 | 2) => Value::Bool(unsigned.try_into().ok()?),
                (Format::BOOLEAN, 4) => Value::Bool(signed.try_into().ok()?),
                (Format::FLOAT, 4) => Value::F32(f32::from_bits(unsigned.try_into().ok()?)),
                (Format::FLOAT, 8) => Value::F64(f64::from_bits(unsigned)),
                _ => return None,
            },
        })
    }

    /// The bytes as an integer, zero-extended and sign-extended, if there are 1, 2, 4 or 8.
    #[inline]
    fn integer(&self) -> Option<(u64, i64)> {
        let Self { bytes, order, .. } = *self;
        match bytes.len() {
            1 => bytes.first().map(|&n| (n.into(), n.cast_signed().into())),
            2 => order.u16(bytes).ok().map(|(_, n)| (n.into(), n.cast_signed().into())),
            4 => order.u32(bytes).ok().map(|(_, n)| (n.into(), n.cast_signed().into())),
            8 => order.u64(bytes).ok().map(|(_, n)| (n, n.cast_signed())),
            _ => None,
        }
    }
}
