//! Reads the fields of a message in place.

use super::grammar::{self, Value};
use crate::invariant::{Assumed, Bounded};
use crate::wire::read::{Parsed, Stop, fail, needed_len};
use crate::wire::to_offset;
use crate::{Error, ErrorKind, Limits, ProtobufErrorKind};

/// Reads the fields of one message.
///
/// A frame is a field of the outermost message: limits apply to it, and errors give its offset.
#[derive(Clone, Copy, Debug)]
pub struct Decoder<'a> {
    rest: &'a [u8],
    offset: u64,
    /// `None` inside a frame, where the end of the bytes is no cut.
    max_frame_len: Option<usize>,
}

impl<'a> Decoder<'a> {
    /// A decoder at the first field of `input`.
    #[inline]
    pub const fn new(input: &'a [u8]) -> Self {
        Self { rest: input, offset: 0, max_frame_len: Some(Limits::new().max_frame_len()) }
    }

    /// Replaces the default limits.
    #[inline]
    #[must_use]
    pub const fn with_limits(self, limits: Limits) -> Self {
        Self { max_frame_len: Some(limits.max_frame_len()), ..self }
    }

    /// Where the next frame begins, or in a nested message where its own frame does.
    #[inline]
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// Goes on in `input`, which holds the stream from [`offset`](Self::offset) onwards.
    #[inline]
    #[must_use]
    pub const fn resume(self, input: &[u8]) -> Decoder<'_> {
        Decoder { rest: input, offset: self.offset, max_frame_len: self.max_frame_len }
    }

    /// The next field, or `None` after the last. An error repeats.
    #[inline(always)]
    pub fn next_field(&mut self) -> Result<Option<Field<'a>>, Error> {
        if self.rest.is_empty() {
            return Ok(None);
        }
        let offset = self.offset;
        let Ok((rest, (number, value))) = grammar::field(self.rest) else {
            return Err(error_of(grammar::field, self.rest, offset, self.max_frame_len));
        };
        if let Some(max_frame_len) = self.max_frame_len {
            let len = self.rest.len().minus(rest.len());
            if len > max_frame_len {
                return Err(
                    Error::new(ErrorKind::FrameTooLarge, offset).with_excess(len, max_frame_len)
                );
            }
            self.offset = offset.saturating_add(to_offset(len));
        }
        self.rest = rest;
        Ok(Some(Field { number, value, offset }))
    }

    /// This decoder, moved on to the frame that begins at `offset`.
    #[cfg(feature = "pprof")]
    #[inline]
    pub(crate) fn seek(self, offset: u64) -> Option<Self> {
        let rest = self.rest.get(crate::wire::to_len(offset.checked_sub(self.offset)?)..)?;
        Some(Self { rest, offset, ..self })
    }
}

/// Why `parse` stops in `input`. It is run again here, so that sound input need not carry the cause
/// along. Only a frame, which has a `max_frame_len`, can be cut short.
#[cold]
fn error_of<'a, T>(
    parse: fn(&'a [u8]) -> Parsed<'a, T>,
    input: &'a [u8],
    offset: u64,
    max_frame_len: Option<usize>,
) -> Error {
    let stop = parse(input).err().assumed_or(fail(ErrorKind::Internal));
    let kind = match (stop, max_frame_len) {
        (Stop::Error(fault) | Stop::Failure(fault), _) => fault.kind,
        (Stop::Incomplete(_), None) => ErrorKind::Protobuf(ProtobufErrorKind::LengthOverrun),
        (Stop::Incomplete(more), Some(max)) if needed_len(input, more) > max => {
            let len = needed_len(input, more);
            return Error::new(ErrorKind::FrameTooLarge, offset).with_excess(len, max);
        }
        (Stop::Incomplete(_), Some(_)) => ErrorKind::Truncated,
    };
    Error::new(kind, offset)
}

/// One field. Its typed accessors fail with [`ProtobufErrorKind::WireTypeMismatch`](crate::ProtobufErrorKind::WireTypeMismatch) on another wire type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field<'a> {
    number: u64,
    value: Value<'a>,
    offset: u64,
}

impl<'a> Field<'a> {
    /// The field's number. Zero and numbers past protobuf's range are let through, as unknown.
    #[inline]
    pub const fn number(&self) -> u64 {
        self.number
    }

    /// The value, whatever its wire type.
    #[inline]
    pub const fn value(&self) -> Value<'a> {
        self.value
    }

    /// Where the frame that holds this field begins.
    #[inline]
    pub const fn offset(&self) -> u64 {
        self.offset
    }

    /// The value of a `uint64`, `uint32` or enum field.
    #[inline]
    pub const fn uint64(&self) -> Result<u64, Error> {
        if let Value::Varint(value) = self.value { Ok(value) } else { Err(self.mismatch()) }
    }

    /// The value of an `int64` or `int32` field.
    #[inline]
    pub fn int64(&self) -> Result<i64, Error> {
        self.uint64().map(u64::cast_signed)
    }

    /// The value of a `bool` field: true unless zero.
    #[inline]
    pub fn bool(&self) -> Result<bool, Error> {
        self.uint64().map(|value| value != 0)
    }

    /// The value of a `double` field.
    #[inline]
    pub const fn double(&self) -> Result<f64, Error> {
        match self.value {
            Value::Fixed64(bits) => Ok(f64::from_bits(bits)),
            _ => Err(self.mismatch()),
        }
    }

    /// The value of a `bytes` or `string` field.
    #[inline]
    pub const fn bytes(&self) -> Result<&'a [u8], Error> {
        if let Value::Bytes(bytes) = self.value { Ok(bytes) } else { Err(self.mismatch()) }
    }

    /// A decoder over the fields of a nested message.
    #[inline]
    pub fn message(&self) -> Result<Decoder<'a>, Error> {
        self.bytes().map(|rest| Decoder { rest, offset: self.offset, max_frame_len: None })
    }

    /// What this field adds to a repeated integer field: one value, or a packed run.
    pub fn varints(&self) -> Result<Varints<'a>, Error> {
        self.try_for_each_varint(|_| Ok(()))?;
        Ok(Varints::of(self.value))
    }

    /// Checks and visits the values of [`varints`](Self::varints) in one pass.
    #[inline(always)]
    pub(crate) fn try_for_each_varint(
        &self,
        mut visit: impl FnMut(u64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let Value::Bytes(mut run) = self.value else { return visit(self.uint64()?) };
        while !run.is_empty() {
            let Ok((rest, value)) = grammar::packed_varint(run) else {
                return Err(error_of(grammar::packed_varint, run, self.offset, None));
            };
            run = rest;
            visit(value)?;
        }
        Ok(())
    }

    #[inline]
    pub(crate) const fn error(&self, kind: ErrorKind) -> Error {
        Error::new(kind, self.offset)
    }

    #[inline]
    const fn mismatch(&self) -> Error {
        self.error(ErrorKind::Protobuf(ProtobufErrorKind::WireTypeMismatch))
            .with_detail(self.number)
    }
}

/// The integers of one field, packed or not. See [`Field::varints`].
#[derive(Clone, Debug, Default)]
pub struct Varints<'a> {
    run: &'a [u8],
    single: Option<u64>,
}

impl<'a> Varints<'a> {
    #[inline]
    pub(super) fn of(value: Value<'a>) -> Self {
        match value {
            Value::Varint(value) => Self { run: &[], single: Some(value) },
            Value::Bytes(run) => Self { run, single: None },
            Value::Fixed64(_) | Value::Fixed32(_) => Self::default(),
        }
    }
}

impl Iterator for Varints<'_> {
    type Item = u64;

    #[inline(always)]
    fn next(&mut self) -> Option<u64> {
        let Ok((rest, value)) = grammar::packed_varint(self.run) else { return self.single.take() };
        self.run = rest;
        Some(value)
    }

    #[inline]
    fn fold<B, F: FnMut(B, u64) -> B>(mut self, mut folded: B, mut visit: F) -> B {
        while let Ok((rest, value)) = grammar::packed_varint(self.run) {
            (self.run, folded) = (rest, visit(folded, value));
        }
        self.single.into_iter().fold(folded, visit)
    }
}
