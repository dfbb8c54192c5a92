//! Makes traces of any event types, or of given ones.

use alloc::vec::Vec;

use arbitrary::{Arbitrary, Result, Unstructured};

use super::batch::Batch;
use super::draw::Draw;
use super::plan::{Frame, Schema};
use super::read::Reader;
use super::trace::Trace;
use super::vocabulary::Vocabulary;
use super::write::Writer;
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
    #[doc(hidden)]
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

impl<'a> Arbitrary<'a> for Trace {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        Generator { odd_forms: noise.ratio(3, 4)?, ..Generator::new() }.trace(noise)
    }
}
