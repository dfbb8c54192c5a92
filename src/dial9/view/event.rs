//! One event.

use super::{Field, Schema, Value};
use crate::Text;
use crate::dial9::storage::{FieldSlot, Storage};
use crate::invariant::Assumed;

/// An event that was checked whole. Its values borrow from the input and the decoder.
///
/// `Display` gives one line with all text escaped.
#[derive(Clone, Copy)]
pub struct Event<'a> {
    pub(crate) schema: Schema<'a>,
    /// A decoder keeps them with the schemas. An owned event does not, as it shares its schema.
    pub(crate) pools: &'a Storage<'a>,
    pub(crate) bytes: &'a [u8],
    pub(crate) offset: u64,
    pub(crate) timestamp: Option<u64>,
}

impl<'a> Event<'a> {
    /// The event's type.
    #[inline]
    pub fn schema(&self) -> Schema<'a> {
        self.schema
    }

    /// The name of the event's type.
    #[inline]
    pub fn name(&self) -> Text<'a> {
        self.schema.name()
    }

    /// Nanoseconds on the trace's clock, if the type has timestamps.
    #[inline]
    pub fn timestamp_ns(&self) -> Option<u64> {
        self.timestamp
    }

    /// Where the event's frame begins in the stream.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The values, in the order of the schema's fields.
    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'a>> + Clone + use<'a> {
        let event = *self;
        self.schema.fields.iter().map(
            #[inline(always)]
            move |slot| event.read(FieldSlot::of(slot)),
        )
    }

    /// Each field with its value.
    #[inline]
    pub fn fields(
        &self,
    ) -> impl ExactSizeIterator<Item = (Field<'a>, Value<'a>)> + Clone + use<'a> {
        self.schema.fields().zip(self.values())
    }

    /// The value at `position`, in constant time.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    #[cfg_attr(not(target_pointer_width = "64"), inline)]
    pub fn value(&self, position: usize) -> Option<Value<'a>> {
        self.schema.fields.get(position).map(|slot| self.read(FieldSlot::of(slot)))
    }

    /// The value of the first field with this name.
    #[inline]
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.value(self.schema.position(name)?)
    }

    /// How many bytes its pooled values stand for, at any depth. An entry counts each time that it
    /// is named, so this can be far more than the whole trace has.
    pub fn pooled_len(&self) -> usize {
        self.values().map(|value| value.pooled_len()).fold(0, usize::saturating_add)
    }

    /// The frame from its first value on.
    pub(crate) fn value_bytes(&self) -> &'a [u8] {
        self.bytes.get(if self.timestamp.is_some() { 6 } else { 3 }..).assumed_or(&[])
    }

    #[inline(always)]
    pub(crate) fn read(&self, field: FieldSlot<'_>) -> Value<'a> {
        Value::new(field.value(), self.bytes, self.pools)
    }
}
