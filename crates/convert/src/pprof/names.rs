//! Resolves each string and location of a profile once, however often samples name it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use tracewire::pprof::{LabelValue, LocationId, Profile, Sample, StringId};

use crate::reader::Run;
use crate::{Error, Status, Value};

/// What a name or a number takes in an event, besides its text.
const VALUE_LEN: usize = size_of::<Value<'_>>();

/// What is left of the storage limit.
pub(super) struct Budget(pub(super) usize);

impl Budget {
    pub(super) fn charge(&mut self, count: usize, each: usize) -> Result<(), Error> {
        let message = "at byte 0: the profile and its index take more than the storage limit";
        let left = self.0.checked_sub(count.saturating_mul(each));
        self.0 = left.ok_or_else(|| Error::input(Status::Limit, "storage_full", message))?;
        Ok(())
    }
}

/// The text of a profile. Every id that its samples give is in it.
pub(super) struct Names<'a> {
    /// The string table, then the addresses that stand in for missing names.
    texts: Vec<Cow<'a, str>>,
    sample_types: Vec<StringId>,
    /// The frames of all locations, as places in `texts`.
    frames: Vec<usize>,
    locations: HashMap<LocationId, Resolved>,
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
        budget: &mut Budget,
        run: &mut Run<'_>,
    ) -> Result<Self, Error> {
        let mut texts = Vec::new();
        for (index, text) in profile.strings().enumerate() {
            if text.as_str().is_none() {
                run.warn(format_args!("string {index} of the profile is not UTF-8"));
                budget.charge(text.as_bytes().len(), char::REPLACEMENT_CHARACTER.len_utf8())?;
            }
            texts.push(text.to_string_lossy());
        }
        let named = profile.functions().map(|(id, function)| (id, position(function.name)));
        let named: HashMap<_, _> = named.filter(|&(_, name)| !texts[name].is_empty()).collect();

        let (mut frames, mut locations) = (Vec::new(), HashMap::new());
        for (id, location, lines) in profile.locations() {
            let (start, address) = (frames.len(), texts.len());
            budget.charge(lines.clone().count(), size_of::<usize>())?;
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

        let sample_types: Vec<_> = profile.sample_types().map(|each| each.name).collect();
        let values_len = total(sample_types.iter().map(|&name| texts[position(name)].len()));
        Ok(Self { texts, sample_types, frames, locations, values_len })
    }

    /// About how many bytes `sample` takes with its names filled in. It costs no more to find than
    /// the sample does to read.
    pub(super) fn expanded_len(&self, sample: &Sample<'_>) -> usize {
        let labels = total(sample.labels().map(|label| {
            let text = if let LabelValue::Text(text) = label.value { self.text(text) } else { "" };
            self.text(label.key).len() + text.len()
        }));
        let stack = sample.locations().map(|id| self.locations[&id].expanded_len);
        stack.chain([labels, self.values_len]).fold(0, usize::saturating_add)
    }

    pub(super) fn values(&self, sample: &Sample<'_>) -> Value<'_> {
        let names = self.sample_types.iter().map(|&name| self.text(name).into());
        Value::Object(names.zip(sample.values().map(Value::Int)).collect())
    }

    pub(super) fn stack(&self, sample: &Sample<'_>) -> Value<'_> {
        let frames =
            sample.locations().flat_map(|id| &self.frames[self.locations[&id].frames.clone()]);
        Value::List(frames.map(|&name| Value::Text(self.texts[name].as_ref().into())).collect())
    }

    /// Keys are sorted, and under each key strings come before numbers.
    pub(super) fn labels(&self, sample: &Sample<'_>) -> Value<'_> {
        let mut labels =
            Vec::from_iter(sample.labels().map(|label| (self.text(label.key), label.value)));
        labels.sort_by_key(|&(key, value)| (key, matches!(value, LabelValue::Number(..))));
        let value = |&(_, value): &(_, LabelValue)| match value {
            LabelValue::Text(text) => Value::Text(self.text(text).into()),
            LabelValue::Number(number, _) => Value::Int(number),
        };
        let groups = labels.chunk_by(|(one, _), (other, _)| one == other);
        let groups =
            groups.map(|group| (group[0].0.into(), Value::List(group.iter().map(value).collect())));
        Value::Object(groups.collect())
    }

    fn text(&self, id: StringId) -> &str {
        &self.texts[position(id)]
    }
}

/// The decoder has checked `id` against the table's length, so it fits.
fn position(id: StringId) -> usize {
    id.0 as usize
}

/// What values with texts of these lengths expand to.
fn total(lens: impl Iterator<Item = usize>) -> usize {
    lens.fold(0, |total, len| total.saturating_add(len).saturating_add(VALUE_LEN))
}
