//! A checked sample, read in place.

use core::iter;

use super::grammar::{self, LABEL, LOCATION_ID, VALUE};
use super::{Label, LocationId};
use crate::invariant::Assumed;
use crate::protobuf::{self, repeated::Repeated};

/// A stack and what was measured in it. It has been checked whole, so its iterators cannot fail.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    pub(super) fields: protobuf::Decoder<'a>,
    /// Most samples have none, and are spared the search.
    pub(super) has_labels: bool,
}

impl<'a> Sample<'a> {
    /// Where in the input the sample begins.
    #[inline]
    pub const fn offset(&self) -> u64 {
        self.fields.offset()
    }

    /// The stack, leaf first. [`Profile::frames`](super::Profile::frames) resolves it.
    #[inline]
    pub fn locations(&self) -> impl Iterator<Item = LocationId> + Clone + use<'a> {
        Repeated::new(self.fields, LOCATION_ID).map(LocationId)
    }

    /// One value for each of the [sample types](super::Profile::sample_types).
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = i64> + Clone + use<'a> {
        Repeated::new(self.fields, VALUE).map(u64::cast_signed)
    }

    /// The labels, in file order. As in Go, one with a key and nothing else is left out.
    #[inline]
    pub fn labels(&self) -> impl Iterator<Item = Label> + Clone + use<'a> {
        let mut fields = self.has_labels.then_some(self.fields);
        iter::from_fn(move || grammar::label(&fields.as_mut()?.find(LABEL)?).assumed())
            .filter(|label| !label.is_blank())
    }
}
