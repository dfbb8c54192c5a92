//! The tables `intervals` and `samples`, which no one event has a row of.

use std::sync::Arc;
use std::{io, mem};

use arrow_array::builder::{ListBuilder, StringBuilder};
use arrow_array::{ArrayRef, BooleanArray, Int64Array, StringArray, UInt64Array};
use arrow_schema::{Field, Schema};

use super::dataset::Entry;
use super::file::TableFile;
use super::names::WALL_TIME;
use super::staging::Staging;
use crate::analysis::Origins;
use crate::analysis::frames::Frames;
use crate::analysis::history::{Actor, History, Interval, Observer, WeighedSample};
use crate::analysis::intervals::Marker;
use crate::analysis::stacks::Stacks;
use crate::model::meaning::Role;
use crate::model::{Budget, Error, Status};

pub(super) const NAMES: [&str; 2] = ["intervals", "samples"];

/// About how many bytes of values make a batch, and what a row has beside its texts.
const BATCH_BYTES: usize = 1 << 20;
const ROW_BYTES: usize = 128;

#[derive(Debug)]
pub(super) struct Derived {
    pub(super) history: History,
    /// What each table adds to a dataset.
    pub(super) entries: [Vec<Entry>; 2],
}

impl Derived {
    /// The index of the table whose rows the events of this role bring.
    pub(super) fn table_of(role: &Role) -> Option<usize> {
        match role {
            Role::Sample(_) | Role::Sampled(_) | Role::Counted => Some(1),
            role => Marker::bounds_intervals(role).then_some(0),
        }
    }

    /// Returns the warnings, and whether there was no row. A dataset gets no table that has none.
    pub(super) fn write(
        self,
        staging: &mut Staging,
        origins: &Origins,
        budget: &Budget,
    ) -> Result<(Vec<String>, bool), Error> {
        let start = staging.len();
        let [intervals, samples] =
            [0, 1].map(|table| staging.add(NAMES[table], false, &self.entries[table]));
        let mut writer = Writer {
            intervals: DerivedTable::new(intervals, interval_columns),
            samples: DerivedTable::new(samples, sample_columns),
            context: Context { origins, labels: origins.labels(), staging },
            max_row_len: super::events::max_row_len(budget),
        };
        let aftermath = self.history.tell(origins, &mut writer)?;
        let Writer { intervals, samples, context, .. } = writer;
        let stacks = &aftermath.stacks;
        let has_rows = [intervals.close(&context, stacks), samples.close(&context, stacks)];
        let has_rows: Vec<_> =
            has_rows.into_iter().collect::<Result<_, _>>().map_err(Error::Write)?;
        if staging.is_dataset() {
            staging.retain_from(start, |name| has_rows[usize::from(name == NAMES[1])]);
        }
        Ok((aftermath.warnings, !has_rows.contains(&true)))
    }
}

struct Context<'a> {
    origins: &'a Origins,
    labels: Vec<String>,
    staging: &'a Staging,
}

type Columns = Vec<(&'static str, ArrayRef)>;

/// One table, and its rows that wait for their batch.
struct DerivedTable<T> {
    number: usize,
    columns: fn(&[T], &Context<'_>, &Stacks) -> Columns,
    rows: Vec<T>,
    bytes: usize,
    file: Option<TableFile>,
}

impl<T> DerivedTable<T> {
    fn new(number: usize, columns: fn(&[T], &Context<'_>, &Stacks) -> Columns) -> Self {
        Self { number, columns, rows: Vec::new(), bytes: 0, file: None }
    }

    /// `text_len` is what the row's texts take.
    fn push(
        &mut self,
        row: T,
        text_len: usize,
        context: &Context<'_>,
        stacks: &Stacks,
    ) -> Result<(), Error> {
        if self.bytes >= BATCH_BYTES {
            self.flush(context, stacks).map_err(Error::Write)?;
        }
        self.rows.push(row);
        self.bytes += ROW_BYTES + text_len;
        Ok(())
    }

    fn flush(&mut self, context: &Context<'_>, stacks: &Stacks) -> io::Result<()> {
        let columns = (self.columns)(&self.rows, context, stacks);
        let file = match &mut self.file {
            Some(file) => file,
            none => {
                let fields = columns
                    .iter()
                    .map(|(name, array)| Field::new(*name, array.data_type().clone(), true));
                let mut fields = Vec::from_iter(fields);
                context.staging.column_names(&[]).make_unique(&mut fields);
                none.insert(context.staging.create_file(self.number, Schema::new(fields))?)
            }
        };
        self.rows.clear();
        file.write(
            columns.into_iter().map(|(_, array)| array).collect(),
            mem::take(&mut self.bytes),
        )
    }

    /// Says whether the table has any row.
    fn close(mut self, context: &Context<'_>, stacks: &Stacks) -> io::Result<bool> {
        let has_rows = !self.rows.is_empty();
        self.flush(context, stacks)?;
        self.file.map_or(Ok(()), TableFile::close).map(|()| has_rows)
    }
}

struct Writer<'a> {
    intervals: DerivedTable<Interval>,
    samples: DerivedTable<(WeighedSample, Frames)>,
    context: Context<'a>,
    max_row_len: usize,
}

impl Observer for Writer<'_> {
    fn interval(&mut self, interval: &Interval, stacks: &Stacks) -> Result<(), Error> {
        if !interval.is_selected {
            return Ok(());
        }
        let text_len = stacks.texts.get(interval.name).len()
            + 2 * self.context.labels[interval.actor.origin].len();
        self.intervals.push(*interval, text_len, &self.context, stacks)
    }

    fn sample(&mut self, sample: &WeighedSample, stacks: &Stacks) -> Result<(), Error> {
        if !sample.is_selected {
            return Ok(());
        }
        let frames = Frames::of(sample.stack, stacks);
        let names = sample.value_type.into_iter().chain(sample.thread_name).chain(sample.poll);
        let text_len = names.map(|name| stacks.texts.get(name).len()).sum::<usize>()
            + 2 * self.context.labels[sample.actor.origin].len()
            + frames
                .all
                .iter()
                .map(|frame| size_of_val(frame) + frame.name.text(stacks).len())
                .sum::<usize>();
        if text_len > self.max_row_len {
            let message = format!(
                "a sample's names take more than the {} bytes that a row may",
                self.max_row_len
            );
            return Err(Error::input(Status::Limit, "row_too_large", message));
        }
        self.samples.push((*sample, frames), text_len, &self.context, stacks)
    }
}

fn interval_columns(rows: &[Interval], context: &Context<'_>, stacks: &Stacks) -> Columns {
    let mut columns = vec![
        ("kind", texts(rows, |row| Some(row.kind.name()))),
        ("name", texts(rows, |row| Some(stacks.texts.get(row.name)))),
        ("start_ns", signed(rows, |row| Some(row.start_ns))),
        ("duration_ns", signed(rows, |row| Some(row.duration_ns))),
        ("unfinished", flags(rows, |row| Some(!row.is_finished))),
        ("clipped", flags(rows, |row| Some(row.is_clipped))),
        ("polled_ns", signed(rows, |row| row.parts.polled_ns)),
        ("ready_ns", signed(rows, |row| row.parts.ready_ns)),
        ("interrupted_ns", signed(rows, |row| row.parts.interrupted_ns)),
        ("cpu", signed(rows, |row| row.cpu)),
    ];
    columns.extend(actor_columns(rows, |row| (row.actor, Some(row.start_ns)), context));
    columns
}

fn sample_columns(
    rows: &[(WeighedSample, Frames)],
    context: &Context<'_>,
    stacks: &Stacks,
) -> Columns {
    let mut names = ListBuilder::new(StringBuilder::new());
    for (_, frames) in rows {
        names.append_value(frames.all.iter().map(|frame| Some(frame.name.text(stacks))));
    }
    let text = |id| stacks.texts.get(id);
    let mut columns = vec![
        ("kind", texts(rows, |(row, _)| Some(text(row.value_type[0])))),
        ("time_ns", signed(rows, |(row, _)| row.time_ns)),
        ("weight", signed(rows, |(row, _)| (!row.is_assumed).then_some(row.weight.round() as i64))),
        ("unit", texts(rows, |(row, _)| Some(text(row.value_type[1])))),
        ("function", texts(rows, |(_, frames)| Some(frames.nearest().name.text(stacks)))),
        ("location", texts(rows, |(_, frames)| frames.nearest().location(stacks))),
        ("stack", Arc::new(names.finish())),
        ("live", flags(rows, |(row, _)| row.is_live)),
        ("poll", texts(rows, |(row, _)| row.poll.map(text))),
        ("thread_name", texts(rows, |(row, _)| row.thread_name.map(text))),
    ];
    columns.extend(actor_columns(rows, |(row, _)| (row.actor, row.time_ns), context));
    columns
}

/// `of` gives a row's actor and its time.
fn actor_columns<T>(
    rows: &[T],
    of: impl Fn(&T) -> (Actor, Option<u64>),
    context: &Context<'_>,
) -> Columns {
    let (actor, origins) = (|row: &T| of(row).0, &context.origins.origins);
    vec![
        ("task_id", Arc::new(UInt64Array::from_iter(rows.iter().map(|row| actor(row).task)))),
        ("worker_id", signed(rows, |row| actor(row).worker)),
        ("thread_id", signed(rows, |row| actor(row).thread)),
        ("pid", signed(rows, |row| actor(row).pid)),
        (WALL_TIME, signed(rows, |row| origins[actor(row).origin].clock.to_wall(of(row).1?))),
        ("host", texts(rows, |row| origins[actor(row).origin].origin.host.as_deref())),
        ("process", texts(rows, |row| Some(&context.labels[actor(row).origin]))),
    ]
}

fn texts<T, S: AsRef<str>>(rows: &[T], cell: impl Fn(&T) -> Option<S>) -> ArrayRef {
    Arc::new(StringArray::from_iter(rows.iter().map(cell)))
}

/// A number that does not fit is null.
fn signed<T, N: TryInto<i64>>(rows: &[T], cell: impl Fn(&T) -> Option<N>) -> ArrayRef {
    Arc::new(Int64Array::from_iter(rows.iter().map(|row| cell(row)?.try_into().ok())))
}

fn flags<T>(rows: &[T], cell: impl Fn(&T) -> Option<bool>) -> ArrayRef {
    Arc::new(BooleanArray::from_iter(rows.iter().map(cell)))
}
