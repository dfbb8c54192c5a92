//! The types that metadata declares. An alias is only another name for one, so chains of them cost nothing.

use alloc::collections::BTreeSet;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;

use super::attributes::{Attributes, BYTE_ALIGNMENT};
use super::error::{Fault, UNSUPPORTED};
use super::grammar::{Enumerator, Expression, Located, Path};
use crate::ctf::table::Kind;

/// Types nest no deeper than the limit, so dropping one takes a bounded stack.
#[derive(Clone, Debug)]
pub(super) struct Type<'a> {
    pub(super) shape: Shape<'a>,
    /// As a power of two.
    pub(super) alignment: u8,
    /// How many containers lie inside one another in it.
    pub(super) depth: usize,
    /// At most how many ops it takes, and at least how many bits.
    pub(super) ops: u64,
    pub(super) min_bits: u64,
}

#[derive(Clone, Debug)]
pub(super) enum Shape<'a> {
    Number(Number<'a>),
    String,
    Struct(Rc<[Member<'a>]>),
    Variant(Rc<[Member<'a>]>, Option<Rc<Located<'a, Path<'a>>>>),
    /// The element, and the length or the field that has it.
    Array(Rc<Type<'a>>, Rc<Located<'a, Expression<'a>>>),
}

#[derive(Clone, Debug)]
pub(super) struct Number<'a> {
    pub(super) kind: Kind,
    pub(super) bits: u8,
    /// `None` stands for the trace's order.
    pub(super) is_big_endian: Option<bool>,
    pub(super) is_character: bool,
    pub(super) clock: Option<&'a str>,
    /// If it is an enumeration.
    pub(super) labels: Option<Rc<Labels>>,
}

#[derive(Debug)]
pub(super) struct Labels {
    /// No other enumeration has the same.
    pub(super) id: usize,
    /// Each with its first and its last value.
    pub(super) all: Vec<(String, i128, i128)>,
}

#[derive(Clone, Debug)]
pub(super) struct Member<'a> {
    pub(super) at: &'a str,
    /// As it is declared, and as it is shown.
    pub(super) declared_name: &'a str,
    pub(super) name: &'a str,
    pub(super) member_type: Type<'a>,
}

/// An underscore lets a keyword be a name, and is no part of it.
pub(super) fn without_underscore(name: &str) -> &str {
    name.strip_prefix('_').unwrap_or(name)
}

impl<'a> Type<'a> {
    fn leaf(shape: Shape<'a>, alignment: u8, bits: u8) -> Self {
        Self { shape, alignment, depth: 0, ops: 1, min_bits: bits.into() }
    }

    pub(super) fn string() -> Self {
        Self::leaf(Shape::String, BYTE_ALIGNMENT, 8)
    }

    pub(super) fn integer(at: &'a str, attributes: &Attributes<'a>) -> Result<Self, Fault<'a>> {
        let bits = match attributes.number::<u64>("size")?.map(u8::try_from) {
            None | Some(Ok(0)) => {
                return Err(Fault::new(at, "an integer needs a size of 1 or more"));
            }
            Some(Ok(bits @ ..=64)) => bits,
            Some(_) => {
                return Err(Fault::new(at, "integers of over 64 bits are not supported")
                    .of_kind(UNSUPPORTED));
            }
        };
        let is_character = attributes.get(
            "encoding",
            "an encoding is none, UTF8 or ASCII",
            |value| match value.to_text().to_ascii_lowercase().as_str() {
                "none" => Some(false),
                "utf8" | "utf-8" | "ascii" => Some(true),
                _ => None,
            },
        )?;
        let clock =
            attributes.get("map", "this must be clock.NAME.value", |value| match value {
                Expression::Path(path) => {
                    <[_; 3]>::try_from(path.as_slice()).ok().map(|[_, name, _]| name)
                }
                _ => None,
            })?;
        let kind = if attributes.flag("signed")? { Kind::Signed } else { Kind::Unsigned };
        let is_big_endian = attributes.byte_order()?;
        let number = Number {
            kind,
            bits,
            is_big_endian,
            is_character: is_character == Some(true),
            clock,
            labels: None,
        };
        Ok(Self::leaf(Shape::Number(number), attributes.alignment(bits)?, bits))
    }

    pub(super) fn float(at: &'a str, attributes: &Attributes<'a>) -> Result<Self, Fault<'a>> {
        let bits =
            match (attributes.number::<u64>("exp_dig")?, attributes.number::<u64>("mant_dig")?) {
                (Some(8), Some(24)) => 32,
                (Some(11), Some(53)) => 64,
                _ => {
                    return Err(Fault::new(
                        at,
                        "only the floats of 32 and 64 bits of IEEE 754 are supported",
                    )
                    .of_kind(UNSUPPORTED));
                }
            };
        let is_big_endian = attributes.byte_order()?;
        let number = Number {
            kind: Kind::Float,
            bits,
            is_big_endian,
            is_character: false,
            clock: None,
            labels: None,
        };
        Ok(Self::leaf(Shape::Number(number), attributes.alignment(bits)?, bits))
    }

    /// An enumeration of this type of integers.
    pub(super) fn with_labels(
        mut self,
        at: &'a str,
        enumerators: Vec<Enumerator<'a>>,
    ) -> Result<Self, Fault<'a>> {
        let Shape::Number(number @ Number { kind: Kind::Unsigned | Kind::Signed, .. }) =
            &mut self.shape
        else {
            return Err(Fault::new(at, "an enumeration must be of integers"));
        };
        let allowed = if number.kind == Kind::Signed {
            i64::MIN.into()..=i64::MAX.into()
        } else {
            0..=u64::MAX.into()
        };
        let (mut all, mut next) = (Vec::new(), 0i128);
        for (at, (label, values)) in enumerators {
            let (first, last) =
                values.map_or((next, next), |(first, last)| (first, last.unwrap_or(first)));
            if first > last || !allowed.contains(&first) || !allowed.contains(&last) {
                return Err(Fault::new(
                    at,
                    "the values of this label run backwards, or do not fit 64 bits of its sign",
                ));
            }
            all.push((label, first, last));
            next = last.saturating_add(1);
        }
        number.labels = Some(Rc::new(Labels { id: at.len(), all }));
        Ok(self)
    }

    pub(super) fn structure(members: Vec<Member<'a>>) -> Result<Self, Fault<'a>> {
        let types = || members.iter().map(|member| &member.member_type);
        Ok(Self {
            alignment: types().map(|it| it.alignment).max().unwrap_or(0),
            depth: types().map(|it| it.depth).max().unwrap_or(0).saturating_add(1),
            ops: types().map(|it| it.ops).fold(2, u64::saturating_add),
            min_bits: types().map(|it| it.min_bits).fold(0, u64::saturating_add),
            shape: Shape::Struct(named(members)?),
        })
    }

    /// Each option has an alignment of its own, and the variant has none.
    pub(super) fn variant(
        options: Vec<Member<'a>>,
        tag: Option<Located<'a, Path<'a>>>,
    ) -> Result<Self, Fault<'a>> {
        let types = || options.iter().map(|option| &option.member_type);
        Ok(Self {
            alignment: 0,
            depth: types().map(|it| it.depth).max().unwrap_or(0).saturating_add(1),
            ops: types().map(|it| it.ops.saturating_add(1)).fold(1, u64::saturating_add),
            min_bits: types().map(|it| it.min_bits).min().unwrap_or(0),
            shape: Shape::Variant(named(options)?, tag.map(Rc::new)),
        })
    }

    /// An array of this type.
    pub(super) fn repeated(self, length: Located<'a, Expression<'a>>) -> Result<Self, Fault<'a>> {
        let least = match length.1 {
            Expression::Number(number) => u64::try_from(number).ok(),
            Expression::Path(_) => Some(0),
            Expression::Text(_) => None,
        };
        let least = least.ok_or(Fault::new(
            length.0,
            "a length is a number of 0 or more, or the name of a field",
        ))?;
        Ok(Self {
            alignment: self.alignment,
            depth: self.depth.saturating_add(1),
            ops: self.ops.saturating_add(2),
            min_bits: self.min_bits.saturating_mul(least),
            shape: Shape::Array(Rc::new(self), Rc::new(length)),
        })
    }
}

/// Takes the underscores off the names, but where that would make two the same.
fn named(mut members: Vec<Member<'_>>) -> Result<Rc<[Member<'_>]>, Fault<'_>> {
    let mut declared = BTreeSet::new();
    if let Some(twin) = members.iter().find(|member| !declared.insert(member.declared_name)) {
        return Err(Fault::new(twin.at, "another field here has this name"));
    }
    // `a` keeps `_a` as it is, which keeps `__a`, so the shorter come first.
    let mut by_length = Vec::from_iter(&mut members);
    by_length.sort_by_key(|member| member.declared_name.len());
    let mut shown = BTreeSet::new();
    for member in by_length {
        let short = without_underscore(member.declared_name);
        member.name = if shown.contains(short) { member.declared_name } else { short };
        shown.insert(member.name);
    }
    Ok(members.into())
}
