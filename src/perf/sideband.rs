//! The records that say what processes did beside being sampled.

use nom::Parser;
use nom::combinator::cond;

use super::{Attr, Words};
use crate::wire::c_string::until_nul;
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, array, take};
use crate::wire::{clip, tail, to_len};

pub(super) const MMAP: u32 = 1;
pub(super) const COMM: u32 = 3;
pub(super) const EXIT: u32 = 4;
pub(super) const FORK: u32 = 7;
pub(super) const MMAP2: u32 = 10;
pub(super) const SWITCH: u32 = 14;
pub(super) const SWITCH_CPU_WIDE: u32 = 15;
pub(super) const DEFERRED_CALLCHAIN: u32 = 22;

/// Bits of a record's `misc`, whose meaning depends on its type.
mod misc {
    pub(super) const MAPS_DATA: u16 = 1 << 13;
    pub(super) const IS_EXEC: u16 = 1 << 13;
    pub(super) const FORKED_EARLIER: u16 = 1 << 13;
    pub(super) const SWITCHES_OUT: u16 = 1 << 13;
    pub(super) const IS_PREEMPTED: u16 = 1 << 14;
    pub(super) const HAS_BUILD_ID: u16 = 1 << 14;
}

/// Whose code a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CpuMode {
    /// The kernel's.
    Kernel,
    /// A process's, or anything else of this machine.
    User,
    /// A virtual machine's, whose addresses mean nothing here.
    Guest,
}

impl CpuMode {
    pub(super) const fn of(misc: u16) -> Self {
        match misc & 7 {
            1 => Self::Kernel,
            4 | 5 => Self::Guest,
            _ => Self::User,
        }
    }
}

/// A thread, and its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    /// The process.
    pub pid: u32,
    /// The thread.
    pub tid: u32,
}

/// A record that has not been looked into. [`Parser::sideband`](super::Parser::sideband) reads it.
#[derive(Clone, Copy, Debug)]
pub struct SidebandRecord<'a> {
    pub(super) kind: u32,
    pub(super) misc: u16,
    pub(super) body: &'a [u8],
}

/// Something that happened beside the samples. Its last three fields are there if its attr has
/// [`SAMPLE_ID_ALL`](Attr::SAMPLE_ID_ALL), and samples have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sideband<'a> {
    /// What it was.
    pub kind: SidebandKind<'a>,
    /// How many bytes its record takes.
    pub size: usize,
    /// When. It is 0 for what perf found already there as it began.
    pub time: Option<u64>,
    /// The thread that was running.
    pub thread: Option<Thread>,
    /// The CPU.
    pub cpu: Option<u32>,
}

/// What a [`Sideband`] tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SidebandKind<'a> {
    /// Memory was mapped, in place of whatever was there.
    Map(Mapping<'a>),
    /// A thread was named.
    Name {
        /// Which.
        thread: Thread,
        /// Its name.
        name: &'a [u8],
        /// Whether that is because its process runs a new program, and so has lost its mappings.
        is_exec: bool,
    },
    /// A thread began. If its process is new, that has a copy of its parent's mappings.
    Fork {
        /// The new one.
        child: Thread,
        /// The one that made it.
        parent: Thread,
        /// Whether that was before the recording, which then lists the child's own mappings.
        is_earlier: bool,
    },
    /// A thread ended.
    Exit(Thread),
    /// The thread that was running got its CPU, or left it.
    Switch {
        /// Whether it left.
        is_out: bool,
        /// Whether it left though it could have run on.
        is_preempted: bool,
        /// The thread that came after it or before it, if all of the CPU was recorded.
        other: Option<Thread>,
    },
    /// The user frames of the samples that have this [cookie](Words::deferred_cookie).
    DeferredCallchain {
        /// The cookie.
        cookie: u64,
        /// The call chain.
        callchain: Words<'a>,
    },
}

/// A part of a file in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mapping<'a> {
    /// Whose memory it is.
    pub mode: CpuMode,
    /// The process, unless it is the kernel's.
    pub pid: u32,
    /// Its first address.
    pub start: u64,
    /// Its length.
    pub len: u64,
    /// Where it begins in the file. For the kernel, the address of the symbol that ends its `path`.
    pub offset: u64,
    /// Whether it may hold code.
    pub is_code: bool,
    /// The file, or a name such as `[vdso]`.
    pub path: &'a [u8],
    /// The file's, if the record has it. Otherwise see [`BuildIds`](super::BuildIds).
    pub build_id: Option<&'a [u8]>,
}

impl<'a> SidebandRecord<'a> {
    /// `attr` is that of the record, if that is known.
    pub(super) fn parse(self, attr: Option<&Attr>, order: ByteOrder) -> Option<Sideband<'a>> {
        const PARTS: u64 =
            Attr::TID | Attr::TIME | Attr::ID | Attr::STREAM_ID | Attr::CPU | Attr::IDENTIFIER;
        let parts = attr
            .filter(|attr| attr.flags & Attr::SAMPLE_ID_ALL != 0)
            .map_or(0, |attr| attr.sample_type & PARTS);
        let (rest, kind) = self.kind(order).ok()?;
        let (has, word) = (|part| parts & part != 0, |input| order.u64(input));
        let (_, (thread, time, _, _, cpu, _)) = (
            cond(has(Attr::TID), |input| thread(input, order)),
            cond(has(Attr::TIME), word),
            cond(has(Attr::ID), word),
            cond(has(Attr::STREAM_ID), word),
            cond(has(Attr::CPU), (|input| order.u32(input), array::<4>).map(|(cpu, _)| cpu)),
            cond(has(Attr::IDENTIFIER), word),
        )
            .parse(tail(rest, to_len(parts.count_ones()).saturating_mul(8)))
            .ok()?;
        Some(Sideband {
            kind,
            size: self.body.len().saturating_add(super::file::RECORD_HEADER_LEN),
            time,
            thread,
            cpu,
        })
    }

    fn kind(self, order: ByteOrder) -> Parsed<'a, SidebandKind<'a>> {
        let (half, word, thread) =
            (|input| order.u32(input), |input| order.u64(input), |input| thread(input, order));
        let has = |bit| self.misc & bit != 0;
        let family = || {
            (half, half, half, half).map(|(pid, ppid, tid, ptid)| {
                (Thread { pid, tid }, Thread { pid: ppid, tid: ptid })
            })
        };
        match self.kind {
            MMAP | MMAP2 => {
                self.mapping(order).map(|(rest, mapping)| (rest, SidebandKind::Map(mapping)))
            }
            COMM => (thread, until_nul)
                .map(|(thread, name)| SidebandKind::Name {
                    thread,
                    name,
                    is_exec: has(misc::IS_EXEC),
                })
                .parse(self.body),
            FORK => family()
                .map(|(child, parent)| SidebandKind::Fork {
                    child,
                    parent,
                    is_earlier: has(misc::FORKED_EARLIER),
                })
                .parse(self.body),
            EXIT => family().map(|(thread, _)| SidebandKind::Exit(thread)).parse(self.body),
            DEFERRED_CALLCHAIN => {
                let (rest, (cookie, count)) = (word, word).parse(self.body)?;
                let (rest, callchain) = Words::parse(rest, count, order)?;
                Ok((rest, SidebandKind::DeferredCallchain { cookie, callchain }))
            }
            _ => cond(self.kind == SWITCH_CPU_WIDE, thread)
                .map(|other| SidebandKind::Switch {
                    is_out: has(misc::SWITCHES_OUT),
                    is_preempted: has(misc::IS_PREEMPTED),
                    other,
                })
                .parse(self.body),
        }
    }

    fn mapping(self, order: ByteOrder) -> Parsed<'a, Mapping<'a>> {
        let word = |input| order.u64(input);
        // Either a device and an inode or a build id, and then the protection and the flags.
        let file = cond(self.kind == MMAP2, |input| take(input, 32));
        let (rest, (Thread { pid, .. }, start, len, offset, file, path)) =
            (|input| thread(input, order), word, word, word, file, until_nul).parse(self.body)?;
        let build_id = match file.and_then(|file| file.get(..24)) {
            Some([len, _, _, _, id @ ..]) if self.misc & misc::HAS_BUILD_ID != 0 => {
                Some(clip(id, (*len).into()))
            }
            _ => None,
        };
        let (mode, is_code) = (CpuMode::of(self.misc), self.misc & misc::MAPS_DATA == 0);
        Ok((rest, Mapping { mode, pid, start, len, offset, is_code, path, build_id }))
    }
}

fn thread(input: &[u8], order: ByteOrder) -> Parsed<'_, Thread> {
    let half = |input| order.u32(input);
    (half, half).map(|(pid, tid)| Thread { pid, tid }).parse(input)
}
