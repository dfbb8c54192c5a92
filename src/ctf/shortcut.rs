//! Scans an ordinary event in one go, on 64-bit targets, with no state to keep between two ops.
//!
//! It decides nothing. If an event is not plainly whole and sound, has an unusual header, or has an
//! array of anything but numbers, it gives up, and the scanner begins that event afresh.

use super::packet::Reading;
use super::record::Stored;
use super::table::{Kind, Op, Role, Table};
use super::walk::{Registers, Window, after, align};
use crate::wire::c_string::until_nul;
use crate::wire::{to_len, to_offset};

/// No packet is this long, and no step from below it wraps.
const FAR: u64 = 1 << 62;

/// The most ops that a usual header has.
const MAX_HEADER_OPS: usize = 16;

/// An event's header, if it has a fixed length once any variant in it has taken its first option.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct UsualHeader {
    alignment: u8,
    bits: u64,
    /// Each with its position in the header.
    id: Option<(Op, u64)>,
    timestamp: Option<(Op, u64)>,
    /// The least and the greatest id that choose that option.
    ids: Option<(u64, u64)>,
}

impl UsualHeader {
    pub(super) fn of(table: &Table<'_>, mut index: u32) -> Option<Self> {
        let mut header = Self { alignment: table.op(index).alignment, ..Self::default() };
        for _ in 0..MAX_HEADER_OPS {
            let op = Some(table.op(index)).filter(|op| op.alignment <= header.alignment)?;
            (index, header.bits) = (index.wrapping_add(1), align(header.bits, op.alignment));
            match (op.kind, op.role) {
                (Kind::Stop, _) => return Some(header).filter(|header| header.bits < FAR),
                (Kind::Struct, _) => continue,
                (Kind::Close, _) => index = op.end,
                (Kind::Unsigned, Role::EventId) if header.id.is_none() => {
                    header.id = Some((op, header.bits));
                }
                (Kind::Unsigned, Role::Timestamp)
                    if header.timestamp.is_none() && op.register == 0 =>
                {
                    header.timestamp = Some((op, header.bits));
                }
                (Kind::Variant, _)
                    if header.ids.is_none() && header.id?.0.register == op.source =>
                {
                    let range = table.ranges(&op).next()?;
                    (index, header.ids) = (range.option, Some((range.low, range.high)));
                }
                _ => return None,
            }
            if op.kind == Kind::Unsigned {
                header.bits = after(header.bits, 1, op.bits);
            }
        }
        None
    }
}

/// One try at an event. A position may pass the bytes at hand, and what is read there is then meaningless.
pub(super) struct Shortcut<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) window: Window<'a>,
    pub(super) registers: &'a mut Registers,
    pub(super) position: u64,
    /// At least as many as the scanner would count.
    pub(super) steps: usize,
}

impl Shortcut<'_> {
    /// The event's id, and the `clock` after it.
    #[inline(always)]
    pub(super) fn header(
        &mut self,
        header: &UsualHeader,
        clock: u64,
    ) -> Option<(Option<u64>, u64)> {
        let start = align(self.position, header.alignment);
        let read = |(op, at): &(Op, u64)| self.window.number(start.wrapping_add(*at), op);
        let clock = header
            .timestamp
            .as_ref()
            .map_or(clock, |field| Reading { value: read(field), bits: field.0.bits }.after(clock));
        (self.position, self.steps) = (start.wrapping_add(header.bits), MAX_HEADER_OPS);
        let Some(field) = &header.id else { return Some((None, clock)) };
        let id = read(field);
        self.registers.set(field.0.register, id);
        header.ids.is_none_or(|(low, high)| low <= id && id <= high).then_some((Some(id), clock))
    }

    /// Goes past the scope whose first op is at `first`, and gives the position there.
    #[inline(always)]
    pub(super) fn scope(&mut self, first: u32) -> Option<u64> {
        let (mut index, mut position) = (first, self.position);
        while index != 0 {
            let stored = self.table.stored_op(index)?;
            if op(stored).run_len == 0 && op(stored).kind == Kind::Stop {
                break;
            }
            position =
                Some(align(position, op(stored).alignment)).filter(|&position| position < FAR)?;
            let next;
            (position, next) = match op(stored).run_len {
                0 => self.step(stored, index.wrapping_add(1), position)?,
                len => (
                    position.wrapping_add(op(stored).run_bits.into()),
                    index.wrapping_add(len.into()),
                ),
            };
            // Only a damaged table goes back, and then it might never end.
            index = Some(next).filter(|&next| next > index)?;
        }
        (self.position, self.steps) =
            (position, self.steps.wrapping_add(to_len(index.wrapping_sub(first))));
        Some(position)
    }

    /// The position and the op after one that is in no run.
    #[inline(always)]
    fn step(&mut self, stored: &[u8; Op::LEN], next: u32, start: u64) -> Option<(u64, u32)> {
        let (Op { kind, role, .. }, registers) = (op(stored), &mut *self.registers);
        Some(match kind {
            Kind::String => {
                let (_, text) = until_nul(self.window.bytes_from(start)).ok()?;
                (start.wrapping_add(to_offset(text.len()).wrapping_add(1).wrapping_mul(8)), next)
            }
            _ if role != Role::None => return None,
            Kind::Unsigned | Kind::Signed => {
                registers.set(op(stored).register, self.window.number(start, &op(stored)));
                (start.wrapping_add(op(stored).bits.into()), next)
            }
            Kind::Text | Kind::Bytes => {
                (after(start, registers.length(&op(stored)), 8).min(FAR), next)
            }
            Kind::Array if op(stored).bits > 0 => (
                after(start, registers.length(&op(stored)), op(stored).bits).min(FAR),
                op(stored).end,
            ),
            Kind::Variant => {
                (start, self.table.option(&op(stored), registers.get(op(stored).source))?)
            }
            Kind::Close => (start, op(stored).end),
            _ => return None,
        })
    }
}

/// Each use reads the op for itself, and so loads only the parts that it needs.
#[inline(always)]
fn op(stored: &[u8; Op::LEN]) -> Op {
    Op::read(&mut stored.as_slice())
}
