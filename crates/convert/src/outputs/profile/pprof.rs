//! Encodes a profile, with only the strings, mappings, functions and locations that its samples use.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{BufWriter, Write};

use tracewire::pprof::{
    self, Encoder, Function, FunctionId, Header, Location, LocationId, StringId,
};
use tracewire::sink::IoSink;

use crate::analysis::profile::Profile;
use crate::analysis::stacks::{Detail, Stacks, signed};
use crate::analysis::symbols::{Line, MappingId, SiteId, is_file};
use crate::analysis::texts::TextId;
use crate::model::stacks::{Heading, Label};
use crate::model::{Budget, Charge, Error, Map, Numbered, write_error};
use crate::outputs::{FileOutput, begins_with};

pub(in crate::outputs) static OUTPUT: FileOutput = FileOutput {
    name: "pprof",
    about: "A gzipped profile of the samples",
    noun: "a profile",
    is_ours: |content| begins_with(content, OPENING),
    is_gzipped: true,
    takes_samples: true,
    takes_symbols: true,
    create: |out, budget, settings| super::create(write, Detail::Sites, out, budget, settings),
};

/// The empty string, and then one that nothing uses.
const OPENING: &[u8] = b"\x32\0\x32\x09tracewire";

type Sink<'a> = IoSink<BufWriter<&'a mut dyn Write>>;

fn write(
    Profile { stacks, sums, .. }: &mut Profile,
    out: &mut dyn Write,
    budget: &Budget,
) -> Result<(), Error> {
    let mut writer = Writer {
        encoder: Encoder::new(IoSink::new(BufWriter::new(out))),
        stacks,
        strings: Map::default(),
        mappings: Map::default(),
        functions: Map::default(),
        locations: Map::default(),
        charge: budget.charge("the profile's locations and names"),
    };
    writer.encode(|out| out.write_string("tracewire"))?;
    writer.heading(&sums.heading)?;
    writer.sites()?;
    for (row, values) in sums.rows() {
        let stack = Vec::from_iter(
            stacks.stacks[row.stack as usize].iter().map(|site| writer.locations[site]),
        );
        let labels = stacks.labels[row.labels as usize].iter().map(|&label| writer.label(label));
        let labels: Vec<_> = labels.collect::<Result<_, _>>()?;
        writer.encode(|out| out.write_sample(&stack, values, &labels))?;
    }
    writer.encoder.into_sink().into_inner().flush().map_err(Error::Write)
}

struct Writer<'a> {
    encoder: Encoder<Sink<'a>>,
    stacks: &'a Stacks,
    strings: Map<TextId, StringId>,
    mappings: Map<Option<MappingId>, pprof::MappingId>,
    functions: Map<Function, FunctionId>,
    locations: Map<SiteId, LocationId>,
    charge: Charge,
}

impl<'a> Writer<'a> {
    fn encode<T>(
        &mut self,
        write: impl FnOnce(&mut Encoder<Sink<'a>>) -> Result<T, tracewire::Error>,
    ) -> Result<T, Error> {
        write(&mut self.encoder).map_err(|error| write_error(self.encoder.sink_mut(), error))
    }

    fn heading(&mut self, heading: &Heading<TextId>) -> Result<(), Error> {
        for &value_type in &heading.types {
            let value_type = self.value_type(value_type)?;
            self.encode(|out| out.write_sample_type(value_type))?;
        }
        for &comment in Numbered::from_iter(&heading.comments) {
            let comment = self.string(comment)?;
            self.encode(|out| out.write_comment(comment))?;
        }
        let mut header = Header::default();
        header.default_sample_type = self.string(heading.default_type)?;
        (header.period_type, header.period) =
            (Some(self.value_type(heading.period_type)?), heading.period);
        (header.time_nanos, header.duration_nanos) = (heading.start_ns, heading.duration_ns);
        (header.drop_frames, header.keep_frames) =
            (self.string(heading.frame_filters[0])?, self.string(heading.frame_filters[1])?);
        header.doc_url = self.string(heading.doc_url)?;
        self.encode(|out| out.write_header(&header))
    }

    fn sites(&mut self) -> Result<(), Error> {
        let (Stacks { stacks, symbols, texts, .. }, mut used) = (self.stacks, Numbered::default());
        // For each mapping, how many sites it has, and whether all have lines.
        let mut mappings = BTreeMap::new();
        for &id in stacks.iter().flatten().filter(|&&id| used.insert(id)) {
            self.charge.add_item::<(SiteId, SiteId, LocationId)>(0)?;
            let (count, is_named) =
                mappings.entry(symbols.site(id).mapping).or_insert((0u64, true));
            (*count, *is_named) = (*count + 1, *is_named && !symbols.site(id).lines.is_empty());
        }
        // Viewers take the first for the program.
        let is_program = |id: MappingId| {
            let (mapping, path) = (symbols.mapping(id), texts.get(symbols.mapping(id).path));
            mapping.kernel.is_none()
                && is_file(path)
                && !path.ends_with(".so")
                && !path.contains(".so.")
        };
        let mut mappings = Vec::from_iter(mappings);
        mappings.sort_by_key(|&(id, (count, _))| Reverse((id.is_some_and(is_program), count)));
        mappings.into_iter().try_for_each(|(id, (_, is_named))| self.mapping(id, is_named))?;
        used.into_iter().try_for_each(|id| self.location(id))
    }

    /// Viewers look for the file of one that is not named throughout.
    fn mapping(&mut self, id: Option<MappingId>, is_named: bool) -> Result<(), Error> {
        let mut mapping = pprof::Mapping::default();
        mapping.memory_limit = u64::MAX;
        if let Some(known) = id.map(|id| self.stacks.symbols.mapping(id)) {
            (mapping.memory_start, mapping.memory_limit) =
                (known.start, known.start.wrapping_add(known.len));
            (mapping.filename, mapping.build_id) =
                (self.string(known.path)?, self.string(known.build_id)?);
            mapping.file_offset = known.offset;
        }
        let is_done = is_named || id.is_none();
        (mapping.has_functions, mapping.has_filenames) = (is_done, is_done);
        (mapping.has_line_numbers, mapping.has_inline_frames) = (is_done, is_done);
        let written = self.encode(|out| out.write_mapping(&mapping))?;
        self.mappings.insert(id, written);
        self.charge.add_item::<[u64; 6]>(0)
    }

    fn location(&mut self, id: SiteId) -> Result<(), Error> {
        let site = self.stacks.symbols.site(id);
        let mut lines: Vec<_> =
            site.lines.iter().rev().map(|line| self.line(line)).collect::<Result<_, _>>()?;
        // Viewers would merge all locations that have neither a function nor a file into one.
        if lines.is_empty() && site.mapping.is_none() {
            let name = self.encode(|out| out.write_string(format!("{:#x}", site.address)))?;
            lines.push(pprof::Line::new(
                self.encode(|out| out.write_function(&Function::new(name)))?,
                0,
            ));
        }
        let mut location = Location::new(site.address);
        location.mapping = Some(self.mappings[&site.mapping]);
        let written = self.encode(|out| out.write_location(&location, &lines))?;
        self.locations.insert(id, written);
        Ok(())
    }

    /// No system name is made up, since pprof would take that for C++ and drop all within `<>`.
    fn line(&mut self, line: &Line) -> Result<pprof::Line, Error> {
        let mut function = Function::new(self.string(line.name)?);
        (function.filename, function.start_line) =
            (self.string(line.file)?, line.first_number.into());
        function.system_name =
            line.system_name.map_or(Ok(StringId::EMPTY), |name| self.string(name))?;
        if !self.functions.contains_key(&function) {
            self.charge.add_item::<(Function, FunctionId)>(0)?;
            let id = self.encode(|out| out.write_function(&function))?;
            self.functions.insert(function, id);
        }
        let mut written = pprof::Line::new(self.functions[&function], signed(line.number));
        written.column = line.column.into();
        Ok(written)
    }

    fn label(&mut self, label: Label<TextId>) -> Result<pprof::Label, Error> {
        Ok(match label {
            Label::Text(key, text) => pprof::Label::text(self.string(key)?, self.string(text)?),
            Label::Number(key, number, unit) => {
                pprof::Label::number(self.string(key)?, number, self.string(unit)?)
            }
        })
    }

    fn value_type(&mut self, [name, unit]: [TextId; 2]) -> Result<pprof::ValueType, Error> {
        Ok(pprof::ValueType::new(self.string(name)?, self.string(unit)?))
    }

    fn string(&mut self, id: TextId) -> Result<StringId, Error> {
        let text = self.stacks.texts.get(id);
        if let Some(known) =
            self.strings.get(&id).copied().or(text.is_empty().then_some(StringId::EMPTY))
        {
            return Ok(known);
        }
        self.charge.add_item::<(TextId, StringId)>(0)?;
        let written = self.encode(|out| out.write_string(text))?;
        Ok(*self.strings.entry(id).or_insert(written))
    }
}
