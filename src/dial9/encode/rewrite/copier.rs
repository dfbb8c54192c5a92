//! Copies events, each after the frames that it depends on and no others.

use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};

use nom::Parser;

use super::addresses::Addresses;
use super::buffer::Buffer;
use super::edit::Edit;
use crate::dial9::encode::frames::State;
use crate::dial9::encode::layout::Layout;
use crate::dial9::encode::{Arg, FrameEncoder};
use crate::dial9::grammar::{self, Shape};
use crate::dial9::storage::Part;
use crate::dial9::view::{Event, Field, Frame, FrameKind, Value};
use crate::dial9::vocabulary::{Declared, FieldType, StackId, StringId, TypeId};
use crate::invariant::{Assumed, Bounded};
use crate::wire::{clip, offset_in};
use crate::{Error, ErrorKind, Resource, Sink};

/// Kept values keep their pool ids. New ones count up from here, far from where writers count and
/// from the ids that they use for none.
const FIRST_NEW_ID: u32 = 0x7ace_0000;

/// What a new value takes beside its content, in a B-tree whose nodes are half empty.
const NEW_VALUE_SIZE: usize = 64;

/// Decides on each value of an event.
pub(super) type Editor<'f, 'e, 'v> = &'f mut dyn FnMut(Field<'e>, Value<'e>) -> Edit<'v>;

/// Shadows a trace that is being decoded. A batch from which nothing is copied leaves no mark.
#[derive(Debug)]
pub(super) struct Copier<S> {
    pub(super) frames: FrameEncoder<S>,
    /// What the output's batch has of the input's.
    written: Written,
    /// Whether the output's batch has definitions that the next event must not see.
    is_header_due: bool,
    /// How many batches have ended.
    pub(super) batches: u64,
}

#[derive(Debug, Default)]
struct Written {
    types: BTreeSet<TypeId>,
    strings: BTreeSet<u32>,
    stacks: BTreeSet<u32>,
    new: NewValues,
    /// How many ids from [`FIRST_NEW_ID`] on have been given out or passed over.
    new_ids: u32,
}

/// The ids of the pooled values that edits have made.
#[derive(Debug, Default)]
struct NewValues {
    strings: BTreeMap<Box<str>, u32>,
    stacks: BTreeMap<Box<[u64]>, u32>,
    memory: usize,
}

impl Written {
    fn pool(&mut self, pool: Part) -> &mut BTreeSet<u32> {
        if pool == Part::Strings { &mut self.strings } else { &mut self.stacks }
    }

    fn is_new_id(&self, id: u32) -> bool {
        id.checked_sub(FIRST_NEW_ID).is_some_and(|nth| nth < self.new_ids)
    }

    /// An id that the input defines again is written again when it is next used.
    fn forget(&mut self, pool: Part, id: u32) {
        self.pool(pool).remove(&id);
        if self.is_new_id(id) {
            self.new = NewValues::default();
        }
    }
}

impl<S: Sink> Copier<S> {
    pub(super) fn new(sink: S) -> Self {
        Self {
            frames: FrameEncoder::new(sink),
            written: Written::default(),
            is_header_due: false,
            batches: 0,
        }
    }

    /// Takes note of a frame of the input. It must see all but the events.
    pub(super) fn observe(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        match frame.kind() {
            FrameKind::Header => self.end_batch(),
            FrameKind::StringPool(pool) if !self.written.types.is_empty() => {
                pool.iter().for_each(|(id, _)| self.written.forget(Part::Strings, id.0));
            }
            FrameKind::StackPool(pool) if !self.written.types.is_empty() => {
                pool.iter().for_each(|(id, _)| self.written.forget(Part::Stacks, id.0));
            }
            FrameKind::Annotations(annotations) => {
                let id = annotations.type_id().try_into().map(TypeId);
                if id.is_ok_and(|id| self.written.types.contains(&id)) {
                    return self.frames.emit(|out| out.put(frame.bytes()));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Has the next event begin a batch, in which all that it depends on is written again.
    pub(super) fn end_batch(&mut self) {
        if !self.written.types.is_empty() {
            (self.written, self.is_header_due) = (Written::default(), true);
            self.batches = self.batches.plus(1);
        }
    }

    /// Has `write` define the type `id`, unless the batch has it.
    pub(super) fn define_type(
        &mut self,
        id: TypeId,
        write: impl FnOnce(&mut FrameEncoder<S>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.is_header_due {
            self.frames.write_header()?;
            self.is_header_due = false;
        }
        if !self.written.types.contains(&id) {
            write(&mut self.frames)?;
            self.written.types.insert(id);
        }
        Ok(())
    }

    /// Copies an event, and tells `addresses` of each stack that this adds to the output. If there
    /// is an `editor`, the values are put together in `scratch`.
    pub(super) fn copy<'e>(
        &mut self,
        event: &Event<'e>,
        editor: Option<Editor<'_, 'e, '_>>,
        scratch: &mut Buffer,
        mut addresses: Option<&mut Addresses>,
    ) -> Result<(), Error> {
        self.define_type(event.schema.type_id(), |frames| frames.copy_schema(&event.schema))?;
        let mut undefined = None;
        let values = if let Some(editor) = editor {
            scratch.bytes.clear();
            let mut rest = event.value_bytes();
            for (field, value) in event.fields() {
                let before = rest;
                rest = skip_value(before, field.declared()).assumed_or(&[]);
                let edit = editor(field, value);
                if let Some(arg) = self.frames.report(edit.replacement(value))? {
                    let arg = self.define_new(event, field, arg, &mut addresses)?;
                    self.append(scratch, |out| out.field(field.declared(), &arg))?;
                } else {
                    self.define_kept(event, value, &mut addresses, &mut undefined)?;
                    self.append(scratch, |out| out.put(clip(before, offset_in(before, rest))))?;
                }
            }
            &scratch.bytes
        } else {
            for value in event.values() {
                self.define_kept(event, value, &mut addresses, &mut undefined)?;
            }
            event.value_bytes()
        };
        // An id that the input leaves undefined must not come to stand for a new value.
        if undefined.is_some_and(|id| self.written.is_new_id(id)) {
            return self.frames.report(Err(ErrorKind::Unrepresentable));
        }
        self.frames.copy_event_with(event, values)
    }

    fn append(&self, scratch: &mut Buffer, value: impl Fn(&mut Layout<'_>)) -> Result<(), Error> {
        let mut state = State { started: true, ..self.frames.state };
        scratch.most = state.limits.max_frame_len();
        let too_large =
            |kind| if kind == ErrorKind::SinkFull { ErrorKind::FrameTooLarge } else { kind };
        self.frames.report(state.emit(scratch, &value).map_err(too_large))
    }

    /// Writes the pool entries of a value that is kept. `undefined` is lowered to any id from
    /// [`FIRST_NEW_ID`] on that has none.
    #[inline]
    fn define_kept(
        &mut self,
        event: &Event<'_>,
        value: Value<'_>,
        addresses: &mut Option<&mut Addresses>,
        undefined: &mut Option<u32>,
    ) -> Result<(), Error> {
        for value in value.walk() {
            let entry = value.pool_entry();
            match entry {
                Some((pool, id, Some(_))) if self.written.pool(pool).contains(&id) => continue,
                // The output would lose what the id stands for.
                Some((_, _, None)) if !event.pools.keeps_pools => {
                    return self.frames.report(Err(ErrorKind::Unrepresentable));
                }
                Some((_, id @ FIRST_NEW_ID.., None)) => {
                    *undefined = Some(undefined.unwrap_or(id).min(id))
                }
                _ => {}
            }
            if let (Some(stack), Some(addresses)) = (value.as_stack(), addresses.as_mut()) {
                self.frames.report(addresses.note_use(stack.iter()))?;
            }
            match value {
                Value::PooledString(id, Some(text)) => {
                    self.frames.write_string_pool(&[(id, text)])?
                }
                Value::PooledStack(id, Some(stack)) => self.frames.copy_stack(id, &stack)?,
                _ => continue,
            }
            entry.inspect(|&(pool, id, _)| _ = self.written.pool(pool).insert(id));
        }
        Ok(())
    }

    /// What to write for a new value. For a pooled field that is an id, whose entry this writes.
    fn define_new<'v>(
        &mut self,
        event: &Event<'_>,
        field: Field<'_>,
        arg: Arg<'v>,
        addresses: &mut Option<&mut Addresses>,
    ) -> Result<Arg<'v>, Error> {
        if let (Arg::Stack(stack), Some(addresses)) = (arg, addresses) {
            self.frames.report(addresses.note_use(stack.iter().copied()))?;
        }
        Ok(match (field.field_type(), arg) {
            (FieldType::PooledString, Arg::String(text)) => {
                if let Some(&id) = self.written.new.strings.get(text) {
                    return Ok(Arg::PooledString(StringId(id)));
                }
                let id = self.new_id(event, Part::Strings, text.len())?;
                self.frames.write_string_pool(&[(StringId(id), text.into())])?;
                self.written.new.strings.insert(text.into(), id);
                Arg::PooledString(StringId(id))
            }
            (FieldType::PooledStack, Arg::Stack(stack)) => {
                if let Some(&id) = self.written.new.stacks.get(stack) {
                    return Ok(Arg::PooledStack(StackId(id)));
                }
                let id = self.new_id(event, Part::Stacks, size_of_val(stack))?;
                self.frames.write_stack_pool(&[(StackId(id), stack)])?;
                self.written.new.stacks.insert(stack.into(), id);
                Arg::PooledStack(StackId(id))
            }
            _ => arg,
        })
    }

    /// An id that the input does not define, for a new value of `len` bytes.
    fn new_id(&mut self, event: &Event<'_>, pool: Part, len: usize) -> Result<u32, Error> {
        let full = Err(ErrorKind::StorageFull(Resource::Heap));
        let memory = self.written.new.memory.saturating_add(len).saturating_add(NEW_VALUE_SIZE);
        if memory > self.frames.state.limits.max_storage() {
            return self.frames.report(full);
        }
        self.written.new.memory = memory;
        while let Some(id) = FIRST_NEW_ID.checked_add(self.written.new_ids) {
            self.written.new_ids = self.written.new_ids.plus(1);
            if event.pools.resolve(pool, id).is_none() && !self.written.pool(pool).contains(&id) {
                return Ok(id);
            }
        }
        self.frames.report(full)
    }
}

/// What follows the value that begins `input`, which has been checked.
fn skip_value(input: &[u8], declared: Declared) -> Option<&[u8]> {
    let (mut rest, mut token) = grammar::value(input, declared).ok()?;
    let mut elements_left = 0u32;
    loop {
        match token.shape() {
            Shape::Scalar | Shape::Bytes(_) => {}
            Shape::Elements(count) => elements_left = elements_left.plus(count),
            Shape::Strings(count) => {
                for _ in 0..count {
                    (rest, _) = grammar::text32().parse(rest).ok()?;
                }
            }
        }
        let Some(left) = elements_left.checked_sub(1) else { return Some(rest) };
        elements_left = left;
        (rest, token) = grammar::element(rest).ok()?;
    }
}
