//! Writes planned values, and the leaves of frames.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::ModelValue;
use super::builder::{Builder, nearest};
use super::plan::{Type, Value};
use crate::Limits;
use crate::dial9::FieldType;

pub(super) const MAX_VARINT_LEN: u8 = 10;

/// The fewest bytes that hold the number as a varint.
pub(super) fn varint_len(number: u64) -> u8 {
    (number | 1).ilog2() as u8 / 7 + 1
}

/// Whether a list or a map may lie inside this many others.
pub(super) fn may_nest(depth: usize) -> bool {
    depth < Limits::new().max_depth()
}

/// The bytes if they are UTF-8, or else ASCII of the same length.
pub(super) fn to_utf8(bytes: &[u8]) -> Vec<u8> {
    let mask = if str::from_utf8(bytes).is_ok() { 0xff } else { 0x7f };
    bytes.iter().map(|byte| byte & mask).collect()
}

impl Builder {
    pub(super) fn text(&self, bytes: &[u8]) -> Vec<u8> {
        if self.odd_forms { bytes.into() } else { to_utf8(bytes) }
    }

    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.trace.bytes.extend(bytes);
    }

    pub(super) fn flag(&mut self, byte: u8) -> bool {
        self.put(&[if self.odd_forms { byte } else { byte.min(1) }]);
        byte != 0
    }

    pub(super) fn type_code(&mut self, Type { field_type, optional }: Type) {
        self.put(&[field_type as u8 | u8::from(optional) << 7]);
    }

    pub(super) fn length(&mut self, length: usize) {
        self.trace.lengths.push(self.trace.bytes.len());
        self.put(&(length as u32).to_le_bytes());
    }

    pub(super) fn short_bytes(&mut self, bytes: &[u8]) {
        self.put(&(bytes.len() as u16).to_le_bytes());
        self.put(bytes);
    }

    pub(super) fn long_bytes(&mut self, bytes: &[u8]) {
        self.length(bytes.len());
        self.put(bytes);
    }

    pub(super) fn string(&mut self, bytes: &[u8]) -> Vec<u8> {
        let text = self.text(bytes);
        self.long_bytes(&text);
        text
    }

    pub(super) fn varint(&mut self, number: u64, padding: u8) -> u64 {
        let padding = if self.odd_forms { padding } else { 0 };
        let len = varint_len(number).saturating_add(padding).min(MAX_VARINT_LEN);
        for position in 0..len {
            self.put(
                &[(number >> (7 * position)) as u8 & 0x7f | u8::from(position + 1 < len) << 7],
            );
        }
        number
    }

    fn fixed<const N: usize>(&mut self, bytes: [u8; N]) -> [u8; N] {
        self.put(&bytes);
        bytes
    }

    pub(super) fn stack(&mut self, stack: &[u64]) -> Vec<u64> {
        self.length(stack.len());
        stack.iter().for_each(|address| self.put(&address.to_le_bytes()));
        stack.into()
    }

    /// Writes a field's value, and adds it and all in it to `written`.
    pub(super) fn value(&mut self, of: Type, value: &Value, written: &mut Vec<ModelValue>) {
        let mut open = alloc::vec![self.start(of, value, written).iter()];
        while let Some(elements) = open.last_mut() {
            let Some((planned, element)) = elements.next() else {
                open.pop();
                continue;
            };
            let field_type = match planned.field_type {
                FieldType::List | FieldType::Map if !may_nest(open.len()) => FieldType::U8,
                other => other,
            };
            let element_type = Type { field_type, optional: planned.optional && self.odd_forms };
            self.type_code(element_type);
            open.push(self.start(element_type, element, written).iter());
        }
    }

    /// Writes all of a value but its elements, and gives those.
    fn start<'v>(
        &mut self,
        Type { field_type, optional }: Type,
        value: &'v Value,
        written: &mut Vec<ModelValue>,
    ) -> &'v [(Type, Value)] {
        let is_absent = optional && !self.flag(value.presence);
        let token = if is_absent { ModelValue::Absent } else { self.token(field_type, value) };
        let count = match token {
            ModelValue::List(count) => count,
            ModelValue::Map(count) => 2 * count,
            _ => 0,
        };
        written.push(token);
        value.elements.get(..count).unwrap_or_default()
    }

    /// Writes a value, or the start of a container.
    fn token(&mut self, field_type: FieldType, value: &Value) -> ModelValue {
        let bits @ [a, b, c, d, ..] = value.number.to_le_bytes();
        match field_type {
            FieldType::I64 => ModelValue::I64(i64::from_le_bytes(self.fixed(bits))),
            FieldType::F64 => ModelValue::F64(u64::from_le_bytes(self.fixed(bits))),
            FieldType::Bool => ModelValue::Bool(self.flag(a)),
            FieldType::String => ModelValue::String(self.string(&value.bytes)),
            FieldType::Bytes => {
                self.long_bytes(&value.bytes);
                ModelValue::Bytes(value.bytes.clone())
            }
            FieldType::PooledStack => {
                let (id, stack) = self.look_up(&self.batch.stacks, value);
                self.put(&id.to_le_bytes());
                ModelValue::PooledStack(stack)
            }
            FieldType::PooledString => {
                let (id, text) = self.look_up(&self.batch.strings, value);
                self.put(&id.to_le_bytes());
                ModelValue::PooledString(text)
            }
            FieldType::Stack => ModelValue::Stack(self.stack(&value.stack)),
            FieldType::Varint => ModelValue::Varint(self.varint(value.number, value.padding)),
            FieldType::StringMap => {
                self.length(value.pairs.len());
                let pairs = value.pairs.iter();
                ModelValue::StringMap(
                    pairs.map(|[key, text]| [self.string(key), self.string(text)]).collect(),
                )
            }
            FieldType::U8 => ModelValue::U8(u8::from_le_bytes(self.fixed([a]))),
            FieldType::U16 => ModelValue::U16(u16::from_le_bytes(self.fixed([a, b]))),
            FieldType::U32 => ModelValue::U32(u32::from_le_bytes(self.fixed([a, b, c, d]))),
            FieldType::List => {
                self.length(value.elements.len());
                ModelValue::List(value.elements.len())
            }
            FieldType::Map => {
                self.length(value.elements.len() / 2);
                ModelValue::Map(value.elements.len() / 2)
            }
        }
    }

    /// The id to write for a pooled value, and what it stands for.
    fn look_up<T: Clone>(&self, pool: &BTreeMap<u32, T>, value: &Value) -> (u32, Option<T>) {
        match nearest(pool, value.pool_id) {
            Some((id, entry)) if !(value.may_be_undefined && self.odd_forms) => (id, Some(entry)),
            _ => (value.pool_id, pool.get(&value.pool_id).cloned()),
        }
    }
}
