//! Takes inputs through their formats to a consumer.

use std::fmt;
use std::io::Write;

use tracewire::dial9::Usage;

use crate::types::Types;
use crate::{Consumer, Error, EventType, Format, Input, Interest, Options};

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

    /// The same reader, calling `on_warning` with each soft fault and gap as it is found.
    #[must_use]
    pub fn on_warning(self, on_warning: impl FnMut(&Warning<'_>) + 'w) -> Self {
        Self { on_warning: Box::new(on_warning), ..self }
    }

    /// Hands the events of `input` to `consumer`.
    pub fn read(&mut self, input: Input<'_>, consumer: &mut dyn Consumer) -> Report {
        self.run(input, |format, input, run| {
            let outcome = format.read(input, run, consumer);
            consumer.flush().and(outcome)
        })
    }

    /// Writes `input` as the JSON of its format's reference tool. The filter does not apply.
    pub fn dump(&mut self, input: Input<'_>, out: &mut dyn Write) -> Report {
        self.run(input, |format, input, run| format.dump(input, run, out))
    }

    pub(crate) fn run(
        &mut self,
        mut input: Input<'_>,
        job: impl FnOnce(Format, &mut Input<'_>, &mut Run<'_>) -> Result<(), Error>,
    ) -> Report {
        input.max_len = self.options.max_input_len.unwrap_or(u64::MAX);
        let Some(format) = Format::detect(&mut input, &self.options) else {
            return Report { error: Some(crate::format::unknown()), ..Report::default() };
        };
        let mut run = Run {
            options: &self.options,
            types: &mut self.types,
            report: Report { format: Some(format), ..Report::default() },
            interests: Vec::new(),
            on_warning: &mut self.on_warning,
        };
        let error = job(format, &mut input, &mut run).err();
        Report { error, ..run.report }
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
    /// By type index, with the filter's patterns applied.
    interests: Vec<Option<Interest>>,
    on_warning: &'a mut OnWarning<'a>,
}

impl Run<'_> {
    /// `warning` gives its place and its cause.
    pub(crate) fn warn(&mut self, warning: impl fmt::Display) {
        self.report.warnings += 1;
        (self.on_warning)(&Warning(&warning));
    }

    /// Counts an event, and says how much of it to hand to `consumer`.
    #[inline]
    pub(crate) fn admit(
        &mut self,
        event_type: &EventType,
        timestamp_ns: Option<u64>,
        consumer: &mut dyn Consumer,
    ) -> Interest {
        self.report.events += 1;
        let filter = &self.options.filter;
        let interest = *event_type.slot(&mut self.interests).get_or_insert_with(|| match consumer
            .interest(event_type)
        {
            interest if interest == Interest::Always || filter.passes_name(&event_type.name) => {
                interest
            }
            _ => Interest::Nothing,
        });
        if interest == Interest::Always || filter.passes_time(timestamp_ns) {
            interest
        } else {
            Interest::Nothing
        }
    }
}
