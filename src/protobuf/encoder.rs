//! Writes fields with no buffer: whatever has a length is measured first, then written.

use core::fmt;

use super::grammar::{BYTES, FIXED32, FIXED64, VARINT};
use crate::invariant::Bounded;
use crate::wire::output::{Output, encoder_methods};
use crate::wire::{self, to_offset};
use crate::{Error, Sink};

/// Writes the fields of one outermost message to a [`Sink`].
#[derive(Debug)]
pub struct Encoder<S> {
    pub(crate) out: Output<S>,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self { out: Output::new(sink) }
    }

    encoder_methods!(out);

    /// Writes all the fields that `describe` gives, or none. Together they count as one frame.
    ///
    /// `describe` runs more than once, and must give the same fields each time.
    pub fn write_fields(&mut self, describe: impl Fn(&mut Fields<'_>)) -> Result<(), Error> {
        let len = self.out.within_limit(Fields::measure(&describe))?;
        self.out.write(len, |sink| {
            describe(&mut Fields { sink: Some(sink), len: 0 });
            Ok(())
        })
    }
}

/// Takes the fields of a message, each by its number. Zeros are written like any other value.
pub struct Fields<'a> {
    /// `None` while measuring.
    sink: Option<&'a mut dyn Sink>,
    len: usize,
}

impl Fields<'_> {
    /// Writes a `uint64`, `uint32` or enum field.
    pub fn uint64(&mut self, number: u32, value: u64) {
        self.key(number, VARINT);
        self.varint(value);
    }

    /// Writes an `int64` or `int32` field. A negative value takes ten bytes.
    pub fn int64(&mut self, number: u32, value: i64) {
        self.uint64(number, value.cast_unsigned());
    }

    /// Writes a `bool` field.
    pub fn bool(&mut self, number: u32, value: bool) {
        self.uint64(number, value.into());
    }

    /// Writes a `fixed64` field.
    pub fn fixed64(&mut self, number: u32, value: u64) {
        self.key(number, FIXED64);
        self.put(&value.to_le_bytes());
    }

    /// Writes a `fixed32` field.
    pub fn fixed32(&mut self, number: u32, value: u32) {
        self.key(number, FIXED32);
        self.put(&value.to_le_bytes());
    }

    /// Writes a `double` field.
    pub fn double(&mut self, number: u32, value: f64) {
        self.fixed64(number, value.to_bits());
    }

    /// Writes a `bytes` or `string` field.
    pub fn bytes(&mut self, number: u32, value: impl AsRef<[u8]>) {
        self.message(number, |body| body.put(value.as_ref()));
    }

    /// Writes a nested message. `describe` runs once more for each message around it.
    pub fn message(&mut self, number: u32, describe: impl Fn(&mut Fields<'_>)) {
        let len = Fields::measure(&describe);
        self.key(number, BYTES);
        self.varint(to_offset(len));
        match self.sink {
            Some(_) => describe(self),
            None => self.len = self.len.saturating_add(len),
        }
    }

    /// Writes a repeated unsigned field, packed if it has more than two values.
    pub fn uint64s(&mut self, number: u32, values: impl IntoIterator<Item = u64, IntoIter: Clone>) {
        let values = values.into_iter();
        if values.clone().nth(2).is_some() {
            self.message(number, |run| values.clone().for_each(|value| run.varint(value)));
        } else {
            values.for_each(|value| self.uint64(number, value));
        }
    }

    /// Writes a repeated signed field, packed if it has more than two values.
    pub fn int64s(&mut self, number: u32, values: impl IntoIterator<Item = i64, IntoIter: Clone>) {
        self.uint64s(number, values.into_iter().map(i64::cast_unsigned));
    }

    fn measure(describe: &impl Fn(&mut Fields<'_>)) -> usize {
        let mut fields = Fields { sink: None, len: 0 };
        describe(&mut fields);
        fields.len
    }

    #[inline]
    fn key(&mut self, number: u32, wire_type: u64) {
        self.varint(u64::from(number) << 3 | wire_type);
    }

    #[inline]
    pub(crate) fn varint(&mut self, value: u64) {
        match &mut self.sink {
            Some(sink) => wire::write::varint(*sink, value),
            None => {
                let bits = u64::BITS.minus((value | 1).leading_zeros());
                self.len = self.len.saturating_add(wire::to_len(bits.div_ceil(7)));
            }
        }
    }

    #[inline]
    pub(crate) fn put(&mut self, bytes: &[u8]) {
        match &mut self.sink {
            Some(sink) => sink.put(bytes),
            None => self.len = self.len.saturating_add(bytes.len()),
        }
    }
}

impl fmt::Debug for Fields<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fields").finish_non_exhaustive()
    }
}
