//! The event types of a trace, and values that their fields had.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use std::collections::HashMap;

use super::plan::{Annotations, Event, Frame, Schema, Time, Value};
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
