//! Takes inputs through their formats to a consumer.

use std::fmt;
use std::io::Write;

use tracewire::dial9::Usage;

use crate::input::{Input, Source, foreign};
use crate::landmarks::Landmarks;
use crate::types::Types;
use crate::{Consumer, Error, Event, Format, Interest, Options, Status};

/// A trace can have a soft fault in every event, so only so many are shown for each input.
const WARNINGS_SHOWN: u64 = 20;

type OnWarning<'a> = dyn FnMut(&Warning<'_>) + 'a;

/// Reads any number of inputs, one after another. A type keeps its index across them.
pub struct Reader<'w> {
    options: Options,
    types: Types,
    on_warning: Box<OnWarning<'w>>,
}

/// A soft fault or a gap. It displays as its place and its cause, and may quote text from the input.
pub struct Warning<'a>(&'a dyn fmt::Display);

impl fmt::Display for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Warning<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Warning").field(&self.to_string()).finish()
    }
}

/// How the reading of one input went.
#[derive(Debug, Default)]
#[must_use = "it holds the error, if there was one"]
#[non_exhaustive]
pub struct Report {
    /// What it was read as, unless it is in no known format.
    pub format: Option<Format>,
    /// The whole events that were found, whether or not the filter passed them.
    pub events: u64,
    /// Those of them that the filter passed.
    pub selected: u64,
    /// The soft faults and the gaps.
    pub warnings: u64,
    /// Where the frame that stopped it begins, or else its length, in decompressed bytes.
    pub offset: u64,
    /// The headers in a dial9 trace.
    pub batches: u64,
    /// What a dial9 stream decoder with no heap needs for it.
    pub dial9_usage: Option<Usage>,
    /// The buffer that a decoder with no heap needs for pprof or cells: the whole profile, or the
    /// longest frame.
    pub buffer_len: Option<usize>,
    /// The slots that a pprof decoder needs for its index.
    pub index_slots: Option<usize>,
    /// What a perf.data decoder with no heap needs for it.
    pub perf_usage: Option<tracewire::perf::Usage>,
    /// What stopped it. Every whole event before that was delivered.
    pub error: Option<Error>,
}

impl<'w> Reader<'w> {
    /// A reader that counts warnings and shows them to no one.
    pub fn new(options: Options) -> Self {
        Self {
            types: Types::new(options.limits.max_storage()),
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
        self.run(source, |format, input, run| {
            let outcome = format.read(input, run, consumer);
            consumer.flush().and(outcome)
        })
    }

    /// Writes `source` as the JSON of its format's reference tool. The filter does not apply.
    /// `field_tags` adds each EventHeader field's tag to its key.
    pub fn dump(&mut self, source: Source<'_>, field_tags: bool, out: &mut dyn Write) -> Report {
        let report =
            self.run(source, |format, input, run| format.dump(input, run, field_tags, out));
        Report { selected: report.events, ..report }
    }

    pub(crate) fn run(
        &mut self,
        source: Source<'_>,
        job: impl FnOnce(Format, &mut Input<'_>, &mut Run<'_>) -> Result<(), Error>,
    ) -> Report {
        let mut input = Input::new(source, self.options.max_input_len);
        let format = match Format::detect(&mut input, &self.options) {
            Ok(format) => format,
            Err(error) => return Report { error: Some(error), ..Report::default() },
        };
        let foreign = foreign::error(input.peek(0));
        let mut run = Run {
            options: &self.options,
            types: &mut self.types,
            report: Report { format: Some(format), ..Report::default() },
            interests: Vec::new(),
            landmarks: Landmarks::default(),
            first_loss: None,
            on_warning: &mut self.on_warning,
        };
        let outcome = job(format, &mut input, &mut run);
        let Run { report, first_loss, .. } = run;
        if let more @ 1.. = report.warnings.saturating_sub(WARNINGS_SHOWN) {
            (self.on_warning)(&Warning(&format_args!("{more} more warnings")));
        }
        let error = match outcome.err() {
            // With nothing sound in it, there was nothing to recover.
            error if report.events == 0 && report.batches == 0 => match error.or(first_loss) {
                Some(Error::Input(fault)) => foreign.or(Some(Error::Input(fault))),
                error => error,
            },
            error => error,
        };
        Report { error, ..report }
    }
}

impl fmt::Debug for Reader<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("options", &self.options).finish_non_exhaustive()
    }
}

/// What a format has at hand while it reads one input. It fills in the report's `offset`.
pub(crate) struct Run<'a> {
    pub(crate) options: &'a Options,
    pub(crate) types: &'a mut Types,
    pub(crate) report: Report,
    pub(crate) landmarks: Landmarks,
    /// By type index: the consumer's interest, and whether the filter's patterns pass the type.
    interests: Vec<Option<(Interest, bool)>>,
    /// The first fault that recovery went past.
    first_loss: Option<Error>,
    on_warning: &'a mut OnWarning<'a>,
}

impl Run<'_> {
    /// `warning` gives its place and its cause.
    pub(crate) fn warn(&mut self, warning: impl fmt::Display) {
        self.report.warnings += 1;
        match self.report.warnings {
            ..=WARNINGS_SHOWN => (self.on_warning)(&Warning(&warning)),
            // A stream may never come to its end, where the count is given.
            count if count == WARNINGS_SHOWN + 1 => {
                (self.on_warning)(&Warning(&"further warnings are only counted"));
            }
            _ => {}
        }
    }

    /// Under `recover`, damage is a warning that ends in `loss`.
    pub(crate) fn forgive(&mut self, outcome: Result<(), Error>, loss: &str) -> Result<(), Error> {
        match outcome {
            Err(Error::Input(fault)) if self.options.recover && fault.status() != Status::Limit => {
                let loss = if fault.status() == Status::Truncated { "" } else { loss };
                self.warn(format_args!("{fault}{loss}"));
                self.first_loss.get_or_insert(Error::Input(fault));
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Counts an event, and says how much of it to hand to `consumer`.
    #[inline]
    pub(crate) fn admit(&mut self, event: &Event<'_>, consumer: &mut dyn Consumer) -> Interest {
        let Event { event_type, timestamp_ns, end, .. } = *event;
        self.landmarks.note(self.report.events, end);
        self.report.events += 1;
        let filter = &self.options.filter;
        let (interest, passes_name) =
            *event_type.slot(&mut self.interests).get_or_insert_with(|| {
                (consumer.interest(event_type), filter.passes_name(&event_type.name))
            });
        let is_selected = passes_name && filter.passes_time(timestamp_ns);
        self.report.selected += u64::from(is_selected);
        if is_selected || interest == Interest::Always { interest } else { Interest::Nothing }
    }
}

/// What [`Run::forgive`] says of damage behind which there is no marker to search for.
pub(crate) const REST_LOST: &str = "; nothing after it can be read";

/// Says how much a truncated input had past its last whole frame.
pub(crate) fn with_tail(error: Error, len: u64) -> Error {
    match len {
        1 if error.is_truncation() => error.adding("its last byte is an unfinished frame"),
        2.. if error.is_truncation() => {
            error.adding(format_args!("its last {len} bytes are an unfinished frame"))
        }
        _ => error,
    }
}
