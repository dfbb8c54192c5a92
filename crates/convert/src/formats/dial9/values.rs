//! From dial9's values to the model's.

use std::ops::ControlFlow;

use bumpalo::Bump;
use tracewire::dial9::{self, Frame, FrameKind};

use crate::formats::Run;
use crate::model::{Items, Map, PoolKey, Stack, Text, Value};

/// Gives each definition of a pool entry a key of its own.
#[derive(Default)]
pub(super) struct Pools {
    pool: u32,
    strings: Keys,
    stacks: Keys,
}

/// An id is its own key while ids count up, as they do in real traces.
#[derive(Default)]
struct Keys {
    next_id: u32,
    others: Map<u32, Option<u32>>,
    other_count: u32,
}

impl Keys {
    const FIRST_OTHER: u32 = 1 << 31;

    fn define(&mut self, id: u32) {
        if (self.next_id..Self::FIRST_OTHER).contains(&id) {
            self.next_id = id + 1;
        } else {
            self.others.insert(id, Self::FIRST_OTHER.checked_add(self.other_count));
            self.other_count = self.other_count.saturating_add(1);
        }
    }

    #[inline(always)]
    fn get(&self, pool: u32, id: u32) -> Option<PoolKey> {
        let entry = if self.others.is_empty() {
            id
        } else {
            *self.others.get(&id).unwrap_or(&Some(id)).as_ref()?
        };
        Some(PoolKey { pool, entry })
    }
}

impl Pools {
    /// Takes note of a frame. It must see all but the events.
    pub(super) fn observe(&mut self, frame: &FrameKind<'_>, run: &mut Run<'_>) {
        match frame {
            FrameKind::Header => *self = Self { pool: run.types.next_pool(), ..Self::default() },
            FrameKind::StringPool(pool) => {
                pool.iter().for_each(|(id, _)| self.strings.define(id.0))
            }
            FrameKind::StackPool(pool) => pool.iter().for_each(|(id, _)| self.stacks.define(id.0)),
            _ => {}
        }
    }

    /// The value, unless it needs memory of its own: a container, or a stand-in for what is not defined.
    #[inline(always)]
    pub(super) fn simple<'a>(&self, value: dial9::Value<'a>) -> Option<Value<'a>> {
        use dial9::Value as Wire;
        let stack = |stack: dial9::Stack<'a>, key| {
            Value::Stack(Stack::new(stack.as_bytes().as_chunks().0, key))
        };
        Some(match value {
            Wire::Varint(number) => Value::UInt(number),
            Wire::U8(number) => Value::UInt(number.into()),
            Wire::U16(number) => Value::UInt(number.into()),
            Wire::U32(number) => Value::UInt(number.into()),
            Wire::I64(number) => Value::Int(number),
            Wire::F64(number) => Value::F64(number),
            Wire::Bool(flag) => Value::Bool(flag),
            Wire::Bytes(bytes) => Value::Bytes(bytes),
            Wire::String(text) => Value::Text(text.into()),
            Wire::PooledString(id, text) => {
                Value::Text(Text::pooled(text?, self.strings.get(self.pool, id.0)))
            }
            Wire::Stack(addresses) => stack(addresses, None),
            Wire::PooledStack(id, addresses) => stack(addresses?, self.stacks.get(self.pool, id.0)),
            Wire::StringMap(_) | Wire::List(_) | Wire::Map(_) => return None,
            _ => Value::Null,
        })
    }

    /// All of an event's values. `arena` holds what they need. It takes the frame by value, as a
    /// reference would force the caller's event into memory.
    #[inline(never)]
    pub(super) fn all<'a>(&'a self, frame: Frame<'a>, arena: &'a Bump) -> &'a [Value<'a>] {
        let FrameKind::Event(event) = frame.kind() else { return &[] };
        arena.alloc_slice_fill_iter(event.values().map(|value| {
            self.simple(value).unwrap_or_else(|| match unresolved(value) {
                Some(text) => (&*arena.alloc_str(&text)).into(),
                None => arena.alloc(Container { value, pools: self }).as_value(),
            })
        }))
    }

    /// Lends `visit` any value.
    fn lend<T>(&self, value: dial9::Value<'_>, visit: impl FnOnce(Value<'_>) -> T) -> T {
        match (self.simple(value), unresolved(value)) {
            (Some(simple), _) => visit(simple),
            (_, Some(text)) => visit(text.as_str().into()),
            _ => visit(Container { value, pools: self }.as_value()),
        }
    }
}

/// What stands in for a pool entry that is not defined.
pub(super) fn unresolved(value: dial9::Value<'_>) -> Option<String> {
    match value {
        dial9::Value::PooledString(id, None) => Some(format!("<unresolved pool#{}>", id.0)),
        dial9::Value::PooledStack(id, None) => Some(format!("<unresolved stack#{}>", id.0)),
        _ => None,
    }
}

/// A string map, a list or a map, where it lies in its frame.
struct Container<'a> {
    value: dial9::Value<'a>,
    pools: &'a Pools,
}

impl Container<'_> {
    fn as_value(&self) -> Value<'_> {
        match self.value {
            dial9::Value::StringMap(_) => Value::Object(self),
            dial9::Value::Map(_) => Value::Map(self),
            _ => Value::List(self),
        }
    }
}

impl Items for Container<'_> {
    fn count(&self) -> usize {
        match self.value {
            dial9::Value::StringMap(map) => map.len(),
            dial9::Value::List(list) => list.len(),
            dial9::Value::Map(map) => map.len(),
            _ => 0,
        }
    }

    fn walk(
        &self,
        visit: &mut dyn FnMut(Value<'_>, Value<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let pools = self.pools;
        match self.value {
            dial9::Value::StringMap(map) => map.iter().try_for_each(|(key, text)| {
                visit(Value::Text(key.into()), Value::Text(text.into()))
            }),
            dial9::Value::List(list) => {
                list.iter().try_for_each(|item| pools.lend(item, |item| visit(Value::Null, item)))
            }
            dial9::Value::Map(map) => map.iter().try_for_each(|(key, item)| {
                pools.lend(key, |key| pools.lend(item, |item| visit(key, item)))
            }),
            _ => ControlFlow::Continue(()),
        }
    }
}
