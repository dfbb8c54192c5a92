//! Reads the attributes of a type or a block. Those that are not asked for are ignored, as tracers add their own.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use super::error::Fault;
use super::grammar::{Attribute, Expression, Located};

#[derive(Debug, Default)]
pub(super) struct Attributes<'a>(pub(super) Vec<Attribute<'a>>);

impl<'a> Attributes<'a> {
    /// What `convert` makes of an attribute's value. `message` says what it must be.
    pub(super) fn get<T>(
        &self,
        name: &str,
        message: &'static str,
        convert: impl FnOnce(&Expression<'a>) -> Option<T>,
    ) -> Result<Option<T>, Fault<'a>> {
        let mut values = self
            .0
            .iter()
            .filter(|attribute| attribute.name == [name])
            .map(|attribute| &attribute.value);
        match (values.next(), values.next()) {
            (_, Some((at, _))) => Err(Fault::new(at, "this attribute has been given already")),
            (Some((at, value)), _) => convert(value).map(Some).ok_or(Fault::new(at, message)),
            (None, _) => Ok(None),
        }
    }

    pub(super) fn number<T: TryFrom<i128>>(&self, name: &str) -> Result<Option<T>, Fault<'a>> {
        self.get(name, "this is no number, or is out of range", |value| {
            value.as_number()?.try_into().ok()
        })
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<String>, Fault<'a>> {
        self.get(name, "", |value| Some(value.to_text()))
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool, Fault<'a>> {
        let flag =
            self.get(name, "this must be true or false", |value| match value.to_text().as_str() {
                "true" | "TRUE" | "1" => Some(true),
                "false" | "FALSE" | "0" => Some(false),
                _ => None,
            });
        Ok(flag? == Some(true))
    }

    /// Whether it is big-endian, unless it is that of the trace.
    pub(super) fn byte_order(&self) -> Result<Option<bool>, Fault<'a>> {
        let order =
            self.get(
                "byte_order",
                "a byte order is le, be, network or native",
                |value| match value.to_text().as_str() {
                    "le" => Some(Some(false)),
                    "be" | "network" => Some(Some(true)),
                    "native" => Some(None),
                    _ => None,
                },
            );
        Ok(order?.flatten())
    }

    /// As a power of two. Without one, whole bytes are aligned as bytes, and other sizes not at all.
    pub(super) fn alignment(&self, bits: u8) -> Result<u8, Fault<'a>> {
        let given = self.get("align", ALIGNMENT, |value| power_of_two(value.as_number()?))?;
        Ok(given.unwrap_or(if bits.is_multiple_of(8) { BYTE_ALIGNMENT } else { 0 }))
    }

    pub(super) fn uuid(&self) -> Result<Option<u128>, Fault<'a>> {
        self.get("uuid", "a UUID is 32 hexadecimal digits, with dashes", |value| {
            let digits = value.to_text().replace('-', "");
            u128::from_str_radix(&digits, 16).ok().filter(|_| digits.len() == 32)
        })
    }
}

pub(super) const BYTE_ALIGNMENT: u8 = 3;
const ALIGNMENT: &str = "an alignment is a power of two";

pub(super) fn alignment((at, bits): Located<'_, i128>) -> Result<u8, Fault<'_>> {
    power_of_two(bits).ok_or(Fault::new(at, ALIGNMENT))
}

fn power_of_two(number: i128) -> Option<u8> {
    u64::try_from(number)
        .ok()
        .filter(|number| number.is_power_of_two())?
        .trailing_zeros()
        .try_into()
        .ok()
}

impl Expression<'_> {
    pub(super) fn as_number(&self) -> Option<i128> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub(super) fn to_text(&self) -> String {
        match self {
            Self::Number(number) => number.to_string(),
            Self::Text(text) => text.clone(),
            Self::Path(path) => path.join("."),
        }
    }
}
