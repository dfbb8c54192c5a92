//! The wire format as writers: the mirror of the grammar.
//!
//! Each frame is laid out twice by the same code, first to measure and check it, then to write it.

use super::{Arg, FieldDef, SchemaDef};
use crate::dial9::vocabulary::{Declared, FieldType, HEADER, TypeId, tag};
use crate::invariant::{Assumed, Bounded};
use crate::wire::write;
use crate::{ErrorKind, Limits, Sink};

/// The largest step in time that an event can hold itself.
const MAX_DELTA: u32 = (1 << 24) - 1;

/// A timestamp reset frame: its tag and a `u64`.
pub(super) const RESET_LEN: usize = 9;

/// An event up to its values, and the timestamp reset before it if it needs one.
#[derive(Clone, Copy)]
pub(super) struct EventHead {
    reset: Option<u64>,
    type_id: TypeId,
    delta: Option<u32>,
}

impl EventHead {
    /// The most bytes that it takes.
    #[cfg(feature = "derive")]
    pub(super) const MAX_LEN: usize = RESET_LEN + 6;

    /// The head of an event that is written when the time base is `base`.
    #[inline]
    pub(super) fn new(type_id: TypeId, timestamp: Option<u64>, base: u64) -> Self {
        let Some(timestamp) = timestamp else { return Self { reset: None, type_id, delta: None } };
        match timestamp.checked_sub(base).and_then(|delta| u32::try_from(delta).ok()) {
            Some(delta @ ..=MAX_DELTA) => Self { reset: None, type_id, delta: Some(delta) },
            _ => Self { reset: Some(timestamp), type_id, delta: Some(0) },
        }
    }

    /// How many of its bytes are not the event's, and so do not count against the frame limit.
    #[inline]
    pub(super) fn reset_len(self) -> usize {
        if self.reset.is_some() { RESET_LEN } else { 0 }
    }

    #[inline(always)]
    pub(super) fn put(self, mut put: impl FnMut(&[u8])) {
        if let Some(timestamp) = self.reset {
            put_reset(timestamp, &mut put);
        }
        let [low, high] = self.type_id.0.to_le_bytes();
        match self.delta.map(u32::to_le_bytes) {
            Some([a, b, c, _]) => put(&[tag::EVENT, low, high, a, b, c]),
            None => put(&[tag::EVENT, low, high]),
        }
    }
}

#[inline(always)]
fn put_reset(timestamp: u64, mut put: impl FnMut(&[u8])) {
    put(&[tag::TIMESTAMP_RESET]);
    put(&timestamp.to_le_bytes());
}

/// Whatever lays a frame out. A `dyn Fn` would carry two more methods into flash for each.
pub(super) trait Frame {
    fn lay_out(&self, out: &mut Layout<'_>);
}

impl<F: Fn(&mut Layout<'_>)> Frame for F {
    fn lay_out(&self, out: &mut Layout<'_>) {
        self(out);
    }
}

/// The one method of a sink that a layout needs, for the same reason.
pub(super) trait Put {
    fn put_bytes(&mut self, bytes: &[u8]);
}

impl<S: Sink> Put for S {
    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put(bytes);
    }
}

/// Where a frame is laid out. The first fault is kept, so that no writer has to return one.
pub(super) struct Layout<'a> {
    /// `None` while measuring.
    pub(super) sink: Option<&'a mut dyn Put>,
    pub(super) len: usize,
    /// The frame limit, plus the length of any header or reset before the frame.
    pub(super) max_len: usize,
    pub(super) max_depth: usize,
    /// What the next timestamp counts from.
    pub(super) time: u64,
    pub(super) fault: Option<ErrorKind>,
}

impl Layout<'_> {
    pub(super) fn put(&mut self, bytes: &[u8]) {
        if let Some(sink) = &mut self.sink {
            return sink.put_bytes(bytes);
        }
        self.len = self.len.saturating_add(bytes.len());
        if self.len > self.max_len {
            self.refuse(ErrorKind::FrameTooLarge);
        }
    }

    pub(super) fn header(&mut self) {
        // The limit is at most half of `usize::MAX`.
        (self.max_len, self.time) = (self.max_len.plus(HEADER.len()), 0);
        self.put(&HEADER);
    }

    pub(super) fn timestamp_reset(&mut self, timestamp: u64) {
        (self.max_len, self.time) = (self.max_len.plus(RESET_LEN), timestamp);
        put_reset(timestamp, |bytes| self.put(bytes));
    }

    /// An event up to its values, after a timestamp reset if it needs one.
    pub(super) fn event_head(&mut self, type_id: TypeId, timestamp: Option<u64>) {
        let head = EventHead::new(type_id, timestamp, self.time);
        self.max_len = self.max_len.plus(head.reset_len());
        self.time = timestamp.unwrap_or(self.time);
        head.put(|bytes| self.put(bytes));
    }

    pub(super) fn refuse(&mut self, kind: ErrorKind) {
        self.fault.get_or_insert(kind);
    }

    /// The low `len` bytes of `bits`.
    pub(super) fn integer(&mut self, bits: u32, len: usize) {
        self.put(bits.to_le_bytes().get(..len).assumed_or(&[]));
    }

    pub(super) fn byte(&mut self, byte: u8) {
        self.integer(byte.into(), 1);
    }

    pub(super) fn u64(&mut self, bits: u64) {
        self.put(&bits.to_le_bytes());
    }

    fn varint(&mut self, value: u64) {
        write::varint_bytes(value, |byte| self.byte(byte));
    }

    fn short_count(&mut self, count: usize) {
        match u16::try_from(count) {
            Ok(count) => self.integer(count.into(), 2),
            Err(_) => self.refuse(ErrorKind::Unrepresentable),
        }
    }

    /// A count past `u32::MAX` is of more bytes than a frame may have.
    pub(super) fn count(&mut self, count: usize) {
        self.integer(u32::try_from(count).unwrap_or(u32::MAX), 4);
    }

    fn short_bytes(&mut self, bytes: &[u8]) {
        self.short_count(bytes.len());
        self.put(bytes);
    }

    pub(super) fn long_bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.put(bytes);
    }

    pub(super) fn addresses(&mut self, addresses: &[u64]) {
        self.count(addresses.len());
        write::le_u64s(addresses, |bytes| self.put(bytes));
    }

    /// A tag and a type id.
    pub(super) fn typed(&mut self, tag: u8, TypeId(id): TypeId) {
        self.integer(u32::from(id) << 8 | u32::from(tag), 3);
    }

    /// A pool frame with one entry, up to that entry's content.
    pub(super) fn lone_entry(&mut self, tag: u8, id: u32) {
        self.byte(tag);
        self.count(1);
        self.integer(id, 4);
    }

    pub(super) fn schema<'n>(
        &mut self,
        type_id: TypeId,
        name: &[u8],
        has_timestamp: bool,
        fields: impl ExactSizeIterator<Item = (&'n [u8], Declared)>,
    ) {
        self.typed(tag::SCHEMA, type_id);
        self.short_bytes(name);
        self.byte(has_timestamp.into());
        self.short_count(fields.len());
        for (name, declared) in fields {
            self.short_bytes(name);
            self.byte(declared.to_byte());
        }
    }

    /// A schema, and then its annotations if it has any.
    pub(super) fn schema_def(&mut self, type_id: TypeId, schema: &SchemaDef<'_>) {
        let mut count = 0usize;
        let fields = schema.fields.iter().map(|field| {
            count = count.saturating_add(field.annotations.len());
            (field.name.as_bytes(), field.declared)
        });
        self.schema(type_id, schema.name.as_bytes(), schema.has_timestamp, fields);
        if count > 0 {
            self.annotations_head(type_id, count);
        }
        for (position, field) in schema.fields.iter().enumerate() {
            for (key, value) in field.annotations {
                self.annotation(position, key.as_bytes(), value.as_bytes());
            }
        }
    }

    /// An annotations frame, up to its entries.
    pub(super) fn annotations_head(&mut self, TypeId(id): TypeId, count: usize) {
        self.byte(tag::ANNOTATIONS);
        self.varint(id.into());
        self.short_count(count);
    }

    pub(super) fn annotation(&mut self, field: usize, key: &[u8], value: &[u8]) {
        self.short_count(field);
        self.short_bytes(key);
        self.long_bytes(value);
    }

    /// An event, checked against its schema.
    pub(super) fn event(
        &mut self,
        type_id: TypeId,
        schema: &SchemaDef<'_>,
        timestamp: Option<u64>,
        values: &[Arg<'_>],
    ) {
        if schema.has_timestamp != timestamp.is_some() || schema.fields.len() != values.len() {
            return self.refuse(ErrorKind::ValueMismatch);
        }
        self.event_head(type_id, timestamp);
        for (FieldDef { declared, .. }, value) in schema.fields.iter().zip(values) {
            self.field(*declared, value);
        }
    }

    /// A field's value, checked against its type.
    #[inline]
    pub(super) fn field(&mut self, declared: Declared, value: &Arg<'_>) {
        let found = value.field_type();
        if declared.optional {
            self.byte(found.is_some().into());
        }
        if found.map_or(!declared.optional, |found| found != declared.field_type) {
            self.refuse(ErrorKind::ValueMismatch);
        }
        if let Some(elements) = self.token(value) {
            self.elements(elements);
        }
    }

    /// What a list or a map holds, at any depth.
    #[inline(never)]
    fn elements(&mut self, mut siblings: &[Arg<'_>]) {
        // The siblings that are left in each container around the innermost one.
        let mut outer = heapless::Vec::<_, { Limits::DEPTH_CEILING }>::new();
        // Lists can share their elements, so a few bytes of them can stand for any amount of work.
        while self.fault.is_none() {
            if outer.len() >= self.max_depth {
                return self.refuse(ErrorKind::TooDeep);
            }
            let Some((element, rest)) = siblings.split_first() else {
                let Some(rest) = outer.pop() else { return };
                siblings = rest;
                continue;
            };
            siblings = rest;
            // An absent element is an optional one of any type, and then a presence byte of 0.
            let absent = Declared { field_type: FieldType::Varint, optional: true };
            let (code, len) =
                element.field_type().map_or((absent.to_byte(), 2), |found| (found.code(), 1));
            self.integer(code.into(), len);
            if let Some(inner) = self.token(element) {
                // There is room: `max_depth` is at most the capacity.
                outer.push(core::mem::replace(&mut siblings, inner)).assumed();
            }
        }
    }

    /// A value, less the elements of a list or a map, which it returns.
    fn token<'v>(&mut self, value: &Arg<'v>) -> Option<&'v [Arg<'v>]> {
        match *value {
            Arg::Absent => {}
            Arg::I64(number) => self.u64(number.cast_unsigned()),
            Arg::F64(number) => self.u64(number.to_bits()),
            Arg::Bool(flag) => self.byte(flag.into()),
            Arg::U8(number) => self.byte(number),
            Arg::U16(number) => self.integer(number.into(), 2),
            Arg::U32(number) => self.integer(number, 4),
            Arg::PooledStack(id) => self.integer(id.0, 4),
            Arg::PooledString(id) => self.integer(id.0, 4),
            Arg::Varint(number) => self.varint(number),
            Arg::String(text) => self.long_bytes(text.as_bytes()),
            Arg::Bytes(bytes) => self.long_bytes(bytes),
            Arg::Stack(addresses) => self.addresses(addresses),
            Arg::StringMap(pairs) => {
                self.count(pairs.len());
                pairs.as_flattened().iter().for_each(|text| self.long_bytes(text.as_bytes()));
            }
            Arg::List(elements) => {
                self.count(elements.len());
                return Some(elements);
            }
            Arg::Map(pairs) => {
                self.count(pairs.len());
                return Some(pairs.as_flattened());
            }
        }
        None
    }
}
