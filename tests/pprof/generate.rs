//! Valid profiles, and the many ways to put one on the wire.

use std::collections::{BTreeMap, VecDeque};

use proptest::prelude::*;
use proptest::test_runner::TestRng;
use prost::Message;
use prost::encoding::encode_varint;
use tracewire::protobuf::{Decoder, Value};

use crate::schema::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};

/// A valid profile, and one of its encodings.
pub(crate) fn profile() -> impl Strategy<Value = (Profile, Vec<u8>)> {
    Just(()).prop_perturb(|(), rng| {
        let mut dice = Dice(rng);
        let profile = dice.profile();
        let bytes = dice.scramble(&profile.encode_to_vec(), Kind::Profile);
        (profile, bytes)
    })
}

#[derive(Clone, Copy)]
enum Kind {
    Profile,
    Sample,
    Location,
    Flat,
}

struct Dice(TestRng);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.0.next_u32() as usize % end
    }

    fn flip(&mut self) -> bool {
        self.below(2) == 0
    }

    /// Every varint length is about as likely, and zero is common.
    fn number(&mut self) -> u64 {
        self.0.next_u64().checked_shr(self.below(11) as u32 * 7).unwrap_or(0)
    }

    fn signed(&mut self) -> i64 {
        self.number().cast_signed()
    }

    fn some<T>(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(most + 1)).map(|_| make(self)).collect()
    }

    /// Up to `most` of `ids`, with repeats.
    fn pick(&mut self, most: usize, ids: &[u64]) -> Vec<u64> {
        self.some(if ids.is_empty() { 0 } else { most }, |dice| ids[dice.below(ids.len())])
    }

    /// Dense or sparse, in order or not.
    fn ids(&mut self, most: usize) -> Vec<u64> {
        let mut ids = self.some(most, |dice| dice.number().max(1));
        ids.sort_unstable();
        ids.dedup();
        if self.flip() {
            ids = (1..=ids.len() as u64).collect();
        }
        if self.flip() {
            ids.sort_by_cached_key(|_| self.0.next_u32());
        }
        ids
    }

    fn profile(&mut self) -> Profile {
        let mut string_table = vec![Vec::new()];
        string_table.extend(self.some(9, |dice| dice.some(4, |dice| dice.below(140) as u8)));
        let strings = string_table.len();
        let string = move |dice: &mut Self| dice.below(strings) as i64;
        let value_type = |dice: &mut Self| ValueType { name: string(dice), unit: string(dice) };
        let (mappings, locations, functions) = (self.ids(3), self.ids(12), self.ids(8));
        let sample_type = self.some(4, value_type);
        let label = |dice: &mut Self| Label {
            key: string(dice),
            str: if dice.flip() { string(dice) } else { 0 },
            num: if dice.flip() { dice.signed() } else { 0 },
            num_unit: if dice.flip() { string(dice) } else { 0 },
        };
        let sample = |dice: &mut Self| Sample {
            location_id: dice.pick(6, &locations),
            value: sample_type.iter().map(|_| dice.signed()).collect(),
            label: dice.some(3, label),
        };
        let mapping = |dice: &mut Self, id| Mapping {
            id,
            memory_start: dice.number(),
            memory_limit: dice.number(),
            file_offset: dice.number(),
            filename: string(dice),
            build_id: string(dice),
            has_functions: dice.flip(),
            has_filenames: dice.flip(),
            has_line_numbers: dice.flip(),
            has_inline_frames: dice.flip(),
        };
        let line = |dice: &mut Self, function_id| Line {
            function_id,
            line: dice.signed(),
            column: dice.signed(),
        };
        let location = |dice: &mut Self, id| Location {
            id,
            mapping_id: dice.pick(3, &mappings).pop().unwrap_or_else(|| dice.number()),
            address: dice.number(),
            line: dice.pick(3, &functions).into_iter().map(|id| line(dice, id)).collect(),
            is_folded: dice.flip(),
        };
        let function = |dice: &mut Self, id| Function {
            id,
            name: string(dice),
            system_name: string(dice),
            filename: string(dice),
            start_line: dice.signed(),
        };
        Profile {
            sample: self.some(if sample_type.is_empty() { 0 } else { 6 }, sample),
            mapping: mappings.iter().map(|&id| mapping(self, id)).collect(),
            location: locations.iter().map(|&id| location(self, id)).collect(),
            function: functions.iter().map(|&id| function(self, id)).collect(),
            sample_type,
            string_table,
            drop_frames: string(self),
            keep_frames: string(self),
            time_nanos: self.signed(),
            duration_nanos: self.signed(),
            period_type: self.some(1, value_type).pop(),
            period: self.signed(),
            comment: self.some(4, string),
            default_sample_type: string(self),
            doc_url: string(self),
        }
    }

    /// The same message with its fields interleaved, its runs split and unpacked, its varints
    /// padded, and unknown fields among them.
    fn scramble(&mut self, message: &[u8], kind: Kind) -> Vec<u8> {
        let mut queues = BTreeMap::<u64, VecDeque<Vec<u8>>>::new();
        let mut fields = Decoder::new(message);
        while let Some(field) = fields.next_field().unwrap() {
            let number = field.number();
            let queue = queues.entry(number).or_default();
            let inner = match (kind, number, field.value()) {
                (Kind::Profile, 13, _) | (Kind::Sample, 1 | 2, _) => {
                    queue.extend(self.runs(number, &field.varints().unwrap().collect::<Vec<_>>()));
                    continue;
                }
                (Kind::Profile, 6, value) | (_, _, value @ Value::Varint(_)) => {
                    queue.push_back(self.field(number, value));
                    continue;
                }
                (Kind::Profile, 2, _) => Kind::Sample,
                (Kind::Profile, 4, _) => Kind::Location,
                _ => Kind::Flat,
            };
            let inner = self.scramble(field.bytes().unwrap(), inner);
            queue.push_back(self.field(number, Value::Bytes(&inner)));
        }
        let unknown =
            [Value::Varint(7), Value::Fixed64(7), Value::Bytes(b"\xff"), Value::Fixed32(7)];
        let unknown = self.some(1, |dice| {
            let (number, value) = (16 + dice.below(5000) as u64, unknown[dice.below(4)]);
            dice.field(number, value)
        });
        let mut queues: Vec<_> = queues.into_values().chain([unknown.into()]).collect();
        let mut out = Vec::new();
        while !queues.is_empty() {
            let at = self.below(queues.len());
            match queues[at].pop_front() {
                Some(field) => out.extend(field),
                None => drop(queues.swap_remove(at)),
            }
        }
        out
    }

    fn runs(&mut self, number: u64, mut values: &[u64]) -> Vec<Vec<u8>> {
        let mut runs = Vec::new();
        while let [first, rest @ ..] = values {
            if self.flip() {
                runs.push(self.field(number, Value::Varint(*first)));
                values = rest;
            } else {
                let packed = values.split_off(..self.below(values.len() + 1)).unwrap();
                let packed: Vec<_> = packed.iter().flat_map(|&value| self.varint(value)).collect();
                runs.push(self.field(number, Value::Bytes(&packed)));
            }
        }
        runs
    }

    fn field(&mut self, number: u64, value: Value<'_>) -> Vec<u8> {
        let (wire_type, body) = match value {
            Value::Varint(value) => (0, self.varint(value)),
            Value::Fixed64(value) => (1, value.to_le_bytes().into()),
            Value::Bytes(bytes) => (2, [&self.varint(bytes.len() as u64), bytes].concat()),
            Value::Fixed32(value) => (5, value.to_le_bytes().into()),
            _ => unreachable!(),
        };
        [self.varint(number << 3 | wire_type), body].concat()
    }

    fn varint(&mut self, value: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        encode_varint(value, &mut bytes);
        while bytes.len() < 10 && self.below(8) == 0 {
            *bytes.last_mut().unwrap() |= 0x80;
            bytes.push(0);
        }
        bytes
    }
}
