//! Draws plans from a fuzzer's bytes.
//!
//! It looks at the batch so far, and spends bytes only on the parts of a plan that will be used.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::batch::{Batch, may_nest};
use super::plan::{Annotations, Event, Frame, Schema, Time, Type, Value, build_value};
use crate::dial9::FieldType;
use crate::noise::{self, MAX_VARINT_LEN, to_utf8, varint_len};

/// Texts that repeat, mean something, or look like a header or a part of one.
const WORDS: [&str; 10] =
    ["", "a", "b", "unit", "kind", "ns", "é\"\\\n\u{1b}", "T", "TRC\0", "TRC\0\x01"];

/// Past this many values in one field, containers are empty.
const MOST_VALUES: usize = 48;

pub(super) struct Draw<'b, 'n, 'a> {
    pub(super) noise: &'n mut Unstructured<'a>,
    pub(super) batch: &'b Batch,
    odd_forms: bool,
    /// Whether each element of the current field's value is a list. Chance alone would hardly ever
    /// reach the depth limit.
    dives: bool,
    /// How many values that field has so far.
    values: usize,
}

impl<'b, 'n, 'a> Draw<'b, 'n, 'a> {
    pub(super) fn new(noise: &'n mut Unstructured<'a>, batch: &'b Batch, odd_forms: bool) -> Self {
        Self { noise, batch, odd_forms, dives: false, values: 0 }
    }

    pub(super) fn schema(&mut self) -> Result<Frame> {
        // Small ids, dial9's two runs, ids that share their low bits, and any at all.
        let (small, any) = (self.noise.int_in_range(0..=7u16)?, self.noise.arbitrary()?);
        let ids = [small, small, 256 + small, small << 6, small << 13, u16::MAX, any];
        let mut schema = Schema {
            type_id: *self.noise.choose(&ids)?,
            may_repeat: self.odd_forms,
            ..Schema::default()
        };
        let has_timestamp = match self.batch.types.get(&schema.type_id) {
            Some(known) => known.has_timestamp(),
            None => {
                let has_timestamp = !self.odd()?;
                let count = self.noise.int_in_range(0..=6)?;
                schema.fields = self.repeat(count, Self::field)?;
                schema.name = self.text()?;
                has_timestamp
            }
        };
        schema.timestamp_flag = self.flag(has_timestamp)?;
        Ok(Frame::Schema(schema))
    }

    /// One of the batch's schemas again, if odd forms are allowed.
    pub(super) fn repeated_schema(&mut self) -> Result<Option<Frame>> {
        let known = self.known_type()?.cloned();
        Ok(known.map(|known| Frame::Schema(Schema { may_repeat: self.odd_forms, ..known })))
    }

    fn field(&mut self) -> Result<(Vec<u8>, Type)> {
        let name = self.text()?;
        Ok((name, Type { field_type: self.field_type()?, optional: self.noise.ratio(1, 4)? }))
    }

    /// As an odd form, a position is one past the last field, or the id has 65,536 added, so that
    /// only a decoder that narrows it finds a schema.
    pub(super) fn annotations(&mut self) -> Result<Option<Frame>> {
        let Some(known) = self.known_type()? else { return Ok(None) };
        let type_id = u64::from(known.type_id) | u64::from(self.odd()?) << 16;
        let positions = (known.fields.len() as u16).saturating_add(self.odd_forms.into());
        let count = if positions == 0 { 0 } else { self.noise.int_in_range(0..=4)? };
        let padding = self.padding(type_id)?;
        let entries = self.repeat(count, |this| {
            Ok((this.noise.int_in_range(0..=positions - 1)?, this.text()?, this.text()?))
        })?;
        let may_be_undefined = self.odd_forms;
        Ok(Some(Frame::Annotations(Annotations { type_id, may_be_undefined, padding, entries })))
    }

    pub(super) fn string_pool(&mut self) -> Result<Frame> {
        self.pool(Self::text).map(Frame::StringPool)
    }

    pub(super) fn stack_pool(&mut self) -> Result<Frame> {
        self.pool(Self::stack).map(Frame::StackPool)
    }

    fn pool<T>(&mut self, entry: fn(&mut Self) -> Result<T>) -> Result<Vec<(Option<u32>, T)>> {
        let count = *self.noise.choose(&[1, 1, 2, 5, 0])?;
        self.repeat(count, |this| Ok((this.new_pool_id()?, entry(this)?)))
    }

    /// The next id in order, one that may be in use, or one that shares its low bits with others.
    fn new_pool_id(&mut self) -> Result<Option<u32>> {
        let small = self.noise.int_in_range(0..=7u32)?;
        let [a, b, c, d] = [small, small << 29, small << 8, u32::MAX - small].map(Some);
        self.noise.choose(&[None, None, None, a, b, c, d]).copied()
    }

    /// An event, or a definition that it needs first.
    pub(super) fn event(&mut self) -> Result<Frame> {
        let Some(known) = self.known_type()? else { return self.schema() };
        if !self.odd_forms && self.batch.strings.is_empty() {
            return self.string_pool();
        }
        if !self.odd_forms && self.batch.stacks.is_empty() {
            return self.stack_pool();
        }
        let time = Time::After(if known.has_timestamp() { self.number()? as u32 } else { 0 });
        let values = known.fields.iter().map(|(_, of)| self.value(*of)).collect::<Result<_>>()?;
        Ok(Frame::Event(Event { type_id: known.type_id, time, values }))
    }

    fn known_type(&mut self) -> Result<Option<&'b Schema>> {
        let index = self.noise.int_in_range(0..=self.batch.types.len().saturating_sub(1))?;
        Ok(self.batch.types.values().nth(index))
    }

    /// A field's value.
    pub(super) fn value(&mut self, of: Type) -> Result<Value> {
        self.values = 0;
        self.dives = matches!(of.field_type, FieldType::List | FieldType::Map)
            && self.noise.int_in_range(0..=7)? == 7;
        build_value(self, of, Self::start, Self::element_type)
    }

    /// All of a value but its elements, and the number of those.
    fn start(&mut self, of: Type) -> Result<(Value, usize)> {
        let presence = if of.optional { self.any_flag()? } else { 1 };
        let count = if self.values < MOST_VALUES {
            self.noise.int_in_range(usize::from(self.dives)..=3)?
        } else {
            0
        };
        self.values += 1;
        let mut value = Value { presence, ..Value::default() };
        match of.field_type {
            _ if presence == 0 => {}
            FieldType::I64 | FieldType::F64 | FieldType::U8 | FieldType::U16 | FieldType::U32 => {
                value.number = self.number()?;
            }
            FieldType::Bool => value.number = self.any_flag()?.into(),
            FieldType::String => value.bytes = self.text()?,
            FieldType::Bytes => value.bytes = self.bytes()?,
            FieldType::PooledStack => self.refer_to(&self.batch.stacks, &mut value)?,
            FieldType::PooledString => self.refer_to(&self.batch.strings, &mut value)?,
            FieldType::Stack => value.stack = self.stack()?,
            FieldType::Varint => {
                value.number = self.number()?;
                value.padding = self.padding(value.number)?;
            }
            FieldType::StringMap => {
                value.pairs = self.repeat(count, |this| Ok([this.text()?, this.text()?]))?;
            }
            FieldType::List => return Ok((value, count)),
            FieldType::Map => return Ok((value, 2 * count)),
        }
        Ok((value, 0))
    }

    /// The type of an element that lies in `depth` containers.
    fn element_type(&mut self, depth: usize) -> Result<Type> {
        let dives = self.dives && may_nest(depth) && self.values < MOST_VALUES;
        let (field_type, optional) = match self.field_type()? {
            _ if dives => (FieldType::List, false),
            FieldType::List | FieldType::Map if !may_nest(depth) => (FieldType::U8, false),
            any => (any, self.odd()?),
        };
        Ok(Type { field_type, optional })
    }

    /// Gives the value an id of the pool, or as an odd form a small one that may not be defined.
    fn refer_to(&mut self, pool: &BTreeSet<u32>, value: &mut Value) -> Result<()> {
        let is_stray = self.odd()?;
        value.may_be_undefined = is_stray || self.odd_forms && pool.is_empty();
        value.pool_id = if is_stray {
            self.noise.int_in_range(0..=7)?
        } else {
            let index = self.noise.int_in_range(0..=pool.len().saturating_sub(1))?;
            pool.iter().nth(index).copied().unwrap_or(0)
        };
        Ok(())
    }

    fn repeat<T>(
        &mut self,
        count: usize,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..count).map(|_| item(self)).collect()
    }

    /// Whether to take an odd form here.
    fn odd(&mut self) -> Result<bool> {
        Ok(self.odd_forms && self.noise.int_in_range(0..=7)? == 7)
    }

    fn field_type(&mut self) -> Result<FieldType> {
        Ok(FieldType::from_code(self.noise.int_in_range(1..=15)?).unwrap_or(FieldType::U8))
    }

    pub(super) fn number(&mut self) -> Result<u64> {
        noise::number(self.noise)
    }

    fn padding(&mut self, number: u64) -> Result<u8> {
        let room = MAX_VARINT_LEN - varint_len(number);
        if self.odd()? { self.noise.int_in_range(0..=room) } else { Ok(0) }
    }

    /// A byte that stands for this flag.
    fn flag(&mut self, flag: bool) -> Result<u8> {
        if flag && self.odd()? { self.noise.int_in_range(2..=u8::MAX) } else { Ok(flag.into()) }
    }

    fn any_flag(&mut self) -> Result<u8> {
        self.noise.arbitrary().and_then(|flag| self.flag(flag))
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        if self.noise.ratio(3, 4)? {
            return Ok(self.noise.choose(&WORDS)?.as_bytes().into());
        }
        let len = self.noise.int_in_range(0..=12)?;
        let bytes: Vec<u8> = self.repeat(len, |this| this.noise.arbitrary())?;
        Ok(bytes.repeat(*self.noise.choose(&[1, 1, 1, 24])?))
    }

    pub(super) fn text(&mut self) -> Result<Vec<u8>> {
        let bytes = self.bytes()?;
        Ok(if self.odd()? { bytes } else { to_utf8(&bytes) })
    }

    pub(super) fn stack(&mut self) -> Result<Vec<u64>> {
        let len = self.noise.int_in_range(0..=4)?;
        self.repeat(len, Self::number)
    }
}
