//! Resolves each string and location of a profile once, however often samples name it.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use tracewire::pprof::{Decoder, LabelValue, LocationId, Profile, Sample, StringId, ValueType};

use crate::formats::Run;
use crate::model::{Charge, DataType, Error, Field, Map, Value};

/// What a name or a number counts for in an event, besides its text.
const VALUE_LEN: usize = 32;

/// With more values or keys than this, or longer ones, they are JSON in one column.
const MAX_MEMBERS: usize = 256;
const MAX_MEMBER_NAME_LEN: usize = 256;

/// The text of a profile. Every id that its samples give is in it.
pub(super) struct Names<'a> {
    /// The string table, then the addresses that stand in for missing names.
    texts: Vec<Cow<'a, str>>,
    sample_types: Vec<ValueType>,
    /// The frames of all locations, as places in `texts`.
    frames: Vec<usize>,
    locations: Map<LocationId, Resolved>,
    /// What the values of any sample expand to.
    values_len: usize,
}

struct Resolved {
    frames: Range<usize>,
    expanded_len: usize,
}

impl<'a> Names<'a> {
    pub(super) fn new(
        profile: &Profile<'a>,
        charge: &mut Charge,
        run: &mut Run<'_>,
    ) -> Result<Self, Error> {
        let mut texts = Vec::new();
        for (index, text) in profile.strings().enumerate() {
            if text.as_str().is_none() {
                run.warn(format_args!("string {index} of the profile is not UTF-8"));
                charge.add(2 * text.as_bytes().len() * char::REPLACEMENT_CHARACTER.len_utf8())?;
            }
            texts.push(text.to_string_lossy());
        }
        let named = profile.functions().filter_map(|(id, function)| {
            let mut names = [function.name, function.system_name].map(position).into_iter();
            Some((id, names.find(|&name| !texts[name].is_empty())?))
        });
        let named: Map<_, _> = named.collect();

        let (mut frames, mut locations) = (Vec::new(), Map::default());
        for (id, location, lines) in profile.locations() {
            let (start, address) = (frames.len(), texts.len());
            charge.add(2 * lines.clone().count() * size_of::<usize>())?;
            frames.extend(lines.map(|line| named.get(&line.function).copied().unwrap_or(address)));
            if frames.len() == start {
                frames.push(address);
            }
            if frames[start..].contains(&address) {
                texts.push(format!("{:#x}", location.address).into());
            }
            let expanded_len = total(frames[start..].iter().map(|&name| texts[name].len()));
            locations.insert(id, Resolved { frames: start..frames.len(), expanded_len });
        }

        let sample_types: Vec<_> = profile.sample_types().collect();
        // Each name is there twice: with its value, and with its unit.
        let type_texts = sample_types.iter().flat_map(|each| [each.name, each.name, each.unit]);
        let values_len = total(type_texts.map(|id| texts[position(id)].len()));
        Ok(Self { texts, sample_types, frames, locations, values_len })
    }

    /// About how many bytes `sample` takes with its names filled in. It costs no more to find than
    /// the sample does to read.
    pub(super) fn expanded_len(&self, sample: &Sample<'_>) -> usize {
        let labels = total(sample.labels().map(|label| {
            let (LabelValue::Text(text) | LabelValue::Number(_, text)) = label.value;
            2 * (VALUE_LEN + self.text(label.key).len()) + self.text(text).len()
        }));
        let stack = sample.locations().map(|id| self.locations[&id].expanded_len);
        stack.chain([labels, self.values_len]).fold(0, usize::saturating_add)
    }

    pub(super) fn value_type(&self) -> DataType {
        let names = self.sample_types.iter().flat_map(|each| [each.name, each.unit]);
        if self.sample_types.len() > MAX_MEMBERS
            || names.map(|id| self.text(id).len()).max() > Some(MAX_MEMBER_NAME_LEN)
        {
            return DataType::Dynamic;
        }
        let member = |each: &ValueType| Field {
            annotations: [("unit".to_owned(), self.text(each.unit).to_owned())].into(),
            ..Field::new(self.text(each.name), DataType::Int(64))
        };
        DataType::Record(self.sample_types.iter().map(member).collect())
    }

    /// A key has a plain type if no sample has it twice, and it is always text or always a number.
    /// It looks at the samples up to any fault.
    pub(super) fn label_type(&self, mut decoder: Decoder<'_>) -> DataType {
        // Each with the offset of the last sample that had it.
        let mut keys = BTreeMap::new();
        while let Ok(Some(sample)) = decoder.next_sample() {
            for label in sample.labels() {
                let (key, is_text) =
                    (self.text(label.key), matches!(label.value, LabelValue::Text(_)));
                if key.len() > MAX_MEMBER_NAME_LEN || keys.len() > MAX_MEMBERS {
                    return DataType::Dynamic;
                }
                let own = if is_text { DataType::Text } else { DataType::Int(64) };
                let (data_type, last) = keys.entry(key).or_insert((own.clone(), None));
                if last.replace(sample.offset()) == Some(sample.offset()) || *data_type != own {
                    *data_type = DataType::Dynamic;
                }
            }
        }
        DataType::Record(
            keys.into_iter().map(|(key, (data_type, _))| Field::new(key, data_type)).collect(),
        )
    }

    pub(super) fn values<'b>(&'b self, sample: &Sample<'_>, arena: &'b Bump) -> Value<'b> {
        let names = self.sample_types.iter().map(|each| self.text(each.name));
        object(names.zip(sample.values().map(Value::Int)), arena)
    }

    pub(super) fn units<'b>(&'b self, arena: &'b Bump) -> Value<'b> {
        object(
            self.sample_types
                .iter()
                .map(|each| (self.text(each.name), self.text(each.unit).into())),
            arena,
        )
    }

    pub(super) fn stack<'b>(&'b self, sample: &Sample<'_>, arena: &'b Bump) -> Value<'b> {
        let frames =
            sample.locations().flat_map(|id| &self.frames[self.locations[&id].frames.clone()]);
        list(frames.map(|&name| self.texts[name].as_ref().into()), arena)
    }

    /// The labels, and the units of those that are numbers. Keys are sorted, and under each key
    /// strings come before numbers.
    pub(super) fn labels<'b>(&'b self, sample: &Sample<'_>, arena: &'b Bump) -> [Value<'b>; 2] {
        let mut labels = ArenaVec::from_iter_in(
            sample.labels().map(|label| (self.text(label.key), label.value)),
            arena,
        );
        let is_number = |value: &LabelValue| matches!(value, LabelValue::Number(..));
        labels.sort_by_key(|&(key, value)| (key, is_number(&value)));
        let groups = labels.chunk_by(|(one, _), (other, _)| one == other);
        let value = |&(_, value): &(_, LabelValue)| match value {
            LabelValue::Text(text) => self.text(text).into(),
            LabelValue::Number(number, _) => Value::Int(number),
        };
        let unit = |&(_, value): &(_, LabelValue)| match value {
            LabelValue::Text(_) => None,
            LabelValue::Number(_, unit) => Some(self.text(unit).into()),
        };
        let numeric =
            groups.clone().filter(|group| group.iter().any(|(_, value)| is_number(value)));
        [
            object(groups.map(|group| (group[0].0, list(group.iter().map(value), arena))), arena),
            object(
                numeric.map(|group| (group[0].0, list(group.iter().filter_map(unit), arena))),
                arena,
            ),
        ]
    }

    pub(super) fn text(&self, id: StringId) -> &str {
        &self.texts[position(id)]
    }
}

fn list<'a>(items: impl Iterator<Item = Value<'a>>, arena: &'a Bump) -> Value<'a> {
    Value::List(arena.alloc(ArenaVec::from_iter_in(items, arena).into_bump_slice()))
}

fn object<'a>(members: impl Iterator<Item = (&'a str, Value<'a>)>, arena: &'a Bump) -> Value<'a> {
    Value::Object(arena.alloc(ArenaVec::from_iter_in(members, arena).into_bump_slice()))
}

/// The decoder has checked `id` against the table's length, so it fits.
fn position(id: StringId) -> usize {
    id.0 as usize
}

/// What values with texts of these lengths expand to.
fn total(lens: impl Iterator<Item = usize>) -> usize {
    lens.fold(0, |total, len| total.saturating_add(len).saturating_add(VALUE_LEN))
}
