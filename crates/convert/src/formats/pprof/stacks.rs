//! A profile's heading, locations and counts, for whoever merges it with others.

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use tracewire::pprof::{self, LabelValue, Profile, Sample, StringId, ValueType};

use super::names::Names;
use crate::model::stacks::{Context, Counted, Heading, Label, Mapping, SourceLine};
use crate::model::{Charge, Consumer, Error, Map, PoolKey, Text};

/// The string table, as a pool.
#[derive(Clone, Copy)]
pub(super) struct Strings<'a> {
    pub(super) names: &'a Names<'a>,
    pub(super) pool: u32,
}

impl<'a> Strings<'a> {
    fn get(self, id: StringId) -> Text<'a> {
        let key = id.0.try_into().ok().map(|entry| PoolKey { pool: self.pool, entry });
        Text::pooled(self.names.text(id).into(), key)
    }

    pub(super) fn tell_context(
        self,
        profile: &Profile<'_>,
        charge: &mut Charge,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        let (header, value_type) =
            (profile.header(), |it: ValueType| [it.name, it.unit].map(|id| self.get(id)));
        charge.add(
            4 * size_of::<Text<'_>>()
                * (profile.sample_types().count() + profile.comments().count()),
        )?;
        consumer.context(&Context::Profile(&Heading {
            types: profile.sample_types().map(value_type).collect(),
            default_type: self.get(header.default_sample_type),
            period_type: value_type(header.period_type.unwrap_or_default()),
            period: header.period,
            start_ns: header.time_nanos,
            duration_ns: header.duration_nanos,
            frame_filters: [header.drop_frames, header.keep_frames].map(|id| self.get(id)),
            doc_url: self.get(header.doc_url),
            comments: profile.comments().map(|id| self.get(id)).collect(),
        }))?;
        // Each is parsed once, as a hostile one can be long.
        let (mappings, functions) =
            (Map::from_iter(profile.mappings()), Map::from_iter(profile.functions()));
        let (mut lines, held) = (Vec::new(), charge.bytes());
        for (id, location, source) in profile.locations() {
            charge.raise_to(held + 2 * size_of::<SourceLine<'_>>() * source.clone().count())?;
            lines.clear();
            lines.extend(
                source.filter_map(|line| Some(self.line(&line, functions.get(&line.function)?))),
            );
            lines.reverse();
            let mapping =
                location.mapping.and_then(|id| mappings.get(&id)).map(|mapping| Mapping {
                    start: mapping.memory_start,
                    len: mapping.memory_limit.wrapping_sub(mapping.memory_start),
                    offset: mapping.file_offset,
                    path: self.get(mapping.filename),
                    build_id: self.get(mapping.build_id),
                });
            consumer.context(&Context::Location {
                id: id.0,
                address: location.address,
                mapping,
                lines: &lines,
            })?;
        }
        Ok(())
    }

    fn line(self, line: &pprof::Line, function: &pprof::Function) -> SourceLine<'a> {
        SourceLine {
            name: self.get(function.name),
            system_name: self.get(function.system_name),
            file: self.get(function.filename),
            number: line.line.try_into().unwrap_or(0),
            column: line.column.try_into().unwrap_or(0),
            first_number: function.start_line.try_into().unwrap_or(0),
        }
    }

    pub(super) fn counted<'b>(self, sample: &Sample<'_>, arena: &'b Bump) -> Counted<'b>
    where
        'a: 'b,
    {
        let labels = sample.labels().map(|label| match label.value {
            LabelValue::Text(text) => Label::Text(self.get(label.key), self.get(text)),
            LabelValue::Number(number, unit) => {
                Label::Number(self.get(label.key), number, self.get(unit))
            }
        });
        Counted {
            locations: ArenaVec::from_iter_in(sample.locations().map(|id| id.0), arena)
                .into_bump_slice(),
            values: ArenaVec::from_iter_in(sample.values(), arena).into_bump_slice(),
            labels: ArenaVec::from_iter_in(labels, arena).into_bump_slice(),
        }
    }
}
