//! Writes planned values, and the leaves of frames.

use alloc::collections::BTreeSet;
use alloc::vec::Vec;

use super::batch::{Batch, may_nest};
use super::plan::{Type, Value};
use crate::dial9::FieldType;
use crate::noise;

pub(super) struct Output(pub(super) Vec<u8>);

impl Output {
    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    pub(super) fn type_code(&mut self, Type { field_type, optional }: Type) {
        self.put(&[field_type as u8 | u8::from(optional) << 7]);
    }

    pub(super) fn length(&mut self, length: usize) {
        self.put(&(length as u32).to_le_bytes());
    }

    pub(super) fn short_bytes(&mut self, bytes: &[u8]) {
        let bytes = bytes.get(..u16::MAX.into()).unwrap_or(bytes);
        self.put(&(bytes.len() as u16).to_le_bytes());
        self.put(bytes);
    }

    pub(super) fn long_bytes(&mut self, bytes: &[u8]) {
        self.length(bytes.len());
        self.put(bytes);
    }

    pub(super) fn varint(&mut self, number: u64, padding: u8) {
        self.0.extend(noise::varint(number, padding));
    }

    pub(super) fn stack(&mut self, stack: &[u64]) {
        self.length(stack.len());
        stack.iter().for_each(|address| self.put(&address.to_le_bytes()));
    }

    /// Writes a field's value, unless it must name an entry of an empty pool.
    pub(super) fn value(&mut self, of: Type, value: &Value, batch: &Batch) -> Option<()> {
        let (mut elements, mut outer) = (self.start(of, value, batch)?.iter(), Vec::new());
        loop {
            if let Some(&(mut of, ref element)) = elements.next() {
                if of.is_container(element.presence) && !may_nest(outer.len() + 1) {
                    of.field_type = FieldType::U8;
                }
                self.type_code(of);
                outer.push(elements);
                elements = self.start(of, element, batch)?.iter();
            } else if let Some(rest) = outer.pop() {
                elements = rest;
            } else {
                return Some(());
            }
        }
    }

    /// Writes all of a value but its elements, and gives those.
    fn start<'v>(
        &mut self,
        of: Type,
        value: &'v Value,
        batch: &Batch,
    ) -> Option<&'v [(Type, Value)]> {
        if of.optional {
            self.put(&[value.presence]);
        }
        let bits @ [a, b, c, d, ..] = value.number.to_le_bytes();
        match of.field_type {
            _ if of.optional && value.presence == 0 => {}
            FieldType::I64 | FieldType::F64 => self.put(&bits),
            FieldType::Bool | FieldType::U8 => self.put(&[a]),
            FieldType::U16 => self.put(&[a, b]),
            FieldType::U32 => self.put(&[a, b, c, d]),
            FieldType::Varint => self.varint(value.number, value.padding),
            FieldType::String | FieldType::Bytes => self.long_bytes(&value.bytes),
            FieldType::PooledStack => self.put(&pool_id(&batch.stacks, value)?.to_le_bytes()),
            FieldType::PooledString => self.put(&pool_id(&batch.strings, value)?.to_le_bytes()),
            FieldType::Stack => self.stack(&value.stack),
            FieldType::StringMap => {
                self.length(value.pairs.len());
                value.pairs.iter().flatten().for_each(|text| self.long_bytes(text));
            }
            FieldType::List => {
                self.length(value.elements.len());
                return Some(&value.elements);
            }
            FieldType::Map => {
                let (pairs, _) = value.elements.as_chunks::<2>();
                self.length(pairs.len());
                return Some(pairs.as_flattened());
            }
        }
        Some(&[])
    }
}

fn pool_id(defined: &BTreeSet<u32>, value: &Value) -> Option<u32> {
    let nearest = defined.range(value.pool_id..).chain(defined).next().copied();
    if value.may_be_undefined { Some(value.pool_id) } else { nearest }
}
