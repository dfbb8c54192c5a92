//! The values of a profile's rows, and how two profiles merge.

use std::collections::HashSet;

use crate::analysis::samples::ValueType;
use crate::analysis::stacks::Row;
use crate::analysis::texts::{TextId, Texts};
use crate::model::stacks::Heading;
use crate::model::{Budget, Charge, Error, Map, Numbered};

pub(super) const SAMPLES: ValueType<'_> = ["samples", "count"];
/// Each row has a value for every event that was sampled, so those past this many share one.
pub(super) const MAX_EVENTS: usize = 16;

#[derive(Debug)]
pub(crate) struct Sums {
    pub(crate) heading: Heading<TextId>,
    rows: Numbered<Row>,
    /// For each row, one for each of the heading's types.
    values: Vec<i64>,
    charge: Charge,
}

impl Sums {
    pub(super) fn new(heading: Heading<TextId>, budget: &Budget) -> Self {
        Self {
            heading,
            rows: Numbered::default(),
            values: Vec::new(),
            charge: budget.charge("the distinct stacks and samples"),
        }
    }

    /// Those of a trace's samples. The second of the `types` is the one to show.
    pub(super) fn of_trace(
        types: &[ValueType<'_>],
        (period, period_type): (i64, ValueType<'_>),
        texts: &mut Texts,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let none = texts.id("")?;
        let mut ids =
            |[name, unit]: ValueType<'_>| Ok::<_, Error>([texts.id(name)?, texts.id(unit)?]);
        let types: Vec<_> = types.iter().copied().map(&mut ids).collect::<Result<_, _>>()?;
        let heading = Heading {
            default_type: types[1][0],
            types,
            period_type: ids(period_type)?,
            period,
            start_ns: 0,
            duration_ns: 0,
            frame_filters: [none; 2],
            doc_url: none,
            comments: Vec::new(),
        };
        Ok(Self::new(heading, budget))
    }

    /// Adds each value to the row's value of the type with that index.
    pub(super) fn add(
        &mut self,
        row: Row,
        values: impl IntoIterator<Item = (usize, i64)>,
    ) -> Result<(), Error> {
        let width = self.heading.types.len();
        let index = match self.rows.get_index_of(&row) {
            Some(index) => index,
            None => {
                self.charge.add_item::<Row>(2 * width * size_of::<i64>())?;
                self.values.resize(self.values.len() + width, 0);
                self.rows.insert_full(row).0
            }
        };
        let sums = &mut self.values[index * width..][..width];
        values
            .into_iter()
            .for_each(|(index, value)| sums[index] = sums[index].saturating_add(value));
        Ok(())
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = (Row, &[i64])> {
        self.rows.iter().copied().zip(self.values.chunks(self.heading.types.len().max(1)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Merges as `go tool pprof` does, which keeps only the types that both have. Returns the names of the others.
    pub(super) fn merge(&mut self, other: &Self) -> Result<Vec<TextId>, Error> {
        let theirs = Map::from_iter(
            other.heading.types.iter().copied().zip(0usize..).collect::<Vec<_>>().into_iter().rev(),
        );
        let ours = HashSet::<_>::from_iter(self.heading.types.clone());
        let lacking = ours
            .iter()
            .filter(|it| !theirs.contains_key(*it))
            .chain(theirs.keys().filter(|it| !ours.contains(*it)));
        let mut left_out = Vec::from_iter(lacking.map(|value_type| value_type[0]));
        left_out.sort_unstable();

        let is_kept = Vec::from_iter(self.heading.types.iter().map(|it| theirs.contains_key(it)));
        if is_kept.contains(&false) {
            let mut is_kept = is_kept.iter().cycle();
            self.values.retain(|_| is_kept.next() == Some(&true));
            self.heading.types.retain(|it| theirs.contains_key(it));
        }
        let (heading, later) = (&mut self.heading, &other.heading);
        if heading.period_type == later.period_type {
            heading.period = heading.period.max(later.period);
        }
        heading.start_ns = [heading.start_ns, later.start_ns]
            .into_iter()
            .filter(|&start| start != 0)
            .min()
            .unwrap_or(0);
        heading.duration_ns = heading.duration_ns.saturating_add(later.duration_ns);
        self.charge.add(2 * size_of_val(&*later.comments))?;
        heading.comments.extend(&later.comments);
        if let Some(&[last, _]) =
            heading.types.last().filter(|_| left_out.contains(&heading.default_type))
        {
            heading.default_type = last;
        }

        let sources = Vec::from_iter(heading.types.iter().map(|it| theirs[it]));
        for (row, values) in other.rows() {
            self.add(row, sources.iter().map(|&source| values[source]).enumerate())?;
        }
        Ok(left_out)
    }
}
