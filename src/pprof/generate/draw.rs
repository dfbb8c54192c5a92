//! Draws a profile from a fuzzer's bytes.

use alloc::vec::Vec;

use arbitrary::{Result, Unstructured};

use super::model::{ModelProfile, ModelSample};
use crate::noise::{number, to_utf8};
use crate::pprof::{
    Function, FunctionId, Header, Label, Line, Location, LocationId, Mapping, MappingId, StringId,
    ValueType,
};

/// Texts that mean something to those who read profiles, or that must be escaped.
const WORDS: [&str; 9] = [
    "cpu",
    "nanoseconds",
    "samples",
    "count",
    "alloc_space",
    "bytes",
    "main",
    "",
    "é\"\\;\n\u{1b}",
];

const TYPE_NAMES: [&str; 4] = ["samples", "cpu", "alloc_objects", "alloc_space"];

/// All of a profile but its samples.
pub(super) fn tables(
    noise: &mut Unstructured<'_>,
    has_samples: bool,
    odd_forms: bool,
) -> Result<ModelProfile> {
    let mut strings = alloc::vec![Vec::new()];
    strings.extend(up_to(9, noise, |noise| text(noise, odd_forms))?);
    let string = |noise: &mut Unstructured<'_>| string_id(noise, &strings);
    let value_type =
        |noise: &mut Unstructured<'_>| Ok(ValueType::new(string(noise)?, string(noise)?));

    let mut sample_types = up_to(3, noise, value_type)?;
    if has_samples {
        sample_types.push(value_type(noise)?);
    }
    let mappings = table(3, noise, odd_forms, |noise, id| {
        let [memory_start, memory_limit, file_offset] =
            [number(noise)?, number(noise)?, number(noise)?];
        let [filename, build_id] = [string(noise)?, string(noise)?];
        let [has_functions, has_filenames, has_line_numbers, has_inline_frames] =
            noise.arbitrary()?;
        let mapping = Mapping {
            memory_start,
            memory_limit,
            file_offset,
            filename,
            build_id,
            has_functions,
            has_filenames,
            has_line_numbers,
            has_inline_frames,
        };
        Ok((MappingId(id), mapping))
    })?;
    let functions = table(8, noise, odd_forms, |noise, id| {
        let [name, system_name, filename] = [string(noise)?, string(noise)?, string(noise)?];
        Ok((FunctionId(id), Function { name, system_name, filename, start_line: signed(noise)? }))
    })?;
    let locations = table(12, noise, odd_forms, |noise, id| {
        let mapping = some_of(1, &mappings, noise)?.pop().map(|(id, _)| *id);
        let location = Location { mapping, address: number(noise)?, is_folded: noise.arbitrary()? };
        let lines = some_of(3, &functions, noise)?.into_iter().map(|&(function, _)| {
            Ok(Line { function, line: signed(noise)?, column: signed(noise)? })
        });
        Ok((LocationId(id), location, lines.collect::<Result<_>>()?))
    })?;
    // The two patterns must be regular expressions for some readers.
    let pattern =
        |noise: &mut Unstructured<'_>| if odd_forms { string(noise) } else { Ok(StringId::EMPTY) };
    let header = Header {
        drop_frames: pattern(noise)?,
        keep_frames: pattern(noise)?,
        time_nanos: signed(noise)?,
        duration_nanos: signed(noise)?,
        period_type: up_to(1, noise, value_type)?.pop(),
        period: signed(noise)?,
        default_sample_type: string(noise)?,
        doc_url: string(noise)?,
    };
    let (comments, samples) = (up_to(4, noise, string)?, Vec::new());
    // Go's tool refuses a profile whose sample types have no names.
    for (sample_type, name) in sample_types.iter_mut().zip(TYPE_NAMES).filter(|_| !odd_forms) {
        sample_type.name = StringId(strings.len() as u64);
        strings.push(name.into());
    }
    Ok(ModelProfile {
        strings,
        header,
        comments,
        sample_types,
        mappings,
        functions,
        locations,
        samples,
    })
}

pub(super) fn sample(noise: &mut Unstructured<'_>, profile: &ModelProfile) -> Result<ModelSample> {
    let stack = some_of(6, &profile.locations, noise)?;
    let values = profile.sample_types.iter().map(|_| signed(noise)).collect::<Result<_>>()?;
    let mut labels = up_to(3, noise, |noise| {
        let (key, other) =
            (string_id(noise, &profile.strings)?, string_id(noise, &profile.strings)?);
        Ok(if noise.arbitrary()? {
            Label::text(key, other)
        } else {
            Label::number(key, signed(noise)?, other)
        })
    })?;
    labels.retain(|label| !label.is_blank());
    Ok(ModelSample { locations: stack.into_iter().map(|(id, ..)| *id).collect(), values, labels })
}

/// Entries with the ids from 1 up, or as an odd form with any ids in any order.
fn table<T>(
    most: usize,
    noise: &mut Unstructured<'_>,
    odd_forms: bool,
    entry: impl Fn(&mut Unstructured<'_>, u64) -> Result<T>,
) -> Result<Vec<T>> {
    let is_sparse = odd_forms && noise.arbitrary()?;
    let mut ids = Vec::new();
    for dense in (1..).take(noise.int_in_range(0..=most)?) {
        let id = if is_sparse { number(noise)?.max(1) } else { dense };
        if !ids.contains(&id) {
            ids.insert(if odd_forms { noise.int_in_range(0..=ids.len())? } else { ids.len() }, id);
        }
    }
    ids.into_iter().map(|id| entry(noise, id)).collect()
}

fn up_to<T>(
    most: usize,
    noise: &mut Unstructured<'_>,
    item: impl Fn(&mut Unstructured<'_>) -> Result<T>,
) -> Result<Vec<T>> {
    (0..noise.int_in_range(0..=most)?).map(|_| item(noise)).collect()
}

/// Up to `most` of the entries, with repeats.
fn some_of<'t, T>(
    most: usize,
    entries: &'t [T],
    noise: &mut Unstructured<'_>,
) -> Result<Vec<&'t T>> {
    up_to(if entries.is_empty() { 0 } else { most }, noise, |noise| noise.choose(entries))
}

fn string_id(noise: &mut Unstructured<'_>, strings: &[Vec<u8>]) -> Result<StringId> {
    noise.choose_index(strings.len()).map(|position| StringId(position as u64))
}

fn signed(noise: &mut Unstructured<'_>) -> Result<i64> {
    number(noise).map(u64::cast_signed)
}

fn text(noise: &mut Unstructured<'_>, odd_forms: bool) -> Result<Vec<u8>> {
    if noise.ratio(3, 4)? {
        return Ok(noise.choose(&WORDS)?.as_bytes().into());
    }
    let bytes = up_to(8, noise, |noise| noise.arbitrary())?;
    Ok(if odd_forms { bytes } else { to_utf8(&bytes) })
}
