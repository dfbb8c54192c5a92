//! A profile as plain owned data, to compare.

use alloc::vec::Vec;

use crate::pprof::{
    Function, FunctionId, Header, Label, Line, Location, LocationId, Mapping, MappingId, Profile,
    Sample, StringId, ValueType,
};

/// All that can be known of a profile. Each table is in the order of the file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelProfile {
    /// The string table. Text is bytes, as it may not be UTF-8.
    pub strings: Vec<Vec<u8>>,
    /// The fields that it has once.
    pub header: Header,
    /// Its comments.
    pub comments: Vec<StringId>,
    /// What each value of a sample measures.
    pub sample_types: Vec<ValueType>,
    /// Its mappings.
    pub mappings: Vec<(MappingId, Mapping)>,
    /// Its functions.
    pub functions: Vec<(FunctionId, Function)>,
    /// Its locations, with their lines.
    pub locations: Vec<(LocationId, Location, Vec<Line>)>,
    /// Its samples.
    pub samples: Vec<ModelSample>,
}

/// A sample of a [`ModelProfile`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelSample {
    /// Its stack, leaf first.
    pub locations: Vec<LocationId>,
    /// One for each sample type.
    pub values: Vec<i64>,
    /// Its labels, but for those that have only a key.
    pub labels: Vec<Label>,
}

/// All but the samples, which the decoder gives one by one.
impl From<Profile<'_>> for ModelProfile {
    fn from(profile: Profile<'_>) -> Self {
        let locations =
            profile.locations().map(|(id, location, lines)| (id, location, lines.collect()));
        Self {
            strings: profile.strings().map(|text| text.as_bytes().into()).collect(),
            header: *profile.header(),
            comments: profile.comments().collect(),
            sample_types: profile.sample_types().collect(),
            mappings: profile.mappings().collect(),
            functions: profile.functions().collect(),
            locations: locations.collect(),
            samples: Vec::new(),
        }
    }
}

impl From<Sample<'_>> for ModelSample {
    fn from(sample: Sample<'_>) -> Self {
        Self {
            locations: sample.locations().collect(),
            values: sample.values().collect(),
            labels: sample.labels().collect(),
        }
    }
}
