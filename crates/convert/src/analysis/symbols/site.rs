//! What an address comes to.

use std::rc::Rc;

use crate::analysis::texts::TextId;

/// The numbers of a [`Site`] and of a [`Mapping`].
pub(crate) type SiteId = u32;
pub(crate) type MappingId = u32;

/// A place in a program, which all the processes that run it share.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    /// With a mapping, it is where the first process that mapped the file has it.
    pub(crate) address: u64,
    pub(crate) mapping: Option<MappingId>,
    /// Outermost first. There are none if it has no symbol.
    pub(crate) lines: Rc<[Line]>,
}

/// A kernel keeps the upper half of the addresses for itself.
pub(super) fn is_in_kernel(address: u64) -> bool {
    address.leading_ones() > 0
}

impl Site {
    pub(crate) fn is_in_kernel(&self) -> bool {
        is_in_kernel(self.address)
    }

    pub(super) fn has_name(&self) -> bool {
        self.lines.first().is_some_and(|line| !line.is_stand_in)
    }
}

/// One function at an address. Numbers that are not known are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Line {
    pub(crate) name: TextId,
    pub(crate) file: TextId,
    pub(crate) number: u64,
    /// These three come only from profiles.
    pub(crate) system_name: Option<TextId>,
    pub(crate) column: u32,
    pub(crate) first_number: u32,
    /// Whether the name only says that none was found.
    pub(crate) is_stand_in: bool,
    /// Whether it is the allocation profiler's own.
    pub(crate) is_profiler: bool,
}

impl Line {
    pub(super) fn new(name: TextId, file: TextId, number: u64) -> Self {
        Self {
            name,
            file,
            number,
            system_name: None,
            column: 0,
            first_number: 0,
            is_stand_in: false,
            is_profiler: false,
        }
    }
}

/// A part of a file in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mapping {
    pub(crate) start: u64,
    pub(crate) len: u64,
    pub(crate) offset: u64,
    pub(crate) path: TextId,
    /// In hex, or empty.
    pub(crate) build_id: TextId,
    /// The kernel that it is, or is a module of.
    pub(crate) kernel: Option<Kernel>,
}

impl Mapping {
    pub(super) fn file_offset(&self, address: u64) -> u64 {
        address.wrapping_sub(self.start).wrapping_add(self.offset)
    }
}

/// What tells one boot of a kernel from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Kernel {
    pub(super) build_id: TextId,
    /// The address of one of its symbols.
    pub(super) symbol: u64,
    /// Where its code ends.
    pub(super) end: u64,
}

/// Whether a mapping's path is that of a file, and no name such as `[vdso]` or `//anon`.
pub(crate) fn is_file(path: &str) -> bool {
    !path.is_empty() && !path.starts_with('[') && !path.starts_with("//")
}
