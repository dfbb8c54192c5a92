//! Sums the samples of an input that is a profile already.

use super::sums::Sums;
use crate::analysis::stacks::Stacks;
use crate::analysis::symbols::SiteId;
use crate::analysis::texts::{TextId, Texts};
use crate::model::stacks::{Context, Counted, Heading, Label};
use crate::model::{Budget, Charge, Error, Map, Text};

#[derive(Debug)]
pub(crate) struct CountedSamples {
    pub(crate) sums: Sums,
    /// By the ids of their locations.
    sites: Map<u64, SiteId>,
    charge: Charge,
}

impl CountedSamples {
    /// Takes a context, for the profile that is being read or else for the symbols. Returns the
    /// sums of the profile that it ends.
    pub(crate) fn context(
        current: &mut Option<Self>,
        context: &Context<'_>,
        Stacks { symbols, texts, .. }: &mut Stacks,
        budget: &Budget,
    ) -> Result<Option<Sums>, Error> {
        match (context, current) {
            (Context::Profile(heading), current) => {
                let ended = current.take().map(|ended| ended.sums);
                *current = Some(Self::new(heading, texts, budget)?);
                return Ok(ended);
            }
            (&Context::Location { id, address, mapping, lines }, Some(current)) => {
                current.sites.insert(id, symbols.location(address, mapping, lines, texts)?);
                current.charge.add_item::<(u64, SiteId)>(0)?;
            }
            _ => symbols.context(context, texts)?,
        }
        Ok(None)
    }

    fn new(heading: &Heading<Text<'_>>, texts: &mut Texts, budget: &Budget) -> Result<Self, Error> {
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

    pub(crate) fn add(&mut self, sample: &Counted<'_>, stacks: &mut Stacks) -> Result<(), Error> {
        let stack = Vec::from_iter(
            stacks.cut(sample.locations).iter().filter_map(|id| self.sites.get(id).copied()),
        );
        let stack = stacks.add(&stack)?;
        let row = stacks.row(stack, |stacks| {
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
            stacks.add_labels(&labels)
        })?;
        self.sums.add(row, sample.values.iter().copied().enumerate())
    }
}
