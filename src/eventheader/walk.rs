//! The order in which definitions meet values. The decoder and the encoder both follow it, so they
//! cannot disagree on structure or on limits.

use super::{Arity, ByteOrder, Datum, Field};
use crate::invariant::Bounded;
use crate::{ErrorKind, EventHeaderErrorKind, Limits};

/// One step through an event's fields. Each start is matched by its end.
///
/// The elements of an array carry the array's own [`Field`], so a `Value` or a `StructStart` is an
/// element exactly when its field's [`arity`](Field::arity) is not `Scalar`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A tag of its own is cheaper to test than one packed into a field.
#[repr(u8)]
pub enum Item<'a> {
    /// A value.
    Value(Field<'a>, Datum<'a>),
    /// An array of this many elements begins.
    ArrayStart(Field<'a>, u16),
    /// The innermost array ends.
    ArrayEnd,
    /// A struct begins.
    StructStart(Field<'a>),
    /// The innermost struct ends.
    StructEnd,
}

/// An event's definitions and values, being read or being written.
pub(super) trait Source<'a> {
    fn order(&self) -> ByteOrder;

    /// The place of the next definition. Metadata is shorter than 64 KiB.
    fn mark(&self) -> u16;

    /// Goes back to `mark`, and says how many bytes of metadata lie between.
    fn rewind(&mut self, mark: u16) -> usize;

    fn field(&mut self) -> Result<Option<Field<'a>>, ErrorKind>;

    /// The length of a variable array.
    fn count(&mut self) -> Result<u16, ErrorKind>;

    fn value(&mut self, field: &Field<'a>) -> Result<&'a [u8], ErrorKind>;
}

/// What is left of an array of structs, whose definition is at `mark`.
#[derive(Clone, Copy, Debug)]
struct Structs {
    mark: u16,
    left: u16,
}

/// What to go back to when a struct ends.
#[derive(Clone, Copy, Debug)]
struct Outer {
    members_left: u16,
    array: Option<Structs>,
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
enum Next<'a> {
    Field,
    Values { field: Field<'a>, left: u16 },
    Structs(Structs),
    Failed(ErrorKind),
}

#[derive(Clone, Debug)]
pub(super) struct Walk<'a, S> {
    pub(super) source: S,
    /// How many more bytes of metadata may be read again. Every other step uses input up, so this
    /// bounds the whole walk, and is charged only when an array of structs starts an element.
    pub(super) budget: usize,
    next: Next<'a>,
    /// Of the innermost open struct. Outside any, it starts at more than metadata can define.
    members_left: u16,
    pub(super) max_depth: usize,
    /// Made at the first struct, since most events have none.
    open: Option<heapless::Vec<Outer, { Limits::DEPTH_CEILING }>>,
}

impl<'a, S: Source<'a>> Walk<'a, S> {
    #[inline]
    pub(super) const fn new(source: S, max_depth: usize, budget: usize) -> Self {
        Self { source, budget, next: Next::Field, members_left: u16::MAX, max_depth, open: None }
    }

    /// The next item. An error repeats.
    #[inline(always)]
    pub(super) fn step(&mut self) -> Result<Option<Item<'a>>, ErrorKind> {
        let item =
            if matches!(self.next, Next::Field) { self.next_field() } else { self.next_in_array() };
        if let Err(kind) = item {
            self.next = Next::Failed(kind);
        }
        item
    }

    #[inline(always)]
    fn next_in_array(&mut self) -> Result<Option<Item<'a>>, ErrorKind> {
        match self.next {
            Next::Values { field, left: ref mut left @ 1.. } => {
                *left = left.minus(1);
                self.value(field)
            }
            Next::Structs(array @ Structs { left: 1.., .. }) => self.next_element(array),
            Next::Failed(kind) => Err(kind),
            _ => {
                self.next = Next::Field;
                Ok(Some(Item::ArrayEnd))
            }
        }
    }

    #[inline(always)]
    fn next_field(&mut self) -> Result<Option<Item<'a>>, ErrorKind> {
        let Some(members_left) = self.members_left.checked_sub(1) else {
            return Ok(self.close_struct());
        };
        self.members_left = members_left;
        let mark = self.source.mark();
        // Metadata may end before a struct has all its members.
        let Some(field) = self.source.field()? else { return Ok(self.close_struct()) };
        let len = match field.arity() {
            Arity::Scalar if field.is_struct() => return self.open_struct(field, None),
            Arity::Scalar => return self.value(field),
            Arity::Fixed(len) => len,
            Arity::Variable => self.source.count()?,
        };
        if field.is_struct() {
            if len == 0 {
                self.skip_members(field.members())?;
            }
            self.next = Next::Structs(Structs { mark, left: len });
        } else {
            self.next = Next::Values { field, left: len };
        }
        Ok(Some(Item::ArrayStart(field, len)))
    }

    #[inline(always)]
    fn value(&mut self, field: Field<'a>) -> Result<Option<Item<'a>>, ErrorKind> {
        let bytes = self.source.value(&field)?;
        Ok(Some(Item::Value(field, Datum::new(bytes, &field, self.source.order()))))
    }

    #[inline]
    fn next_element(&mut self, array: Structs) -> Result<Option<Item<'a>>, ErrorKind> {
        let read_again = self.source.rewind(array.mark);
        self.budget = self
            .budget
            .checked_sub(read_again)
            .ok_or(ErrorKind::EventHeader(EventHeaderErrorKind::TooMuchWork))?;
        let field = self
            .source
            .field()?
            .ok_or(ErrorKind::EventHeader(EventHeaderErrorKind::BadMetadata))?;
        self.next = Next::Field;
        self.open_struct(field, Some(Structs { left: array.left.minus(1), ..array }))
    }

    #[inline]
    fn open_struct(
        &mut self,
        field: Field<'a>,
        array: Option<Structs>,
    ) -> Result<Option<Item<'a>>, ErrorKind> {
        let outer = Outer { members_left: self.members_left, array };
        let open = self.open.get_or_insert_default();
        if open.len() >= self.max_depth || open.push(outer).is_err() {
            return Err(ErrorKind::TooDeep);
        }
        self.members_left = field.members().into();
        Ok(Some(Item::StructStart(field)))
    }

    /// With no struct open, it is the event that ends.
    #[inline]
    fn close_struct(&mut self) -> Option<Item<'a>> {
        let outer = self.open.as_mut()?.pop()?;
        self.members_left = outer.members_left;
        self.next = outer.array.map_or(Next::Field, Next::Structs);
        Some(Item::StructEnd)
    }

    /// Passes the members of an empty array of structs, nested ones included.
    #[inline]
    fn skip_members(&mut self, members: u8) -> Result<(), ErrorKind> {
        let mut left = u32::from(members);
        while let Some(others) = left.checked_sub(1)
            && let Some(member) = self.source.field()?
        {
            left = others.saturating_add(member.members().into());
        }
        Ok(())
    }
}
