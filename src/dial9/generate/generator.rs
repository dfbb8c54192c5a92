//! Makes traces of any event types, or of given ones.

use alloc::vec::Vec;

use arbitrary::{Arbitrary, Result, Unstructured};

use super::batch::Batch;
use super::draw::Draw;
use super::plan::{Annotations, Event, Frame, Schema, Time, Type, Value};
use super::read::Reader;
use super::trace::Trace;
use super::vocabulary::{EventType, Vocabulary};
use super::write::Writer;
use crate::dial9::FieldType;
use crate::noise::Seeded;

const MOST_FRAMES: usize = 200;

/// Makes sound traces, from a fuzzer's bytes or from a seed.
///
/// ```
/// use tracewire::dial9::FieldType;
/// use tracewire::dial9::generate::Generator;
/// use tracewire::dial9::generate::plan::Schema;
///
/// let read = Schema::new("Read", [("port", FieldType::PooledString), ("len", FieldType::Varint)]);
/// let trace = Generator::with_schemas([read]).seeded(1, 10);
/// assert_eq!(trace.events().len(), 10);
/// assert!(trace.events().iter().all(|event| event.name == b"Read"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Generator {
    vocabulary: Vocabulary,
    odd_forms: bool,
}

impl Generator {
    /// A generator that makes up its event types. It uses only the forms that dial9's own writer
    /// does, which every reader of the format should take.
    pub fn new() -> Self {
        Self::default()
    }

    /// A generator of events of these types, with values from the edges of their ranges.
    pub fn with_schemas(schemas: impl IntoIterator<Item = Schema>) -> Self {
        let mut generator = Self::new();
        schemas.into_iter().for_each(|schema| _ = generator.vocabulary.add(&schema));
        generator
    }

    /// A generator of the types in this trace. Most values are ones that the same field has there,
    /// and the others are from the edges.
    pub fn like(trace: &Trace) -> Self {
        let frames = Reader::new(trace.bytes()).map(|(_, frame)| frame);
        Self { vocabulary: Vocabulary::of(frames), odd_forms: false }
    }

    /// The same generator, with the rest of what the format allows: padded varints, flags above 1,
    /// text that is not UTF-8, undefined pool ids, optional elements, types with no timestamps, and
    /// repeated or stray definitions.
    #[must_use]
    pub fn with_odd_forms(self) -> Self {
        Self { odd_forms: true, ..self }
    }

    /// Whether it has types to keep to.
    pub fn has_schemas(&self) -> bool {
        !self.vocabulary.types.is_empty()
    }

    /// The trace that a fuzzer's bytes stand for.
    pub fn trace(&self, noise: &mut Unstructured<'_>) -> Result<Trace> {
        let mut writer = Writer::new(&[]);
        for _ in 1..MOST_FRAMES {
            if noise.is_empty() {
                break;
            }
            let Some(frames) = self.step(noise, &writer.batch)? else { break };
            writer.frames(&frames);
        }
        Ok(Trace::new(writer.into_bytes()))
    }

    /// A trace of this many events, which is the same for one seed on every machine.
    pub fn seeded(&self, seed: u64, events: usize) -> Trace {
        let (mut noise, mut writer, mut count) = (Seeded::new(seed), Writer::new(&[]), 0);
        while count < events {
            let frames = noise.draw(|noise| self.step(noise, &writer.batch)).unwrap_or_default();
            count += usize::from(matches!(frames.last(), Some(Frame::Event(_))));
            writer.frames(&frames);
        }
        Trace::new(writer.into_bytes())
    }

    /// The next frames, or `None` to leave the rest of the noise to others.
    fn step(&self, noise: &mut Unstructured<'_>, batch: &Batch) -> Result<Option<Vec<Frame>>> {
        let mut draw = Draw::new(noise, batch, self.odd_forms);
        let frame = match draw.noise.int_in_range(0..=31)? {
            0 => Some(Frame::Header),
            1 if self.has_schemas() => draw.repeated_schema()?,
            1..=3 if !self.has_schemas() => Some(draw.schema()?),
            4..=5 if !self.has_schemas() || self.odd_forms => draw.annotations()?,
            6..=8 if !self.has_schemas() => Some(draw.string_pool()?),
            9..=10 if !self.has_schemas() => Some(draw.stack_pool()?),
            11..=12 => Some(Frame::TimestampReset(draw.number()?)),
            13 if draw.noise.ratio(1, 2)? => return Ok(None),
            _ if self.has_schemas() => return self.vocabulary.event(&mut draw).map(Some),
            _ => Some(draw.event()?),
        };
        Ok(Some(frame.into_iter().collect()))
    }
}

impl Trace {
    /// The trace that a [`Generator::new`] makes of these bytes. [`Arbitrary`] adds the
    /// [odd forms](Generator::with_odd_forms).
    pub fn plain(noise: &mut Unstructured<'_>) -> Result<Self> {
        Generator::new().trace(noise)
    }
}

impl<'a> Arbitrary<'a> for Trace {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        Generator { odd_forms: noise.ratio(3, 4)?, ..Generator::new() }.trace(noise)
    }
}

impl Vocabulary {
    /// An event of one of these types, behind the definitions that it needs.
    pub(super) fn event(&self, draw: &mut Draw<'_, '_, '_>) -> Result<Vec<Frame>> {
        let (known, mut frames) = (draw.noise.choose(&self.types)?, Vec::new());
        let type_id = known.define(draw.batch, &mut frames);
        let time = match draw.noise.choose(&known.times) {
            Ok(&time) if draw.batch.time == 0 || draw.noise.ratio(1, 8)? => Time::At(time),
            _ => Time::After(draw.number()? as u32),
        };
        let fields = known.schema.fields.iter().zip(&known.seen);
        let values = fields.map(|((_, of), seen)| self.value(*of, seen, draw, &mut frames));
        let values = values.collect::<Result<_>>()?;
        frames.push(Frame::Event(Event { type_id, time, values }));
        Ok(frames)
    }

    /// A value that was `seen`, or one from the edges. `frames` gains the pool entries that it needs.
    pub(super) fn value(
        &self,
        of: Type,
        seen: &[Value],
        draw: &mut Draw<'_, '_, '_>,
        frames: &mut Vec<Frame>,
    ) -> Result<Value> {
        let is_own = !seen.is_empty() && draw.noise.ratio(3, 4)?;
        let mut value = if is_own { draw.noise.choose(seen)?.clone() } else { draw.value(of)? };
        let (own, batch) = (is_own.then_some(value.pool_id as usize), draw.batch);
        // The entries for one event differ in their ids, and may replace older ones.
        let new_id = |pool_len: usize| (pool_len + frames.len()) as u32;
        match of.field_type {
            _ if value.presence == 0 || value.may_be_undefined => {}
            FieldType::PooledString
                if is_own || batch.strings.is_empty() || draw.noise.arbitrary()? =>
            {
                let text = own.and_then(|own| self.strings.get(own).cloned());
                value.pool_id = new_id(batch.strings.len());
                let entry = (Some(value.pool_id), text.map_or_else(|| draw.text(), Ok)?);
                frames.push(Frame::StringPool(alloc::vec![entry]));
            }
            FieldType::PooledStack
                if is_own || batch.stacks.is_empty() || draw.noise.arbitrary()? =>
            {
                let stack = own.and_then(|own| self.stacks.get(own).cloned());
                value.pool_id = new_id(batch.stacks.len());
                let entry = (Some(value.pool_id), stack.map_or_else(|| draw.stack(), Ok)?);
                frames.push(Frame::StackPool(alloc::vec![entry]));
            }
            // Its elements may name an entry of either pool.
            FieldType::List | FieldType::Map
                if batch.strings.is_empty() || batch.stacks.is_empty() =>
            {
                let id = Some(new_id(batch.strings.len().max(batch.stacks.len())));
                frames.push(Frame::StringPool(alloc::vec![(id, draw.text()?)]));
                frames.push(Frame::StackPool(alloc::vec![(id, draw.stack()?)]));
            }
            _ => {}
        }
        Ok(value)
    }
}

impl EventType {
    /// Its id in the batch. If it has none yet, it takes the first that is free, as a writer would.
    fn define(&self, batch: &Batch, frames: &mut Vec<Frame>) -> u16 {
        if let Some(known) = batch.types.values().find(|known| known.is_like(&self.schema)) {
            return known.type_id;
        }
        let type_id = (0..u16::MAX).find(|id| !batch.types.contains_key(id)).unwrap_or(u16::MAX);
        frames.push(Frame::Schema(Schema { type_id, ..self.schema.clone() }));
        frames.extend(self.annotations.iter().map(|annotations| {
            Frame::Annotations(Annotations { type_id: type_id.into(), ..annotations.clone() })
        }));
        type_id
    }
}
