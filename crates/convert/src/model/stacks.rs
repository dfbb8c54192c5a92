//! What formats say beside their events, so that stacks can be named and counted.

use super::{Stack, Text};

/// A thread of an operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Thread {
    /// Its process.
    pub pid: u32,
    /// Its own id.
    pub tid: u32,
}

/// The thread on which a kernel saw an event.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnThread<'a> {
    /// Which, if that was recorded.
    pub thread: Option<Thread>,
    /// The CPU that it was on, if that was recorded.
    pub cpu: Option<u32>,
    /// Where it was. That is only one address if no call chain was recorded.
    pub stack: Stack<'a>,
    /// Whether those addresses are a virtual machine's, and so in none of the mappings.
    pub is_guest: bool,
    /// How many events the sample stands for, if that was recorded.
    pub period: Option<u64>,
}

/// A sample of a profile, in which its stack has been counted already.
#[derive(Clone, Copy, Debug)]
pub struct Counted<'a> {
    /// The ids of its [locations](Context::Location), leaf first.
    pub locations: &'a [u64],
    /// One for each of [`Heading::types`].
    pub values: &'a [i64],
    /// What else tells it from other samples.
    pub labels: &'a [Label<Text<'a>>],
}

/// A key and a value that a sample has, with texts of type `T`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Label<T> {
    /// The key and the text.
    Text(T, T),
    /// The key, the number and its unit.
    Number(T, i64, T),
}

/// Something that is no event, but gives meaning to the stacks of events.
#[derive(Clone, Copy, Debug)]
pub enum Context<'a> {
    /// A recording begins. Its processes are not those of any other.
    Recording,
    /// Something changed at this time. Changes and events need not come in order.
    Change(u64, Change<'a>),
    /// The build id of a file, for those of the recording's mappings that have none.
    BuildId {
        /// The file.
        path: Text<'a>,
        /// In hex.
        id: Text<'a>,
    },
    /// A profile begins. Its locations follow, and then its [`Counted`] samples.
    Profile(&'a Heading<Text<'a>>),
    /// A place in a program.
    Location {
        /// What the profile's samples call it.
        id: u64,
        /// Its address, or 0.
        address: u64,
        /// What that lies in.
        mapping: Option<Mapping<'a>>,
        /// Its functions, outermost first.
        lines: &'a [SourceLine<'a>],
    },
}

/// What a kernel did to its processes.
#[derive(Clone, Copy, Debug)]
pub enum Change<'a> {
    /// It mapped code, in place of whatever was there.
    Map(Owner, Mapping<'a>),
    /// It mapped data over so many bytes from this address.
    Unmap(Owner, u64, u64),
    /// A process began to run another program, and lost its mappings.
    Exec(u32),
    /// It named a thread.
    Name(Thread, Text<'a>),
    /// A thread made another, which has its name. A new process has a copy of its mappings too.
    Fork {
        /// The old one.
        parent: Thread,
        /// The new one.
        child: Thread,
    },
}

/// Whose memory something is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The process with this id.
    Process(u32),
    /// The kernel itself. The mapping's `offset` is the address of one of its symbols.
    Kernel,
    /// A module of the kernel.
    Module,
}

/// A part of a file in memory.
#[derive(Clone, Copy, Debug)]
pub struct Mapping<'a> {
    /// Its first address.
    pub start: u64,
    /// Its length.
    pub len: u64,
    /// Where it begins in the file.
    pub offset: u64,
    /// The file, or a name such as `[vdso]`. It cannot be trusted.
    pub path: Text<'a>,
    /// In hex, or empty.
    pub build_id: Text<'a>,
}

/// One function at an address. Numbers that are not known are 0.
#[derive(Clone, Copy, Debug)]
pub struct SourceLine<'a> {
    /// As people read it.
    pub name: Text<'a>,
    /// As the linker has it.
    pub system_name: Text<'a>,
    /// The source file.
    pub file: Text<'a>,
    /// The line in it.
    pub number: u64,
    /// The column in that.
    pub column: u32,
    /// The line on which the function begins.
    pub first_number: u32,
}

/// What a profile says of all its samples, with texts of type `T`. What is not known is 0 or empty.
#[derive(Clone, Debug)]
pub struct Heading<T> {
    /// The name and the unit of each of a sample's values.
    pub types: Vec<[T; 2]>,
    /// The name of the one to show.
    pub default_type: T,
    /// What lies between two samples.
    pub period_type: [T; 2],
    /// How much of that.
    pub period: i64,
    /// When it began, in nanoseconds since 1970.
    pub start_ns: i64,
    /// How long it lasted.
    pub duration_ns: i64,
    /// The patterns of the functions that viewers are to drop, and to keep all the same.
    pub frame_filters: [T; 2],
    /// Where it is explained.
    pub doc_url: T,
    /// Remarks for people.
    pub comments: Vec<T>,
}
