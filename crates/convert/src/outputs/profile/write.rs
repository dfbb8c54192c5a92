//! Encodes counted samples, with only the strings, functions and locations that they use.

use std::io::{BufWriter, Write};

use tracewire::pprof::{
    self, Encoder, Function, FunctionId, Header, Label, Location, LocationId, Mapping, MappingId,
    StringId,
};
use tracewire::sink::IoSink;

use super::weights::{ValueType, Weights};
use crate::analysis::Origins;
use crate::analysis::samples::{Key, Tally};
use crate::analysis::symbols::{Line, Symbols};
use crate::analysis::texts::{TextId, Texts};
use crate::model::meaning::SampleKind;
use crate::model::{Budget, Charge, Error, Map, write_error};

type Sink<'a> = IoSink<BufWriter<&'a mut dyn Write>>;

pub(super) fn profile(
    out: &mut dyn Write,
    kind: SampleKind,
    tally: &mut Tally,
    weights: &Weights<'_>,
    origins: &Origins,
    budget: &Budget,
) -> Result<(), Error> {
    let mut writer = Writer::new(out, kind, &tally.texts, budget)?;
    writer.header(weights, origins)?;
    let stack_of = |key: &Key| (key.origin, key.stack, key.table);
    let sample_of = |&key: &Key| Key { rates: 0, is_live: false, ..key };
    for counts in tally.counts.chunk_by(|a, b| stack_of(&a.0) == stack_of(&b.0)) {
        let key = &counts[0].0;
        let stack = writer.stack(key, &tally.stacks[key.stack as usize], &mut tally.symbols)?;
        for counts in counts.chunk_by(|a, b| sample_of(&a.0) == sample_of(&b.0)) {
            let labels = writer.labels(&counts[0].0)?;
            writer.encode(|out| out.write_sample(&stack, &weights.values(counts), &labels))?;
        }
    }
    writer.encoder.into_sink().into_inner().flush().map_err(Error::Write)
}

/// What an address comes to.
#[derive(Clone, Copy)]
struct Frame {
    /// It has none if all of it is the allocation profiler's.
    location: Option<LocationId>,
    /// Whether the allocation profiler's own code begins in it.
    enters_profiler: bool,
}

struct Writer<'a> {
    encoder: Encoder<Sink<'a>>,
    kind: SampleKind,
    texts: &'a Texts,
    mapping: MappingId,
    strings: Map<&'a str, StringId>,
    /// By name and file.
    functions: Map<(TextId, TextId), FunctionId>,
    /// By address and lines, which processes that run the same program may share.
    locations: Map<(u64, Box<[Line]>), LocationId>,
    /// By origin, address and revision of its symbol.
    frames: Map<(usize, u64, usize), Frame>,
    charge: Charge,
}

impl<'a> Writer<'a> {
    fn new(
        out: &'a mut dyn Write,
        kind: SampleKind,
        texts: &'a Texts,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut encoder = Encoder::new(IoSink::new(BufWriter::new(out)));
        // Traces have no memory maps. This one tells viewers not to look for a binary.
        let mut mapping = Mapping::default();
        mapping.memory_limit = u64::MAX;
        (mapping.has_functions, mapping.has_filenames) = (true, true);
        (mapping.has_line_numbers, mapping.has_inline_frames) = (true, true);
        Ok(Self {
            mapping: encoder.write_mapping(&mapping)?,
            encoder,
            kind,
            texts,
            strings: Map::from_iter([("", StringId::EMPTY)]),
            functions: Map::default(),
            locations: Map::default(),
            frames: Map::default(),
            charge: budget.charge("the profile's locations and names"),
        })
    }

    fn encode<T>(
        &mut self,
        write: impl FnOnce(&mut Encoder<Sink<'a>>) -> Result<T, tracewire::Error>,
    ) -> Result<T, Error> {
        write(&mut self.encoder).map_err(|error| write_error(self.encoder.sink_mut(), error))
    }

    fn header(&mut self, weights: &Weights<'a>, origins: &Origins) -> Result<(), Error> {
        for &value_type in &weights.types {
            let value_type = self.value_type(value_type)?;
            self.encode(|out| out.write_sample_type(value_type))?;
        }
        let mut header = Header::default();
        header.default_sample_type = self.string(weights.types[1][0])?;
        (header.period_type, header.period) =
            (Some(self.value_type(weights.period_type)?), weights.period);
        if let Some(extent) = origins.extent() {
            header.time_nanos =
                extent.start_unix_ns.and_then(|start| start.try_into().ok()).unwrap_or(0);
            header.duration_nanos = signed(extent.duration_ns);
        }
        self.encode(|out| out.write_header(&header))
    }

    /// Leaves out the allocation profiler's own frames, and whatever they call.
    fn stack(
        &mut self,
        key: &Key,
        addresses: &[[u8; 8]],
        symbols: &mut Symbols,
    ) -> Result<Vec<LocationId>, Error> {
        let mut stack = Vec::with_capacity(addresses.len());
        for address in addresses.iter().rev().copied().map(u64::from_le_bytes) {
            let (revision, lines) = symbols.lines(key.origin, key.table, address)?;
            let frame = match self.frames.get(&(key.origin, address, revision)) {
                Some(&known) => known,
                None => {
                    self.charge.add_item::<((usize, u64, usize), Frame)>(0)?;
                    let frame = self.frame(address, lines)?;
                    *self.frames.entry((key.origin, address, revision)).or_insert(frame)
                }
            };
            stack.extend(frame.location);
            if frame.enters_profiler {
                break;
            }
        }
        stack.reverse();
        Ok(stack)
    }

    fn frame(&mut self, address: u64, lines: &[Line]) -> Result<Frame, Error> {
        let outside =
            lines.iter().position(|line| line.is_profiler && self.kind == SampleKind::Allocation);
        let location = match outside {
            Some(0) => None,
            _ => Some(self.location(address, &lines[..outside.unwrap_or(lines.len())])?),
        };
        Ok(Frame { location, enters_profiler: outside.is_some() })
    }

    fn location(&mut self, address: u64, source: &[Line]) -> Result<LocationId, Error> {
        let key = (address, Box::from(source));
        if let Some(&known) = self.locations.get(&key) {
            return Ok(known);
        }
        self.charge.add_item::<(u64, Box<[Line]>, LocationId)>(size_of_val(source))?;
        let mut lines = Vec::new();
        for line in source.iter().rev() {
            lines.push(pprof::Line::new(self.function(line)?, signed(line.number)));
        }
        // Viewers would merge all locations that have no function into one.
        if lines.is_empty() {
            let name = self.encode(|out| out.write_string(format!("{address:#x}")))?;
            lines.push(pprof::Line::new(
                self.encode(|out| out.write_function(&Function::new(name)))?,
                0,
            ));
        }
        let mut location = Location::new(address);
        location.mapping = Some(self.mapping);
        let id = self.encode(|out| out.write_location(&location, &lines))?;
        Ok(*self.locations.entry(key).or_insert(id))
    }

    /// With no system name, since pprof would take that for C++ and drop all within `<>`.
    fn function(&mut self, &Line { name, file, .. }: &Line) -> Result<FunctionId, Error> {
        if let Some(&known) = self.functions.get(&(name, file)) {
            return Ok(known);
        }
        self.charge.add_item::<((TextId, TextId), FunctionId)>(0)?;
        let mut function = Function::new(self.string(self.texts.get(name))?);
        function.filename = self.string(self.texts.get(file))?;
        let id = self.encode(|out| out.write_function(&function))?;
        Ok(*self.functions.entry((name, file)).or_insert(id))
    }

    fn labels(&mut self, key: &Key) -> Result<Vec<Label>, Error> {
        let mut labels = Vec::new();
        if let Some(name) = key.thread_name {
            let name = self.string(self.texts.get(name))?;
            labels.push(Label::text(self.string("thread")?, name));
        }
        for (name, number, unit) in
            [("tid", key.thread, ""), ("worker", key.worker, ""), ("bytes", key.size, "bytes")]
        {
            if let Some(number) = number {
                labels.push(Label::number(self.string(name)?, signed(number), self.string(unit)?));
            }
        }
        Ok(labels)
    }

    fn value_type(&mut self, [name, unit]: ValueType<'a>) -> Result<pprof::ValueType, Error> {
        Ok(pprof::ValueType::new(self.string(name)?, self.string(unit)?))
    }

    fn string(&mut self, text: &'a str) -> Result<StringId, Error> {
        if let Some(&known) = self.strings.get(text) {
            return Ok(known);
        }
        self.charge.add_item::<(&str, StringId)>(0)?;
        let id = self.encode(|out| out.write_string(text))?;
        Ok(*self.strings.entry(text).or_insert(id))
    }
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
