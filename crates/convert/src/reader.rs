//! Picks each input's format, and runs it.

use std::fmt;
use std::io::Write;

use crate::analysis::{self, Moment, Origins, Segments};
use crate::formats::{self, Format, Options, Report, Run, Warning};
use crate::input::{Input, Source, foreign};
use crate::model::{Consumer, Error, Matcher, Selection, Types};

/// Reads any number of inputs, one after another. A type keeps its index across them.
pub struct Reader<'w> {
    options: Options,
    types: Types,
    segments: Segments,
    matcher: Matcher,
    on_warning: Box<dyn FnMut(&Warning<'_>) + 'w>,
}

impl<'w> Reader<'w> {
    /// A reader that counts warnings and shows them to no one. It keeps no account of origins, so
    /// its memory does not grow with the length of a stream.
    pub fn new(options: Options) -> Self {
        Self::of(options, false)
    }

    /// A reader that also learns the [`origins`](Self::into_origins) of the events.
    pub fn with_origins(options: Options) -> Self {
        Self::of(options, true)
    }

    fn of(options: Options, keeps_origins: bool) -> Self {
        let segments = Segments::new(options.selection.clone(), keeps_origins, options.budget());
        Self {
            types: Types::new(options.budget()),
            segments,
            matcher: Matcher::new(&options.selection.conditions),
            options,
            on_warning: Box::new(|_| {}),
        }
    }

    /// The same reader, calling `on_warning` with the first soft faults and gaps of each input as
    /// they are found, and then with the count of the rest.
    #[must_use]
    pub fn on_warning(self, on_warning: impl FnMut(&Warning<'_>) + 'w) -> Self {
        Self { on_warning: Box::new(on_warning), ..self }
    }

    /// Hands the events of `source` to `consumer`.
    pub fn read(&mut self, source: Source<'_>, consumer: &mut dyn Consumer) -> Report {
        self.run(source, |format, input, run| format.read_and_flush(input, run, consumer))
    }

    /// The same, but that a file with datasets in place of events has them listed in the report.
    pub fn read_or_list(&mut self, source: Source<'_>, consumer: &mut dyn Consumer) -> Report {
        self.run(source, |format, input, run| {
            #[cfg(feature = "tables")]
            if let Some(batches) = &format.batches {
                return (batches.read)(input, run, None);
            }
            format.read_and_flush(input, run, consumer)
        })
    }

    /// Writes `source` as the JSON of its format's reference tool. The selection does not apply.
    /// `field_tags` adds each EventHeader field's tag to its key.
    pub fn dump(&mut self, source: Source<'_>, field_tags: bool, out: &mut dyn Write) -> Report {
        let report = self.run(source, |format, input, run| match format.dump {
            Some(dump) => dump(input, run, field_tags, out),
            None => Err(Error::Usage(format!(
                "the input is read as {}, whose reference tool has no JSON; try `cat` or `stats`",
                format.name()
            ))),
        });
        Report { selected: report.events, ..report }
    }

    /// Fails if a condition is on a field that no event so far has had, and suggests others.
    pub fn check_conditions(&self) -> Result<(), Error> {
        self.matcher.unknown_field().map_or(Ok(()), |message| Err(Error::Usage(message)))
    }

    /// What is known of the processes that the events came from.
    pub fn into_origins(self) -> Origins {
        self.segments.finish()
    }

    pub(crate) fn run(
        &mut self,
        source: Source<'_>,
        job: impl FnOnce(&'static Format, &mut Input<'_>, &mut Run<'_>) -> Result<(), Error>,
    ) -> Report {
        let max_len = self.options.max_input_len;
        let mut input = Input::new(source.begin(max_len, self.options.budget()), max_len);
        let format = match formats::detect(&mut input, &self.options) {
            Ok(format) => format,
            Err(error) => return Report { error: Some(error), ..Report::default() },
        };
        let foreign = foreign::error(input.peek(0));
        let mut run = Run::new(
            format,
            &self.options,
            &mut self.types,
            &mut self.segments,
            &mut self.matcher,
            &mut self.on_warning,
        );
        let outcome =
            run.begin_input(&input.place()).and_then(|()| job(format, &mut input, &mut run));
        let mut report = run.finish(outcome);
        // A format that was asked for can fail on what is no trace at all.
        if report.events == 0
            && report.batches == 0
            && matches!(report.error, Some(Error::Input(_)))
        {
            report.error = foreign.or(report.error);
        }
        report
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("options", &self.options).finish_non_exhaustive()
    }
}

/// A first pass over the inputs, for a window that depends on their events or their clocks. No
/// trace is in time order, and an anchor can come after the events that it dates.
#[derive(Debug)]
pub struct Survey(Reader<'static>);

impl Survey {
    /// Reads as `options` say, but for their selection's window.
    pub fn new(options: &Options) -> Self {
        let mut options = options.clone();
        (options.selection.since, options.selection.until, options.selection.windows) =
            (None, None, None);
        Self(Reader::with_origins(options))
    }

    /// Reads one more input, and leaves its faults to the second pass.
    pub fn add(&mut self, source: Source<'_>) {
        _ = self.0.read(source, &mut ());
    }

    /// See [`Reader::check_conditions`].
    pub fn check_conditions(&self) -> Result<(), Error> {
        self.0.check_conditions()
    }

    /// Whether any event had a time.
    pub fn has_times(&self) -> bool {
        self.0.segments.has_times()
    }

    /// Gives `selection` the window between these ends. Returns what had to be assumed.
    pub fn select(
        self,
        selection: &mut Selection,
        ends: [Option<Moment>; 2],
    ) -> Result<Vec<String>, Error> {
        let budget = self.0.options.budget().clone();
        analysis::select(selection, ends, &self.0.into_origins(), &budget)
    }
}
