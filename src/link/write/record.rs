//! An event as the words that are stored when it happens. Varints are left to the drain.

use crate::invariant::Bounded;
use crate::link::vocabulary::{ID_ROTATION, ValueType};
use crate::wire::{clip, high_half, low_half, to_offset};

/// The most numbers in one event. A value takes one, or two if it has 64 bits.
pub const MAX_NUMBERS: usize = 24;

/// The most bytes of text and of byte strings in one event. What does not fit is cut, and marked.
pub const MAX_BYTES: usize = 128;

/// A record's first word: its id in the high half, then its count of bytes in eight bits, a mark in
/// three, and its count of numbers in five.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct RecordHead(pub u32);

impl RecordHead {
    /// Where the id begins.
    #[doc(hidden)]
    pub const ID_SHIFT: u32 = 16;
    /// It tells a record from memory that was cleared or erased.
    const MARK: u32 = 0b101 << 5;
    const MARK_MASK: u32 = 0b111 << 5;
    const NUMBERS_MASK: u8 = 0x1f;

    /// The head of a record with so many numbers and no bytes.
    #[inline(always)]
    pub fn new(id: u16, numbers: usize) -> Self {
        Self(
            u32::from(id) << Self::ID_SHIFT
                | Self::MARK
                | low_half(to_offset(numbers.min(MAX_NUMBERS))),
        )
    }

    #[inline(always)]
    pub(super) fn id(self) -> u16 {
        let [.., low, high] = self.0.to_le_bytes();
        u16::from_le_bytes([low, high])
    }

    #[inline(always)]
    pub(super) fn numbers(self) -> usize {
        let [low, ..] = self.0.to_le_bytes();
        (low & Self::NUMBERS_MASK).into()
    }

    #[inline(always)]
    pub(super) fn bytes(self) -> usize {
        let [_, bytes, ..] = self.0.to_le_bytes();
        bytes.into()
    }

    /// How many words its numbers and its bytes take.
    #[inline(always)]
    pub fn words(self) -> usize {
        self.numbers().plus(self.bytes().plus(3) / 4)
    }

    pub(super) fn is_sound(self) -> bool {
        self.0 & Self::MARK_MASK == Self::MARK
            && self.numbers() <= MAX_NUMBERS
            && self.bytes() <= MAX_BYTES
    }
}

/// An event that is being put together: its numbers, and then its bytes.
///
/// Its values must be those of its definition, in order.
#[derive(Debug)]
pub struct Record<'a> {
    head: RecordHead,
    /// How many numbers have been put.
    len: usize,
    words: &'a mut [u32],
}

impl<'a> Record<'a> {
    /// An event in `words`, which are zeros. They hold as many numbers as `head` says, and any
    /// others are for bytes.
    #[inline(always)]
    pub fn new(head: RecordHead, words: &'a mut [u32]) -> Self {
        Self { head, len: 0, words }
    }

    /// Adds the next value.
    #[inline(always)]
    pub fn put(&mut self, value: impl FieldValue) {
        value.put(self);
    }

    /// Its id and its lengths.
    #[inline(always)]
    pub fn head(&self) -> RecordHead {
        self.head
    }

    /// Its numbers and its bytes.
    #[inline(always)]
    pub fn words(&self) -> &[u32] {
        self.words.get(..self.head.words()).unwrap_or(self.words)
    }

    #[inline(always)]
    fn number(&mut self, number: u32) {
        if let Some(word) = self.words.get_mut(self.len) {
            (*word, self.len) = (number, self.len.plus(1));
        }
    }

    #[inline(always)]
    fn wide_number(&mut self, number: u64) {
        self.number(low_half(number));
        self.number(high_half(number));
    }

    /// Adds as many of `bytes` as fit, up to a length that `can_end`.
    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8], can_end: impl Fn(&usize) -> bool) {
        let (start, tail) =
            (self.head.bytes(), self.words.get_mut(self.head.numbers()..).unwrap_or_default());
        let room = size_of_val(tail).min(MAX_BYTES).saturating_sub(start);
        let len = (0..=room.min(bytes.len())).rfind(can_end).unwrap_or(0);
        pack(tail, start, clip(bytes, len));
        let (is_cut, len) = (len < bytes.len(), low_half(to_offset(len)));
        self.head.0 = self.head.0.plus(len << 8);
        self.number(len << 1 | u32::from(is_cut));
    }
}

/// Puts `bytes` in `words` from byte `at` on, lowest first. Those words are zero from there.
fn pack(words: &mut [u32], mut at: usize, bytes: &[u8]) {
    for &byte in bytes {
        if let Some(word) = words.get_mut(at / 4) {
            *word |= u32::from(byte) << ((at % 4) << 3);
        }
        at = at.plus(1);
    }
}

/// A constant string, by the id of its definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name(pub u16);

/// A number that names something, such as a task. It is short on the wire if it is small, or an
/// address in the RAM of a Cortex-M.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id(pub u32);

/// A type that a field of a recorded event can have.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a field of a recorded event",
    note = "a field is a `bool`, an integer of up to 64 bits, a float, a `&str`, a `&[u8]`, a `Name` or an `Id`"
)]
pub trait FieldValue {
    /// How it travels.
    const TYPE: ValueType;

    /// Adds it to a record.
    fn put(self, record: &mut Record<'_>);
}

macro_rules! field_values {
    ($($($type:ty),* => $value_type:ident, |$value:ident, $record:ident| $put:expr;)*) => {$($(
        impl FieldValue for $type {
            const TYPE: ValueType = ValueType::$value_type;

            #[inline(always)]
            fn put(self, $record: &mut Record<'_>) {
                let $value = self;
                $put
            }
        }
    )*)*};
}

field_values! {
    bool => Bool, |flag, record| record.number(flag.into());
    u8 => U8, |number, record| record.number(number.into());
    u16 => U16, |number, record| record.number(number.into());
    u32 => U32, |number, record| record.number(number);
    u64 => U64, |number, record| record.wide_number(number);
    i8, i16 => I32, |number, record| record.put(i32::from(number));
    i32 => I32, |number, record| record.number((number << 1 ^ number >> 31).cast_unsigned());
    i64 => I64, |number, record| record.wide_number((number << 1 ^ number >> 63).cast_unsigned());
    f32 => F32, |number, record| record.number(number.to_bits());
    f64 => F64, |number, record| record.wide_number(number.to_bits());
    Name => Name, |name, record| record.number(name.0.into());
    Id => Id, |id, record| record.number(id.0.rotate_left(ID_ROTATION));
    &str => Text, |text, record| record.bytes(text.as_bytes(), |&len| text.is_char_boundary(len));
    &[u8] => Bytes, |bytes, record| record.bytes(bytes, |_| true);
}

impl FieldValue for usize {
    const TYPE: ValueType = if Self::BITS > 32 { ValueType::U64 } else { ValueType::U32 };

    #[inline(always)]
    fn put(self, record: &mut Record<'_>) {
        let number = to_offset(self);
        if Self::BITS > 32 { record.wide_number(number) } else { record.number(low_half(number)) }
    }
}
