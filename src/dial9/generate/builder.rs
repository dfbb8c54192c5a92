//! Makes frames, and keeps its own account of what they mean.
//!
//! Tags and codes are literals here on purpose: this is the format written down a second time.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::{ModelEvent, ModelField, Trace};

pub(super) struct Builder<'n, 'a> {
    pub(super) noise: &'n mut Unstructured<'a>,
    pub(super) odd_forms: bool,
    pub(super) trace: Trace,
    pub(super) batch: Batch,
}

#[derive(Default)]
pub(super) struct Batch {
    /// Each type as an event with no values, whose timestamp says whether it has them.
    types: BTreeMap<u16, ModelEvent>,
    pub(super) strings: BTreeMap<u32, Vec<u8>>,
    pub(super) stacks: BTreeMap<u32, Vec<u64>>,
    time: u64,
}

const MOST_FRAMES: usize = 200;

pub(super) fn build(noise: &mut Unstructured<'_>, odd_forms: bool) -> Result<Trace> {
    let mut builder =
        Builder { noise, odd_forms, trace: Trace::default(), batch: Batch::default() };
    builder.header();
    while !builder.noise.is_empty() && builder.trace.boundaries.len() < MOST_FRAMES {
        match builder.noise.int_in_range(0..=31)? {
            0 => builder.header(),
            1..=3 => builder.schema()?,
            4..=5 => builder.annotations()?,
            6..=8 => builder.string_pool()?,
            9..=10 => builder.stack_pool()?,
            11..=12 => builder.timestamp_reset()?,
            13 if builder.noise.ratio(1, 2)? => break,
            _ => builder.event()?,
        }
    }
    Ok(builder.trace)
}

impl Builder<'_, '_> {
    fn end_frame(&mut self) {
        self.trace.boundaries.push(self.trace.bytes.len());
    }

    fn header(&mut self) {
        self.put(b"TRC\0\x01");
        self.batch = Batch::default();
        self.end_frame();
    }

    fn known_type(&mut self) -> Result<Option<(u16, ModelEvent)>> {
        let position = self.noise.int_in_range(0..=self.batch.types.len().saturating_sub(1))?;
        Ok(self.batch.types.iter().nth(position).map(|(&id, known)| (id, known.clone())))
    }

    fn schema(&mut self) -> Result<()> {
        // Small ids, dial9's two runs, ids that share their low bits, and any at all.
        let small = self.noise.int_in_range(0..=7u16)?;
        let any = self.noise.arbitrary()?;
        let id = *self.noise.choose(&[
            small,
            small,
            256 + small,
            small << 6,
            small << 13,
            u16::MAX,
            any,
        ])?;
        let known = match self.batch.types.get(&id) {
            Some(known) if self.odd_forms => known.clone(),
            Some(_) => return Ok(()),
            None => self.new_type()?,
        };
        self.put(&[1]);
        self.put(&id.to_le_bytes());
        self.short_bytes(&known.name);
        self.flag(known.timestamp_ns.is_some())?;
        self.put(&(known.fields.len() as u16).to_le_bytes());
        for field in &known.fields {
            self.short_bytes(&field.name);
            self.put(&[field.field_type as u8 | u8::from(field.optional) << 7]);
        }
        self.batch.types.insert(id, known);
        self.end_frame();
        Ok(())
    }

    fn new_type(&mut self) -> Result<ModelEvent> {
        let timestamp_ns = (!self.odd()?).then_some(0);
        let fields = (0..self.noise.int_in_range(0..=6)?).map(|_| {
            let (name, field_type, optional) =
                (self.text()?, self.field_type()?, self.noise.ratio(1, 4)?);
            Ok(ModelField {
                name,
                field_type,
                optional,
                annotations: BTreeMap::new(),
                values: Vec::new(),
            })
        });
        let fields = fields.collect::<Result<_>>()?;
        Ok(ModelEvent { offset: 0, name: self.text()?, timestamp_ns, fields })
    }

    fn annotations(&mut self) -> Result<()> {
        let Some((id, mut known)) = self.known_type()? else { return Ok(()) };
        // A stray id equals a known one in its low 16 bits, for a decoder that would narrow it.
        let stray = self.odd()?;
        let count = if known.fields.is_empty() && !self.odd_forms {
            0
        } else {
            self.noise.int_in_range(0..=4u16)?
        };
        self.put(&[6]);
        self.varint(u64::from(id) | u64::from(stray) << 16)?;
        self.put(&count.to_le_bytes());
        for _ in 0..count {
            let position =
                self.noise.int_in_range(0..=known.fields.len() - usize::from(!self.odd_forms))?;
            let (key, value) = (self.text()?, self.text()?);
            self.put(&(position as u16).to_le_bytes());
            self.short_bytes(&key);
            self.long_bytes(&value);
            if let Some(field) = known.fields.get_mut(position).filter(|_| !stray) {
                field.annotations.insert(key, value);
            }
        }
        self.batch.types.insert(id, known);
        self.end_frame();
        Ok(())
    }

    /// The next id in order, one that may be in use, or one that shares its low bits with others.
    fn pool_id(&mut self, defined: usize) -> Result<u32> {
        let (next, small) = (defined as u32, self.noise.int_in_range(0..=7u32)?);
        self.noise
            .choose(&[next, next, next, small, small << 29, small << 8, u32::MAX - small])
            .copied()
    }

    fn pool(&mut self, tag: u8, mut entry: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let count = *self.noise.choose(&[1, 1, 2, 5, 0])?;
        self.put(&[tag]);
        self.length(count);
        (0..count).try_for_each(|_| entry(self))?;
        self.end_frame();
        Ok(())
    }

    fn string_pool(&mut self) -> Result<()> {
        self.pool(3, |this| {
            let (id, text) = (this.pool_id(this.batch.strings.len())?, this.text()?);
            this.put(&id.to_le_bytes());
            this.long_bytes(&text);
            this.batch.strings.insert(id, text);
            Ok(())
        })
    }

    fn stack_pool(&mut self) -> Result<()> {
        self.pool(4, |this| {
            let id = this.pool_id(this.batch.stacks.len())?;
            this.put(&id.to_le_bytes());
            let stack = this.stack()?;
            this.batch.stacks.insert(id, stack);
            Ok(())
        })
    }

    fn timestamp_reset(&mut self) -> Result<()> {
        self.batch.time = self.number()?;
        self.put(&[5]);
        self.put(&self.batch.time.to_le_bytes());
        self.end_frame();
        Ok(())
    }

    fn event(&mut self) -> Result<()> {
        let Some((id, mut event)) = self.known_type()? else { return self.schema() };
        if !self.odd_forms && self.batch.strings.is_empty() {
            return self.string_pool();
        }
        if !self.odd_forms && self.batch.stacks.is_empty() {
            return self.stack_pool();
        }
        event.offset = self.trace.bytes.len() as u64;
        self.put(&[2]);
        self.put(&id.to_le_bytes());
        if let Some(timestamp) = &mut event.timestamp_ns {
            let delta = (self.number()? & 0xff_ffff).min(u64::MAX - self.batch.time);
            let [a, b, c, ..] = delta.to_le_bytes();
            self.put(&[a, b, c]);
            self.batch.time += delta;
            *timestamp = self.batch.time;
        }
        for field in &mut event.fields {
            field.values = self.value(field.field_type, field.optional)?;
        }
        self.trace.events.push(event);
        self.end_frame();
        Ok(())
    }
}
