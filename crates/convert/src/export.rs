//! Joins a reader to an output that takes any number of inputs, and is whole only when it is finished.

use std::io::Write;

use crate::formats::{Report, Slice};
use crate::input::Source;
use crate::model::{Error, Written};
use crate::outputs::Output;
use crate::reader::Reader;

/// An output on its way.
pub trait Export {
    /// Whether its reader must be one [with origins](Reader::with_origins).
    fn needs_origins(&self) -> bool {
        true
    }

    /// Reads one more input. Give every input the same `reader`. After a fault, the output keeps all
    /// the events before it.
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report;

    /// Writes the rest.
    fn finish(self, reader: Reader<'_>) -> Result<Written, Error>;
}

impl Export for Box<dyn Output + '_> {
    fn needs_origins(&self) -> bool {
        Output::needs_origins(&**self)
    }

    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| {
            if self.needs_samples() && !format.has_samples {
                let name = format.name();
                return Err(Error::Usage(format!(
                    "a profile is made from stacks, and {name} has none"
                )));
            }
            format.read_and_flush(input, run, &mut **self)
        })
    }

    fn finish(self, reader: Reader<'_>) -> Result<Written, Error> {
        Output::finish(self, &reader.into_origins())
    }
}

impl<W: Write> Export for Slice<W> {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| self.add_input(format, input, run))
    }

    fn finish(self, _: Reader<'_>) -> Result<Written, Error> {
        self.end()
    }
}

#[cfg(feature = "tables")]
impl Export for crate::outputs::tables::Tables {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.run(source, |format, input, run| {
            if let Some(batches) = &format.batches {
                let flags = (batches.flags)(run.options);
                return self.add_whole_tables(input, flags, |input, sink| {
                    (batches.read)(input, run, Some(sink))
                });
            }
            let (options, mut warnings) = (run.options, Vec::new());
            let outcome = self.add_events(
                input,
                &options.selection.conditions,
                |source, outline| read_outline(format, options, source, outline),
                |input, tables| (format.read)(input, run, tables),
                &mut warnings,
            );
            warnings.into_iter().for_each(|warning| run.warn(warning));
            outcome
        })
    }

    fn finish(self, reader: Reader<'_>) -> Result<Written, Error> {
        self.write(&reader.into_origins())
    }
}

/// Hands `consumer` all the events of `source`, and says whether that is a slice. Damage is left to
/// the pass that follows, which meets it at the same place.
#[cfg(feature = "tables")]
fn read_outline(
    format: &'static crate::formats::Format,
    options: &crate::formats::Options,
    source: Source<'_>,
    consumer: &mut dyn crate::model::Consumer,
) -> Result<bool, Error> {
    use crate::model::{Selection, Status};

    let mut options = options.clone();
    (options.format, options.selection) = (Some(format), Selection::default());
    let report = Reader::new(options).read(source, consumer);
    let is_damage = |error: &Error| error.fault().is_some_and(|it| it.status() != Status::Limit);
    report.error.filter(|error| !is_damage(error)).map_or(Ok(report.is_slice), Err)
}
