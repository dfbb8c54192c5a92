//! One `CellsBatch`: its grammar, and its cells once it has been checked.

use crate::cells::Cell;
use crate::cells::strings::{Strings, count};
use crate::invariant::{Assumed, Bounded};
use crate::protobuf::repeated::Repeated;
use crate::protobuf::{self, Field, Value};
use crate::{CellsErrorKind, Error, ErrorKind, ProtobufErrorKind};

// The fields of `CellsBatch`.
pub(super) const TAGS: u32 = 1;
pub(super) const VARINTS: u32 = 2;
pub(super) const FLOATS: u32 = 3;
pub(super) const BLOBS: u32 = 4;
pub(super) const STRINGS: u32 = 5;
pub(super) const IS_LAST: u32 = 6;

// Its tags.
pub(super) const NULL: u64 = 1;
pub(super) const VARINT: u64 = 2;
pub(super) const FLOAT: u64 = 3;
pub(super) const STRING: u64 = 4;
pub(super) const BLOB: u64 = 5;

/// Whole rows of a result. It has been checked whole, so its iterator cannot fail.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    fields: protobuf::Decoder<'a>,
    strings: &'a [u8],
    pub(super) len: usize,
    pub(super) columns: usize,
    is_last: bool,
}

impl<'a> Batch<'a> {
    /// Checks that every tag has a value, and every value a tag. Leaves `columns` to the caller.
    pub(super) fn parse(message: &Field<'a>) -> Result<Self, Error> {
        let mut fields = message.message()?;
        let mut batch = Self { fields, strings: &[], len: 0, columns: 0, is_last: false };
        // How often each tag occurs.
        let mut tags = [0usize; 6];
        let (mut varints, mut floats, mut blobs) = (0usize, 0usize, 0usize);
        let mismatch =
            |tag| message.error(ErrorKind::Cells(CellsErrorKind::CellMismatch)).with_detail(tag);
        while let Some(field) = fields.next_field()? {
            match u32::try_from(field.number()) {
                Ok(TAGS) => field.try_for_each_varint(|tag| {
                    let seen = tags.get_mut(crate::wire::to_len(tag)).filter(|_| tag >= NULL);
                    let seen = seen.ok_or(
                        field
                            .error(ErrorKind::Cells(CellsErrorKind::UnknownCellTag))
                            .with_detail(tag),
                    )?;
                    *seen = seen.plus(1);
                    Ok(())
                })?,
                Ok(VARINTS) => field.try_for_each_varint(|_| {
                    varints = varints.plus(1);
                    Ok(())
                })?,
                Ok(FLOATS) => floats = floats.plus(count_doubles(&field)?),
                Ok(BLOBS) => blobs = field.bytes().map(|_| blobs.plus(1))?,
                Ok(STRINGS) => batch.strings = field.bytes()?,
                Ok(IS_LAST) => batch.is_last = field.bool()?,
                _ => {}
            }
        }
        if batch.strings.last().is_some_and(|&byte| byte != 0) {
            return Err(mismatch(STRING));
        }
        let [_, _, wanted @ ..] = tags;
        let found =
            [(VARINT, varints), (FLOAT, floats), (STRING, count(batch.strings, 0)), (BLOB, blobs)];
        if let Some(((tag, _), _)) = found.into_iter().zip(wanted).find(|((_, a), b)| a != b) {
            return Err(mismatch(tag));
        }
        batch.len = tags.into_iter().fold(0, usize::plus);
        Ok(batch)
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.len.checked_div(self.columns).unwrap_or(0)
    }

    /// How many cells make a row.
    pub const fn columns(&self) -> usize {
        self.columns
    }

    /// Whether it ends its result.
    pub const fn is_last(&self) -> bool {
        self.is_last
    }

    /// The cells, row by row.
    pub fn cells(&self) -> Cells<'a> {
        Cells {
            tags: Repeated::new(self.fields, TAGS),
            varints: Repeated::new(self.fields, VARINTS),
            float_fields: self.fields,
            floats: &[],
            blobs: self.fields,
            strings: Strings::new(self.strings),
        }
    }
}

/// How many values a field adds to a repeated `double`.
fn count_doubles(field: &Field<'_>) -> Result<usize, Error> {
    match field.value() {
        Value::Bytes(run) if run.len().is_multiple_of(8) => Ok(run.len() / 8),
        Value::Bytes(_) => Err(field.error(ErrorKind::Protobuf(ProtobufErrorKind::LengthOverrun))),
        _ => field.double().map(|_| 1),
    }
}

/// The cells of a [`Batch`]. Each tag takes the next value from its own type's list.
#[derive(Clone, Debug)]
pub struct Cells<'a> {
    tags: Repeated<'a>,
    varints: Repeated<'a>,
    float_fields: protobuf::Decoder<'a>,
    floats: &'a [[u8; 8]],
    blobs: protobuf::Decoder<'a>,
    strings: Strings<'a>,
}

impl Cells<'_> {
    #[inline]
    fn next_float(&mut self) -> Option<f64> {
        loop {
            if let Some(bytes) = self.floats.split_off_first() {
                return Some(f64::from_le_bytes(*bytes));
            }
            let field = self.float_fields.find(FLOATS).assumed()?;
            let Value::Bytes(run) = field.value() else { return field.double().assumed() };
            self.floats = run.as_chunks().0;
        }
    }
}

impl<'a> Iterator for Cells<'a> {
    type Item = Cell<'a>;

    #[inline]
    fn next(&mut self) -> Option<Cell<'a>> {
        match self.tags.next()? {
            VARINT => self.varints.next().assumed().map(|value| Cell::Integer(value.cast_signed())),
            FLOAT => self.next_float().map(Cell::Float),
            STRING => self.strings.next().assumed().map(Cell::Text),
            BLOB => self.blobs.find(BLOBS).assumed()?.bytes().assumed().map(Cell::Blob),
            _ => Some(Cell::Null),
        }
    }
}
