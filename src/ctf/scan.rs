//! Finds the end of a scope and checks it. It can stop before any op for want of bytes, and go on later.

use super::packet::{PacketFields, Reading};
use super::table::{Kind, MAGIC, Op, Role, Table};
use super::walk::{Registers, Window, after, align};
use crate::wire::c_string::until_nul;
use crate::wire::{clip, to_len, to_offset};
use crate::{CtfErrorKind, ErrorKind, Limits};

#[derive(Clone, Copy, Debug)]
pub(super) enum Stop {
    /// It needs the bits up to this position.
    Need(u64),
    /// With the id at fault.
    Fault(ErrorKind, Option<u64>),
}

impl From<ErrorKind> for Stop {
    fn from(kind: ErrorKind) -> Self {
        Self::Fault(kind, None)
    }
}

impl From<CtfErrorKind> for Stop {
    fn from(kind: CtfErrorKind) -> Self {
        ErrorKind::Ctf(kind).into()
    }
}

/// How far a frame has been scanned.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    /// Of the next op.
    pub(super) index: u32,
    pub(super) position: u64,
    /// Up to where a string is known to have no NUL.
    pub(super) searched: u64,
    /// Values can take no bits, so their count is held against the bytes of the frame.
    steps: usize,
}

impl Progress {
    pub(super) fn new(index: u32, position: u64) -> Self {
        Self { index, position, searched: 0, steps: 0 }
    }
}

/// What scanning has found.
#[derive(Debug)]
pub(super) struct Findings {
    pub(super) registers: Registers,
    pub(super) packet: PacketFields,
    pub(super) event_id: Option<u64>,
    /// In cycles.
    pub(super) clock: u64,
}

/// One try at a frame.
pub(super) struct Scanner<'a> {
    pub(super) table: &'a Table<'a>,
    pub(super) limits: &'a Limits,
    pub(super) window: Window<'a>,
    /// The position up to which it may read.
    pub(super) end: u64,
}

impl Scanner<'_> {
    /// Goes on to the stop of the scope.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    pub(super) fn scope(
        &self,
        progress: &mut Progress,
        findings: &mut Findings,
    ) -> Result<(), Stop> {
        loop {
            let op = self.table.op(progress.index);
            if op.kind == Kind::Stop {
                return Ok(());
            }
            let start = align(progress.position, op.alignment);
            let (index, position) = match op.run_len {
                0 => self.step(&op, start, progress, findings)?,
                len => (
                    progress.index.wrapping_add(len.into()),
                    self.reach(start, op.run_bits.into(), 1)?,
                ),
            };
            (progress.index, progress.position) = (index, position);
            progress.steps = progress.steps.saturating_add(op.run_len.max(1).into());
            if progress.steps > self.limits.max_expansion() {
                let len = to_len(position.wrapping_sub(self.window.start) / 8);
                if progress.steps > self.limits.work_for(len.saturating_add(1)) {
                    return Err(CtfErrorKind::TooMuchWork.into());
                }
            }
        }
    }

    /// The op and the position after one that begins at `start`.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn step(
        &self,
        op: &Op,
        start: u64,
        progress: &mut Progress,
        findings: &mut Findings,
    ) -> Result<(u32, u64), Stop> {
        let (registers, next) = (&mut findings.registers, progress.index.wrapping_add(1));
        Ok(match op.kind {
            Kind::Unsigned | Kind::Signed | Kind::Float => {
                let (end, value) = (self.reach(start, 1, op.bits)?, self.window.number(start, op));
                registers.set(op.register, value);
                findings.note(op.role, Reading { value, bits: op.bits })?;
                (next, end)
            }
            Kind::String => (next, self.string_end(start, &mut progress.searched)?),
            Kind::Text | Kind::Bytes => {
                let (end, header) =
                    (self.reach(start, registers.length(op), 8)?, &self.table.header);
                if op.role == Role::Uuid
                    && header.has_uuid
                    && !self.window.bytes_from(start).starts_with(&header.uuid.to_be_bytes())
                {
                    return Err(CtfErrorKind::OtherTrace.into());
                }
                (next, end)
            }
            Kind::Array if op.bits > 0 => {
                (op.end, self.reach(start, registers.length(op), op.bits)?)
            }
            _ => {
                let end = self.reach(start, 0, 0)?;
                (registers.follow(self.table, progress.index, op)?, end)
            }
        })
    }

    /// The position after so many elements of so many `bits`, if they are at hand.
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn reach(&self, start: u64, count: u64, bits: u8) -> Result<u64, Stop> {
        let end = after(start, count, bits);
        if end <= self.end { Ok(end) } else { Err(Stop::Need(end)) }
    }

    #[inline]
    fn string_end(&self, start: u64, searched: &mut u64) -> Result<u64, Stop> {
        let from = start.max(*searched);
        let bytes = clip(self.window.bytes_from(from), to_len(self.end.saturating_sub(from) / 8));
        let Ok((_, text)) = until_nul(bytes) else {
            *searched = after(from, to_offset(bytes.len()), 8);
            return Err(Stop::Need(searched.saturating_add(8)));
        };
        Ok(after(from, to_offset(text.len()).saturating_add(1), 8))
    }
}

impl Findings {
    #[cfg_attr(target_pointer_width = "64", inline(always))]
    fn note(&mut self, role: Role, reading: Reading) -> Result<(), CtfErrorKind> {
        match role {
            Role::None => {}
            Role::EventId => self.event_id = Some(reading.value),
            Role::Timestamp => self.clock = reading.after(self.clock),
            Role::Magic if reading.value != MAGIC.into() => {
                return Err(CtfErrorKind::BadPacketMagic);
            }
            Role::Scheme if reading.value != 0 => return Err(CtfErrorKind::EncodedPacket),
            _ => self.packet.set(role, reading),
        }
        Ok(())
    }
}
