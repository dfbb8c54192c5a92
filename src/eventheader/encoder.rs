//! Writes events, alone or as the records of a `.dat` file.

use core::slice;

use super::decoder::SIZE_LEN;
use super::event::{ACTIVITY_BLOCK, ANOTHER_BLOCK, METADATA_BLOCK};
use super::walk::{Source, Walk};
use super::{Arg, ByteOrder, Field, Header, Name, TracepointName};
use crate::invariant::Assumed;
use crate::wire::measure::Measure;
use crate::wire::output::{Output, encoder_methods};
use crate::wire::write::narrow;
use crate::{Error, ErrorKind, EventHeaderErrorKind, Limits, Sink};

/// All of an event but its values. It can be a `const`.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    tracepoint: TracepointName<'a>,
    name: Name<'a>,
    fields: &'a [Field<'a>],
    header: Header,
    activity: Option<([u8; 16], Option<[u8; 16]>)>,
}

impl<'a> Draft<'a> {
    /// A little-endian event with a header of zeros. In `fields`, members follow their struct.
    pub const fn new(
        tracepoint: TracepointName<'a>,
        name: &'a str,
        fields: &'a [Field<'a>],
    ) -> Self {
        Self { tracepoint, name: Name::new(name), fields, header: Header::new(), activity: None }
    }

    /// Sets the name to that of a decoded event, which need not be UTF-8.
    #[must_use]
    pub const fn with_name(self, name: Name<'a>) -> Self {
        Self { name, ..self }
    }

    /// Sets the header, and so the byte order.
    #[must_use]
    pub const fn with_header(self, header: Header) -> Self {
        Self { header, ..self }
    }

    /// Sets the activity id, and its parent's.
    #[must_use]
    pub const fn with_activity(self, id: [u8; 16], related: Option<[u8; 16]>) -> Self {
        Self { activity: Some((id, related)), ..self }
    }

    fn write_metadata(&self, sink: &mut impl Sink) -> Result<(), ErrorKind> {
        self.name.write(sink)?;
        self.fields.iter().try_for_each(|field| field.write(sink, self.header.byte_order))
    }

    /// Writes the header and the blocks.
    fn write_head(&self, sink: &mut impl Sink) -> Result<(), ErrorKind> {
        let order = self.header.byte_order;
        self.header.write(sink, self.tracepoint.level());
        if let Some((id, related)) = &self.activity {
            order.put_u16(sink, if related.is_some() { 32 } else { 16 });
            order.put_u16(sink, ACTIVITY_BLOCK | ANOTHER_BLOCK);
            sink.put(id);
            related.iter().for_each(|related| sink.put(related));
        }
        let mut metadata = Measure::default();
        self.write_metadata(&mut metadata)?;
        order.put_u16(sink, narrow(metadata.0)?);
        order.put_u16(sink, METADATA_BLOCK);
        self.write_metadata(sink)
    }

    /// Writes the event, and says how much of `budget` a decoder will need for it.
    fn write(
        &self,
        sink: &mut impl Sink,
        values: &[Arg<'_>],
        max_depth: usize,
        budget: usize,
    ) -> Result<usize, ErrorKind> {
        self.write_head(sink)?;
        let writing = Writing { draft: self, next_field: 0, values: values.iter(), sink };
        let mut walk = Walk::new(writing, max_depth, budget);
        while walk.step()?.is_some() {}
        match walk.source.values.next() {
            None => Ok(budget.saturating_sub(walk.budget)),
            Some(_) => Err(ErrorKind::ValueMismatch),
        }
    }

    /// Checks the event against the limits, and gives its length.
    fn measure(&self, values: &[Arg<'_>], limits: &Limits) -> Result<usize, ErrorKind> {
        // The work allowed depends on the length, so the trial run gets an upper bound on it.
        const MOST_FRAMING: usize = 4;
        let mut head = Measure::default();
        self.write_head(&mut head)?;
        let most = values.iter().fold(head.0, |sum, value| {
            sum.saturating_add(value.len()).saturating_add(MOST_FRAMING)
        });

        let mut event = Measure::default();
        let work = self.write(&mut event, values, limits.max_depth(), limits.work_for(most))?;
        if work > limits.work_for(event.0) {
            Err(ErrorKind::EventHeader(EventHeaderErrorKind::TooMuchWork))
        } else {
            Ok(event.0)
        }
    }
}

/// Writes each event whole or not at all, and none that a decoder with its limits would refuse.
///
/// Values are given in payload order: a variable array is an [`Arg::Count`] and then its
/// elements, and a struct is its members' values.
#[derive(Debug)]
pub struct Encoder<S> {
    out: Output<S>,
}

impl<S: Sink> Encoder<S> {
    /// An encoder into `sink`, with the default limits.
    pub const fn new(sink: S) -> Self {
        Self { out: Output::new(sink) }
    }

    encoder_methods!(out);

    /// Writes a record of a `.dat` file: a size, the tracepoint's name and the event.
    pub fn write_record(&mut self, draft: &Draft<'_>, values: &[Arg<'_>]) -> Result<(), Error> {
        self.write(draft, values, true)
    }

    /// Writes the event alone, as a `user_events` tracepoint or a perf.data sample carries it.
    pub fn write_event(&mut self, draft: &Draft<'_>, values: &[Arg<'_>]) -> Result<(), Error> {
        self.write(draft, values, false)
    }

    fn write(
        &mut self,
        draft: &Draft<'_>,
        values: &[Arg<'_>],
        as_record: bool,
    ) -> Result<(), Error> {
        let limits = self.out.limits;
        let size = size(draft, values, as_record, &limits).map_err(|kind| self.out.error(kind))?;
        self.out.write(self.out.within_limit(crate::wire::to_len(size))?, |sink| {
            if as_record {
                sink.put(&size.to_le_bytes());
                draft.tracepoint.write(sink)?;
                sink.put(&[0]);
            }
            draft.write(sink, values, limits.max_depth(), usize::MAX).map(drop)
        })
    }
}

/// The length of an event or of its record, unless a decoder would refuse what is in it.
fn size(
    draft: &Draft<'_>,
    values: &[Arg<'_>],
    as_record: bool,
    limits: &Limits,
) -> Result<u32, ErrorKind> {
    let mut name = Measure::default();
    draft.tracepoint.write(&mut name)?;
    if name.0 > TracepointName::MAX_LEN {
        return Err(ErrorKind::Unrepresentable);
    }
    let prefix = if as_record { name.0.saturating_add(SIZE_LEN + 1) } else { 0 };
    let len = draft.measure(values, limits)?.saturating_add(prefix);
    narrow(len)
}

/// Writes each value as the walk comes to its field.
struct Writing<'w, 'a, S> {
    draft: &'w Draft<'a>,
    /// An index, which fits since the metadata does.
    next_field: u16,
    values: slice::Iter<'w, Arg<'w>>,
    sink: &'w mut S,
}

impl<'a, S: Sink> Source<'a> for Writing<'_, 'a, S> {
    fn order(&self) -> ByteOrder {
        self.draft.header.byte_order
    }

    fn mark(&self) -> u16 {
        self.next_field
    }

    fn rewind(&mut self, mark: u16) -> usize {
        let mut between = Measure::default();
        let passed = self.draft.fields.get(mark.into()..self.next_field.into());
        for field in passed.assumed_or(&[]) {
            // Every definition has been written once already.
            field.write(&mut between, self.order()).assumed();
        }
        self.next_field = mark;
        between.0
    }

    fn field(&mut self) -> Result<Option<Field<'a>>, ErrorKind> {
        let field = self.draft.fields.get(usize::from(self.next_field)).copied();
        self.next_field = self.next_field.saturating_add(field.is_some().into());
        Ok(field)
    }

    fn count(&mut self) -> Result<u16, ErrorKind> {
        let Some(&Arg::Count(count)) = self.values.next() else {
            return Err(ErrorKind::ValueMismatch);
        };
        self.order().put_u16(self.sink, count);
        Ok(count)
    }

    fn value(&mut self, field: &Field<'a>) -> Result<&'a [u8], ErrorKind> {
        let order = self.order();
        self.values.next().ok_or(ErrorKind::ValueMismatch)?.write(self.sink, field, order)?;
        Ok(&[])
    }
}
