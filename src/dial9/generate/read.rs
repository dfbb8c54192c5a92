//! Reads frames into plans that are written as the same bytes again.
//!
//! It shares nothing with the decoder, which the properties hold to it.

use alloc::vec::Vec;

use super::batch::{Batch, may_nest};
use super::plan::{Annotations, Event, Frame, Schema, Time, Type, Value, build_value};
use crate::dial9::FieldType;
use crate::noise::{MAX_VARINT_LEN, varint_len};

/// The frame is cut short or malformed.
struct Unsound;

type Result<T> = core::result::Result<T, Unsound>;

/// Gives each frame with its offset, up to the first that is not sound.
pub(super) struct Reader<'a> {
    len: usize,
    rest: &'a [u8],
    batch: Batch,
    /// Where the `u32` lengths and counts lie.
    pub(super) lengths: Vec<usize>,
}

impl Iterator for Reader<'_> {
    type Item = (usize, Frame);

    fn next(&mut self) -> Option<Self::Item> {
        let (offset, rest) = (self.offset(), self.rest);
        let frame = self.frame().ok().filter(|frame| offset > 0 || *frame == Frame::Header);
        if frame.is_none() {
            self.rest = rest;
        }
        Some((offset, frame?))
    }
}

/// The frames that follow the first header.
pub(super) fn plan(bytes: &[u8]) -> Vec<Frame> {
    Reader::new(bytes).skip(1).map(|(_, frame)| frame).collect()
}

impl<'a> Reader<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { len: bytes.len(), rest: bytes, batch: Batch::default(), lengths: Vec::new() }
    }

    /// Where the next frame begins.
    pub(super) fn offset(&self) -> usize {
        self.len - self.rest.len()
    }

    fn frame(&mut self) -> Result<Frame> {
        match self.u8()? {
            b'T' if self.array()? == *b"RC\0\x01" => {
                self.batch = Batch::default();
                Ok(Frame::Header)
            }
            1 => self.schema().map(Frame::Schema),
            2 => self.event().map(Frame::Event),
            3 => {
                let entries = self.pool(Self::long_bytes)?;
                self.batch.strings.extend(entries.iter().filter_map(|(id, _)| *id));
                Ok(Frame::StringPool(entries))
            }
            4 => {
                let entries = self.pool(Self::stack)?;
                self.batch.stacks.extend(entries.iter().filter_map(|(id, _)| *id));
                Ok(Frame::StackPool(entries))
            }
            5 => {
                self.batch.time = self.u64()?;
                Ok(Frame::TimestampReset(self.batch.time))
            }
            6 => self.annotations().map(Frame::Annotations),
            _ => Err(Unsound),
        }
    }

    fn schema(&mut self) -> Result<Schema> {
        let (type_id, name, timestamp_flag) = (self.u16()?, self.short_bytes()?, self.u8()?);
        let count = self.u16()?.into();
        let fields = self.repeat(count, |this| Ok((this.short_bytes()?, this.type_code()?)))?;
        let may_repeat = self.batch.types.contains_key(&type_id);
        let schema = Schema { type_id, may_repeat, name, timestamp_flag, fields };
        let known = self.batch.types.entry(type_id).or_insert_with(|| schema.clone());
        if known.is_like(&schema) { Ok(schema) } else { Err(Unsound) }
    }

    fn event(&mut self) -> Result<Event> {
        let type_id = self.u16()?;
        let schema = self.batch.types.get(&type_id).ok_or(Unsound)?;
        let types = Vec::from_iter(schema.fields.iter().map(|(_, of)| *of));
        let mut time = Time::After(0);
        if schema.has_timestamp() {
            let [a, b, c] = self.array()?;
            let delta = u32::from_le_bytes([a, b, c, 0]).into();
            self.batch.time = self.batch.time.checked_add(delta).ok_or(Unsound)?;
            time = Time::At(self.batch.time);
        }
        let mut values = Vec::with_capacity(types.len());
        for of in types {
            values.push(build_value(self, of, Self::start, Self::element_type)?);
        }
        Ok(Event { type_id, time, values })
    }

    fn pool<T>(&mut self, entry: fn(&mut Self) -> Result<T>) -> Result<Vec<(Option<u32>, T)>> {
        let count = self.length()?;
        self.repeat(count, |this| Ok((Some(this.u32()?), entry(this)?)))
    }

    fn annotations(&mut self) -> Result<Annotations> {
        let ((type_id, padding), count) = (self.varint()?, self.u16()?.into());
        let entries =
            self.repeat(count, |this| Ok((this.u16()?, this.short_bytes()?, this.long_bytes()?)))?;
        let known = u16::try_from(type_id).ok().and_then(|id| self.batch.types.get(&id));
        let may_be_undefined = known.is_none_or(|known| {
            entries.iter().any(|(position, ..)| usize::from(*position) >= known.fields.len())
        });
        Ok(Annotations { type_id, may_be_undefined, padding, entries })
    }

    /// All of a value but its elements, and the number of those.
    fn start(&mut self, of: Type) -> Result<(Value, usize)> {
        let presence = if of.optional { self.u8()? } else { 1 };
        let mut value = Value { presence, ..Value::default() };
        match of.field_type {
            _ if presence == 0 => {}
            FieldType::I64 | FieldType::F64 => value.number = self.u64()?,
            FieldType::Bool | FieldType::U8 => value.number = self.u8()?.into(),
            FieldType::U16 => value.number = self.u16()?.into(),
            FieldType::U32 => value.number = self.u32()?.into(),
            FieldType::Varint => (value.number, value.padding) = self.varint()?,
            FieldType::String | FieldType::Bytes => value.bytes = self.long_bytes()?,
            FieldType::PooledStack => {
                value.pool_id = self.u32()?;
                value.may_be_undefined = !self.batch.stacks.contains(&value.pool_id);
            }
            FieldType::PooledString => {
                value.pool_id = self.u32()?;
                value.may_be_undefined = !self.batch.strings.contains(&value.pool_id);
            }
            FieldType::Stack => value.stack = self.stack()?,
            FieldType::StringMap => {
                let count = self.length()?;
                value.pairs =
                    self.repeat(count, |this| Ok([this.long_bytes()?, this.long_bytes()?]))?;
            }
            FieldType::List => return Ok((value, self.length()?)),
            FieldType::Map => return Ok((value, self.length()?.saturating_mul(2))),
        }
        Ok((value, 0))
    }

    /// The type of an element that lies in `depth` containers.
    fn element_type(&mut self, depth: usize) -> Result<Type> {
        let (of, &presence) = (self.type_code()?, self.rest.first().ok_or(Unsound)?);
        if of.is_container(presence) && !may_nest(depth) { Err(Unsound) } else { Ok(of) }
    }

    fn type_code(&mut self) -> Result<Type> {
        let byte = self.u8()?;
        let field_type = FieldType::from_code(byte & 0x7f).ok_or(Unsound)?;
        Ok(Type { field_type, optional: byte >= 0x80 })
    }

    /// The number, and how many needless bytes it has.
    fn varint(&mut self) -> Result<(u64, u8)> {
        let mut wide = 0u128;
        for len in 1..=MAX_VARINT_LEN {
            let byte = self.u8()?;
            wide |= u128::from(byte & 0x7f) << (7 * (len - 1));
            if byte < 0x80 {
                let number = u64::try_from(wide).map_err(|_| Unsound)?;
                return Ok((number, len - varint_len(number)));
            }
        }
        Err(Unsound)
    }

    fn stack(&mut self) -> Result<Vec<u64>> {
        let count = self.length()?;
        self.repeat(count, Self::u64)
    }

    fn short_bytes(&mut self) -> Result<Vec<u8>> {
        let len = self.u16()?.into();
        self.rest.split_off(..len).map(Vec::from).ok_or(Unsound)
    }

    fn long_bytes(&mut self) -> Result<Vec<u8>> {
        let len = self.length()?;
        self.rest.split_off(..len).map(Vec::from).ok_or(Unsound)
    }

    fn length(&mut self) -> Result<usize> {
        self.lengths.push(self.offset());
        usize::try_from(self.u32()?).map_err(|_| Unsound)
    }

    fn repeat<T>(&mut self, count: usize, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.rest.split_first_chunk().ok_or(Unsound)?;
        self.rest = rest;
        Ok(*array)
    }
}
