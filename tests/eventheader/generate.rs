//! Events built as trees, with the items that they must decode to worked out by recursion.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tracewire::eventheader::{
    Arg, Arity, ByteOrder, Draft, Encoder, Encoding, Field, Format, Header, Item, TracepointName,
};

pub(crate) fn config() -> Config {
    Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() }
}

#[derive(Clone, Debug)]
struct Node {
    name: String,
    encoding: Encoding,
    format: Format,
    tag: u16,
    arity: Arity,
    members: Vec<Node>,
}

fn node(encoding: BoxedStrategy<u8>, members: BoxedStrategy<Vec<Node>>) -> BoxedStrategy<Node> {
    let arity = prop_oneof![3 => Just(Arity::Scalar), 1 => (1..4u16).prop_map(Arity::Fixed), 1 => Just(Arity::Variable)];
    let format = prop_oneof![9 => 0..18u8, 1 => 19..128u8];
    let tag = prop_oneof![Just(0), any::<u16>()];
    ("[a-cé]{0,11}(;k=a;;b)?", encoding, format, tag, arity, members)
        .prop_map(|(name, encoding, format, tag, arity, members)| {
            let encoding = Encoding::from_code(encoding).unwrap();
            Node { name, encoding, format: Format::from_code(format).unwrap(), tag, arity, members }
        })
        .boxed()
}

impl Node {
    fn field(&self) -> Field<'_> {
        let field = match self.members.len() {
            0 => Field::new(&self.name, self.encoding).with_format(self.format),
            members => Field::structure(&self.name, members as u8),
        };
        field.with_tag(self.tag).with_arity(self.arity)
    }

    fn define<'a>(&'a self, fields: &mut Vec<Field<'a>>) {
        fields.push(self.field());
        self.members.iter().for_each(|member| member.define(fields));
    }

    fn fill<'a>(&'a self, noise: &mut impl Iterator<Item = u8>, steps: &mut Vec<Step<'a>>) {
        let len = match self.arity {
            Arity::Scalar => return self.element(noise, steps),
            Arity::Fixed(len) => len,
            _ => u16::from(noise.next().unwrap() % 3),
        };
        steps.push(Step::ArrayStart(self.field(), len));
        (0..len).for_each(|_| self.element(noise, steps));
        steps.push(Step::ArrayEnd);
    }

    fn element<'a>(&'a self, noise: &mut impl Iterator<Item = u8>, steps: &mut Vec<Step<'a>>) {
        let units = [0, 1, 2, 3, 4, 8, 16][usize::from(noise.next().unwrap() % 7)];
        let (len, lowest_byte) = match self.encoding.code() {
            1 => {
                steps.push(Step::StructStart(self.field()));
                self.members.iter().for_each(|member| member.fill(noise, steps));
                return steps.push(Step::StructEnd);
            }
            code @ 2..=6 => (1 << (code - 2), 0),
            code @ 7..=9 => (units << (code - 7), 1),
            code @ 10..=12 => (units << (code - 10), 0),
            _ => (units, 0),
        };
        let bytes = noise.take(len).map(|byte| byte.max(lowest_byte)).collect();
        steps.push(Step::Value(self.field(), bytes));
    }
}

/// An [`Item`] that owns its bytes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step<'a> {
    Value(Field<'a>, Vec<u8>),
    ArrayStart(Field<'a>, u16),
    ArrayEnd,
    StructStart(Field<'a>),
    StructEnd,
}

impl<'a> From<Item<'a>> for Step<'a> {
    fn from(item: Item<'a>) -> Self {
        match item {
            Item::Value(field, datum) => Self::Value(field, datum.bytes().to_vec()),
            Item::ArrayStart(field, len) => Self::ArrayStart(field, len),
            Item::ArrayEnd => Self::ArrayEnd,
            Item::StructStart(field) => Self::StructStart(field),
            Item::StructEnd => Self::StructEnd,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    provider: String,
    level: u8,
    keyword: u64,
    options: String,
    pub(crate) name: String,
    pub(crate) header: Header,
    pub(crate) activity: Option<([u8; 16], Option<[u8; 16]>)>,
    nodes: Vec<Node>,
    noise: Vec<u8>,
}

pub(crate) fn model() -> impl Strategy<Value = Model> {
    let leaf = node((2..14u8).boxed(), Just(vec![]).boxed());
    let tree =
        leaf.prop_recursive(3, 12, 3, |inner| node(Just(1).boxed(), vec(inner, 1..4).boxed()));
    let header = any::<(bool, (bool, u8, u16, u16, u8))>().prop_map(|(big, rest)| {
        let mut header = Header::new();
        (header.pointer_64, header.version, header.id, header.tag, header.opcode) = rest;
        header.byte_order = if big { ByteOrder::Big } else { ByteOrder::Little };
        header
    });
    let tracepoint = ("[A-Za-z_0-9]{1,12}", 1..=255u8, any::<u64>(), 0..64, "(Aa1)?(G[a-z]{0,4})?");
    let noise = vec(prop_oneof![any::<u8>(), Just(0), b'a'..=b'z'], 1..64);
    (
        tracepoint,
        "[a-z]{0,9}(;k=v)?",
        header,
        any::<Option<([u8; 16], Option<[u8; 16]>)>>(),
        vec(tree, 0..5),
        noise,
    )
        .prop_map(
            |((provider, level, keyword, shift, options), name, header, activity, nodes, noise)| {
                let keyword = keyword >> shift;
                Model { provider, level, keyword, options, name, header, activity, nodes, noise }
            },
        )
}

impl Model {
    pub(crate) fn tracepoint(&self) -> TracepointName<'_> {
        TracepointName::new(&self.provider, self.level, self.keyword).with_options(&self.options)
    }

    pub(crate) fn fields(&self) -> Vec<Field<'_>> {
        let mut fields = Vec::new();
        self.nodes.iter().for_each(|node| node.define(&mut fields));
        fields
    }

    pub(crate) fn steps(&self) -> Vec<Step<'_>> {
        let (mut noise, mut steps) = (self.noise.iter().copied().cycle(), Vec::new());
        self.nodes.iter().for_each(|node| node.fill(&mut noise, &mut steps));
        steps
    }

    /// Calls `write` with what the encoder takes.
    pub(crate) fn with_draft<T>(&self, write: impl FnOnce(&Draft<'_>, &[Arg<'_>]) -> T) -> T {
        let (fields, steps) = (self.fields(), self.steps());
        let values: Vec<_> = (steps.iter())
            .filter_map(|step| match step {
                Step::Value(_, bytes) => Some(Arg::Bytes(bytes)),
                Step::ArrayStart(f, len) if f.arity() == Arity::Variable => Some(Arg::Count(*len)),
                _ => None,
            })
            .collect();
        let draft = Draft::new(self.tracepoint(), &self.name, &fields).with_header(self.header);
        write(
            &self.activity.map_or(draft, |(id, related)| draft.with_activity(id, related)),
            &values,
        )
    }

    pub(crate) fn record(&self) -> Vec<u8> {
        let mut encoder = Encoder::new(Vec::new());
        self.with_draft(|draft, values| encoder.write_record(draft, values)).unwrap();
        encoder.into_sink()
    }
}
