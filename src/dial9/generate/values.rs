//! Makes values, and writes the leaves of frames.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::ModelValue;
use super::builder::Builder;
use crate::Limits;
use crate::dial9::FieldType;

/// Texts that repeat, mean something, or look like a header or a part of one.
const WORDS: [&str; 10] =
    ["", "a", "b", "unit", "kind", "ns", "é\"\\\n\u{1b}", "T", "TRC\0", "TRC\0\x01"];

/// Past this many values in one field, containers are empty.
const MOST_VALUES: usize = 48;

impl Builder<'_, '_> {
    /// Whether to take an odd form here.
    pub(super) fn odd(&mut self) -> Result<bool> {
        Ok(self.odd_forms && self.noise.int_in_range(0..=7)? == 7)
    }

    pub(super) fn field_type(&mut self) -> Result<FieldType> {
        Ok(FieldType::from_code(self.noise.int_in_range(1..=15)?).unwrap_or(FieldType::U8))
    }

    /// Any number, but most often one next to a power of two.
    pub(super) fn number(&mut self) -> Result<u64> {
        Ok(match self.noise.int_in_range(0..=3)? {
            0 => self.noise.arbitrary::<u8>()?.into(),
            1 => u64::MAX >> self.noise.int_in_range(0..=63)?,
            2 => 1 << self.noise.int_in_range(0..=63)?,
            _ => self.noise.arbitrary::<u64>()? >> self.noise.int_in_range(0..=63)?,
        })
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        if self.noise.ratio(3, 4)? {
            return Ok(self.noise.choose(&WORDS)?.as_bytes().into());
        }
        let len = self.noise.int_in_range(0..=12)?;
        let bytes = (0..len).map(|_| self.noise.arbitrary()).collect::<Result<Vec<u8>>>()?;
        Ok(bytes.repeat(*self.noise.choose(&[1, 1, 1, 24])?))
    }

    pub(super) fn text(&mut self) -> Result<Vec<u8>> {
        let bytes = self.bytes()?;
        Ok(if self.odd()? || str::from_utf8(&bytes).is_ok() {
            bytes
        } else {
            bytes.into_iter().map(|byte| byte & 0x7f).collect()
        })
    }

    pub(super) fn put(&mut self, bytes: &[u8]) {
        self.trace.bytes.extend(bytes);
    }

    pub(super) fn flag(&mut self, flag: bool) -> Result<bool> {
        let byte =
            if flag && self.odd()? { self.noise.int_in_range(2..=u8::MAX)? } else { flag.into() };
        self.put(&[byte]);
        Ok(flag)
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

    fn string(&mut self) -> Result<Vec<u8>> {
        self.text().inspect(|text| self.long_bytes(text))
    }

    pub(super) fn varint(&mut self, number: u64) -> Result<u64> {
        let least = (number | 1).ilog2() / 7 + 1;
        let len = if self.odd()? { self.noise.int_in_range(least..=10)? } else { least };
        for position in 0..len {
            self.put(
                &[(number >> (7 * position)) as u8 & 0x7f | u8::from(position + 1 < len) << 7],
            );
        }
        Ok(number)
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        crate::wire::copy(&mut bytes, &self.number()?.to_le_bytes());
        self.put(&bytes);
        Ok(bytes)
    }

    pub(super) fn stack(&mut self) -> Result<Vec<u64>> {
        let len = self.noise.int_in_range(0..=4)?;
        self.length(len);
        (0..len).map(|_| self.fixed().map(u64::from_le_bytes)).collect()
    }

    /// A value and all that it contains.
    pub(super) fn value(
        &mut self,
        mut field_type: FieldType,
        mut optional: bool,
    ) -> Result<Vec<ModelValue>> {
        let (mut values, mut open) = (Vec::new(), Vec::<usize>::new());
        // Chance alone would hardly ever nest as deep as the limit allows.
        let dives = matches!(field_type, FieldType::List | FieldType::Map)
            && self.noise.int_in_range(0..=7)? == 7;
        loop {
            let is_present =
                !optional || self.noise.arbitrary().and_then(|present| self.flag(present))?;
            let count = if values.len() < MOST_VALUES {
                self.noise.int_in_range(usize::from(dives)..=3)?
            } else {
                0
            };
            let value =
                if is_present { self.token(field_type, count)? } else { ModelValue::Absent };
            match value {
                ModelValue::List(count) => open.push(count),
                ModelValue::Map(count) => open.push(2 * count),
                _ => {}
            }
            values.push(value);

            while open.pop_if(|left| *left == 0).is_some() {}
            let may_nest = open.len() < Limits::new().max_depth();
            let Some(left) = open.last_mut() else { return Ok(values) };
            *left -= 1;
            (field_type, optional) = match self.field_type()? {
                _ if dives && may_nest && values.len() < MOST_VALUES => (FieldType::List, false),
                FieldType::List | FieldType::Map if !may_nest => (FieldType::U8, false),
                any => (any, self.odd()?),
            };
            self.put(&[field_type as u8 | u8::from(optional) << 7]);
        }
    }

    /// A value, or the start of a container of `count` items.
    fn token(&mut self, field_type: FieldType, count: usize) -> Result<ModelValue> {
        Ok(match field_type {
            FieldType::I64 => ModelValue::I64(i64::from_le_bytes(self.fixed()?)),
            FieldType::F64 => ModelValue::F64(u64::from_le_bytes(self.fixed()?)),
            FieldType::Bool => {
                ModelValue::Bool(self.noise.arbitrary().and_then(|flag| self.flag(flag))?)
            }
            FieldType::String => ModelValue::String(self.string()?),
            FieldType::Bytes => {
                ModelValue::Bytes(self.bytes().inspect(|bytes| self.long_bytes(bytes))?)
            }
            FieldType::PooledStack => {
                let (id, stack) = pick(self.odd()?, self.noise, &self.batch.stacks)?;
                self.put(&id.to_le_bytes());
                ModelValue::PooledStack(stack)
            }
            FieldType::PooledString => {
                let (id, text) = pick(self.odd()?, self.noise, &self.batch.strings)?;
                self.put(&id.to_le_bytes());
                ModelValue::PooledString(text)
            }
            FieldType::Stack => ModelValue::Stack(self.stack()?),
            FieldType::Varint => {
                ModelValue::Varint(self.number().and_then(|number| self.varint(number))?)
            }
            FieldType::StringMap => {
                self.length(count);
                ModelValue::StringMap(
                    (0..count)
                        .map(|_| Ok([self.string()?, self.string()?]))
                        .collect::<Result<_>>()?,
                )
            }
            FieldType::U8 => ModelValue::U8(u8::from_le_bytes(self.fixed()?)),
            FieldType::U16 => ModelValue::U16(u16::from_le_bytes(self.fixed()?)),
            FieldType::U32 => ModelValue::U32(u32::from_le_bytes(self.fixed()?)),
            FieldType::List => {
                self.length(count);
                ModelValue::List(count)
            }
            FieldType::Map => {
                self.length(count);
                ModelValue::Map(count)
            }
        })
    }
}

/// An id of the pool, or if `blindly` a small one that may not be defined, and what it stands for.
fn pick<T: Clone>(
    blindly: bool,
    noise: &mut Unstructured<'_>,
    pool: &BTreeMap<u32, T>,
) -> Result<(u32, Option<T>)> {
    let position =
        noise.int_in_range(0..=if blindly { 7 } else { pool.len().saturating_sub(1) })?;
    let id = pool.keys().nth(position).copied().filter(|_| !blindly).unwrap_or(position as u32);
    Ok((id, pool.get(&id).cloned()))
}
