//! A recording to write, as plain data. Proptest's strategy for each part stands beside it.

use std::fmt::Write;

use bumpalo::Bump;
use proptest::bool::weighted;
use proptest::collection::vec;
use proptest::prelude::{Just, Strategy, any};
use proptest::prop_oneof;
use proptest::sample::select;
use tracewire::eventheader::ByteOrder;
use tracewire::perf::{Attr, Parts, Words};

use crate::eventheader::strategy::byte_order;
use crate::strategy::{number, overwrites};

/// What [`round_trip`](super::round_trip()) is given.
#[derive(Debug, proptest_derive::Arbitrary)]
pub struct Case {
    #[proptest(strategy = "vec(any::<Sample>(), 0..6)")]
    pub(super) samples: Vec<Sample>,
    #[proptest(strategy = "vec(any::<Source>(), 1..=3)")]
    pub(super) sources: Vec<Source>,
    #[proptest(strategy = "byte_order()")]
    pub(super) order: ByteOrder,
    pub(super) is_pipe: bool,
    #[proptest(strategy = "prop_oneof![3 => Just(4096), 1 => 16..4096usize]")]
    pub(super) max_frame_len: usize,
    /// Its id, and one moment on the wall clock and on it.
    pub(super) clock: Option<(u8, u64, u64)>,
    pub(super) has_32_bit_long: bool,
    pub(super) cut: u16,
    /// Records to add to a pipe once it has been read back.
    #[proptest(strategy = "vec(any::<Record>(), 0..3)")]
    pub(super) records: Vec<Record>,
    /// Whether the file's start, up to the cut, is then added too.
    pub(super) repeats: bool,
    #[proptest(strategy = "overwrites()")]
    pub(super) overwrites: Vec<(u16, u8)>,
}

/// An event that is recorded. Its index in the recording is its `config`, and its first id.
#[derive(Debug, Default, proptest_derive::Arbitrary)]
pub struct Source {
    #[proptest(strategy = "weighted(0.75)")]
    pub(super) is_tracepoint: bool,
    #[proptest(strategy = "sample_type()")]
    pub(super) sample_type: u64,
    #[proptest(strategy = "0..32u8")]
    pub(super) read_format: u8,
    /// Whether its second id is one that another source may have.
    #[proptest(strategy = "weighted(0.02)")]
    pub(super) may_share_id: bool,
    pub(super) is_user_event: bool,
    /// Whether its name ends in a number, as those of `user_events_multi` do.
    pub(super) has_suffix: bool,
    #[proptest(strategy = "vec(any::<Declaration>(), 0..4)")]
    pub(super) fields: Vec<Declaration>,
}

/// Any parts. Now and then it lacks the identifier, or has a part that the encoder cannot write.
fn sample_type() -> impl Strategy<Value = u64> {
    let others = prop_oneof![
        18 => Just(Attr::IDENTIFIER),
        1 => Just(0),
        1 => Just(Attr::IDENTIFIER | 0x1000),
    ];
    (0..0x800u64, others).prop_map(|(parts, others)| parts | others)
}

impl Source {
    pub(super) fn attr(&self, index: u64) -> Attr {
        let kind = if self.is_tracepoint { Attr::TRACEPOINT } else { 1 };
        let mut attr = Attr::new(kind, index, self.sample_type);
        attr.read_format = self.read_format.into();
        attr
    }

    pub(super) fn ids(&self, index: u64) -> [u64; 2] {
        [index, index + if self.may_share_id { 7 } else { 4 }]
    }

    pub(super) fn format_text(&self, index: u64) -> String {
        let suffix = if self.has_suffix { ".1" } else { "" };
        let mut text = format!("name: P_L5K0{suffix}\nID: {index}\nformat:\n\n");
        for Declaration { words, is_eventheader, offset, size, signed } in &self.fields {
            let name = if *is_eventheader { "eventheader_flags" } else { "x" };
            let words = words.concat();
            writeln!(text, "\tfield:{words}{name}; offset:{offset}; size:{size}; {signed}")
                .unwrap();
        }
        text + "print fmt: \"\"\n"
    }
}

/// A field in a tracepoint's format.
#[derive(Debug, proptest_derive::Arbitrary)]
pub struct Declaration {
    #[proptest(strategy = "vec(select(DECLARATION_WORDS), 0..4)")]
    pub(super) words: Vec<&'static str>,
    #[proptest(strategy = "weighted(0.125)")]
    pub(super) is_eventheader: bool,
    #[proptest(strategy = "0..16u8")]
    pub(super) offset: u8,
    #[proptest(strategy = "0..10u8")]
    pub(super) size: u8,
    #[proptest(strategy = "select(&SIGNED)")]
    pub(super) signed: &'static str,
}

pub(super) const SIGNED: [&str; 3] = ["", "signed:0;", "signed:1;"];

pub(super) const DECLARATION_WORDS: &[&str] = &[
    "u8 ",
    "__s16 ",
    "uint32_t ",
    "int64_t ",
    "u7 ",
    "int ",
    "char ",
    "long ",
    "short ",
    "unsigned ",
    "signed ",
    "struct ",
    "pid_t ",
    "* ",
    "[] ",
    "[2] ",
    "[",
    "__data_loc ",
    "__rel_loc ",
    "const ",
    "(a(b)) ",
];

/// A sample, of which only the parts that its source asks for are used.
#[derive(Debug, proptest_derive::Arbitrary)]
pub struct Sample {
    /// The index of its source, which wraps around.
    #[proptest(strategy = "0..6usize")]
    pub(super) source: usize,
    /// Each part that is one number is made from this.
    #[proptest(strategy = "number()")]
    pub(super) number: u64,
    /// Whether the bits of `number`, and not its source, say which parts it has.
    #[proptest(strategy = "weighted(0.02)")]
    pub(super) has_wrong_parts: bool,
    pub(super) has_second_id: bool,
    pub(super) cpu: u8,
    #[proptest(strategy = "0..3u8")]
    pub(super) callchain_len: u8,
    #[proptest(strategy = "prop_oneof![1 => Just(EVENT), 3 => any::<[u8; 20]>()]")]
    pub(super) raw: [u8; 20],
}

/// Raw data that is an EventHeader event.
pub(super) const EVENT: [u8; 20] = *b"\x07\0\0\0\0\0\0\x05\x05\0\x01\0E\0a\0\x02\x01\0\0";

impl Sample {
    pub(super) fn parts<'a>(&'a self, attr: &Attr, arena: &'a Bump) -> Parts<'a> {
        let number = self.number;
        let given = if self.has_wrong_parts { number } else { attr.sample_type };
        let has = |part| given & part != 0;
        let word = |part: u64| has(part).then_some(number ^ part);
        let words = |len: u32| {
            Words::from(&*arena.alloc_slice_fill_iter((0..len).map(|at| u64::from(at) + 2)))
        };
        let bits = |mask: u64| (attr.read_format & mask).count_ones();

        let mut parts = Parts::default();
        parts.id = has(Attr::IDENTIFIER | Attr::ID)
            .then_some(attr.config + u64::from(self.has_second_id) * 4);
        (parts.ip, parts.time, parts.addr) = (word(Attr::IP), word(Attr::TIME), word(Attr::ADDR));
        (parts.stream_id, parts.period) = (word(Attr::STREAM_ID), word(Attr::PERIOD));
        (parts.pid, parts.tid) =
            has(Attr::TID).then_some((number as u32, (number >> 32) as u32)).unzip();
        parts.cpu = has(Attr::CPU).then_some(self.cpu.into());
        // A group's first word, 2, counts its members.
        parts.read =
            has(Attr::READ).then(|| words(bits(1 | 2 | 8) + (1 + bits(8)) * (1 + bits(4 | 16))));
        parts.callchain = has(Attr::CALLCHAIN).then(|| words(self.callchain_len.into()));
        parts.raw = has(Attr::RAW).then_some(&self.raw);
        parts
    }
}

/// A record of a kind that the encoder does not write.
#[derive(Debug, proptest_derive::Arbitrary)]
pub struct Record {
    #[proptest(strategy = "select(&RECORD_KINDS)")]
    pub(super) kind: u64,
    /// A word below 128 is that number. Any other is the header of a record of that kind less 128.
    #[proptest(strategy = "vec(any::<u8>(), 0..4)")]
    pub(super) words: Vec<u8>,
}

pub(super) const RECORD_KINDS: [u64; 9] = [2, 9, 13, 64, 66, 71, 80, 81, 83];

impl Record {
    pub(super) fn append_to(&self, file: &mut Vec<u8>, order: ByteOrder) {
        let is_big = order == ByteOrder::Big;
        let header =
            |kind: u64, size: u64| if is_big { kind << 32 | size } else { size << 48 | kind };
        let body = self.words.iter().map(|&word| match word {
            128.. => header(u64::from(word) - 128, 16),
            _ => word.into(),
        });
        for word in [header(self.kind, 8 + 8 * self.words.len() as u64)].into_iter().chain(body) {
            file.extend(if is_big { word.to_be_bytes() } else { word.to_le_bytes() });
        }
    }
}
