//! The messages of `profile.proto`, as the decoder gives them and the encoder takes them.

/// A position in the string table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StringId(pub u64);

impl StringId {
    /// The empty string, which begins every table and stands for an absent one.
    pub const EMPTY: Self = Self(0);
}

/// The id of a [`Mapping`]: any number but zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MappingId(pub u64);

/// The id of a [`Location`]: any number but zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LocationId(pub u64);

/// The id of a [`Function`]: any number but zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u64);

/// The fields that a profile has once. Zero and [`StringId::EMPTY`] mean absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Header {
    /// A regular expression for the functions that viewers drop, with all that they call.
    pub drop_frames: StringId,
    /// A regular expression for the functions that viewers keep despite `drop_frames`.
    pub keep_frames: StringId,
    /// When collection began, in nanoseconds since the Unix epoch.
    pub time_nanos: i64,
    /// How long collection took.
    pub duration_nanos: i64,
    /// What `period` counts.
    pub period_type: Option<ValueType>,
    /// How much lies between two samples.
    pub period: i64,
    /// The name of the sample type that viewers show first. If absent, they show the last.
    pub default_sample_type: StringId,
    /// Where this kind of profile is documented.
    pub doc_url: StringId,
}

impl Header {
    pub(super) fn strings(&self) -> [StringId; 6] {
        let ValueType { name, unit } = self.period_type.unwrap_or_default();
        [self.drop_frames, self.keep_frames, name, unit, self.default_sample_type, self.doc_url]
    }
}

/// What a value measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ValueType {
    /// Such as `cpu`. `profile.proto` calls it `type`.
    pub name: StringId,
    /// Such as `nanoseconds`.
    pub unit: StringId,
}

impl ValueType {
    /// `name`, measured in `unit`.
    pub const fn new(name: StringId, unit: StringId) -> Self {
        Self { name, unit }
    }

    pub(super) const fn strings(&self) -> [StringId; 2] {
        [self.name, self.unit]
    }
}

/// A fact about a sample. A key may repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Label {
    /// What the fact is about.
    pub key: StringId,
    /// The fact.
    pub value: LabelValue,
}

/// The value of a [`Label`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LabelValue {
    /// A string.
    Text(StringId),
    /// A number, and its unit if it has one.
    Number(i64, StringId),
}

impl Label {
    /// A label that holds a string.
    pub const fn text(key: StringId, text: StringId) -> Self {
        Self { key, value: LabelValue::Text(text) }
    }

    /// A label that holds a number. `unit` may be [`StringId::EMPTY`].
    pub const fn number(key: StringId, number: i64, unit: StringId) -> Self {
        Self { key, value: LabelValue::Number(number, unit) }
    }

    pub(super) const fn strings(&self) -> [StringId; 2] {
        let (LabelValue::Text(other) | LabelValue::Number(_, other)) = self.value;
        [self.key, other]
    }

    /// Whether only the key would be on the wire. Readers drop such a label.
    pub(super) const fn is_blank(&self) -> bool {
        matches!(self.value, LabelValue::Text(StringId(0)) | LabelValue::Number(0, StringId(0)))
    }
}

/// A binary, and where it was loaded. The first in a profile is the main program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mapping {
    /// The first address.
    pub memory_start: u64,
    /// The address after the last.
    pub memory_limit: u64,
    /// Where in the file `memory_start` lies.
    pub file_offset: u64,
    /// The file's path, or a name such as `[vdso]`.
    pub filename: StringId,
    /// What tells this build of the file from others.
    pub build_id: StringId,
    /// Its locations name their functions.
    pub has_functions: bool,
    /// Its functions name their source files.
    pub has_filenames: bool,
    /// Its lines have numbers.
    pub has_line_numbers: bool,
    /// Its locations list inlined calls.
    pub has_inline_frames: bool,
}

impl Mapping {
    pub(super) const fn strings(&self) -> [StringId; 2] {
        [self.filename, self.build_id]
    }
}

/// A place in the program. Its [`Line`]s are kept apart, as there can be any number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Location {
    /// The binary that holds it. An id that names no mapping is read as `None`.
    pub mapping: Option<MappingId>,
    /// The instruction's address, or zero.
    pub address: u64,
    /// The linker merged several functions here, and the lines show just one of them.
    pub is_folded: bool,
}

impl Location {
    /// A location at `address`, in no mapping.
    pub const fn new(address: u64) -> Self {
        Self { mapping: None, address, is_folded: false }
    }
}

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Line {
    /// The function that holds it.
    pub function: FunctionId,
    /// The line number, or zero.
    pub line: i64,
    /// The column number, or zero.
    pub column: i64,
}

impl Line {
    /// Line `line` of the file that holds `function`, with no column.
    pub const fn new(function: FunctionId, line: i64) -> Self {
        Self { function, line, column: 0 }
    }
}

/// A function in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Function {
    /// The name as people read it.
    pub name: StringId,
    /// The name as the linker has it.
    pub system_name: StringId,
    /// The source file.
    pub filename: StringId,
    /// The line on which it begins, or zero.
    pub start_line: i64,
}

impl Function {
    /// A function of which only the name is known.
    pub const fn new(name: StringId) -> Self {
        Self { name, system_name: StringId::EMPTY, filename: StringId::EMPTY, start_line: 0 }
    }

    pub(super) const fn strings(&self) -> [StringId; 3] {
        [self.name, self.system_name, self.filename]
    }
}
