//! Reads an ordinary event a machine word at a time, by a plan made when its type was last seen.
//!
//! It decides nothing. It declines whatever is not plainly a whole, sound event, and the grammar
//! then starts over at that frame. The `dial9_chunking` fuzz target holds the two against each
//! other. Targets with words under 64 bits leave it out, and save its flash and its RAM.

use crate::dial9::grammar::{ADDRESS_LEN, Token};
use crate::dial9::raw_value::RawValue;
use crate::dial9::storage::{FieldSlotMut, SchemaSlot, Slot};
use crate::dial9::vocabulary::{Declared, FieldType, TypeId, tag};
use crate::invariant::Bounded;
use crate::wire::{offset_in, to_len, to_offset, unlikely};

const PLANS: usize = if Shortcut::EXISTS { 64 } else { 0 };

/// The plans for the types of this batch that were last seen.
#[derive(Debug)]
pub(super) struct Shortcut([Plan; PLANS]);

#[derive(Clone, Copy, Debug)]
struct Plan {
    /// It is wider than an id, so that [`NO_PLAN`] is for no type.
    type_id: u32,
    /// The schema's position in storage.
    schema: u16,
    field_count: u16,
}

const NO_PLAN: Plan = Plan { type_id: u32::MAX, schema: 0, field_count: 0 };

impl Plan {
    #[inline(always)]
    fn is_for(&self, type_id: u16) -> bool {
        self.type_id == u32::from(type_id)
    }
}

/// How to read a field. An opcode from 1 to 8 is the width of a scalar.
mod opcode {
    pub(super) const VARINT: u32 = 0;
    /// A string, bytes or a stack.
    pub(super) const COUNTED: u32 = 9;
    /// It is added to any of the others.
    pub(super) const OPTIONAL: u32 = 16;
}

/// A flag and the longest varint. One check for that many bytes lets the compiler drop all others.
const LOOKAHEAD: usize = 11;

/// An event that was read.
pub(super) struct Read<'a> {
    pub(super) rest: &'a [u8],
    pub(super) schema: usize,
    pub(super) field_count: usize,
    pub(super) timestamp: u64,
}

impl Shortcut {
    pub(super) const EXISTS: bool = usize::BITS >= 64;

    #[inline]
    pub(super) const fn new() -> Self {
        Self([NO_PLAN; PLANS])
    }

    /// dial9 counts ids from 1 and from 256. Nine eighths of an id starts those runs half of the
    /// plans apart, and takes only a multiplication and a shift.
    #[inline(always)]
    fn index_for(type_id: u16) -> usize {
        to_len(u32::from(type_id).wrapping_mul(9 << 23) >> 26)
    }

    /// Makes a plan for a type that has timestamps and no containers.
    #[inline]
    pub(super) fn learn(
        &mut self,
        position: usize,
        schema: SchemaSlot<'_>,
        fields: &mut [Slot],
    ) -> Option<()> {
        let TypeId(type_id) = schema.type_id();
        let plan = self.0.get_mut(Self::index_for(type_id))?;
        if plan.is_for(type_id) || !schema.has_timestamp() {
            return None;
        }
        let (schema, field_count) = (position.try_into().ok()?, fields.len().try_into().ok()?);
        for mut field in fields.iter_mut().map(FieldSlotMut::of) {
            use FieldType::*;
            let Declared { field_type, optional } = field.declared();
            let opcode = match field_type {
                Varint => opcode::VARINT,
                Bool | U8 => 1,
                U16 => 2,
                U32 | PooledString | PooledStack => 4,
                I64 | F64 => 8,
                String | Bytes | Stack => opcode::COUNTED,
                StringMap | List | Map => return None,
            };
            field.set_opcode(if optional { opcode | opcode::OPTIONAL } else { opcode });
        }
        *plan = Plan { type_id: type_id.into(), schema, field_count };
        Some(())
    }

    /// Reads the event at the start of `frame` into the slots of its fields.
    #[inline(always)]
    pub(super) fn event<'a>(
        &self,
        frame: &'a [u8],
        time: u64,
        slots: &mut [Slot],
    ) -> Option<Read<'a>> {
        let (head @ [tag::EVENT, ..], mut rest) = frame.split_first_chunk::<6>()? else {
            return None;
        };
        let [_, type_id @ .., _, _, _] = head;
        let type_id = u16::from_le_bytes(*type_id);
        let plan = self.0.get(Self::index_for(type_id)).filter(|plan| plan.is_for(type_id))?;
        // Four bytes are one load, where three are not.
        let delta = u32::from_le_bytes(*head.last_chunk()?) >> 8;
        let timestamp = time.checked_add(delta.into())?;
        let first_field = usize::from(plan.schema).plus(1);
        for slot in slots.get_mut(first_field..first_field.plus(plan.field_count.into()))? {
            let mut field = FieldSlotMut::of(slot);
            let [presence, ..] = rest.first_chunk::<LOOKAHEAD>()?;
            rest = match field.opcode() {
                opcode::VARINT => varint(rest, field)?,
                width @ ..=8 => fixed(rest, width, field)?,
                opcode::COUNTED => counted(frame, rest, field)?,
                _ if *presence == 0 => {
                    field.set_present(false);
                    rest.get(1..)?
                }
                optional => {
                    field.set_present(true);
                    match optional & !opcode::OPTIONAL {
                        opcode::VARINT => varint(rest.get(1..)?, field)?,
                        width @ ..=8 => fixed(rest.get(1..)?, width, field)?,
                        _ => counted(frame, rest.get(1..)?, field)?,
                    }
                }
            };
        }
        Some(Read {
            rest,
            schema: plan.schema.into(),
            field_count: plan.field_count.into(),
            timestamp,
        })
    }
}

/// Takes a whole word, since a value is cut to its width when it is read from its slot.
#[inline(always)]
fn fixed<'a>(input: &'a [u8], width: u32, mut field: FieldSlotMut<'_>) -> Option<&'a [u8]> {
    field.set_bits(u64::from_le_bytes(*input.first_chunk()?));
    input.get(to_len(width)..)
}

#[inline(always)]
fn varint<'a>(input: &'a [u8], mut field: FieldSlotMut<'_>) -> Option<&'a [u8]> {
    let (word, beyond) = input.split_first_chunk()?;
    let word = u64::from_le_bytes(*word);
    if word & 0x80 == 0 {
        field.set_bits(word & 0xff);
        return input.get(1..);
    }
    unlikely();
    if word & 0x8000 == 0 {
        field.set_bits(word & 0x7f | word >> 1 & 0x3f80);
        return input.get(2..);
    }
    if word & 0x80_0000 == 0 {
        field.set_bits(word & 0x7f | word >> 1 & 0x3f80 | word >> 2 & 0x1f_c000);
        return input.get(3..);
    }
    let last_bytes = !word & 0x8080_8080_8080_8080;
    if last_bytes != 0 {
        // The mask drops what follows the first byte that has no top bit.
        field.set_bits(pack(word & (last_bytes ^ last_bytes.minus(1))));
        return input.get(to_len(last_bytes.trailing_zeros() / 8).plus(1)..);
    }
    if let [ninth @ ..0x80, ..] = *beyond {
        field.set_bits(pack(word) | u64::from(ninth) << 56);
        return input.get(9..);
    }
    let [ninth, tenth @ ..2, ..] = *beyond else { return None };
    field.set_bits(pack(word) | u64::from(ninth & 0x7f | tenth << 7) << 56);
    input.get(10..)
}

/// Joins the low seven bits of each byte, by closing the gaps between 7, 14 and then 28 bits.
#[inline(always)]
fn pack(bits: u64) -> u64 {
    let bits = (bits & 0x007f_007f_007f_007f) | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
    let bits = (bits & 0x0000_3fff_0000_3fff) | (bits & 0x3fff_0000_3fff_0000) >> 2;
    (bits & 0x0fff_ffff) | (bits >> 32) << 28
}

#[inline(always)]
fn counted<'a>(frame: &[u8], input: &'a [u8], mut field: FieldSlotMut<'_>) -> Option<&'a [u8]> {
    unlikely();
    let field_type = field.declared().field_type;
    let item_len = if field_type == FieldType::Stack { ADDRESS_LEN } else { 1 };
    let (count, items) = input.split_first_chunk()?;
    let len = to_len(u32::from_le_bytes(*count)).checked_mul(item_len)?;
    let rest = items.get(len..)?;
    let token = Token { field_type: Some(field_type), number: to_offset(len) };
    field.set_value(RawValue::new(token, offset_in(frame, rest)));
    Some(rest)
}

/// Declining is always right, so only a look inside can tell that the shortcut is taken at all.
#[cfg(all(test, feature = "alloc", target_pointer_width = "64"))]
mod tests {
    use alloc::vec::Vec;

    use crate::dial9::decode::{Decoder, Machine, StreamDecoder};
    use crate::dial9::{Arg, FieldDef, FieldType, FrameEncoder, SchemaDef, Storage, TypeId};

    /// Whether the shortcut takes the second event of each type, once the grammar has read the first.
    fn takes(ids: &[u16], field: FieldDef<'_>, value: Arg<'_>) -> bool {
        let (fields, mut frames) =
            ([field, FieldDef::new("", FieldType::U8)], FrameEncoder::new(Vec::new()));
        let (schema, values) = (SchemaDef::new("", &fields), [value, Arg::U8(0)]);
        let write_events = |frames: &mut FrameEncoder<_>| {
            ids.iter()
                .for_each(|&id| frames.write_event(TypeId(id), &schema, Some(1), &values).unwrap());
        };
        ids.iter().for_each(|&id| frames.write_schema(TypeId(id), &schema).unwrap());
        write_events(&mut frames);
        let (mut machine, mut rest) = (Machine::new(Storage::heap()), &frames.sink()[..]);
        while !rest.is_empty() {
            rest = &rest[machine.step(rest).unwrap().len..];
        }

        frames.sink_mut().clear();
        write_events(&mut frames);
        let len = frames.sink().len() / ids.len();
        frames.sink_mut().extend([0; 10]);
        let mut rest = &frames.sink()[..];
        assert!(machine.try_shortcut(&mut rest, len - 1).is_none());
        ids.iter().all(|_| machine.try_shortcut(&mut rest, len).is_some()) && rest.len() == 10
    }

    #[test]
    fn it_takes_every_value_but_containers() {
        let varints = (0..64).map(|bit| (FieldType::Varint, Arg::Varint(1 << bit)));
        let others = [
            (FieldType::Bool, Arg::Bool(true)),
            (FieldType::U16, Arg::U16(1)),
            (FieldType::U32, Arg::U32(1)),
            (FieldType::F64, Arg::F64(1.0)),
            (FieldType::String, Arg::String("text")),
        ];
        for (field_type, value) in varints.chain(others) {
            let field = FieldDef::new("", field_type);
            assert!(takes(&[1], field, value) && takes(&[1], field.optional(), value), "{value:?}");
            assert!(takes(&[1], field.optional(), Arg::Absent));
        }
        assert!(!takes(&[1], FieldDef::new("", FieldType::List), Arg::List(&[])));
    }

    #[test]
    fn both_decoders_offer_it_their_events() {
        let event = b"\x02\x07\0\x64\0\0";
        let trace = [&b"TRC\0\x01\x01\x07\0\0\0\x01\0\0"[..], event, event, event].concat();
        let mut slice = Decoder::new(&trace, Storage::heap());
        assert!(slice.next_event().unwrap().is_some() && slice.try_shortcut().is_some());
        let (mut stream, chunk) = (StreamDecoder::heap(Storage::heap()), &mut &trace[..]);
        assert!(
            stream.next_event(chunk).unwrap().is_some() && stream.try_shortcut(chunk).is_some()
        );
    }

    #[test]
    fn the_small_frames_between_events_take_the_quick_way() {
        let mut machine = Machine::new(Storage::heap());
        machine.step(&crate::dial9::HEADER).unwrap();
        let (reset, pool) = (b"\0\0\0\0\0\0\0\0", b"\x01\0\0\0\0\0\0\0\0\0\0\0");
        for frame in
            [[&[5], &reset[..]].concat(), [&[3], &pool[..]].concat(), [&[4], &pool[..]].concat()]
        {
            assert_eq!(machine.try_small_frame(&frame, 64).map(|step| step.len), Some(frame.len()));
        }
    }

    #[test]
    fn dial9s_two_runs_of_ids_keep_their_plans_side_by_side() {
        for ids in [Vec::from_iter((0..29).chain(256..285)), Vec::from_iter(256..313)] {
            assert!(takes(&ids, FieldDef::new("", FieldType::U8), Arg::U8(1)));
        }
    }
}
