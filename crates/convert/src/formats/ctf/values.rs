//! From CTF's values to the model's.

use std::ops::ControlFlow;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use tracewire::CtfErrorKind;
use tracewire::ctf::{self, Item, Packet};

use crate::formats::Options;
use crate::model::{Charge, Error, Items, Value};

/// Puts what nests together. It recurses only as deep as types may nest.
pub(super) struct Builder<'a, 'c> {
    arena: &'a Bump,
    charge: &'c mut Charge,
    /// How many values lie inside others.
    count: usize,
}

impl<'a, 'c> Builder<'a, 'c> {
    pub(super) fn new(arena: &'a Bump, charge: &'c mut Charge) -> Self {
        Self { arena, charge, count: 0 }
    }

    /// Shows `take` each field and its value, up to the end of what holds them.
    #[inline(always)]
    pub(super) fn members(
        &mut self,
        items: &mut ctf::Items<'a>,
        mut take: impl FnMut(ctf::Field<'a>, Value<'a>),
    ) -> Result<(), Error> {
        while let Some(Item { field, value }) = items.next() {
            take(
                field,
                match value {
                    ctf::Value::Unsigned(number) => Value::UInt(number),
                    ctf::Value::Signed(number) => Value::Int(number),
                    ctf::Value::F32(number) => Value::F32(number),
                    ctf::Value::F64(number) => Value::F64(number),
                    ctf::Value::Text(text) => Value::Text(text.into()),
                    ctf::Value::Bytes(bytes) => Value::Bytes(bytes),
                    ctf::Value::Array(len) => {
                        self.list(items, len.try_into().unwrap_or(usize::MAX))?
                    }
                    ctf::Value::Struct => self.object(items, field.members().count())?,
                    ctf::Value::Variant => self.object(items, 1)?,
                    ctf::Value::End => break,
                },
            );
        }
        Ok(())
    }

    #[inline(never)]
    fn list(&mut self, items: &mut ctf::Items<'a>, len: usize) -> Result<Value<'a>, Error> {
        let mut elements = self.room(len)?;
        self.members(items, |_, value| elements.push(value))?;
        Ok(Value::List(self.arena.alloc(elements.into_bump_slice())))
    }

    #[inline(never)]
    fn object(&mut self, items: &mut ctf::Items<'a>, len: usize) -> Result<Value<'a>, Error> {
        let mut members = self.room(len)?;
        self.members(items, |field, value| members.push((field.name(), value)))?;
        Ok(Value::Object(self.arena.alloc(members.into_bump_slice())))
    }

    fn room<T>(&mut self, len: usize) -> Result<ArenaVec<'a, T>, Error> {
        self.count = self.count.saturating_add(len).saturating_add(1);
        self.charge.raise_to(self.count.saturating_mul(Charge::size_of::<(&str, Value<'_>)>()))?;
        Ok(ArenaVec::with_capacity_in(len, self.arena))
    }
}

/// What a packet says of all its events.
#[derive(Default)]
pub(super) struct PacketContext {
    members: Vec<(String, Owned)>,
    pub(super) cpu: Option<u32>,
}

impl PacketContext {
    pub(super) fn of(packet: &Packet<'_>, options: &Options) -> Result<Self, Error> {
        // Each event repeats it, however short the event is.
        let size = |item: Item<'_>| match item.value {
            ctf::Value::Text(text) => 1 + text.as_bytes().len() / 16,
            ctf::Value::Bytes(bytes) => 1 + bytes.len() / 16,
            _ => 1,
        };
        if packet.context().map(size).sum::<usize>() > options.limits().max_expansion() {
            let message = format!(
                "at byte {}: a packet's context has more values than the limit allows",
                packet.offset()
            );
            return Err(Error::of_kind(
                tracewire::ErrorKind::Ctf(CtfErrorKind::TooMuchWork),
                message,
            ));
        }
        let (arena, mut charge, mut context) =
            (Bump::new(), options.budget().charge("the event's values"), Self::default());
        Builder::new(&arena, &mut charge).members(&mut packet.context(), |field, value| {
            if field.name() == "cpu_id" {
                context.cpu = value.as_u64().and_then(|cpu| cpu.try_into().ok());
            }
            context.members.extend(
                (!field.is_structural()).then(|| (field.name().to_owned(), Owned::of(value))),
            );
        })?;
        Ok(context)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.members.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value<'_>> {
        self.members.iter().map(|(_, value)| value.get())
    }
}

enum Owned {
    Number(Value<'static>),
    Text(String),
    Bytes(Vec<u8>),
    List(Entries),
    Object(Entries),
}

struct Entries(Vec<(Owned, Owned)>);

impl Owned {
    fn of(value: Value<'_>) -> Self {
        let entries = |items: &dyn Items| {
            let mut entries = Vec::new();
            _ = items.walk(&mut |key, value| {
                entries.push((Self::of(key), Self::of(value)));
                ControlFlow::Continue(())
            });
            Entries(entries)
        };
        match value {
            Value::UInt(number) => Self::Number(Value::UInt(number)),
            Value::Int(number) => Self::Number(Value::Int(number)),
            Value::F32(number) => Self::Number(Value::F32(number)),
            Value::F64(number) => Self::Number(Value::F64(number)),
            Value::Text(text) => Self::Text(text.to_str().into()),
            Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            Value::List(items) => Self::List(entries(items)),
            Value::Object(items) => Self::Object(entries(items)),
            _ => Self::Number(Value::Null),
        }
    }

    #[inline]
    fn get(&self) -> Value<'_> {
        match self {
            Self::Number(number) => *number,
            Self::Text(text) => text.as_str().into(),
            Self::Bytes(bytes) => Value::Bytes(bytes),
            Self::List(entries) => Value::List(entries),
            Self::Object(entries) => Value::Object(entries),
        }
    }
}

impl Items for Entries {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn walk(
        &self,
        visit: &mut dyn FnMut(Value<'_>, Value<'_>) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.0.iter().try_for_each(|(key, value)| visit(key.get(), value.get()))
    }
}
