//! The format's constants, and the parts of its packets.

use crate::dial9::FieldType;

/// It stands in the high half of each packet's first byte.
pub(super) const VERSION: u8 = 1;

/// The low half of a packet's first byte.
pub(super) mod packet_kind {
    pub(crate) const EVENTS: u8 = 1;
    pub(crate) const DEFINITIONS: u8 = 2;
    pub(crate) const NOTES: u8 = 3;
}

/// The most bytes in a packet, with its checksum and before it is framed.
pub const MAX_PACKET_LEN: usize = 308;

/// The most bytes in a definition, whose length travels in one byte.
pub const MAX_DEFINITION_LEN: usize = 255;

/// The id of a firmware's first definition. Lower ones are [built in](super::Builtin).
pub const FIRST_DEFINED_ID: u16 = 16;

/// Set in the code of a dial9 type for its form of 32 bits.
pub(super) const NARROW: u8 = 0x40;

/// How far an [`Id`](ValueType::Id) is rotated to the left. That makes an address just above
/// `0x2000_0000` a small number.
pub(super) const ID_ROTATION: u32 = 4;

/// One run of a device, from a reset to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Boot {
    /// The checksum of the firmware's definitions. See [`build_id`](super::write::build_id).
    pub build: u32,
    /// Differs from that of the run before, if the device can tell.
    pub id: u16,
    /// The rate of the device's clock. It is never 0.
    pub ticks_per_second: u32,
}

impl Boot {
    /// A time on its clock in nanoseconds, rounded down, unless 64 bits cannot hold that.
    pub(super) fn to_ns(self, ticks: u64) -> Option<u64> {
        const NS_PER_SECOND: u64 = 1_000_000_000;
        let rate = u64::from(self.ticks_per_second);
        let fraction = ticks.checked_rem(rate)?.checked_mul(NS_PER_SECOND)?.checked_div(rate)?;
        ticks.checked_div(rate)?.checked_mul(NS_PER_SECOND)?.checked_add(fraction)
    }
}

/// What a packet says before its events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// Whose they are.
    pub boot: Boot,
    /// How many events of the boot came before them, sent or dropped.
    pub sequence: u64,
    /// How many of those the device dropped since its last packet.
    pub dropped: u64,
    /// The time that the first event counts from, which is no earlier than the event before it.
    pub ticks: u64,
}

/// What a definition defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A type of event.
    Event,
    /// A constant string, which is its name.
    Name,
    /// The start of a span. Its first field is the id that [`SpanExit`](super::Builtin::SpanExit)
    /// repeats.
    Span,
    /// The start of an interrupt's handler.
    Interrupt,
    /// A log, whose message is its name.
    Log(Level),
}

impl Kind {
    pub(super) const fn code(self) -> u8 {
        match self {
            Self::Event => 1,
            Self::Name => 2,
            Self::Span => 3,
            Self::Interrupt => 4,
            Self::Log(level) => level as u8,
        }
    }

    pub(super) const fn from_code(code: u8) -> Option<Self> {
        Some(match code {
            1 => Self::Event,
            2 => Self::Name,
            3 => Self::Span,
            4 => Self::Interrupt,
            5 => Self::Log(Level::Trace),
            6 => Self::Log(Level::Debug),
            7 => Self::Log(Level::Info),
            8 => Self::Log(Level::Warn),
            9 => Self::Log(Level::Error),
            _ => return None,
        })
    }
}

/// How much a log matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The finest detail.
    Trace = 5,
    /// Of use to find a fault.
    Debug,
    /// Part of ordinary work.
    Info,
    /// Something may be wrong.
    Warn,
    /// Something is wrong.
    Error,
}

impl Level {
    /// Its name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Error => "error",
        }
    }
}

/// How a field's value travels: as one or two numbers of 32 bits, and perhaps some bytes.
///
/// Its code is that of the dial9 type that holds it, with a bit for the forms that are narrower.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum ValueType {
    /// 0 or 1.
    Bool = FieldType::Bool.code(),
    /// An unsigned integer of 8 bits.
    U8 = FieldType::U8.code(),
    /// An unsigned integer of 16 bits.
    U16 = FieldType::U16.code(),
    /// An unsigned integer of 32 bits.
    U32 = FieldType::U32.code(),
    /// An unsigned integer of 64 bits, in two numbers.
    U64 = FieldType::Varint.code(),
    /// 32 bits that may be an address, such as a task's.
    Id = FieldType::Varint.code() | NARROW,
    /// A signed integer of 32 bits.
    I32 = FieldType::I64.code() | NARROW,
    /// A signed integer of 64 bits, in two numbers.
    I64 = FieldType::I64.code(),
    /// A float of 32 bits.
    F32 = FieldType::F64.code() | NARROW,
    /// A float of 64 bits, in two numbers.
    F64 = FieldType::F64.code(),
    /// Text, in the event itself.
    Text = FieldType::String.code(),
    /// Bytes, in the event itself.
    Bytes = FieldType::Bytes.code(),
    /// The id of a constant string.
    Name = FieldType::PooledString.code(),
}

impl ValueType {
    /// The dial9 type that holds its values.
    pub(super) const fn field_type(self) -> FieldType {
        match self {
            Self::Bool => FieldType::Bool,
            Self::U8 => FieldType::U8,
            Self::U16 => FieldType::U16,
            Self::U32 => FieldType::U32,
            Self::U64 | Self::Id => FieldType::Varint,
            Self::I32 | Self::I64 => FieldType::I64,
            Self::F32 | Self::F64 => FieldType::F64,
            Self::Text => FieldType::String,
            Self::Bytes => FieldType::Bytes,
            Self::Name => FieldType::PooledString,
        }
    }

    /// How many numbers a value takes.
    #[doc(hidden)]
    pub const fn numbers(self) -> usize {
        if matches!(self, Self::U64 | Self::I64 | Self::F64) { 2 } else { 1 }
    }

    /// Whether bytes follow the event's numbers for it.
    #[doc(hidden)]
    pub const fn has_bytes(self) -> bool {
        matches!(self, Self::Text | Self::Bytes)
    }

    pub(super) const fn from_code(code: u8) -> Option<Self> {
        Some(match (FieldType::from_code(code & !NARROW), code & NARROW != 0) {
            (Some(FieldType::Bool), false) => Self::Bool,
            (Some(FieldType::U8), false) => Self::U8,
            (Some(FieldType::U16), false) => Self::U16,
            (Some(FieldType::U32), false) => Self::U32,
            (Some(FieldType::Varint), false) => Self::U64,
            (Some(FieldType::Varint), true) => Self::Id,
            (Some(FieldType::I64), true) => Self::I32,
            (Some(FieldType::I64), false) => Self::I64,
            (Some(FieldType::F64), true) => Self::F32,
            (Some(FieldType::F64), false) => Self::F64,
            (Some(FieldType::String), false) => Self::Text,
            (Some(FieldType::Bytes), false) => Self::Bytes,
            (Some(FieldType::PooledString), false) => Self::Name,
            _ => return None,
        })
    }
}
