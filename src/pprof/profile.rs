//! Look-ups in an indexed profile.

use core::{fmt, iter};

use super::grammar::{self, COMMENT, FUNCTION, LINE, LOCATION, MAPPING};
use super::index::{Slot, Table};
use super::{
    Function, FunctionId, Header, Line, Location, LocationId, Mapping, MappingId, Sample, StringId,
    ValueType,
};
use crate::Text;
use crate::invariant::Assumed;
use crate::protobuf::repeated::Repeated;
use crate::protobuf::{self, Field};

/// All of a profile but its samples. Every id that it or a [`Sample`] gives can be looked up in it.
///
/// A look-up reads its entry again, in time that grows with the entry's size. To resolve every
/// frame of a profile that cannot be trusted, keep what each look-up gave, or bound their number.
#[derive(Clone, Copy)]
pub struct Profile<'a> {
    /// At the start of the input, with the caller's limits.
    pub(super) fields: protobuf::Decoder<'a>,
    pub(super) header: Header,
    pub(super) strings: Table<'a>,
    pub(super) sample_types: Table<'a>,
    pub(super) mappings: Table<'a>,
    pub(super) locations: Table<'a>,
    pub(super) functions: Table<'a>,
}

impl<'a> Profile<'a> {
    /// The fields that a profile has once.
    pub const fn header(&self) -> &Header {
        &self.header
    }

    /// The string at a position in the table.
    #[inline]
    pub fn string(&self, id: StringId) -> Option<Text<'a>> {
        self.entry(self.strings.get(id.0.checked_add(1)?)?)?.bytes().assumed().map(Text::new)
    }

    /// The mapping with this id.
    pub fn mapping(&self, id: MappingId) -> Option<Mapping> {
        Some(grammar::mapping(&self.entry(self.mappings.get(id.0)?)?).assumed()?.1)
    }

    /// The location with this id, and its lines.
    pub fn location(&self, id: LocationId) -> Option<(Location, Lines<'a>)> {
        let (_, location, lines) = self.read_location(&self.entry(self.locations.get(id.0)?)?)?;
        Some((location, lines))
    }

    /// The function with this id.
    pub fn function(&self, id: FunctionId) -> Option<Function> {
        Some(grammar::function(&self.entry(self.functions.get(id.0)?)?).assumed()?.1)
    }

    /// The string table, from position 0.
    pub fn strings(&self) -> impl Iterator<Item = Text<'a>> + Clone {
        self.strings
            .slots
            .iter()
            .map_while(|&slot| self.entry(slot)?.bytes().assumed().map(Text::new))
    }

    /// What each of a sample's values measures, in their order.
    pub fn sample_types(&self) -> impl Iterator<Item = ValueType> + Clone {
        let slots = self.sample_types.slots.iter();
        slots.map_while(|&slot| grammar::value_type(&self.entry(slot)?).assumed())
    }

    /// The comments, in file order. This and the next three methods each scan the input.
    pub fn comments(&self) -> impl Iterator<Item = StringId> + Clone + use<'a> {
        Repeated::new(self.fields, COMMENT).map(StringId)
    }

    /// The mappings, in file order: the main program first.
    pub fn mappings(&self) -> impl Iterator<Item = (MappingId, Mapping)> + Clone {
        let mappings = self.entries(MAPPING).map_while(|entry| grammar::mapping(&entry).assumed());
        mappings.map(|(id, mapping)| (MappingId(id), mapping))
    }

    /// The locations, in file order.
    pub fn locations(&self) -> impl Iterator<Item = (LocationId, Location, Lines<'a>)> + Clone {
        self.entries(LOCATION).map_while(|entry| self.read_location(&entry))
    }

    /// The functions, in file order.
    pub fn functions(&self) -> impl Iterator<Item = (FunctionId, Function)> + Clone {
        let functions =
            self.entries(FUNCTION).map_while(|entry| grammar::function(&entry).assumed());
        functions.map(|(id, function)| (FunctionId(id), function))
    }

    /// The stack of `sample`, leaf first: a frame for each line of each location, or one frame for
    /// a location with no lines.
    pub fn frames(&self, sample: &Sample<'a>) -> impl Iterator<Item = Frame<'a>> + Clone {
        let mut locations = sample.locations();
        // The location in hand, if it has another line.
        let mut open: Option<(Location, Line, Lines<'a>)> = None;
        iter::from_fn(move || {
            let (location, line, mut lines) = match open.take() {
                Some((location, line, lines)) => (location, Some(line), lines),
                None => {
                    let (location, mut lines) = self.location(locations.next()?)?;
                    (location, lines.next(), lines)
                }
            };
            open = lines.next().map(|caller| (location, caller, lines));
            let function = line.and_then(|line| self.function(line.function));
            let name = function.and_then(|function| self.string(function.name));
            Some(Frame { location, line, function, name, is_inlined: open.is_some() })
        })
    }

    /// The field that a slot points at.
    #[inline]
    pub(super) fn entry(&self, slot: Slot) -> Option<Field<'a>> {
        self.fields.seek(slot.offset()).assumed()?.next_field().assumed()?.assumed()
    }

    fn entries(&self, number: u32) -> impl Iterator<Item = Field<'a>> + Clone + use<'a> {
        let mut fields = self.fields;
        iter::from_fn(move || fields.find(number))
    }

    fn read_location(&self, entry: &Field<'a>) -> Option<(LocationId, Location, Lines<'a>)> {
        let (id, mut location) = grammar::location(entry, |_| Ok(())).assumed()?;
        location.mapping = location.mapping.filter(|id| self.mappings.get(id.0).is_some());
        Some((LocationId(id), location, Lines(entry.message().assumed()?)))
    }
}

impl fmt::Debug for Profile<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profile").field("header", &self.header).finish_non_exhaustive()
    }
}

/// The lines of a location: the innermost inlined call first, the function that holds the code last.
#[derive(Clone, Debug)]
pub struct Lines<'a>(protobuf::Decoder<'a>);

impl Iterator for Lines<'_> {
    type Item = Line;

    #[inline]
    fn next(&mut self) -> Option<Line> {
        grammar::line(&self.0.find(LINE)?).assumed()
    }
}

/// One call in a stack. See [`Profile::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<'a> {
    /// Where in the program it is.
    pub location: Location,
    /// Where in the source it is, if the location is symbolized.
    pub line: Option<Line>,
    /// The function of `line`.
    pub function: Option<Function>,
    /// The name of `function`, which may be empty.
    pub name: Option<Text<'a>>,
    /// It was inlined into the next frame.
    pub is_inlined: bool,
}
