//! The event types of a trace, and values that their fields had.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use std::collections::HashMap;

use arbitrary::Result;

use super::batch::Batch;
use super::draw::Draw;
use super::plan::{Annotations, Event, Frame, Schema, Time, Type, Value};
use crate::dial9::FieldType;

/// How many different values are kept for each field, and times for each type.
const MOST_SEEN: usize = 64;

#[derive(Clone, Debug, Default)]
pub(super) struct Vocabulary {
    pub(super) types: Vec<EventType>,
    /// Every pool entry. A pooled value that was seen has a position here for its id.
    pub(super) strings: Vec<Vec<u8>>,
    pub(super) stacks: Vec<Vec<u64>>,
}

#[derive(Clone, Debug)]
pub(super) struct EventType {
    pub(super) schema: Schema,
    /// The first frame of annotations that it had.
    pub(super) annotations: Option<Annotations>,
    pub(super) times: Vec<u64>,
    /// For each field.
    pub(super) seen: Vec<Vec<Value>>,
}

/// The positions in a [`Vocabulary`] that a batch's ids stand for.
#[derive(Default)]
struct Positions {
    types: BTreeMap<u64, usize>,
    strings: BTreeMap<Option<u32>, usize>,
    stacks: BTreeMap<Option<u32>, usize>,
}

impl Vocabulary {
    /// Learns from frames as they were read.
    pub(super) fn of(frames: impl IntoIterator<Item = Frame>) -> Self {
        let (mut this, mut positions, mut known) =
            (Self::default(), Positions::default(), HashMap::new());
        for frame in frames {
            match frame {
                Frame::Header => positions = Positions::default(),
                Frame::Schema(schema) => {
                    let id = schema.type_id.into();
                    let schema = Schema { type_id: 0, may_repeat: false, ..schema };
                    let position = known.entry(schema).or_insert_with_key(|new| this.add(new));
                    positions.types.insert(id, *position);
                }
                Frame::Annotations(new) => {
                    if let Some(known) = this.type_mut(&positions, new.type_id) {
                        known.annotations.get_or_insert(new);
                    }
                }
                Frame::StringPool(entries) => {
                    keep(entries, &mut this.strings, &mut positions.strings)
                }
                Frame::StackPool(entries) => keep(entries, &mut this.stacks, &mut positions.stacks),
                Frame::TimestampReset(_) => {}
                Frame::Event(event) => {
                    if let Some(known) = this.type_mut(&positions, event.type_id.into()) {
                        known.learn(event, &positions);
                    }
                }
            }
        }
        this
    }

    /// Gives the new type's position.
    pub(super) fn add(&mut self, schema: &Schema) -> usize {
        let (schema, seen) = (schema.clone(), alloc::vec![Vec::new(); schema.fields.len()]);
        self.types.push(EventType { schema, annotations: None, times: Vec::new(), seen });
        self.types.len() - 1
    }

    fn type_mut(&mut self, positions: &Positions, id: u64) -> Option<&mut EventType> {
        self.types.get_mut(*positions.types.get(&id)?)
    }
}

impl EventType {
    fn learn(&mut self, event: Event, positions: &Positions) {
        if let Time::At(time) = event.time {
            remember(&mut self.times, time);
        }
        for (((_, of), seen), mut value) in
            self.schema.fields.iter().zip(&mut self.seen).zip(event.values)
        {
            let pool = match of.field_type {
                FieldType::PooledString if value.presence != 0 => Some(&positions.strings),
                FieldType::PooledStack if value.presence != 0 => Some(&positions.stacks),
                _ => None,
            };
            if let Some(pool) = pool {
                let Some(&position) = pool.get(&Some(value.pool_id)) else { continue };
                value.pool_id = position as u32;
            }
            remember(seen, value);
        }
    }
}

fn remember<T: PartialEq>(seen: &mut Vec<T>, item: T) {
    if seen.len() < MOST_SEEN && !seen.contains(&item) {
        seen.push(item);
    }
}

fn keep<T>(
    entries: Vec<(Option<u32>, T)>,
    all: &mut Vec<T>,
    positions: &mut BTreeMap<Option<u32>, usize>,
) {
    for (id, content) in entries {
        positions.insert(id, all.len());
        all.push(content);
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
