//! A column of numbers that is quick to add to.

use std::mem;

use arrow_array::{ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::NullBufferBuilder;

/// Arrow's own builder keeps account of nulls at each value, which takes longer than storing that.
pub(super) struct Numbers<T: ArrowPrimitiveType> {
    values: Vec<T::Native>,
    /// It reaches only to the last null.
    nulls: NullBufferBuilder,
}

impl<T: ArrowPrimitiveType> Numbers<T> {
    pub(super) fn new() -> Self {
        Self { values: Vec::new(), nulls: NullBufferBuilder::new(0) }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, value: T::Native) {
        self.values.push(value);
    }

    pub(super) fn push_null(&mut self) {
        self.catch_up();
        self.nulls.append_null();
        self.values.push(T::Native::default());
    }

    #[inline(always)]
    pub(super) fn push_option(&mut self, value: Option<T::Native>) {
        match value {
            Some(value) => self.push(value),
            None => self.push_null(),
        }
    }

    /// Ends the batch, and begins the next.
    pub(super) fn finish(&mut self) -> PrimitiveArray<T> {
        self.catch_up();
        let next = Vec::with_capacity(self.values.len());
        PrimitiveArray::new(mem::replace(&mut self.values, next).into(), self.nulls.finish())
    }

    fn catch_up(&mut self) {
        self.nulls.append_n_non_nulls(self.values.len() - self.nulls.len());
    }
}
