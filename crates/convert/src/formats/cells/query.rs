//! Fills the event model from query results: an event for each row.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use tracewire::Text;
use tracewire::cells::query::{Item, Note, StreamDecoder};

use super::{advance, deliver};
use crate::formats::Run;
use crate::formats::run::conclude;
use crate::input::Input;
use crate::model::{Charge, Consumer, DataType, Error, EventType, Field, Meaning};

pub(crate) fn read(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let mut decoder = StreamDecoder::heap().with_limits(run.options.limits());
    let mut table = Table::new(run);
    let outcome = input.for_each_chunk(|mut chunk, end_of_chunk| {
        while let Some(item) = decoder.next_item(&mut chunk)? {
            let end = end_of_chunk - chunk.len() as u64;
            table.take(item, end, run, consumer)?;
            advance(run, end);
        }
        // Unknown fields move the decoder on even when no item follows them.
        advance(run, decoder.offset());
        consumer.flush()
    });
    conclude(outcome, decoder.finish(), decoder.unfinished())
}

/// The result that is being read.
struct Table {
    names: Vec<String>,
    /// What the columns take in memory.
    charge: Charge,
    /// Made at the first row.
    event_type: Option<Rc<EventType>>,
}

impl Table {
    fn new(run: &Run<'_>) -> Self {
        Self {
            names: Vec::new(),
            charge: run.options.budget().charge("the columns"),
            event_type: None,
        }
    }

    fn take(
        &mut self,
        item: Item<'_>,
        end: u64,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        match item {
            Item::Column { index, name, .. } => {
                if index == 0 {
                    *self = Self::new(run);
                }
                self.add_column(name, run)
            }
            Item::Batch(batch) if batch.rows() > 0 => {
                let event_type = match &mut self.event_type {
                    Some(event_type) => event_type,
                    none => none.insert(run.event_type(
                        "row".to_owned(),
                        false,
                        fields(&self.names),
                        |_| Meaning::default(),
                    )?),
                };
                deliver(batch.cells(), batch.rows(), end, event_type, run, consumer)
            }
            Item::Note(Note::Error(message)) if message != "" => {
                let at = run.report.offset;
                run.warn(format_args!("at byte {at}: the query failed: {message}"));
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn add_column(&mut self, name: Text<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let at = run.report.offset;
        if name.as_str().is_none() {
            run.warn(format_args!("at byte {at}: a column's name is not UTF-8"));
        }
        let name = name.to_string();
        self.charge.add_item::<(String, Field)>(3 * name.len())?;
        self.names.push(name);
        Ok(())
    }
}

/// A join often gives two columns one name, and JSON readers keep only one value for a key. So a
/// second `id` becomes `id:1`, as it does in SQLite's subqueries.
fn fields(names: &[String]) -> Vec<Field> {
    let given: HashSet<&str> = names.iter().map(String::as_str).collect();
    let mut next_suffix = HashMap::new();
    let unique = names.iter().map(|name| {
        let suffix = next_suffix.entry(name).or_insert(0u64);
        loop {
            let candidate = if *suffix == 0 { name.clone() } else { format!("{name}:{suffix}") };
            *suffix += 1;
            if *suffix == 1 || !given.contains(&*candidate) {
                break candidate;
            }
        }
    });
    unique.map(|name| Field::new(name, DataType::Dynamic)).collect()
}
