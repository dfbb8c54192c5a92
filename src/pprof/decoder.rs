//! Indexes a profile, holds it to Go's validity rules, and hands out its samples.

use super::grammar::{
    self, COMMENT, FUNCTION, LABEL, LINE, LOCATION, LOCATION_ID, MAPPING, SAMPLE, SAMPLE_TYPE,
    STRING, VALUE,
};
use super::index::{Filling, Slot, Table};
use super::{Header, Profile, Sample, StringId};
use crate::error::Clue;
use crate::invariant::{Assumed, Bounded};
use crate::protobuf::{self, Field};
use crate::wire::{GZIP_START, to_len, to_offset};
use crate::{Error, ErrorKind, Limits, PprofErrorKind, ProtobufErrorKind, Resource};

/// The [`Slot`]s that `input` needs, on the heap. It allocates none if they would pass
/// [`max_storage`](Limits::max_storage).
#[cfg(feature = "alloc")]
pub fn heap_slots(input: &[u8], limits: Limits) -> Result<alloc::vec::Vec<Slot>, Error> {
    let census = Census::of(protobuf::Decoder::new(input).with_limits(limits));
    census.check_storage(&limits)?;
    Ok(alloc::vec![Slot::EMPTY; census.total()])
}

/// How many [`Slot`]s are enough to index `input`: at most one for every two bytes. They take six
/// times those bytes, so for input from a stranger, `heap_slots` is the safer way.
pub fn slots_needed(input: &[u8]) -> usize {
    let limits = Limits::new().with_max_frame_len(Limits::FRAME_LEN_CEILING);
    Census::of(protobuf::Decoder::new(input).with_limits(limits)).total()
}

/// Reads the samples of a whole, decompressed profile.
///
/// A profile is valid once [`next_sample`](Self::next_sample) has returned `None`.
#[derive(Clone, Debug)]
pub struct Decoder<'a> {
    profile: Profile<'a>,
    /// Before the next sample.
    fields: protobuf::Decoder<'a>,
    census: Census,
}

impl<'a> Decoder<'a> {
    /// Indexes `input` into `slots`, and checks all but its samples.
    ///
    /// With too few slots it fails with [`Resource::IndexSlots`], and [`Error::needed`] says how
    /// many it takes.
    pub fn new(input: &'a [u8], slots: &'a mut [Slot]) -> Result<Self, Error> {
        Self::new_with_limits(input, slots, Limits::new())
    }

    /// As [`new`](Self::new), with other limits. A frame is one field of the profile, and the slots
    /// that it needs count against [`max_storage`](Limits::max_storage).
    pub fn new_with_limits(
        input: &'a [u8],
        slots: &'a mut [Slot],
        limits: Limits,
    ) -> Result<Self, Error> {
        match input {
            [] => return Err(Error::new(ErrorKind::Truncated, 0)),
            [GZIP_START, 0x8b, ..] => {
                return Err(Error::new(ErrorKind::Protobuf(ProtobufErrorKind::UnknownWireType), 0)
                    .with_clue(Clue::Gzip, 0));
            }
            _ => {}
        }
        let fields = protobuf::Decoder::new(input).with_limits(limits);
        let census = Census::of(fields);
        census.check_storage(&limits)?;
        let profile = index(fields, &census, slots).map_err(|error| census.cut_or(error))?;
        Ok(Self { profile, fields, census })
    }

    /// The tables in which to look up what samples name.
    pub const fn profile(&self) -> Profile<'a> {
        self.profile
    }

    /// Where the search for the next sample begins.
    pub const fn offset(&self) -> u64 {
        self.fields.offset()
    }

    /// The next sample, or `None` after the last. An error repeats.
    pub fn next_sample(&mut self) -> Result<Option<Sample<'a>>, Error> {
        if self.offset() >= self.census.samples_end {
            self.fields = self.fields.seek(self.census.end).assumed_or(self.fields);
        }
        let mut fields = self.fields;
        while let Some(field) = fields.next_field()? {
            if grammar::number(&field) == SAMPLE {
                let sample =
                    self.check_sample(&field).map_err(|error| self.census.cut_or(error))?;
                self.fields = fields;
                return Ok(Some(sample));
            }
            self.fields = fields;
        }
        Ok(None)
    }

    #[inline]
    fn check_sample(&self, message: &Field<'a>) -> Result<Sample<'a>, Error> {
        let mut sample = Sample { fields: message.message()?, has_labels: false };
        let (mut fields, mut values) = (sample.fields, 0usize);
        while let Some(field) = fields.next_field()? {
            match grammar::number(&field) {
                LOCATION_ID => check_stack(&self.profile.locations, &field)?,
                VALUE => field.try_for_each_varint(|_| {
                    values = values.plus(1);
                    Ok(())
                })?,
                LABEL => {
                    self.census.check(grammar::label(&field)?.strings(), field.offset())?;
                    sample.has_labels = true;
                }
                _ => {}
            }
        }
        if values != self.census.sample_types || self.census.sample_types == 0 {
            return Err(message
                .error(ErrorKind::Pprof(PprofErrorKind::ValueCount))
                .with_detail(to_offset(values)));
        }
        Ok(sample)
    }
}

/// Where ids are dense, only the highest needs a look.
#[inline]
fn check_stack(locations: &Table<'_>, run: &Field<'_>) -> Result<(), Error> {
    let mut last_position = 0;
    run.try_for_each_varint(|id| {
        last_position = id.wrapping_sub(1).max(last_position);
        Ok(())
    })?;
    if locations.has_all_up_to(last_position.saturating_add(1)) {
        return Ok(());
    }
    match run.varints()?.find(|&id| locations.get(id).is_none()) {
        Some(id) => {
            Err(run.error(ErrorKind::Pprof(PprofErrorKind::UnknownLocation)).with_detail(id))
        }
        None => Ok(()),
    }
}

/// What a first walk over the profile's own fields finds.
#[derive(Clone, Copy, Debug, Default)]
struct Census {
    strings: usize,
    sample_types: usize,
    mappings: usize,
    locations: usize,
    functions: usize,
    /// Where the last sample ends. The tables after it need no further walk.
    samples_end: u64,
    /// Where the walk stopped.
    end: u64,
    /// What stopped the walk before the end of the input.
    cut: Option<Error>,
}

impl Census {
    fn of(mut fields: protobuf::Decoder<'_>) -> Self {
        let mut census = Self::default();
        loop {
            let count = match fields.next_field().map(|field| field.as_ref().map(grammar::number)) {
                Ok(Some(STRING)) => &mut census.strings,
                Ok(Some(SAMPLE_TYPE)) => &mut census.sample_types,
                Ok(Some(MAPPING)) => &mut census.mappings,
                Ok(Some(LOCATION)) => &mut census.locations,
                Ok(Some(FUNCTION)) => &mut census.functions,
                Ok(Some(SAMPLE)) => {
                    census.samples_end = fields.offset();
                    continue;
                }
                Ok(Some(_)) => continue,
                last => return Self { end: fields.offset(), cut: last.err(), ..census },
            };
            *count = count.plus(1);
        }
    }

    fn total(&self) -> usize {
        let counts = [self.sample_types, self.mappings, self.locations, self.functions];
        counts.into_iter().fold(self.strings, usize::saturating_add)
    }

    fn check_storage(&self, limits: &Limits) -> Result<(), Error> {
        let (needed, allowed) =
            (self.total().saturating_mul(size_of::<Slot>()), limits.max_storage());
        if needed > allowed {
            return Err(
                Error::new(ErrorKind::StorageFull(Resource::Heap), 0).with_excess(needed, allowed)
            );
        }
        Ok(())
    }

    /// Checks the strings that the frame at `offset` names.
    #[inline]
    fn check<const N: usize>(&self, ids: [StringId; N], offset: u64) -> Result<(), Error> {
        match ids.into_iter().find(|id| to_len(id.0) >= self.strings) {
            Some(id) => Err(Error::new(ErrorKind::Pprof(PprofErrorKind::UnknownString), offset)
                .with_detail(id.0)),
            None => Ok(()),
        }
    }

    /// What is missing from a cut profile may lie past the cut, which is then the real cause.
    #[cold]
    fn cut_or(&self, error: Error) -> Error {
        match error.kind() {
            ErrorKind::Pprof(PprofErrorKind::NoStringTable)
            | ErrorKind::Pprof(PprofErrorKind::UnknownString)
            | ErrorKind::Pprof(PprofErrorKind::UnknownLocation)
            | ErrorKind::Pprof(PprofErrorKind::UnknownFunction)
            | ErrorKind::Pprof(PprofErrorKind::ValueCount) => self.cut.unwrap_or(error),
            _ => error,
        }
    }
}

/// Fills the tables from the fields before any cut.
fn index<'a>(
    start: protobuf::Decoder<'a>,
    census: &Census,
    mut slots: &'a mut [Slot],
) -> Result<Profile<'a>, Error> {
    if census.strings == 0 {
        return Err(Error::new(ErrorKind::Pprof(PprofErrorKind::NoStringTable), census.end));
    }
    let full = Error::new(ErrorKind::StorageFull(Resource::IndexSlots), 0)
        .with_excess(census.total(), slots.len());
    let mut table = |len| Filling::take(&mut slots, len).ok_or(full);
    let (mut strings, mut sample_types) = (table(census.strings)?, table(census.sample_types)?);
    let (mut mappings, mut locations) = (table(census.mappings)?, table(census.locations)?);
    let mut functions = table(census.functions)?;

    let (mut fields, mut header, mut header_fault) = (start, Header::default(), Ok(()));
    let mut is_first_string = true;
    // The highest function id in any line. Zero counts as the highest of all.
    let mut functions_named = 0;
    while let Ok(Some(field)) = fields.next_field() {
        let offset = field.offset();
        match grammar::number(&field) {
            STRING => {
                if !field.bytes()?.is_empty() && is_first_string {
                    return Err(field.error(ErrorKind::Pprof(PprofErrorKind::FirstStringNotEmpty)));
                }
                is_first_string = false;
                strings.push_next(offset)?;
            }
            SAMPLE_TYPE => {
                census.check(grammar::value_type(&field)?.strings(), offset)?;
                sample_types.push_next(offset)?;
            }
            MAPPING => {
                let (id, mapping) = grammar::mapping(&field)?;
                census.check(mapping.strings(), offset)?;
                mappings.push(id, offset)?;
            }
            LOCATION => {
                let (id, _) = grammar::location(&field, |line| {
                    let position = grammar::line(line)?.function.0.wrapping_sub(1);
                    functions_named = functions_named.max(position.saturating_add(1));
                    Ok(())
                })?;
                locations.push(id, offset)?;
            }
            FUNCTION => {
                let (id, function) = grammar::function(&field)?;
                census.check(function.strings(), offset)?;
                functions.push(id, offset)?;
            }
            COMMENT => field.try_for_each_varint(|id| census.check([StringId(id)], offset))?,
            SAMPLE => {}
            _ => {
                grammar::header_field(&mut header, &field)?;
                // A later field may replace a bad index, so the fault stands only while that does.
                let fault = census.check(header.strings(), offset);
                if fault.err().map(|e| e.detail()) != header_fault.err().map(|e: Error| e.detail())
                {
                    header_fault = fault;
                }
            }
        }
    }
    header_fault?;

    let profile = Profile {
        fields: start,
        header,
        strings: strings.finish()?,
        sample_types: sample_types.finish()?,
        mappings: mappings.finish()?,
        locations: locations.finish()?,
        functions: functions.finish()?,
    };
    if !profile.functions.has_all_up_to(functions_named) {
        profile.locations.slots.iter().try_for_each(|&slot| check_lines(&profile, slot))?;
    }
    Ok(profile)
}

/// Lines are checked last, as they may name functions that come after them.
fn check_lines(profile: &Profile<'_>, location: Slot) -> Result<(), Error> {
    let Some(entry) = profile.entry(location) else { return Ok(()) };
    let mut fields = entry.message()?;
    while let Some(field) = fields.find(LINE) {
        let id = grammar::line(&field)?.function.0;
        if profile.functions.get(id).is_none() {
            return Err(field
                .error(ErrorKind::Pprof(PprofErrorKind::UnknownFunction))
                .with_detail(id));
        }
    }
    Ok(())
}
