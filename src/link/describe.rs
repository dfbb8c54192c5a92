//! Turns a schema into a definition while the firmware is compiled, so that it lies in flash as it
//! will be sent.

use super::vocabulary::{Kind, MAX_DEFINITION_LEN, NARROW, ValueType};
use crate::dial9::{FieldDef, SchemaDef};

impl ValueType {
    /// A field of this type.
    pub const fn field(self, name: &str) -> FieldDef<'_> {
        FieldDef { is_narrow: self as u8 & NARROW != 0, ..FieldDef::new(name, self.field_type()) }
    }
}

/// The length of a schema's definition.
pub const fn described_len(schema: &SchemaDef<'_>) -> usize {
    Output::<0>::of(Kind::Event, schema).len
}

/// A schema's definition, which has `LEN` bytes by [`described_len`].
///
/// It has none if that is over [`MAX_DEFINITION_LEN`], if a text has a NUL, if an annotation has no
/// key, or if a field is optional or of a type that is no [`ValueType`].
///
/// ```
/// use tracewire::dial9::{FieldDef, FieldType, SchemaDef};
/// use tracewire::link::{Kind, describe, described_len};
///
/// const LEVEL: SchemaDef = SchemaDef::new("Level", &[FieldDef::new("mv", FieldType::U16)]);
/// const DEFINITION: [u8; described_len(&LEVEL)] = describe(Kind::Event, &LEVEL).unwrap();
/// assert_eq!(&DEFINITION, b"\x01Level\0\x0cmv\0\0");
/// ```
pub const fn describe<const LEN: usize>(kind: Kind, schema: &SchemaDef<'_>) -> Option<[u8; LEN]> {
    let Output { bytes, len, is_sound } = Output::of(kind, schema);
    if is_sound && len == LEN && len <= MAX_DEFINITION_LEN { Some(bytes) } else { None }
}

/// Keeps the first `LEN` bytes, and counts them all.
struct Output<const LEN: usize> {
    bytes: [u8; LEN],
    len: usize,
    is_sound: bool,
}

impl<const LEN: usize> Output<LEN> {
    const fn of(kind: Kind, schema: &SchemaDef<'_>) -> Self {
        let mut out = Self { bytes: [0; LEN], len: 0, is_sound: true };
        out.byte(kind.code());
        out.text(schema.name);
        let mut fields = schema.fields;
        while let [field, rest @ ..] = fields {
            out.field(field);
            fields = rest;
        }
        out
    }

    const fn field(&mut self, field: &FieldDef<'_>) {
        let code = field.declared.to_byte() | if field.is_narrow { NARROW } else { 0 };
        self.is_sound &= ValueType::from_code(code).is_some();
        self.byte(code);
        self.text(field.name);
        let mut annotations = field.annotations;
        while let [(key, value), rest @ ..] = annotations {
            self.is_sound &= !key.is_empty();
            self.text(key);
            self.text(value);
            annotations = rest;
        }
        self.byte(0);
    }

    const fn text(&mut self, text: &str) {
        let mut bytes = text.as_bytes();
        while let [byte, rest @ ..] = bytes {
            self.is_sound &= *byte != 0;
            self.byte(*byte);
            bytes = rest;
        }
        self.byte(0);
    }

    const fn byte(&mut self, byte: u8) {
        if let Some((_, [slot, ..])) = self.bytes.split_at_mut_checked(self.len) {
            *slot = byte;
        }
        self.len = self.len.saturating_add(1);
    }
}
