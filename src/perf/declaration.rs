//! The C declaration of a tracepoint field, and what it implies.

use super::layout::{Dialect, FieldLayout, Machine, Place};
use crate::eventheader::Format;
use crate::wire::c_string::split_once;

#[derive(Default)]
pub(super) struct Declaration<'a> {
    pub(super) name: &'a [u8],
    /// The identifier before the name. There is none in `unsigned long x`.
    type_name: &'a [u8],
    /// What is in the first pair of brackets.
    brackets: Option<&'a [u8]>,
    location: Option<Place>,
    signed: Option<bool>,
    longs: u8,
    is_short: bool,
    is_struct: bool,
    is_pointer: bool,
}

impl<'a> Declaration<'a> {
    pub(super) fn parse(mut text: &'a [u8]) -> Option<Self> {
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut declaration = Self::default();
        let mut parentheses = 0usize;
        while let Some((first, rest)) = text.split_first() {
            let word;
            (word, text) = text.split_at_checked(text.iter().take_while(|b| is_word(b)).count())?;
            if word.is_empty() {
                text = rest;
            }
            match first {
                b'(' => parentheses = parentheses.saturating_add(1),
                b')' => parentheses = parentheses.saturating_sub(1),
                // The arguments of `__attribute__`, or of a function pointer.
                _ if parentheses != 0 => {}
                b'[' => {
                    let inside;
                    (inside, text) = split_once(rest, b']')?;
                    declaration.brackets.get_or_insert(inside);
                }
                b'*' => declaration.is_pointer = true,
                _ => declaration.add_word(word),
            }
        }
        (!declaration.name.is_empty()).then_some(declaration)
    }

    fn add_word(&mut self, word: &'a [u8]) {
        match word {
            b"" | b"const" | b"volatile" | b"__attribute__" => {}
            b"__data_loc" => self.location = Some(Place::Absolute),
            b"__rel_loc" => self.location = Some(Place::Relative),
            b"signed" => self.signed = Some(true),
            b"unsigned" => self.signed = Some(false),
            b"long" => self.longs = self.longs.saturating_add(1),
            b"short" => self.is_short = true,
            b"struct" => self.is_struct = true,
            _ => (self.type_name, self.name) = (self.name, word),
        }
    }

    /// The format of the type, and its width if the name tells.
    fn scalar(&self, size: u16, machine: Machine) -> (Format, Option<u16>) {
        let long = if machine.has_64_bit_long { 8 } else { 4 };
        let is_kernels = machine.dialect == Dialect::Kernel;
        let (is_signed, width) = match self.type_name {
            _ if self.is_pointer => return (Format::HEX, Some(long)),
            _ if self.is_struct => return (Format::BYTES, None),
            b"char" if self.signed.is_none() && !is_kernels => return (Format::LATIN1, None),
            b"char" if self.signed.is_none() && (self.brackets.is_some() || size != 1) => {
                return (Format::UTF, None);
            }
            b"char" => (true, 1),
            b"" | b"int" => match self.longs {
                0 => (true, if self.is_short { 2 } else { 4 }),
                1 if self.signed == Some(false) => return (Format::HEX, Some(long)),
                1 => (true, long),
                _ => (true, 8),
            },
            other => match exact_integer(other) {
                Some(integer) => integer,
                None => return (Format::HEX, typedef_width(other, long).filter(|_| is_kernels)),
            },
        };
        (decimal(self.signed.unwrap_or(is_signed)), Some(width))
    }

    /// `signed` is the format text's own word on the sign, which outranks the type's.
    pub(super) fn layout(
        &self,
        offset: u16,
        size: u16,
        signed: Option<bool>,
        machine: Machine,
    ) -> FieldLayout {
        let place = match (size, self.location) {
            (0, _) => Place::Rest,
            (2 | 4, Some(location)) => location,
            _ => Place::Inline,
        };
        let (format, width) = match (self.scalar(size, machine), signed) {
            ((Format::SIGNED | Format::UNSIGNED, width), Some(signed)) => (decimal(signed), width),
            ((Format::HEX, width), Some(true))
                if machine.dialect == Dialect::Kernel && !self.is_pointer =>
            {
                (Format::SIGNED, width)
            }
            (scalar, _) => scalar,
        };
        let is_number = !matches!(format, Format::UTF | Format::LATIN1 | Format::BYTES);
        let is_array = is_number && (self.brackets.is_some() || place != Place::Inline);
        let by_count =
            || size.checked_div(number(self.brackets?)?).filter(|_| place == Place::Inline);
        let element = is_array.then(|| width.or_else(by_count).unwrap_or(1));
        FieldLayout { offset, size, place, format, element }
    }
}

const fn decimal(is_signed: bool) -> Format {
    if is_signed { Format::SIGNED } else { Format::UNSIGNED }
}

/// The sign and width of `u8`, `__s16`, `uint32_t` and their like.
fn exact_integer(name: &[u8]) -> Option<(bool, u16)> {
    let (is_signed, bits) = match name {
        [b'u', b'i', b'n', b't', bits @ .., b'_', b't'] => (false, bits),
        [b'i', b'n', b't', bits @ .., b'_', b't'] => (true, bits),
        [b'_', b'_', b'u', bits @ ..] | [b'u', bits @ ..] => (false, bits),
        [b'_', b'_', b's', bits @ ..] | [b's', bits @ ..] => (true, bits),
        _ => return None,
    };
    let bits = number::<u16>(bits).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))?;
    Some((is_signed, bits / 8))
}

/// The width of the kernel's typedefs whose width is the same on all machines, or is that of `long`.
fn typedef_width(name: &[u8], long: u16) -> Option<u16> {
    Some(match name.strip_prefix(b"__").unwrap_or(name) {
        b"bool" | b"_Bool" | b"u_char" | b"blk_status_t" => 1,
        b"le16" | b"be16" | b"sum16" | b"ushort" | b"u_short" | b"umode_t" | b"sa_family_t" => 2,
        b"le32" | b"be32" | b"wsum" | b"uint" | b"u_int" | b"pid_t" | b"uid_t" | b"gid_t"
        | b"dev_t" | b"gfp_t" | b"fmode_t" | b"clockid_t" | b"key_serial_t" => 4,
        b"le64" | b"be64" | b"loff_t" | b"sector_t" | b"blkcnt_t" | b"ktime_t" | b"time64_t" => 8,
        b"size_t" | b"ssize_t" | b"ulong" | b"u_long" | b"uintptr_t" | b"ptrdiff_t" | b"off_t"
        | b"pgoff_t" | b"cpumask_t" => long,
        _ => return None,
    })
}

pub(super) fn number<T: TryFrom<u64>>(digits: &[u8]) -> Option<T> {
    digits.first()?;
    let number = digits.iter().try_fold(0u64, |number, digit| {
        number.checked_mul(10)?.checked_add(digit.is_ascii_digit().then_some(digit & 0xf)?.into())
    });
    number?.try_into().ok()
}
