//! What the encoder is told about a recording, and the features that it writes from that.

use super::{Attr, Clock, Words, feature, record};
use crate::eventheader::{ByteOrder, Name};
use crate::wire::measure::measure;
use crate::wire::write::narrow;
use crate::{ErrorKind, Sink, wire};

const PAGE_HEADER_32: &[u8] = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\
    \tfield: local_t commit;\toffset:8;\tsize:4;\tsigned:1;\n\
    \tfield: char data;\toffset:12;\tsize:4084;\tsigned:0;\n";
const PAGE_HEADER_64: &[u8] = b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\
    \tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n\
    \tfield: char data;\toffset:16;\tsize:4080;\tsigned:0;\n";

/// One recorded event: a tracepoint, a timer or a counter.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    name: &'a str,
    pub(super) attr: Attr,
    pub(super) ids: &'a [u64],
    /// A system, and a format text.
    format: Option<(&'a str, &'a str)>,
}

impl<'a> Source<'a> {
    /// An event whose samples carry one of `ids`. perf gives it one for each CPU.
    pub const fn new(name: &'a str, attr: Attr, ids: &'a [u64]) -> Self {
        Self { name, attr, ids, format: None }
    }

    /// Sets a tracepoint's system and its format text, which is written as it is.
    #[must_use]
    pub const fn with_format(self, system: &'a str, text: &'a str) -> Self {
        Self { format: Some((system, text)), ..self }
    }
}

/// All of a recording but its samples.
#[derive(Clone, Copy, Debug)]
pub struct Recording<'a> {
    pub(super) sources: &'a [Source<'a>],
    pub(super) order: ByteOrder,
    clock: Option<Clock>,
    long_size: u8,
}

impl<'a> Recording<'a> {
    /// A recording from a little-endian, 64-bit machine, with no wall-clock time.
    pub const fn new(sources: &'a [Source<'a>]) -> Self {
        Self { sources, order: ByteOrder::Little, clock: None, long_size: 8 }
    }

    /// Sets the byte order.
    #[must_use]
    pub const fn with_byte_order(self, order: ByteOrder) -> Self {
        Self { order, ..self }
    }

    /// Ties sample times to the wall clock.
    #[must_use]
    pub const fn with_clock(self, clock: Clock) -> Self {
        Self { clock: Some(clock), ..self }
    }

    /// Says that the kernel's `long` and pointers have 32 bits.
    #[must_use]
    pub const fn with_32_bit_long(self) -> Self {
        Self { long_size: 4, ..self }
    }

    /// Refuses parts that we do not write, and ids that a reader could not tell apart.
    pub(super) fn check(&self) -> Result<(), ErrorKind> {
        let ids = || self.sources.iter().flat_map(|source| source.ids);
        let place = self.sources.first().and_then(|first| first.attr.words_before_id());
        let is_sound = |Source { attr, .. }: &Source<'_>| {
            attr.sample_type & !Attr::KNOWN_PARTS == 0
                && (self.sources.len() == 1 || (place.is_some() && attr.words_before_id() == place))
        };
        let is_unique = |id| ids().filter(|&other| other == id).nth(1).is_none();
        // perf hands ids out in rising order, which spares comparing each with each.
        let are_unique = ids().is_sorted_by(|a, b| a < b) || ids().all(is_unique);
        if are_unique && self.sources.iter().all(is_sound) {
            Ok(())
        } else {
            Err(ErrorKind::Unrepresentable)
        }
    }

    /// The attr that a reader will choose for a sample with this id.
    pub(super) fn attr_of(&self, id: Option<u64>) -> Result<&Attr, ErrorKind> {
        let source = match self.sources {
            [only] => Some(only),
            many => many.iter().find(|source| source.ids.iter().any(|&own| Some(own) == id)),
        };
        source.map(|source| &source.attr).ok_or(ErrorKind::ValueMismatch)
    }

    fn formats(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.sources.iter().filter_map(|source| source.format)
    }

    /// The numbers of the features that it has, rising.
    pub(super) fn features(&self) -> impl Iterator<Item = u8> {
        let tracing_data = self.formats().next().map(|_| feature::TRACING_DATA);
        let clock = self.clock.map(|_| feature::CLOCK);
        tracing_data
            .into_iter()
            .chain([feature::HOSTNAME, feature::EVENT_NAMES].iter().copied())
            .chain(clock)
    }

    /// Writes a feature, padded to a multiple of 8 bytes.
    pub(super) fn write_feature(&self, sink: &mut dyn Sink, number: u8) -> Result<(), ErrorKind> {
        let unpadded = |sink: &mut dyn Sink| match (number, self.clock) {
            (feature::TRACING_DATA, _) => self.write_tracing_data(sink),
            (feature::CLOCK, Some(clock)) => {
                clock.write(sink, self.order);
                Ok(())
            }
            (feature::HOSTNAME, _) => {
                self.order.put_u32(sink, 4);
                sink.put(&[0; 4]);
                Ok(())
            }
            _ => self.write_event_names(sink),
        };
        unpadded(sink)?;
        sink.put(record::padding(measure(unpadded)?));
        Ok(())
    }

    fn write_event_names(&self, sink: &mut dyn Sink) -> Result<(), ErrorKind> {
        let order = self.order;
        order.put_u32(sink, narrow(self.sources.len())?);
        order.put_u32(sink, Attr::MIN_SIZE.into());
        self.sources.iter().try_for_each(|source| {
            let len = source.name.len().saturating_add(1);
            let padding = record::padding(len);
            source.attr.write(sink, order);
            order.put_u32(sink, narrow(source.ids.len())?);
            order.put_u32(sink, narrow(len.saturating_add(padding.len()))?);
            Name::new(source.name).write(sink)?;
            sink.put(padding);
            Words::from(source.ids).write(sink, order);
            Ok(())
        })
    }

    fn write_tracing_data(&self, sink: &mut dyn Sink) -> Result<(), ErrorKind> {
        const PAGE_SIZE: u32 = 4096;
        let order = self.order;
        sink.put(&feature::TRACING_MAGIC);
        sink.put(b"0.6\0");
        sink.put(&[(order == ByteOrder::Big).into(), self.long_size]);
        order.put_u32(sink, PAGE_SIZE);
        // These describe ftrace's ring buffer, which the file does not hold. perf wants the first.
        let page = if self.long_size == 4 { PAGE_HEADER_32 } else { PAGE_HEADER_64 };
        for (header, text) in [(&b"header_page\0"[..], page), (b"header_event\0", b"")] {
            sink.put(header);
            order.put_u64(sink, wire::to_offset(text.len()));
            sink.put(text);
        }
        let ftrace_formats = 0;
        order.put_u32(sink, ftrace_formats);
        order.put_u32(sink, narrow(self.formats().count())?);
        for (system, text) in self.formats() {
            Name::new(system).write(sink)?;
            order.put_u32(sink, 1);
            order.put_u64(sink, wire::to_offset(text.len()));
            sink.put(text.as_bytes());
        }
        // The lengths of the kernel's symbols, its printk formats and its command lines.
        sink.put(&[0; 4 + 4 + 8]);
        Ok(())
    }
}
