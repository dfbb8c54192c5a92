//! Sums the samples of an input that is a profile already.

use super::stacks::Stacks;
use super::sums::Sums;
use crate::analysis::symbols::SiteId;
use crate::analysis::texts::{TextId, Texts};
use crate::model::stacks::{Counted, Heading, Label};
use crate::model::{Budget, Charge, Error, Map, Text};

#[derive(Debug)]
pub(super) struct CountedSamples {
    pub(super) sums: Sums,
    /// By the ids of their locations.
    sites: Map<u64, SiteId>,
    charge: Charge,
}

impl CountedSamples {
    pub(super) fn new(
        heading: &Heading<Text<'_>>,
        texts: &mut Texts,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let Heading { period, start_ns, duration_ns, .. } = *heading;
        let mut charge = budget.charge("the profile and its index");
        charge.add(
            (heading.types.len() + heading.comments.len()) * 3 * Charge::size_of::<[TextId; 4]>(),
        )?;
        let mut pair =
            |[first, second]: [Text<'_>; 2]| Ok::<_, Error>([texts.id(first)?, texts.id(second)?]);
        let [default_type, doc_url] = pair([heading.default_type, heading.doc_url])?;
        let heading = Heading {
            types: heading.types.iter().copied().map(&mut pair).collect::<Result<_, _>>()?,
            period_type: pair(heading.period_type)?,
            frame_filters: pair(heading.frame_filters)?,
            comments: heading
                .comments
                .iter()
                .map(|&comment| texts.id(comment))
                .collect::<Result<_, _>>()?,
            default_type,
            period,
            start_ns,
            duration_ns,
            doc_url,
        };
        Ok(Self { sums: Sums::new(heading, budget), sites: Map::default(), charge })
    }

    pub(super) fn add_location(&mut self, id: u64, site: SiteId) -> Result<(), Error> {
        self.sites.insert(id, site);
        self.charge.add_item::<(u64, SiteId)>(0)
    }

    pub(super) fn add(&mut self, sample: &Counted<'_>, stacks: &mut Stacks) -> Result<(), Error> {
        let stack = Vec::from_iter(
            stacks.cut(sample.locations).iter().filter_map(|id| self.sites.get(id).copied()),
        );
        let texts = &mut stacks.texts;
        let labels = sample.labels.iter().map(|label| match *label {
            Label::Text(key, text) => Ok(Label::Text(texts.id(key)?, texts.id(text)?)),
            Label::Number(key, number, unit) => {
                Ok(Label::Number(texts.id(key)?, number, texts.id(unit)?))
            }
        });
        let mut labels: Vec<_> = labels.collect::<Result<_, Error>>()?;
        // Writers give the keys in any order.
        labels.sort_by_key(|&(Label::Text(key, _) | Label::Number(key, ..))| key);
        let labels = stacks.add_labels(&labels)?;
        self.sums.add(stacks.row(&stack, labels)?, sample.values.iter().copied().enumerate())
    }
}
