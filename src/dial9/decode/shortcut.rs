//! Reads an ordinary event a machine word at a time, by a plan made when its type was last seen.
//!
//! It decides nothing. It declines whatever is not plainly a whole, sound event, and the grammar
//! then starts over at that frame. The `dial9_chunking` fuzz target holds the two against each
//! other. Targets with words under 64 bits leave it out, and save its flash and its RAM.

use crate::dial9::grammar;
use crate::dial9::raw_value::RawValue;
use crate::dial9::storage::{FieldSlotMut, SchemaSlot, Slot};
use crate::dial9::vocabulary::{Declared, FieldType, TypeId, tag};
use crate::invariant::Bounded;
use crate::wire::{offset_in, to_len};

const PLANS: usize = if Shortcut::EXISTS { 64 } else { 0 };

/// The plans for the types of this batch that were last seen.
#[derive(Debug)]
pub(super) struct Shortcut([Plan; PLANS]);

#[derive(Clone, Copy, Debug)]
struct Plan {
    /// The tag and the type id that its events begin with.
    head: u32,
    /// The schema's position in storage, and the position after its last field.
    schema: u16,
    end: u16,
}

/// No three bytes are this head.
const NO_PLAN: Plan = Plan { head: u32::MAX, schema: 0, end: 0 };

/// How to read a field, kept in its slot: a width from 1 to 8, or one of these.
const VARINT: u8 = 0;
const RUN: u8 = 9;
/// Added to any of the others.
const OPTIONAL: u8 = 16;

/// An event that was read: what follows it, its schema's position, and its timestamp.
pub(super) type Read<'a> = (&'a [u8], usize, u64);

impl Shortcut {
    pub(super) const EXISTS: bool = usize::BITS >= 64;

    #[inline]
    pub(super) const fn new() -> Self {
        Self([NO_PLAN; PLANS])
    }

    /// dial9 counts ids from 1 and from 256. Each run gets half of the plans.
    #[inline(always)]
    fn place_for([low, high]: [u8; 2]) -> usize {
        usize::from((low ^ high << 5) % 64)
    }

    /// Makes a plan for a type that has timestamps and no containers.
    #[inline]
    pub(super) fn learn(
        &mut self,
        position: usize,
        schema: SchemaSlot<'_>,
        fields: &mut [Slot],
    ) -> Option<()> {
        let TypeId(id) = schema.type_id();
        let plan =
            self.0.get_mut(Self::place_for(id.to_le_bytes())).filter(|_| schema.has_timestamp())?;
        let (schema, count) = (u16::try_from(position).ok()?, u16::try_from(fields.len()).ok()?);
        let head = u32::from(id) << 8 | u32::from(tag::EVENT);
        for mut field in fields.iter_mut().map(FieldSlotMut::of) {
            use FieldType::*;
            let Declared { field_type, optional } = field.declared();
            let how = match field_type {
                Varint => VARINT,
                Bool | U8 => 1,
                U16 => 2,
                U32 | PooledString | PooledStack => 4,
                I64 | F64 => 8,
                String | Bytes | Stack => RUN,
                StringMap | List | Map => return None,
            };
            field.set_opcode(if optional { how | OPTIONAL } else { how });
        }
        *plan = Plan { head, schema, end: schema.checked_add(count)?.checked_add(1)? };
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
        let &[tag, low, high, a, b, c, _, _] = frame.first_chunk()?;
        let plan = self.0.get(Self::place_for([low, high]))?;
        if plan.head != u32::from_le_bytes([tag, low, high, 0]) {
            return None;
        }
        let time = time.checked_add(u32::from_le_bytes([a, b, c, 0]).into())?;
        let mut rest = frame.get(6..)?;
        for field in slots.get_mut(usize::from(plan.schema).plus(1)..plan.end.into())? {
            let field = &mut FieldSlotMut::of(field);
            rest = match field.opcode() {
                VARINT => varint(rest, field)?,
                width @ 1..RUN => fixed(rest, width, field)?,
                _ => other(frame, rest, field)?,
            };
        }
        Some((rest, plan.schema.into(), time))
    }
}

/// Takes a whole word, since a value is cut to its width when it is read from its slot.
#[inline(always)]
fn fixed<'a>(input: &'a [u8], width: u8, field: &mut FieldSlotMut<'_>) -> Option<&'a [u8]> {
    field.set_bits(u64::from_le_bytes(*input.first_chunk()?));
    input.get(to_len(width)..)
}

#[inline(always)]
fn varint<'a>(input: &'a [u8], field: &mut FieldSlotMut<'_>) -> Option<&'a [u8]> {
    let (word, beyond) = input.split_first_chunk()?;
    let word = u64::from_le_bytes(*word);
    if word & 0x80 == 0 {
        field.set_bits(word & 0xff);
        return input.get(1..);
    }
    if word & 0x8000 == 0 {
        field.set_bits(word & 0x7f | word >> 1 & 0x3f80);
        return input.get(2..);
    }
    let last_bytes = !word & 0x8080_8080_8080_8080;
    // Drops what follows the first last byte, then closes the gaps between 7, 14 and 28 bits.
    let bits = word & (last_bytes ^ last_bytes.wrapping_sub(1));
    let bits = (bits & 0x007f_007f_007f_007f) | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
    let bits = (bits & 0x0000_3fff_0000_3fff) | (bits & 0x3fff_0000_3fff_0000) >> 2;
    let bits = (bits & 0x0fff_ffff) | (bits >> 32) << 28;
    let (top, rest) = match *beyond {
        _ if last_bytes != 0 => {
            (0, input.get(to_len(last_bytes.trailing_zeros() / 8).wrapping_add(1)..)?)
        }
        [ninth @ ..0x80, ref rest @ ..] => (ninth, rest),
        [ninth, tenth @ ..2, ref rest @ ..] => (ninth & 0x7f | tenth << 7, rest),
        _ => return None,
    };
    field.set_bits(bits | u64::from(top) << 56);
    Some(rest)
}

#[inline(always)]
fn other<'a>(frame: &[u8], input: &'a [u8], field: &mut FieldSlotMut<'_>) -> Option<&'a [u8]> {
    let Some(how) = field.opcode().checked_sub(OPTIONAL) else { return run(frame, input, field) };
    let (&presence, rest) = input.split_first()?;
    if presence == 0 {
        field.set_present(false);
        return Some(rest);
    }
    field.set_present(true);
    match how {
        VARINT => varint(rest, field),
        1..RUN => fixed(rest, how, field),
        _ => run(frame, rest, field),
    }
}

#[inline(never)]
fn run<'a>(frame: &[u8], input: &'a [u8], field: &mut FieldSlotMut<'_>) -> Option<&'a [u8]> {
    let declared = Declared { optional: false, ..field.declared() };
    let (rest, token) = grammar::value(input, declared).ok()?;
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
        frames.sink_mut().extend([0; 8]);
        let mut rest = &frames.sink()[..];
        assert!(machine.try_shortcut(&mut rest, len - 1).is_none());
        ids.iter().all(|_| machine.try_shortcut(&mut rest, len).is_some()) && rest.len() == 8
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
    fn dial9s_two_runs_of_ids_keep_their_plans_side_by_side() {
        for ids in [Vec::from_iter((0..32).chain(256..288)), Vec::from_iter(256..320)] {
            assert!(takes(&ids, FieldDef::new("", FieldType::U8), Arg::U8(1)));
        }
    }
}
