//! What each of HDF5's types becomes.

use arrow_schema::{DataType, Field, Fields};
use rust_hdf5::{ByteOrder, DatatypeMessage as Stored};

use super::job::Job;

/// A type that converts.
pub(super) struct Element {
    pub(super) form: Form,
    /// The bytes that a value takes in a dataset.
    pub(super) size: usize,
    /// Its type and its metadata, with no name.
    pub(super) field: Field,
    pub(super) uses_heap: bool,
    /// The names of the members that do not convert, at any depth.
    pub(super) left_out: Vec<String>,
}

pub(super) enum Form {
    /// An integer or a float, and whether it is big-endian.
    Number(bool),
    /// An integer that does not fill its bytes.
    Padded(bool, Stored),
    Bool,
    Bytes,
    /// With the library's number for its padding.
    Text(u8),
    HeapText,
    HeapList(Box<Element>),
    Array(usize, Box<Element>),
    /// Each member has its offset.
    Struct(Fields, Vec<(usize, Element)>),
}

impl Element {
    /// `depth` counts the types around it.
    pub(super) fn of(stored: &Stored, depth: usize, job: &Job<'_>) -> Option<Self> {
        let inner = |of| Self::of(of, depth + 1, job).filter(|_| depth < job.request.max_depth);
        let size = stored.element_size_ctx(&job.file.context) as usize;
        let new = |form, data_type| {
            let (field, uses_heap) =
                (Field::new("", data_type, true), matches!(form, Form::HeapText));
            (size > 0).then_some(Self { form, size, field, uses_heap, left_out: Vec::new() })
        };
        let is_big = |order| order == ByteOrder::BigEndian;
        match *stored {
            Stored::FixedPoint { byte_order, bit_precision, signed, .. } => {
                let form = match usize::from(bit_precision) == 8 * size {
                    true => Form::Number(is_big(byte_order)),
                    false => Form::Padded(is_big(byte_order), stored.clone()),
                };
                new(form, integer(size, signed)?)
            }
            Stored::BitField { byte_order, .. } => {
                new(Form::Number(is_big(byte_order)), integer(size, false)?)
            }
            Stored::FloatingPoint { byte_order, .. } => {
                new(Form::Number(is_big(byte_order)), float(stored)?)
            }
            Stored::Opaque { .. } => new(Form::Bytes, DataType::Binary),
            Stored::FixedString { padding, .. } => new(Form::Text(padding), DataType::Utf8),
            Stored::VarLenString { .. } => new(Form::HeapText, DataType::Utf8),
            Stored::Enum { .. } if is_bool(stored) => new(Form::Bool, DataType::Boolean),
            Stored::Enum { ref base, ref members } => {
                let base = inner(base).filter(|base| base.field.data_type().is_integer())?;
                let labels =
                    members.iter().map(|member| (base.number(&member.value), &member.name));
                let labels = serde_json::to_string(&Vec::from_iter(labels)).ok()?;
                Some(base.with("tracewire.labels", labels))
            }
            Stored::VarLenSequence { ref base } => {
                let list =
                    inner(base)?.wrapped(size, |it| DataType::new_list(it, true), Form::HeapList);
                Some(Self { uses_heap: true, ..list })
            }
            Stored::Array { ref dims, ref base } => {
                let item = inner(base)?;
                let len = dims.iter().fold(1u32, |len, &next| len.saturating_mul(next)) as usize;
                let size = item.size.checked_mul(len).filter(|size| (1..1 << 31).contains(size))?;
                let list = |item| DataType::new_fixed_size_list(item, len as i32, true);
                let array = item.wrapped(size, list, |item| Form::Array(len, item));
                Some(array.with("tracewire.array_shape", format!("{dims:?}")))
            }
            Stored::Compound { ref members, .. } => {
                let (mut fields, mut kept, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
                for (member, offset) in members.iter().map(|it| (it, it.offset as usize)) {
                    match inner(&member.datatype).filter(|it| offset + it.size <= size) {
                        Some(mut element) => {
                            fields.push(element.field.clone().with_name(&member.name));
                            left_out.append(&mut element.left_out);
                            kept.push((offset, element));
                        }
                        None => left_out.push(member.name.clone()),
                    }
                }
                let uses_heap = kept.iter().map(|(_, member)| member.uses_heap).max()?;
                let fields = Fields::from(fields);
                let compound = new(Form::Struct(fields.clone(), kept), DataType::Struct(fields))?;
                Some(Self { uses_heap, left_out, ..compound })
            }
            Stored::Reference { .. } => None,
        }
    }

    /// A list of these, which keeps their metadata.
    fn wrapped(
        mut self,
        size: usize,
        list: impl Fn(DataType) -> DataType,
        form: impl Fn(Box<Self>) -> Form,
    ) -> Self {
        let field = self.field.clone().with_data_type(list(self.field.data_type().clone()));
        let (uses_heap, left_out) = (self.uses_heap, std::mem::take(&mut self.left_out));
        Self { form: form(self.into()), size, field, uses_heap, left_out }
    }

    fn with(mut self, key: &str, value: String) -> Self {
        self.field.metadata_mut().insert(key.to_owned(), value);
        self
    }

    /// The value of an integer.
    fn number(&self, bytes: &[u8]) -> i128 {
        let push = |number: i128, byte: &u8| number << 8 | i128::from(*byte);
        let is_big = matches!(self.form, Form::Number(true) | Form::Padded(true, _));
        let bits = if is_big { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) };
        let spare =
            if self.field.data_type().is_signed_integer() { 128 - 8 * self.size } else { 0 };
        bits << spare >> spare
    }

    /// How many bytes the value that begins `bytes` has in the heap, as far as those tell.
    pub(super) fn heap_len(&self, bytes: &[u8]) -> u128 {
        let count = || bytes.first_chunk().map_or(0, |len| u128::from(u32::from_le_bytes(*len)));
        match &self.form {
            Form::HeapText => count(),
            Form::HeapList(item) => count() * item.size as u128,
            Form::Array(_, item) => {
                bytes[..self.size].chunks(item.size).map(|it| item.heap_len(it)).sum()
            }
            Form::Struct(_, all) => all.iter().map(|(at, it)| it.heap_len(&bytes[*at..])).sum(),
            _ => 0,
        }
    }
}

fn integer(size: usize, is_signed: bool) -> Option<DataType> {
    use DataType::{Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64};
    let all = if is_signed { [Int8, Int16, Int32, Int64] } else { [UInt8, UInt16, UInt32, UInt64] };
    all.into_iter().find(|integer| integer.primitive_width() == Some(size))
}

/// Only IEEE's layouts convert. Half floats are widened, as few engines read them.
fn float(stored: &Stored) -> Option<DataType> {
    use rust_hdf5::FloatNormalization::Implied;
    let Stored::FloatingPoint {
        byte_order: ByteOrder::LittleEndian | ByteOrder::BigEndian,
        normalization: Implied,
        mantissa_location: 0,
        mantissa_size,
        exponent_location,
        exponent_size,
        exponent_bias,
        sign_location,
        size,
        ..
    } = *stored
    else {
        return None;
    };
    match (size, [sign_location, exponent_size, exponent_location, mantissa_size], exponent_bias) {
        (2, [15, 5, 10, 10], 15) | (4, [31, 8, 23, 23], 127) => Some(DataType::Float32),
        (8, [63, 11, 52, 52], 1023) => Some(DataType::Float64),
        _ => None,
    }
}

/// That is how h5py stores them.
fn is_bool(stored: &Stored) -> bool {
    let Stored::Enum { members, .. } = stored else { return false };
    let members = members.iter().map(|it| (&*it.name, it.value.iter().any(|&byte| byte != 0)));
    members.eq([("FALSE", false), ("TRUE", true)])
}

pub(super) fn numpy_name(stored: &Stored) -> String {
    let sized = match stored {
        Stored::FixedPoint { signed: true, .. } => "int",
        Stored::FixedPoint { .. } | Stored::BitField { .. } => "uint",
        Stored::FloatingPoint { .. } => "float",
        Stored::Opaque { .. } => "void",
        Stored::Compound { members, .. } => {
            let parts = members.iter().map(|it| (&*it.name, float(&it.datatype).is_some()));
            if parts.eq([("r", true), ("i", true)]) { "complex" } else { return "compound".into() }
        }
        Stored::FixedString { .. } | Stored::VarLenString { .. } => return "string".into(),
        Stored::Enum { .. } => return if is_bool(stored) { "bool" } else { "enum" }.into(),
        Stored::VarLenSequence { .. } => return "ragged".into(),
        Stored::Array { .. } => return "array".into(),
        Stored::Reference { .. } => return "reference".into(),
    };
    format!("{sized}{}", 8 * u64::from(stored.element_size()))
}
