//! From an entry's items to the model's values.

use bumpalo::Bump;
use bumpalo::collections::Vec;
use tracewire::eventheader::{self as wire, Item};

use super::entry::{Entry, Members};
use super::notation::{self, str_in, text_in};
use crate::model::{Error, Value};

/// An array or a struct whose end has not come yet.
enum Open<'a> {
    List(Vec<'a, Value<'a>>),
    Struct(Members<'a>),
}

/// The values of the outermost fields, of which there are about `count`.
pub(super) fn of<'a>(
    entry: &'a Entry<'_>,
    count: usize,
    arena: &'a Bump,
) -> Result<Vec<'a, Value<'a>>, Error> {
    let (mut outermost, mut open) = (Vec::with_capacity_in(count, arena), Vec::new_in(arena));
    entry.for_each_item(|item| {
        let (field, finished) = match item {
            Item::Value(field, datum) => (field, value(datum.value(), arena)),
            Item::ArrayStart(field, len) => {
                open.push((field, Open::List(Vec::with_capacity_in(len.into(), arena))));
                return Ok(());
            }
            Item::StructStart(field) => {
                open.push((
                    field,
                    Open::Struct(Members::with_capacity_in(field.members().into(), arena)),
                ));
                return Ok(());
            }
            Item::ArrayEnd | Item::StructEnd => match open.pop() {
                Some((field, Open::List(items))) => {
                    (field, Value::List(arena.alloc(items.into_bump_slice())))
                }
                Some((field, Open::Struct(members))) => {
                    (field, Value::Object(arena.alloc(members.into_bump_slice())))
                }
                None => return Ok(()),
            },
        };
        match open.last_mut() {
            Some((_, Open::Struct(members))) => {
                members.push((str_in(arena, field.name().base()), finished))
            }
            Some((_, Open::List(items))) => items.push(finished),
            None => outermost.push(finished),
        }
        Ok(())
    })?;
    Ok(outermost)
}

fn value<'a>(value: wire::Value<'a>, arena: &'a Bump) -> Value<'a> {
    use wire::Value as Wire;
    match value {
        Wire::Unsigned(number) | Wire::Hex(number) => Value::UInt(number),
        Wire::Port(number) => Value::UInt(number.into()),
        Wire::Signed(number) | Wire::Time(number) => Value::Int(number),
        Wire::Errno(number) | Wire::Pid(number) => Value::Int(number.into()),
        Wire::Bool(number) => Value::Bool(number != 0),
        Wire::F32(number) => Value::F32(number),
        Wire::F64(number) => Value::F64(number),
        Wire::Bytes(bytes) => Value::Bytes(bytes),
        Wire::String(text) => str_in(arena, text).into(),
        Wire::Uuid(bytes) => text_in(arena, notation::Uuid(bytes)),
        Wire::Ip(address) => text_in(arena, notation::ip_address(address)),
        _ => Value::Null,
    }
}
