//! Decoded values.

use core::mem::MaybeUninit;

use tracewire::dial9::{self, Value as Decoded};

use crate::pointer::{Bytes, given};
use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_NONE, TW_NULL_POINTER};
use crate::status::run;

/// How a value is encoded.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Type {
    /// An optional value that is left out.
    TW_ABSENT = 0,
    /// A signed integer, in `i64`.
    TW_I64 = 1,
    /// A double, in `f64`.
    TW_F64 = 2,
    /// A flag, in `u64`.
    TW_BOOL = 3,
    /// Text, in `bytes`.
    TW_STRING = 4,
    /// Bytes, in `bytes`.
    TW_BYTES = 5,
    /// A pool id, in `u64`. A decoder also gives the stack.
    TW_POOLED_STACK = 6,
    /// A pool id, in `u64`. A decoder also gives the text.
    TW_POOLED_STRING = 7,
    /// `count` addresses, leaf first.
    TW_STACK = 8,
    /// An unsigned integer of variable width, in `u64`.
    TW_VARINT = 9,
    /// `count` pairs of strings.
    TW_STRING_MAP = 10,
    /// An unsigned integer of one byte, in `u64`.
    TW_U8 = 11,
    /// An unsigned integer of two bytes, in `u64`.
    TW_U16 = 12,
    /// An unsigned integer of four bytes, in `u64`.
    TW_U32 = 13,
    /// `count` values of any types.
    TW_LIST = 14,
    /// `count` pairs of values of any types.
    TW_MAP = 15,
}

/// A number, by its type.
#[derive(Clone, Copy)]
#[repr(C)]
#[expect(missing_debug_implementations, reason = "only its owner knows which member is in use")]
pub union Number {
    /// An unsigned integer, a flag or a pool id.
    pub u64: u64,
    /// A signed integer.
    pub i64: i64,
    /// A double.
    pub f64: f64,
}

/// A decoded value. It can be copied, and is good for as long as its event.
#[derive(Clone, Copy)]
#[repr(C)]
#[expect(missing_debug_implementations, reason = "it holds a union")]
pub struct Value {
    /// A `tw_type`.
    pub r#type: u8,
    /// Whether it has a pool id that the batch does not define. It is then empty.
    pub is_unresolved: bool,
    /// Whether it is text that is not UTF-8. `bytes` has it as the trace does.
    pub is_invalid_utf8: bool,
    /// The number.
    pub number: Number,
    /// The text or the bytes; of a stack, its addresses as eight little-endian bytes each.
    pub bytes: Bytes,
    /// The number of addresses, elements or pairs that are left.
    pub count: usize,
    /// For the library's own use.
    pub reserved: MaybeUninit<[u64; 6]>,
}

const _: () = assert!(size_of::<Decoded<'_>>() <= size_of::<[u64; 6]>());
const _: () = assert!(align_of::<Decoded<'_>>() <= align_of::<u64>());

impl From<Decoded<'_>> for Value {
    fn from(decoded: Decoded<'_>) -> Self {
        use Type::*;
        let (text, stack) = (decoded.as_text(), decoded.as_stack());
        let mut bytes = text.map(|text| text.as_bytes()).or(stack.map(|stack| stack.as_bytes()));
        let mut count = stack.map_or(0, |stack| stack.len());
        let mut counted = |r#type, len| {
            count = len;
            (r#type, 0)
        };
        let (r#type, bits) = match decoded {
            Decoded::I64(number) => (TW_I64, number.cast_unsigned()),
            Decoded::F64(number) => (TW_F64, number.to_bits()),
            Decoded::Bool(flag) => (TW_BOOL, flag.into()),
            Decoded::String(_) => (TW_STRING, 0),
            Decoded::Bytes(run) => {
                bytes = Some(run);
                (TW_BYTES, 0)
            }
            Decoded::PooledStack(id, _) => (TW_POOLED_STACK, id.0.into()),
            Decoded::PooledString(id, _) => (TW_POOLED_STRING, id.0.into()),
            Decoded::Stack(_) => (TW_STACK, 0),
            Decoded::Varint(number) => (TW_VARINT, number),
            Decoded::StringMap(map) => counted(TW_STRING_MAP, map.len()),
            Decoded::U8(number) => (TW_U8, number.into()),
            Decoded::U16(number) => (TW_U16, number.into()),
            Decoded::U32(number) => (TW_U32, number.into()),
            Decoded::List(list) => counted(TW_LIST, list.len()),
            Decoded::Map(map) => counted(TW_MAP, map.len()),
            _ => (TW_ABSENT, 0),
        };
        let mut reserved = MaybeUninit::<[u64; 6]>::uninit();
        // SAFETY: the assertions above show that it fits and is aligned.
        unsafe { reserved.as_mut_ptr().cast::<Decoded<'_>>().write(decoded) };
        Self {
            r#type: r#type as u8,
            is_unresolved: matches!(r#type, TW_POOLED_STACK | TW_POOLED_STRING) && bytes.is_none(),
            is_invalid_utf8: text.is_some_and(|text| text.as_str().is_none()),
            number: Number { u64: bits },
            bytes: bytes.unwrap_or_default().into(),
            count,
            reserved,
        }
    }
}

/// What `value` was made from.
///
/// # Safety
///
/// `value` is null, or all zeros, or came from this library and its event is still good.
unsafe fn decoded<'a>(value: *const Value) -> Result<Decoded<'a>, Status> {
    // SAFETY: the caller promises that it is null or valid.
    let value = given(unsafe { value.as_ref() })?;
    dial9::FieldType::from_code(value.r#type).ok_or(TW_BAD_ARGUMENT)?;
    // SAFETY: it is not all zeros, so `Value::from` wrote this, and what it borrows is still there.
    Ok(unsafe { value.reserved.as_ptr().cast::<Decoded<'a>>().read() })
}

/// The address at `position` of a stack, pooled or not.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_stack_address(
    stack: *const Value,
    position: usize,
    address: Option<&mut MaybeUninit<u64>>,
) -> Status {
    run(|| {
        let address = given(address)?;
        // SAFETY: by the contract.
        let stack = unsafe { decoded(stack) }?.as_stack();
        address.write(stack.and_then(|stack| stack.get(position)).ok_or(TW_BAD_ARGUMENT)?);
        Ok(())
    })
}

/// Takes the first element off a list, or gives `TW_NONE`. `element` may be `list` itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_list_next(list: *mut Value, element: *mut Value) -> Status {
    run(|| {
        if element.is_null() {
            return Err(TW_NULL_POINTER);
        }
        // SAFETY: by the contract.
        let Decoded::List(all) = (unsafe { decoded(list) })? else { return Err(TW_BAD_ARGUMENT) };
        let (first, rest) = all.split_first().ok_or(TW_NONE)?;
        // SAFETY: neither is null, so both are valid by the contract. No reference to them is held.
        unsafe {
            list.write(Decoded::List(rest).into());
            element.write(first.into());
        }
        Ok(())
    })
}

/// Takes the first pair off a map or a string map, or gives `TW_NONE`. `value` may be `map` itself.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_map_next(
    map: *mut Value,
    key: *mut Value,
    value: *mut Value,
) -> Status {
    run(|| {
        if key.is_null() || value.is_null() {
            return Err(TW_NULL_POINTER);
        }
        // SAFETY: by the contract.
        let (first, rest) = match unsafe { decoded(map) }? {
            Decoded::Map(all) => all.split_first().map(|(pair, rest)| (pair, Decoded::Map(rest))),
            Decoded::StringMap(all) => all.split_first().map(|((key, value), rest)| {
                ((Decoded::String(key), Decoded::String(value)), Decoded::StringMap(rest))
            }),
            _ => return Err(TW_BAD_ARGUMENT),
        }
        .ok_or(TW_NONE)?;
        // SAFETY: none is null, so all are valid by the contract. No reference to them is held.
        unsafe {
            map.write(rest.into());
            key.write(first.0.into());
            value.write(first.1.into());
        }
        Ok(())
    })
}
