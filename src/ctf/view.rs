//! What callers get. It reads only frames that were checked whole, so it cannot fail.

use core::fmt;

use super::class::{EventClass, Field};
use super::machine::Machine;
use super::packet::Counters;
use super::table::{Kind, Op, Table};
use super::walk::{Registers, Window, after, align};
use crate::Text;
use crate::skipped::Skipped;
use crate::wire::c_string::until_nul;
use crate::wire::{low_half, to_len, to_offset};

/// A part of a stream.
#[derive(Clone, Copy, Debug)]
pub enum Frame<'a> {
    /// The start of a packet.
    Packet(Packet<'a>),
    /// An event.
    Event(Event<'a>),
}

/// A frame that is whole.
#[derive(Clone, Copy)]
struct Whole<'a> {
    machine: &'a Machine<'a>,
    bytes: &'a [u8],
    offset: u64,
}

impl<'a> Whole<'a> {
    /// The items of some scopes, of which the first begins at `position`.
    #[inline]
    fn items(&self, position: u64, [index, rest @ ..]: [u32; 4]) -> Items<'a> {
        let Machine { table, findings, .. } = self.machine;
        let (window, registers) = (self.machine.window(self.bytes), findings.registers.clone());
        let mut items =
            Items { table, window, registers, position, index, scopes: rest.into_iter() };
        items.enter(index);
        items
    }
}

/// The header and the context of a packet.
#[derive(Clone, Copy)]
pub struct Packet<'a>(Whole<'a>, Option<Skipped>);

impl<'a> Packet<'a> {
    pub(super) fn new(
        machine: &'a Machine<'a>,
        bytes: &'a [u8],
        offset: u64,
        skipped: Option<Skipped>,
    ) -> Self {
        Self(Whole { machine, bytes, offset }, skipped)
    }

    /// Where it begins in the stream.
    pub fn offset(&self) -> u64 {
        self.0.offset
    }

    /// What a [recovering](super::StreamDecoder::recovering) decoder has gone past since the last frame.
    pub fn skipped(&self) -> Option<Skipped> {
        self.1
    }

    /// The id of its stream's class.
    pub fn stream_id(&self) -> u64 {
        self.0.machine.stream.id
    }

    /// What tells its stream from the others of that class, if the tracer says.
    pub fn instance_id(&self) -> Option<u64> {
        self.0.machine.findings.packet.instance_id
    }

    /// When it was begun, as an event's [timestamp](Event::timestamp_ns).
    pub fn begin_ns(&self) -> Option<u64> {
        self.0.machine.timestamp_ns
    }

    /// When it was ended. Tracers get this wrong, and leave it out when they crash.
    pub fn end_ns(&self) -> Option<u64> {
        let Machine { stream, findings, .. } = self.0.machine;
        stream.time_ns(findings.packet.end_time?.after(findings.clock)).ok()?
    }

    /// They tell [what is missing](Counters::loss_since) since the packet before.
    pub fn counters(&self) -> Counters {
        self.0.machine.findings.packet.counters
    }

    /// Its context, such as `cpu_id`.
    pub fn context(&self) -> Items<'a> {
        self.0.items(self.0.machine.context_start, [self.0.machine.stream.packet_context, 0, 0, 0])
    }

    /// Its header and its context, as an [`Encoder`](super::Encoder) takes them.
    pub fn items(&self) -> Items<'a> {
        let Machine { table, stream, .. } = self.0.machine;
        self.0.items(0, [table.header.packet_header, stream.packet_context, 0, 0])
    }
}

/// An event.
#[derive(Clone, Copy)]
pub struct Event<'a>(Whole<'a>);

impl<'a> Event<'a> {
    #[inline]
    pub(super) fn new(machine: &'a Machine<'a>, bytes: &'a [u8], offset: u64) -> Self {
        Self(Whole { machine, bytes, offset })
    }

    /// Its name and its layout.
    #[inline]
    pub fn class(&self) -> EventClass<'a> {
        let Machine { table, event: (index, record), .. } = self.0.machine;
        EventClass { table, index: *index, record }
    }

    /// The name of its class.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.class().name()
    }

    /// Nanoseconds from the origin of its stream's clock, if that has one.
    #[inline]
    pub fn timestamp_ns(&self) -> Option<u64> {
        self.0.machine.timestamp_ns
    }

    /// The offset in the stream of the byte that has its first bit.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.0.offset
    }

    /// How many bytes have any of its bits.
    #[inline]
    pub fn size(&self) -> usize {
        let Machine { start, progress, .. } = self.0.machine;
        to_len(progress.position.div_ceil(8).wrapping_sub(start / 8))
    }

    /// Its payload.
    #[inline]
    pub fn fields(&self) -> Items<'a> {
        self.0.items(self.0.machine.payload_start, [self.0.machine.event.1.payload, 0, 0, 0])
    }

    /// The value of one of its payload's own fields.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        let wanted = self.class().fields().find(|field| field.name() == name)?;
        self.fields().find(|item| item.field.index == wanted.index).map(|item| item.value)
    }

    /// The context that all the events of its stream have, and then that of its class.
    #[inline]
    pub fn context(&self) -> Items<'a> {
        let Machine { stream, event, context_start, .. } = self.0.machine;
        self.0.items(*context_start, [stream.event_context, event.1.context, 0, 0])
    }

    /// Its header, its contexts and its payload, as an [`Encoder`](super::Encoder) takes them.
    pub fn items(&self) -> Items<'a> {
        let Machine { stream, event: (_, event), start, .. } = self.0.machine;
        self.0.items(
            *start,
            [stream.event_header, stream.event_context, event.context, event.payload],
        )
    }
}

impl fmt::Debug for Packet<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "packet at {} {:?}", self.offset(), self.items())
    }
}

impl fmt::Debug for Event<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} at {} {:?}", self.name(), self.offset(), self.items())
    }
}

/// A value, or the start or the end of one that holds others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// An unsigned integer, or an enumeration of those.
    Unsigned(u64),
    /// A signed integer, or an enumeration of those.
    Signed(i64),
    /// A float of 32 bits.
    F32(f32),
    /// A float of 64 bits.
    F64(f64),
    /// A string, or an array of characters up to its first NUL.
    Text(Text<'a>),
    /// An array of unsigned bytes.
    Bytes(&'a [u8]),
    /// A struct, whose members follow.
    Struct,
    /// An array or a sequence of so many elements, which follow.
    Array(u64),
    /// A variant, whose chosen option follows.
    Variant,
    /// The end of the latest of those three.
    End,
}

/// A field and its value.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// It has no name if the value is an element or an end.
    pub field: Field<'a>,
    /// The value.
    pub value: Value<'a>,
}

/// Values in the order of the stream, with those that nest laid out flat.
#[derive(Clone)]
pub struct Items<'a> {
    table: &'a Table<'a>,
    window: Window<'a>,
    registers: Registers,
    position: u64,
    index: u32,
    /// The first ops of those that are yet to come.
    scopes: core::array::IntoIter<u32, 3>,
}

impl<'a> Items<'a> {
    /// A scope's own struct is no item.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn enter(&mut self, scope: u32) {
        let op = self.table.op(scope);
        self.position = align(self.position, op.alignment);
        self.index = if op.kind == Kind::Stop { scope } else { scope.wrapping_add(1) };
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn number(&mut self, op: &Op) -> u64 {
        let number = self.window.number(self.position, op);
        self.registers.set(op.register, number);
        self.position = after(self.position, 1, op.bits);
        number
    }

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn bytes(&mut self, op: &Op) -> Option<&'a [u8]> {
        let (bytes, len) = (self.window.bytes_from(self.position), self.registers.length(op));
        self.position = after(self.position, len, 8);
        bytes.get(..to_len(len))
    }

    #[inline]
    fn string(&mut self) -> Option<&'a [u8]> {
        let (_, text) = until_nul(self.window.bytes_from(self.position)).ok()?;
        self.position = after(self.position, to_offset(text.len()).saturating_add(1), 8);
        Some(text)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Item<'a>;

    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn next(&mut self) -> Option<Item<'a>> {
        loop {
            let (index, op) = (self.index, self.table.op(self.index));
            self.position = align(self.position, op.alignment);
            let value = match op.kind {
                Kind::Stop => {
                    let scope = self.scopes.find(|&scope| scope != 0)?;
                    self.enter(scope);
                    continue;
                }
                Kind::Unsigned => Value::Unsigned(self.number(&op)),
                Kind::Signed => Value::Signed(self.number(&op).cast_signed()),
                Kind::Float if op.bits == 32 => {
                    Value::F32(f32::from_bits(low_half(self.number(&op))))
                }
                Kind::Float => Value::F64(f64::from_bits(self.number(&op))),
                Kind::String => Value::Text(Text::new(self.string()?)),
                Kind::Text => {
                    let bytes = self.bytes(&op)?;
                    Value::Text(Text::new(until_nul(bytes).map_or(bytes, |(_, text)| text)))
                }
                Kind::Bytes => Value::Bytes(self.bytes(&op)?),
                Kind::Struct => Value::Struct,
                Kind::Array => Value::Array(self.registers.length(&op)),
                Kind::Variant => Value::Variant,
                Kind::Repeat | Kind::Close => Value::End,
            };
            self.index = self.registers.follow(self.table, index, &op).ok()?;
            let is_next_element = op.kind == Kind::Repeat && self.index == op.first;
            // Only a damaged table has a repeat for an element, which could loop with no item to show.
            if !is_next_element || self.table.op(self.index).kind == Kind::Repeat {
                return Some(Item { field: Field { table: self.table, index }, value });
            }
        }
    }
}

impl fmt::Debug for Items<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.clone().map(|item| (item.field.name(), item.value))).finish()
    }
}
