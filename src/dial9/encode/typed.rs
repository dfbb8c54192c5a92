//! Events that are Rust structs, written with no detour through [`Arg`](super::Arg).

use super::field_value::{FieldValue, Poolable, Values};
use super::layout::EventHead;
use super::{Encoder, FieldDef, SchemaDef};

use crate::invariant::{Assumed, Bounded};
use crate::sink::SinkError;
use crate::wire::measure::Measure;
use crate::wire::{self, to_offset};
use crate::{Error, ErrorKind, Sink};

/// A struct that can be written as an event. Derive it with [`Event`](macro@crate::dial9::Event).
///
/// | Rust | Field type |
/// |---|---|
/// | `u8`, `u16`, `u32`, `bool` | `U8`, `U16`, `U32`, `Bool` |
/// | `u64`, `usize` | `Varint` |
/// | `i8` to `i64`; `f32`, `f64` | `I64`; `F64` |
/// | `&str`, or a heapless or heap `String` | `String`, or `PooledString` under `#[event(pooled)]` |
/// | a slice, array or `Vec` of `u8` | `Bytes` |
/// | a slice, array or `Vec` of `u64` | `Stack`, or `PooledStack` under `#[event(pooled)]` |
/// | a slice, array or `Vec` of pairs of strings | `StringMap` |
/// | a slice, array or `Vec` of strings | `List` of `String` |
/// | `Duration` | `Varint` of nanoseconds, with the unit `ns`; it stops at `u64::MAX`, which is 584 years |
/// | `IpAddr`, `Ipv4Addr`, `Ipv6Addr` | `String`, as `Display` gives it |
/// | [`StringId`](crate::dial9::StringId), [`StackId`](crate::dial9::StackId) | `PooledString`, `PooledStack` |
/// | `Option` of any of these | the same, optional |
///
/// ```
/// use tracewire::dial9::{Decoder, Encoder, Event, FixedStorage};
///
/// #[derive(Event)]
/// struct Request<'a> {
///     #[event(timestamp)]
///     at: u64,
///     #[event(pooled)]
///     route: &'a str,
///     #[event(unit = "us", kind = "gauge")]
///     latency: Option<u32>,
/// }
///
/// let mut storage = FixedStorage::<8, 4, 0, 64, 0>::new();
/// let mut encoder = Encoder::new(tracewire::heapless::Vec::<u8, 256>::new(), &mut storage);
/// encoder.write(&Request { at: 7, route: "/", latency: Some(120) })?;
///
/// let trace = encoder.into_sink();
/// let mut decoder = Decoder::new(&trace, &mut storage);
/// assert_eq!(decoder.next_event()?.unwrap().to_string(), r#""Request" @7 "route"="/" "latency"=120"#);
/// # Ok::<(), tracewire::Error>(())
/// ```
///
/// A field of any other type does not compile, and nor does pooling a number:
///
/// ```compile_fail,E0277
/// #[derive(tracewire::dial9::Event)]
/// struct Wide { id: u128 }
/// ```
///
/// ```compile_fail,E0277
/// #[derive(tracewire::dial9::Event)]
/// struct Pooled { #[event(pooled)] id: u32 }
/// ```
///
/// A `Duration` cannot be given another unit:
///
/// ```compile_fail,E0080
/// #[derive(tracewire::dial9::Event)]
/// struct Slow { #[event(unit = "ms")] took: core::time::Duration }
/// ```
pub trait Encode {
    /// The struct's event type.
    const SCHEMA: SchemaDef<'static>;

    /// Writes the event, after whatever it needs in the pools.
    fn encode<S: Sink>(&self, encoder: &mut Encoder<'_, S>) -> Result<(), Error>;
}

impl<S: Sink> Encoder<'_, S> {
    /// Writes a struct as an event, with the guarantees of [`write_event`](Self::write_event).
    #[inline]
    pub fn write(&mut self, event: &impl Encode) -> Result<(), Error> {
        event.encode(self)
    }
}

/// The definition of a field that holds a `T`.
pub const fn field<T: FieldValue + ?Sized>(name: &'static str) -> FieldDef<'static> {
    let field = FieldDef::new(name, T::TYPE);
    if T::OPTIONAL { field.optional() } else { field }
}

/// The definition of a field that holds the id of a `T`.
pub const fn pooled_field<T: Poolable + ?Sized>(name: &'static str) -> FieldDef<'static> {
    field::<T::Id>(name)
}

/// The annotations of a field that holds a `T`, worked out at compile time. `all` is
/// `("unit", "ns")` and then those that its attributes give.
pub const fn annotations<T: FieldValue + ?Sized>(
    all: &'static [(&'static str, &'static str)],
    has_unit: bool,
) -> &'static [(&'static str, &'static str)] {
    assert!(!(T::IS_DURATION && has_unit), "a `Duration` is in nanoseconds, and takes no `unit`");
    match all {
        [_, given @ ..] if !T::IS_DURATION => given,
        _ => all,
    }
}

/// Writes an event. The derive makes `schema` and `values` from the same fields, so they agree.
#[inline]
pub fn write<S: Sink, V: Values>(
    encoder: &mut Encoder<'_, S>,
    schema: &'static SchemaDef<'static>,
    timestamp: Option<u64>,
    values: V,
) -> Result<(), Error> {
    let outcome = encoder.type_id(schema).and_then(|type_id| {
        let (state, sink) = (&mut encoder.frames.state, &mut encoder.frames.sink);
        if values.has_list() && state.limits.max_depth() == 0 {
            return Err(ErrorKind::TooDeep);
        }
        let head = EventHead::new(type_id, timestamp, state.time);
        let max_len = state.limits.max_frame_len().plus(head.reset_len());
        let mut reserve = |len| {
            if len > max_len { Err(ErrorKind::FrameTooLarge) } else { Ok(sink.reserve(len)?) }
        };

        // An event that is sure to be short is put together on the stack, in one pass.
        let len = if V::MAX_LEN <= STAGE_LEN - EventHead::MAX_LEN {
            let mut stage = Stage { bytes: [0; STAGE_LEN], len: 0 };
            put_event(head, &values, &mut stage);
            reserve(stage.len)?;
            sink.put(stage.bytes.get(..stage.len).assumed_or(&[]));
            stage.len
        } else {
            let mut measure = Measure(0);
            put_event(head, &values, &mut measure);
            reserve(measure.0)?;
            put_event(head, &values, sink);
            measure.0
        };
        sink.commit()?;
        (state.offset, state.time) =
            (state.offset.plus(to_offset(len)), timestamp.unwrap_or(state.time));
        Ok(())
    });
    encoder.frames.report(outcome)
}

const STAGE_LEN: usize = 96;

#[inline(always)]
fn put_event(head: EventHead, values: &impl Values, sink: &mut impl Sink) {
    head.put(
        #[inline(always)]
        |bytes| sink.put(bytes),
    );
    values.put(sink);
}

struct Stage {
    bytes: [u8; STAGE_LEN],
    len: usize,
}

impl Sink for Stage {
    fn reserve(&mut self, _: usize) -> Result<(), SinkError> {
        Ok(())
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        let end = self.len.plus(bytes.len());
        if let Some(room) = self.bytes.get_mut(self.len..end).assumed() {
            wire::copy(room, bytes);
        }
        self.len = end;
    }
}
