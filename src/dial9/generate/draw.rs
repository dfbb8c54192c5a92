//! Draws plans from a fuzzer's bytes.
//!
//! It looks at the batch so far, and spends bytes only on the parts of a plan that will be used.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::builder::{Batch, Builder};
use super::plan::{Annotations, Event, Forms, Frame, Schema, Type, Value};
use super::values::{MAX_VARINT_LEN, may_nest, to_utf8, varint_len};
use super::{ModelEvent, Trace};
use crate::dial9::FieldType;

/// Texts that repeat, mean something, or look like a header or a part of one.
const WORDS: [&str; 10] =
    ["", "a", "b", "unit", "kind", "ns", "é\"\\\n\u{1b}", "T", "TRC\0", "TRC\0\x01"];

const MOST_FRAMES: usize = 200;

/// Past this many values in one field, containers are empty.
const MOST_VALUES: usize = 48;

pub(super) fn trace(noise: &mut Unstructured<'_>, forms: Forms) -> Result<Trace> {
    let mut builder = Builder::new(forms);
    while !noise.is_empty() && builder.trace.boundaries.len() < MOST_FRAMES {
        let mut draw = Draw { noise, odd_forms: builder.odd_forms, batch: &builder.batch };
        let frame = match draw.noise.int_in_range(0..=31)? {
            0 => Frame::Header,
            1..=3 => draw.schema()?,
            4..=5 => match draw.known_type()? {
                Some((id, known)) => draw.annotations(id, known)?,
                None => continue,
            },
            6..=8 => draw.string_pool()?,
            9..=10 => draw.stack_pool()?,
            11..=12 => Frame::TimestampReset(draw.number()?),
            13 if draw.noise.ratio(1, 2)? => break,
            _ => draw.event()?,
        };
        builder.frame(&frame);
    }
    Ok(builder.trace)
}

struct Draw<'b, 'n, 'a> {
    noise: &'n mut Unstructured<'a>,
    odd_forms: bool,
    batch: &'b Batch,
}

/// How far the drawing of one field's value has come.
struct Nesting {
    /// Whether each element is a list. Chance alone would hardly ever reach the depth limit.
    dives: bool,
    values: usize,
}

impl<'b> Draw<'b, '_, '_> {
    fn schema(&mut self) -> Result<Frame> {
        // Small ids, dial9's two runs, ids that share their low bits, and any at all.
        let (small, any) = (self.noise.int_in_range(0..=7u16)?, self.noise.arbitrary()?);
        let ids = [small, small, 256 + small, small << 6, small << 13, u16::MAX, any];
        let mut schema = Schema { type_id: *self.noise.choose(&ids)?, ..Schema::default() };
        let has_timestamp = match self.batch.types.get(&schema.type_id) {
            Some(known) => known.timestamp_ns.is_some(),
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

    fn field(&mut self) -> Result<(Vec<u8>, Type)> {
        let name = self.text()?;
        Ok((name, Type { field_type: self.field_type()?, optional: self.noise.ratio(1, 4)? }))
    }

    fn annotations(&mut self, type_id: u16, known: &ModelEvent) -> Result<Frame> {
        let is_stray = self.odd()?;
        let indexes = known.fields.len() as u16 + u16::from(self.odd_forms);
        let count = if indexes == 0 { 0 } else { self.noise.int_in_range(0..=4)? };
        let padding = self.padding(u64::from(type_id) | u64::from(is_stray) << 16)?;
        let entries = self.repeat(count, |this| {
            Ok((this.noise.int_in_range(0..=indexes - 1)?, this.text()?, this.text()?))
        })?;
        Ok(Frame::Annotations(Annotations { type_id, is_stray, padding, entries }))
    }

    fn string_pool(&mut self) -> Result<Frame> {
        self.pool(Self::text).map(Frame::StringPool)
    }

    fn stack_pool(&mut self) -> Result<Frame> {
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
    fn event(&mut self) -> Result<Frame> {
        let Some((type_id, known)) = self.known_type()? else { return self.schema() };
        if !self.odd_forms && self.batch.strings.is_empty() {
            return self.string_pool();
        }
        if !self.odd_forms && self.batch.stacks.is_empty() {
            return self.stack_pool();
        }
        let delta = if known.timestamp_ns.is_some() { self.number()? as u32 } else { 0 };
        let values = known.fields.iter().map(|field| {
            let dives = matches!(field.field_type, FieldType::List | FieldType::Map)
                && self.noise.int_in_range(0..=7)? == 7;
            self.value(field.planned_type(), &mut Nesting { dives, values: 0 })
        });
        Ok(Frame::Event(Event { type_id, delta, values: values.collect::<Result<_>>()? }))
    }

    fn known_type(&mut self) -> Result<Option<(u16, &'b ModelEvent)>> {
        let index = self.noise.int_in_range(0..=self.batch.types.len().saturating_sub(1))?;
        Ok(self.batch.types.iter().nth(index).map(|(&id, known)| (id, known)))
    }

    /// A field's value.
    fn value(&mut self, of: Type, nesting: &mut Nesting) -> Result<Value> {
        let (mut value, mut missing) = self.start(of, nesting)?;
        // Each container around `value`, how many elements it still lacks, and the type of this one.
        let mut open = Vec::new();
        loop {
            if missing > 0 {
                let element_type = self.element_type(open.len() + 1, nesting)?;
                open.push((value, missing - 1, element_type));
                (value, missing) = self.start(element_type, nesting)?;
            } else if let Some((mut container, lacking, element_type)) = open.pop() {
                container.elements.push((element_type, value));
                (value, missing) = (container, lacking);
            } else {
                return Ok(value);
            }
        }
    }

    /// All of a value but its elements, and the number of those.
    fn start(&mut self, of: Type, nesting: &mut Nesting) -> Result<(Value, usize)> {
        let presence = if of.optional { self.any_flag()? } else { 1 };
        let count = if nesting.values < MOST_VALUES {
            self.noise.int_in_range(usize::from(nesting.dives)..=3)?
        } else {
            0
        };
        nesting.values += 1;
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
    fn element_type(&mut self, depth: usize, nesting: &Nesting) -> Result<Type> {
        let dives = nesting.dives && may_nest(depth) && nesting.values < MOST_VALUES;
        let (field_type, optional) = match self.field_type()? {
            _ if dives => (FieldType::List, false),
            FieldType::List | FieldType::Map if !may_nest(depth) => (FieldType::U8, false),
            any => (any, self.odd()?),
        };
        Ok(Type { field_type, optional })
    }

    /// Gives the value an id of the pool, or as an odd form a small one that may not be defined.
    fn refer_to<T>(&mut self, pool: &BTreeMap<u32, T>, value: &mut Value) -> Result<()> {
        value.may_be_undefined = self.odd()?;
        value.pool_id = if value.may_be_undefined {
            self.noise.int_in_range(0..=7)?
        } else {
            let index = self.noise.int_in_range(0..=pool.len().saturating_sub(1))?;
            pool.keys().nth(index).copied().unwrap_or(0)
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

    /// Any number, but most often one next to a power of two.
    fn number(&mut self) -> Result<u64> {
        Ok(match self.noise.int_in_range(0..=3)? {
            0 => self.noise.arbitrary::<u8>()?.into(),
            1 => u64::MAX >> self.noise.int_in_range(0..=63)?,
            2 => 1 << self.noise.int_in_range(0..=63)?,
            _ => self.noise.arbitrary::<u64>()? >> self.noise.int_in_range(0..=63)?,
        })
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

    fn text(&mut self) -> Result<Vec<u8>> {
        let bytes = self.bytes()?;
        Ok(if self.odd()? { bytes } else { to_utf8(&bytes) })
    }

    fn stack(&mut self) -> Result<Vec<u64>> {
        let len = self.noise.int_in_range(0..=4)?;
        self.repeat(len, Self::number)
    }
}
