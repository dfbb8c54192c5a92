//! An event to write, as plain data.

use tracewire::Limits;
use tracewire::eventheader::{Arg, Arity, Encoding, Field, Format, Header};

use super::strategy;

/// What [`round_trip`](super::round_trip()) is given.
#[derive(Debug, proptest_derive::Arbitrary)]
pub struct Case {
    #[proptest(strategy = "strategy::body()")]
    pub(super) body: Body,
    #[proptest(strategy = "strategy::limits()")]
    pub(super) limits: Limits,
    #[proptest(strategy = "strategy::header()")]
    pub(super) header: Header,
    #[proptest(strategy = "strategy::provider()")]
    pub(super) provider: String,
    #[proptest(strategy = "proptest::sample::select(&OPTIONS)")]
    pub(super) options: &'static str,
    pub(super) level: u8,
    #[proptest(strategy = "crate::strategy::number()")]
    pub(super) keyword: u64,
    #[proptest(strategy = "strategy::name()")]
    pub(super) name: String,
    pub(super) activity: Option<([u8; 16], Option<[u8; 16]>)>,
    #[proptest(strategy = "crate::strategy::overwrites()")]
    pub(super) overwrites: Vec<(u16, u8)>,
}

/// A tracepoint's options, of which the last two are not valid.
pub(super) const OPTIONS: [&str; 5] = ["", "Gteam", "A1Gb", "GaAb", "g"];

/// Names with and without attributes.
pub(super) const NAMES: [&str; 5] = ["a", "", "a_long_name", "é;unit=s", "n;k=a;;b;flag"];

/// An event's fields, and values that mostly suit them.
#[derive(Debug)]
pub struct Body {
    pub(super) fields: Vec<OwnedField>,
    pub(super) values: Vec<OwnedArg>,
}

/// A [`Field`] that owns its name.
#[derive(Clone, Debug)]
pub(super) struct OwnedField {
    pub(super) name: String,
    pub(super) encoding: Encoding,
    /// For a struct, how many of the fields after it are its members. Otherwise 0.
    pub(super) members: u8,
    pub(super) format: Format,
    pub(super) arity: Arity,
    pub(super) tag: u16,
}

impl OwnedField {
    pub(super) fn as_field(&self) -> Field<'_> {
        let field = match self.encoding {
            Encoding::Struct => Field::structure(&self.name, self.members),
            encoding => Field::new(&self.name, encoding),
        };
        field.with_format(self.format).with_arity(self.arity).with_tag(self.tag)
    }
}

/// An [`Arg`] that owns its contents.
#[derive(Clone, Debug)]
pub(super) enum OwnedArg {
    Number(Arg<'static>),
    Bytes(Vec<u8>),
    Units16(Vec<u16>),
    Units32(Vec<u32>),
}

impl OwnedArg {
    pub(super) fn number(number: impl Into<Arg<'static>>) -> Self {
        Self::Number(number.into())
    }

    pub(super) fn as_arg(&self) -> Arg<'_> {
        match self {
            Self::Number(number) => *number,
            Self::Bytes(bytes) => bytes[..].into(),
            Self::Units16(units) => units[..].into(),
            Self::Units32(units) => units[..].into(),
        }
    }
}

/// Where the values of a [`Body`] come from. Each method is given the index of a field.
pub(super) trait ValueSource {
    fn array_len(&mut self, index: usize) -> u16;
    fn value(&mut self, index: usize, encoding: Encoding) -> OwnedArg;
}

impl Body {
    /// Takes values in the order of the wire, by a recursion that shares nothing with the library.
    pub(super) fn new(fields: Vec<OwnedField>, source: &mut dyn ValueSource) -> Self {
        let mut walk = Walk { fields: &fields, source, values: Vec::new(), elements_left: 64 };
        walk.pass(0, usize::MAX, true);
        Self { values: walk.values, fields }
    }
}

struct Walk<'a> {
    fields: &'a [OwnedField],
    source: &'a mut dyn ValueSource,
    values: Vec<OwnedArg>,
    elements_left: u16,
}

impl Walk<'_> {
    /// Passes `count` fields from `index` on, with values if they are `present`, and returns the
    /// index after them.
    fn pass(&mut self, mut index: usize, count: usize, present: bool) -> usize {
        for _ in 0..count {
            let Some(field) = self.fields.get(index) else { break };
            let len = match field.arity {
                _ if !present => 0,
                Arity::Fixed(len) => len,
                Arity::Variable => {
                    let len = self.source.array_len(index);
                    self.values.push(OwnedArg::Number(Arg::Count(len)));
                    len
                }
                _ => 1,
            };
            let len = len.min(self.elements_left);
            self.elements_left -= len;
            for _ in 0..len {
                if field.encoding == Encoding::Struct {
                    self.pass(index + 1, field.members.into(), true);
                } else {
                    self.values.push(self.source.value(index, field.encoding));
                }
            }
            index = self.pass(index + 1, field.members.into(), false);
        }
        index
    }
}
