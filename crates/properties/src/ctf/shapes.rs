//! Draws types, writes them as TSDL in any of its ways, and draws values for them.

use std::fmt::Write;

use arbitrary::{Result, Unstructured};
use tracewire::ctf::Value;

/// The names and the values that a decoder must give.
pub(super) type Expected = Vec<(String, Value<'static>)>;

const TEXTS: [&str; 4] = ["", "a", "é", "eight by"];
const BYTES: [u8; 8] = [0, 1, 0xc1, 0x1f, 0xfc, 0xff, 7, 0];
const MAX_DEPTH: usize = 3;

pub(super) enum Shape {
    Integer {
        bits: u8,
        is_signed: bool,
        attributes: String,
    },
    Float {
        is_wide: bool,
        attributes: String,
    },
    String,
    Characters(usize),
    Bytes(usize),
    Struct(Vec<Shape>, u8),
    Array(Box<Shape>, u64),
    /// These two are structs, whose first member is the length or the tag.
    Sequence(Box<Shape>),
    Variant(Vec<Shape>),
}

impl Shape {
    pub(super) fn members(noise: &mut Unstructured<'_>, depth: usize) -> Result<Vec<Self>> {
        (0..noise.int_in_range(0..=4)?).map(|_| Self::draw(noise, depth)).collect()
    }

    fn draw(noise: &mut Unstructured<'_>, depth: usize) -> Result<Self> {
        let alignment = |noise: &mut Unstructured<'_>| Ok(1u8 << noise.int_in_range(0..=6)?);
        let inner = |noise: &mut Unstructured<'_>| Self::draw(noise, depth + 1);
        Ok(match noise.int_in_range(0..=if depth < MAX_DEPTH { 10 } else { 6 })? {
            0 | 1 => {
                let attributes = format!("align = {};", alignment(noise)?);
                Self::Integer {
                    bits: noise.int_in_range(1..=64)?,
                    is_signed: noise.arbitrary()?,
                    attributes,
                }
            }
            // Two orders cannot share a byte.
            2 => {
                let attributes = format!(
                    "byte_order = {}; base = x;",
                    noise.choose(&["le", "be", "network", "native"])?
                );
                Self::Integer {
                    bits: 8 * noise.int_in_range(2..=8)?,
                    is_signed: noise.arbitrary()?,
                    attributes,
                }
            }
            3 => Self::Float {
                is_wide: noise.arbitrary()?,
                attributes: format!("align = {};", alignment(noise)?.max(8)),
            },
            4 => Self::String,
            5 => Self::Characters(noise.int_in_range(0..=9)?),
            6 => Self::Bytes(noise.int_in_range(0..=BYTES.len())?),
            7 => Self::Struct(Self::members(noise, depth + 1)?, alignment(noise)?),
            8 => Self::Array(Box::new(inner(noise)?), noise.int_in_range(0..=3)?),
            9 => Self::Sequence(Box::new(inner(noise)?)),
            _ => Self::Variant(
                (0..noise.int_in_range(1..=3)?).map(|_| inner(noise)).collect::<Result<_>>()?,
            ),
        })
    }

    fn is_byte(&self) -> bool {
        matches!(self, Self::Integer { bits: 8, is_signed: false, attributes } if attributes == "align = 8;")
    }

    pub(super) fn add_members(
        members: &[Self],
        prefix: &str,
        noise: &mut Unstructured<'_>,
        expected: &mut Expected,
    ) -> Result<()> {
        members.iter().enumerate().try_for_each(|(index, member)| {
            member.add(&format!("{prefix}{index}"), noise, expected)
        })
    }

    fn add(&self, name: &str, noise: &mut Unstructured<'_>, expected: &mut Expected) -> Result<()> {
        let mut push = |name: &str, value| expected.push((name.to_owned(), value));
        match self {
            &Self::Integer { bits, is_signed: true, .. } => {
                push(name, Value::Signed(noise.arbitrary::<i64>()? >> (64 - bits)))
            }
            &Self::Integer { bits, .. } => {
                push(name, Value::Unsigned(noise.arbitrary::<u64>()? >> (64 - bits)))
            }
            Self::Float { is_wide: true, .. } => push(name, Value::F64(noise.arbitrary()?)),
            Self::Float { .. } => push(name, Value::F32(noise.arbitrary()?)),
            Self::String => push(name, Value::Text((*noise.choose(&TEXTS)?).into())),
            &Self::Characters(len) => push(
                name,
                Value::Text(
                    Some(*noise.choose(&TEXTS)?)
                        .filter(|text| text.len() <= len)
                        .unwrap_or("")
                        .into(),
                ),
            ),
            &Self::Bytes(len) => push(name, Value::Bytes(&BYTES[..len])),
            Self::Array(element, len) => return element.add_elements(name, *len, noise, expected),
            Self::Struct(members, _) => {
                push(name, Value::Struct);
                Self::add_members(members, "m", noise, expected)?;
            }
            Self::Sequence(element) => {
                let len = noise.int_in_range(0..=3)?;
                push(name, Value::Struct);
                push("len", Value::Unsigned(len));
                element.add_elements("all", len, noise, expected)?;
            }
            Self::Variant(options) => {
                let choice = noise.choose_index(options.len())?;
                push(name, Value::Struct);
                push("tag", Value::Signed(2 * choice as i64 - 3 + noise.int_in_range(0..=1)?));
                push("one", Value::Variant);
                options[choice].add(&format!("o{choice}"), noise, expected)?;
                expected.push((String::new(), Value::End));
            }
        }
        if matches!(self, Self::Struct(..) | Self::Sequence(_) | Self::Variant(_)) {
            expected.push((String::new(), Value::End));
        }
        Ok(())
    }

    fn add_elements(
        &self,
        name: &str,
        len: u64,
        noise: &mut Unstructured<'_>,
        expected: &mut Expected,
    ) -> Result<()> {
        if self.is_byte() {
            return Self::Bytes(len as usize).add(name, noise, expected);
        }
        expected.push((name.to_owned(), Value::Array(len)));
        (0..len).try_for_each(|_| self.add("", noise, expected))?;
        expected.push((String::new(), Value::End));
        Ok(())
    }
}

/// Metadata on its way. Types that get names are declared in `text` before what uses them.
pub(super) struct Writer {
    pub(super) text: String,
    names: usize,
}

impl Writer {
    pub(super) fn new() -> Self {
        let aliases = "/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 0x20; } := unsigned int;
typedef integer { size = 0100; signed = FALSE; } u64;
typealias integer { size = 8; encoding = UTF8; } := char; // Of no sign.
";
        Self { text: aliases.to_owned(), names: 0 }
    }

    /// The declarations of some fields, which are numbered.
    pub(super) fn members(
        &mut self,
        members: &[Shape],
        prefix: &str,
        noise: &mut Unstructured<'_>,
    ) -> Result<String> {
        let fields = members
            .iter()
            .enumerate()
            .map(|(index, member)| self.field(member, &format!("{prefix}{index}"), noise));
        fields.collect()
    }

    fn field(
        &mut self,
        shape: &Shape,
        declarator: &str,
        noise: &mut Unstructured<'_>,
    ) -> Result<String> {
        let specifier = match shape {
            Shape::Integer { bits, is_signed, attributes } => {
                format!("integer {{ size = {bits}; signed = {is_signed}; {attributes} }}")
            }
            Shape::Float { is_wide, attributes } => {
                let (exponent, mantissa) = if *is_wide { (11, 53) } else { (8, 24) };
                format!(
                    "floating_point {{ exp_dig = {exponent}; mant_dig = {mantissa}; {attributes} }}"
                )
            }
            Shape::String => {
                (*noise.choose(&["string", "string { encoding = ASCII; }"])?).to_owned()
            }
            Shape::Characters(len) => return Ok(format!("char {declarator}[{len}]; ")),
            Shape::Bytes(len) => return Ok(format!("u8 {declarator}[{len}]; ")),
            Shape::Array(element, len) => {
                return self.field(element, &format!("{declarator}[{len}]"), noise);
            }
            Shape::Struct(members, alignment) => {
                let body =
                    format!("{{ {}}} align({alignment})", self.members(members, "_m", noise)?);
                self.maybe_named("struct", &body, noise)?
            }
            Shape::Sequence(element) => format!(
                "struct {{ integer {{ size = 2; }} len; {}}}",
                self.field(element, "all[len]", noise)?
            ),
            Shape::Variant(options) => {
                let labels = (0..options.len() as i64)
                    .map(|index| format!("o{index} = {} ... {},", 2 * index - 3, 2 * index - 2));
                let labels = format!(
                    ": integer {{ size = 4; signed = 1; }} {{ {} \"no option\" }}",
                    String::from_iter(labels)
                );
                let (tag, body) = (
                    self.maybe_named("enum", &labels, noise)?,
                    format!("{{ {}}}", self.members(options, "o", noise)?),
                );
                let variant = match noise.arbitrary()? {
                    true => format!("{} <tag>", self.named("variant", &body)),
                    false => format!("variant <tag> {body}"),
                };
                format!("struct {{ {tag} tag; {variant} one; }}")
            }
        };
        self.names += 1;
        let name = format!("t{}", self.names);
        match noise.int_in_range(0..=3)? {
            1 => writeln!(self.text, "typealias {specifier} := {name};"),
            2 => writeln!(self.text, "typedef {specifier} {name};"),
            _ => return Ok(format!("{specifier} {declarator}; ")),
        }
        .unwrap();
        Ok(format!("{name} {declarator}; "))
    }

    fn maybe_named(
        &mut self,
        keyword: &str,
        body: &str,
        noise: &mut Unstructured<'_>,
    ) -> Result<String> {
        Ok(if noise.arbitrary()? { self.named(keyword, body) } else { format!("{keyword} {body}") })
    }

    fn named(&mut self, keyword: &str, body: &str) -> String {
        self.names += 1;
        writeln!(self.text, "{keyword} n{} {body};", self.names).unwrap();
        format!("{keyword} n{}", self.names)
    }
}
