//! Encodes settled samples, with only the strings, functions and locations that they use.

use std::collections::HashMap;
use std::io::{BufWriter, Write};

use tracewire::pprof::{
    Encoder, Function, FunctionId, Header, Label, Line, Location, LocationId, Mapping, MappingId,
    StringId, ValueType,
};
use tracewire::sink::IoSink;
use tracewire::{Error, Sink};

use super::code::Code;
use super::{Key, ProfileKind, Samples};
use crate::export::blame;

pub(super) fn profile(samples: &Samples, out: impl Write) -> Result<(), crate::Error> {
    let mut sink = IoSink::new(BufWriter::new(out));
    encode(samples, &mut sink).map_err(|error| blame(&mut sink, error))?;
    sink.into_inner().flush().map_err(crate::Error::Write)
}

fn encode(samples: &Samples, sink: impl Sink) -> Result<(), Error> {
    let mut writer = Writer::new(sink, &samples.code, samples.kind)?;
    let values = writer.header(samples)?;
    let stacks = samples.settled.stacks.iter().map(|stack| writer.stack(stack));
    let stacks = stacks.collect::<Result<Vec<_>, _>>()?;
    for (key, weight) in &samples.settled.totals {
        let labels = writer.labels(key)?;
        writer.encoder.write_sample(&stacks[key.stack], &weight.rounded()[..values], &labels)?;
    }
    Ok(())
}

struct Writer<'a, S> {
    encoder: Encoder<S>,
    code: &'a Code,
    mapping: MappingId,
    strings: HashMap<&'a str, StringId>,
    /// These three go by the indexes of `code`.
    functions: Vec<Option<FunctionId>>,
    locations: Vec<Option<LocationId>>,
    /// For a location in the allocation profiler, how many of its lines lie outside that.
    lines_outside_hook: Vec<Option<usize>>,
}

impl<'a, S: Sink> Writer<'a, S> {
    fn new(sink: S, code: &'a Code, kind: ProfileKind) -> Result<Self, Error> {
        let mut encoder = Encoder::new(sink);
        // Traces have no memory maps. This one tells viewers not to look for a binary.
        let mut mapping = Mapping::default();
        mapping.memory_limit = u64::MAX;
        (mapping.has_functions, mapping.has_filenames) = (true, true);
        (mapping.has_line_numbers, mapping.has_inline_frames) = (true, true);
        let is_hook = Vec::from_iter(code.functions.iter().map(|function| {
            let [name, file] = [function.name, function.file].map(|id| code.names.text(id));
            kind == ProfileKind::Alloc && is_allocation_hook(name, file)
        }));
        Ok(Self {
            mapping: encoder.write_mapping(&mapping)?,
            encoder,
            code,
            strings: HashMap::from([("", StringId::EMPTY)]),
            functions: vec![None; code.functions.len()],
            locations: vec![None; code.locations.len()],
            lines_outside_hook: (code.locations.iter())
                .map(|location| location.lines.iter().position(|line| is_hook[line.function]))
                .collect(),
        })
    }

    /// Returns how many values a sample has.
    fn header(&mut self, samples: &Samples) -> Result<usize, Error> {
        const SAMPLES: [&str; 2] = ["samples", "count"];
        const MEMORY: [[&str; 2]; 4] = [
            ["alloc_objects", "count"],
            ["alloc_space", "bytes"],
            ["inuse_objects", "count"],
            ["inuse_space", "bytes"],
        ];
        let (types, period_type): (&[_], _) = match samples.kind {
            ProfileKind::Cpu => (&[SAMPLES, ["cpu", "nanoseconds"]], ["cpu", "nanoseconds"]),
            ProfileKind::Switches => (&[SAMPLES, ["switches", "count"]], ["switches", "count"]),
            ProfileKind::Alloc if samples.knows_live_memory() => (&MEMORY, ["space", "bytes"]),
            ProfileKind::Alloc => (&MEMORY[..2], ["space", "bytes"]),
        };
        for &value_type in types {
            let value_type = self.value_type(value_type)?;
            self.encoder.write_sample_type(value_type)?;
        }
        let mut header = Header::default();
        header.default_sample_type = self.string(types[1][0])?;
        header.period_type = Some(self.value_type(period_type)?);
        header.period = samples.first_rate.unwrap_or_default().period(samples.kind) as i64;
        if let Some((first, last)) = samples.time_span {
            let start = samples.anchor.and_then(|anchor| anchor.to_unix_ns(first));
            (header.time_nanos, header.duration_nanos) = (start.unwrap_or(0), signed(last - first));
        }
        self.encoder.write_header(&header)?;
        Ok(types.len())
    }

    /// Leaves out the allocation profiler's own frames, and whatever they call.
    fn stack(&mut self, stack: &[usize]) -> Result<Vec<LocationId>, Error> {
        let outermost_hook = stack.iter().enumerate().rev().find_map(|(depth, &location)| {
            Some(depth + usize::from(self.lines_outside_hook[location]? == 0))
        });
        stack[outermost_hook.unwrap_or(0)..].iter().map(|&index| self.location(index)).collect()
    }

    fn location(&mut self, index: usize) -> Result<LocationId, Error> {
        if let Some(id) = self.locations[index] {
            return Ok(id);
        }
        let source = &self.code.locations[index];
        let shown = self.lines_outside_hook[index].unwrap_or(source.lines.len());
        let mut lines = Vec::new();
        for line in source.lines[..shown].iter().rev() {
            lines.push(Line::new(self.function(line.function)?, signed(line.number)));
        }
        // Viewers would merge all locations that have no function into one.
        if lines.is_empty() {
            let name = self.encoder.write_string(format!("{:#x}", source.address))?;
            lines.push(Line::new(self.encoder.write_function(&Function::new(name))?, 0));
        }
        let mut location = Location::new(source.address);
        location.mapping = Some(self.mapping);
        Ok(*self.locations[index].insert(self.encoder.write_location(&location, &lines)?))
    }

    /// With no system name, since pprof would take that for C++ and drop all within `<>`.
    fn function(&mut self, index: usize) -> Result<FunctionId, Error> {
        if let Some(id) = self.functions[index] {
            return Ok(id);
        }
        let (source, names) = (self.code.functions[index], &self.code.names);
        let mut function = Function::new(self.string(names.text(source.name))?);
        function.filename = self.string(names.text(source.file))?;
        Ok(*self.functions[index].insert(self.encoder.write_function(&function)?))
    }

    fn labels(&mut self, key: &Key) -> Result<Vec<Label>, Error> {
        let mut labels = Vec::new();
        if let Some(name) = key.thread_name {
            let name = self.string(self.code.names.text(name))?;
            labels.push(Label::text(self.string("thread")?, name));
        }
        for (name, number, unit) in
            [("tid", key.tid, ""), ("worker", key.worker, ""), ("bytes", key.size, "bytes")]
        {
            if let Some(number) = number {
                labels.push(Label::number(self.string(name)?, signed(number), self.string(unit)?));
            }
        }
        Ok(labels)
    }

    fn value_type(&mut self, [name, unit]: [&'a str; 2]) -> Result<ValueType, Error> {
        Ok(ValueType::new(self.string(name)?, self.string(unit)?))
    }

    fn string(&mut self, text: &'a str) -> Result<StringId, Error> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = self.encoder.write_string(text)?;
        self.strings.insert(text, id);
        Ok(id)
    }
}

/// Depending on the build, a symbol has its full path or only its file.
fn is_allocation_hook(name: &str, file: &str) -> bool {
    let module =
        name.trim_start_matches('<').strip_prefix("dial9_perf_self_profile::memory_profiling::");
    module.is_some_and(|module| module.starts_with("hook::") || module.starts_with("allocator::"))
        || file.ends_with("/src/memory_profiling/hook.rs")
        || file.ends_with("/src/memory_profiling/allocator.rs")
}

fn signed(number: u64) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}
