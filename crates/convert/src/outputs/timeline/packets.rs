//! Writes packets. Each track and each interned text comes before the first event that needs it.

use std::io::{BufWriter, Write};
use std::ops::{Range, RangeInclusive};

use tracewire::protobuf::{Encoder, Fields};
use tracewire::sink::IoSink;

use super::arguments::{self, Argument, MAX_INLINE_LEN};
use super::axis::Axis;
use super::gather::Names;
use super::proto::{TRACE_PACKET, annotation, clock, counter, event, interned, packet, track};
use super::stroke::{Stroke, Style};
use super::tracks::{Content, Track};
use crate::analysis::Origins;
use crate::analysis::symbols::{SiteId, Space};
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId};
use crate::model::{Budget, Charge, Error, Map, Numbered, json, write_error};

/// How many names of frames are remembered before all are forgotten.
const MAX_KNOWN_FRAMES: usize = 14 << 10;

pub(super) struct Slice<'a> {
    pub(super) origin: usize,
    /// Of its start.
    pub(super) stroke: Stroke,
    pub(super) row: u32,
    pub(super) extent: RangeInclusive<u64>,
    /// Whether the window has cut it.
    pub(super) is_clipped: bool,
    /// The arrows that end at it.
    pub(super) flows: &'a [u64],
    /// The arguments of its start, and of its end if that is in the trace.
    pub(super) at_start: &'a [u8],
    pub(super) at_end: Option<&'a [u8]>,
}

/// The tables of interned texts, each of which numbers a text one more than its id.
#[derive(Clone, Copy)]
enum Table {
    EventNames,
    ArgumentNames,
    Strings,
}

pub(super) struct Packets<'a> {
    out: Encoder<IoSink<BufWriter<&'a mut dyn Write>>>,
    origins: &'a Origins,
    labels: Vec<String>,
    pub(super) axis: Axis,
    pub(super) names: Names,
    /// A track's uuid is one more than its index.
    tracks: Numbered<Track>,
    /// By text, a bit for each [`Table`] that has it.
    interned: Vec<u8>,
    /// Where in `frame_names` a site has its functions.
    frames: Map<SiteId, Range<usize>>,
    frame_names: Vec<TextId>,
    /// The event that is being made, and one of its arguments.
    event: Vec<u8>,
    argument: Vec<u8>,
    pub(super) cut_stacks: u64,
    out_of_range: u64,
    charge: Charge,
}

impl<'a> Packets<'a> {
    /// Begins with the clock that the times are on, and what dates it.
    pub(super) fn begin(
        out: &'a mut dyn Write,
        names: Names,
        origins: &'a Origins,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut packets = Self {
            out: Encoder::new(IoSink::new(BufWriter::with_capacity(json::BUFFER_LEN, out))),
            origins,
            labels: origins.labels(),
            axis: Axis::new(origins),
            names,
            tracks: Numbered::default(),
            interned: Vec::new(),
            frames: Map::default(),
            frame_names: Vec::new(),
            event: Vec::new(),
            argument: Vec::new(),
            cut_stacks: 0,
            out_of_range: 0,
            charge: budget.charge("the tracks"),
        };
        let own_clock = if packets.axis.is_wall_clock { clock::REALTIME } else { clock::MONOTONIC };
        write(&mut packets.out, packet::STATE_CLEARED, |_| {})?;
        write(&mut packets.out, packet::NEEDS_STATE, |fields| {
            fields.message(packet::DEFAULTS, |defaults| {
                defaults.uint64(packet::DEFAULT_CLOCK, own_clock)
            });
        })?;
        let anchors = packets
            .axis
            .anchors()
            .iter()
            .filter(|anchor| i64::try_from(anchor.timestamp_ns.max(anchor.unix_ns)).is_ok());
        let mut snapshots =
            Vec::from_iter(anchors.map(|anchor| (anchor.timestamp_ns, Some(anchor.unix_ns))));
        snapshots.extend(snapshots.is_empty().then_some((0, None)));
        for (time_ns, unix_ns) in snapshots {
            let snapshot = |fields: &mut Fields<'_>| {
                for (id, time) in [(own_clock, time_ns)]
                    .into_iter()
                    .chain(unix_ns.map(|time| (clock::REALTIME, time)))
                {
                    fields.message(clock::IN_SNAPSHOT, |fields| {
                        fields.uint64(clock::ID, id);
                        fields.uint64(clock::TIMESTAMP, time);
                    });
                }
                fields.uint64(clock::PRIMARY, own_clock);
            };
            write(&mut packets.out, 0, |fields| fields.message(packet::CLOCK_SNAPSHOT, snapshot))?;
        }
        Ok(packets)
    }

    /// Writes an instant, at which an arrow may begin, or a counter's value.
    pub(super) fn moment(
        &mut self,
        origin: usize,
        timestamp_ns: u64,
        stroke: &Stroke,
        flow: Option<u64>,
        arguments: &[u8],
    ) -> Result<(), Error> {
        let placed = self.axis.place(origin, timestamp_ns);
        let Some(time_ns) = self.in_range(placed.time_ns) else { return Ok(()) };
        let uuid = self.uuid(Track { origin, content: stroke.content, row: 0, era: placed.era })?;
        if stroke.style == Style::Count {
            self.begin_event(event::COUNTER, uuid, |fields| {
                match arguments::each(arguments).next() {
                    Some((_, Argument::Int(number))) => fields.int64(event::COUNTER_VALUE, number),
                    Some((_, Argument::UInt(number))) => match number.try_into() {
                        Ok(number) => fields.int64(event::COUNTER_VALUE, number),
                        Err(_) => fields.double(event::DOUBLE_COUNTER_VALUE, number as f64),
                    },
                    Some((_, Argument::Float(number))) => {
                        fields.double(event::DOUBLE_COUNTER_VALUE, number)
                    }
                    _ => {}
                }
            })?;
        } else {
            self.begin_event(event::INSTANT, uuid, |fields| {
                flow.into_iter().for_each(|id| fields.fixed64(event::FLOW_ID, id))
            })?;
            self.add_name_and_arguments(origin, stroke, arguments)?;
        }
        self.end_event(time_ns)
    }

    /// A slice keeps its true length, even if the wall clock is set while it lasts.
    pub(super) fn slice(&mut self, slice: &Slice<'_>) -> Result<(), Error> {
        let &Slice { origin, ref stroke, row, ref extent, .. } = slice;
        let placed = self.axis.place(origin, *extent.start());
        let Some(start_ns) = self.in_range(placed.time_ns) else { return Ok(()) };
        let Some(end_ns) =
            self.in_range(placed.time_ns + i128::from(extent.end() - extent.start()))
        else {
            return Ok(());
        };
        let uuid = self.uuid(Track { origin, content: stroke.content, row, era: placed.era })?;
        self.begin_event(event::BEGIN, uuid, |fields| {
            slice.flows.iter().for_each(|&id| fields.fixed64(event::TERMINATING_FLOW_ID, id))
        })?;
        self.add_name_and_arguments(origin, stroke, slice.at_start)?;
        self.end_event(start_ns)?;

        self.begin_event(event::END, uuid, |_| {})?;
        if let Some(at_end) = slice.at_end.filter(|at_end| !at_end.is_empty()) {
            // Perfetto keeps one value for each name, so an end's own gets a name of its own.
            let mut at_start = Vec::from_iter(arguments::each(slice.at_start));
            at_start.sort_unstable_by_key(|&(name, _)| name);
            for (name, argument) in arguments::each(at_end) {
                match at_start.binary_search_by_key(&name, |&(name, _)| name) {
                    Ok(index) if at_start[index].1 == argument => {}
                    Ok(_) => self.add_argument(origin, stroke, "end_", name, argument)?,
                    Err(_) => self.add_argument(origin, stroke, "", name, argument)?,
                }
            }
        }
        for (name, _) in [("unfinished", slice.at_end.is_none()), ("clipped", slice.is_clipped)]
            .into_iter()
            .filter(|flag| flag.1)
        {
            let name = self.names.texts.id(name)?;
            self.add_argument(origin, stroke, "", name, Argument::Bool(true))?;
        }
        self.end_event(end_ns)
    }

    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let count = self.out_of_range;
        let out_of_range = (count > 0).then(|| {
            format!(
                "{count} of the events are left out, as Perfetto holds only times from 0 to 2^63 ns"
            )
        });
        out_of_range.into_iter().chain(self.names.symbols.warnings(&self.names.texts))
    }

    pub(super) fn finish(self) -> Result<(), Error> {
        self.out.into_sink().into_inner().flush().map_err(Error::Write)
    }

    fn in_range(&mut self, time_ns: i128) -> Option<u64> {
        let time_ns = i64::try_from(time_ns).ok().and_then(|time| time.try_into().ok());
        self.out_of_range += u64::from(time_ns.is_none());
        time_ns
    }

    fn begin_event(
        &mut self,
        event_type: u64,
        uuid: u64,
        more: impl Fn(&mut Fields<'_>),
    ) -> Result<(), Error> {
        self.event.clear();
        append(&mut self.event, |fields| {
            fields.uint64(event::TYPE, event_type);
            fields.uint64(event::TRACK_UUID, uuid);
            more(fields);
        })
    }

    fn end_event(&mut self, time_ns: u64) -> Result<(), Error> {
        write(&mut self.out, packet::NEEDS_STATE, |fields| {
            fields.uint64(packet::TIMESTAMP, time_ns);
            fields.bytes(packet::TRACK_EVENT, &self.event);
        })
    }

    fn add_name_and_arguments(
        &mut self,
        origin: usize,
        stroke: &Stroke,
        arguments: &[u8],
    ) -> Result<(), Error> {
        let (name_id, texts) =
            (self.intern_if_long(Table::EventNames, stroke.mark.name)?, &self.names.texts);
        append(&mut self.event, |fields| {
            fields.bytes(event::CATEGORY, texts.get(stroke.category));
            match name_id {
                Some(id) => fields.uint64(event::INTERNED_NAME, id),
                None => fields.bytes(event::NAME, texts.get(stroke.mark.name)),
            }
        })?;
        arguments::each(arguments)
            .try_for_each(|(name, argument)| self.add_argument(origin, stroke, "", name, argument))
    }

    fn add_argument(
        &mut self,
        origin: usize,
        stroke: &Stroke,
        prefix: &str,
        mut name: TextId,
        argument: Argument<'_>,
    ) -> Result<(), Error> {
        if !prefix.is_empty() {
            name = self.names.texts.id(&*[prefix, self.names.texts.get(name)].concat())?;
        }
        self.argument.clear();
        match argument {
            Argument::Interned(text) => _ = self.intern(Table::Strings, text)?,
            Argument::Stack(addresses) => self.encode_stack(origin, stroke.space, addresses)?,
            _ => {}
        }
        let (name_id, texts) =
            (self.intern_if_long(Table::ArgumentNames, name)?, &self.names.texts);
        append(&mut self.argument, |fields| {
            match name_id {
                Some(id) => fields.uint64(annotation::INTERNED_NAME, id),
                None => fields.bytes(annotation::NAME, texts.get(name)),
            }
            match argument {
                Argument::Bool(flag) => fields.bool(annotation::BOOL, flag),
                Argument::Int(number) => fields.int64(annotation::INT, number),
                Argument::UInt(number) => fields.uint64(annotation::UINT, number),
                Argument::Float(number) => fields.double(annotation::DOUBLE, number),
                Argument::Text(text) => fields.bytes(annotation::STRING, text),
                Argument::Interned(text) => {
                    fields.uint64(annotation::INTERNED_STRING, u64::from(text) + 1)
                }
                Argument::Stack(_) => {}
            }
        })?;
        append(&mut self.event, |fields| fields.bytes(event::ANNOTATION, &self.argument))
    }

    /// A stack is a list of its functions, leaf first, with those that were inlined.
    fn encode_stack(
        &mut self,
        origin: usize,
        space: Space,
        addresses: &[[u8; 8]],
    ) -> Result<(), Error> {
        let mut room = MAX_STACK_DEPTH;
        for depth in 0..addresses.len() {
            let site = self.names.symbols.locate(
                origin,
                space,
                addresses,
                depth,
                &mut self.names.texts,
            )?;
            let names = match self.frames.get(&site) {
                Some(known) => known.clone(),
                None => self.name_frame(site)?,
            };
            let names = &self.frame_names[names];
            append(&mut self.argument, |fields| {
                for &name in names.iter().take(room) {
                    fields.message(annotation::ARRAY_VALUE, |frame| {
                        frame.uint64(annotation::INTERNED_STRING, u64::from(name) + 1)
                    });
                }
            })?;
            let Some(left) = room.checked_sub(names.len()) else {
                self.cut_stacks += 1;
                break;
            };
            room = left;
        }
        Ok(())
    }

    #[cold]
    fn name_frame(&mut self, site: SiteId) -> Result<Range<usize>, Error> {
        if self.frame_names.len() >= MAX_KNOWN_FRAMES {
            self.frames.clear();
            self.frame_names.clear();
        }
        let (start, names) =
            (self.frame_names.len(), self.names.symbols.names(site, &mut self.names.texts)?);
        self.frame_names.extend(names.iter().rev().take(MAX_STACK_DEPTH + 1));
        let names = start..self.frame_names.len();
        names
            .clone()
            .try_for_each(|index| self.intern(Table::Strings, self.frame_names[index]).map(drop))?;
        self.frames.insert(site, names.clone());
        Ok(names)
    }

    #[inline]
    fn intern_if_long(&mut self, table: Table, text: TextId) -> Result<Option<u64>, Error> {
        (self.names.texts.get(text).len() > MAX_INLINE_LEN)
            .then(|| self.intern(table, text))
            .transpose()
    }

    fn intern(&mut self, table: Table, text: TextId) -> Result<u64, Error> {
        self.interned.resize(self.names.texts.len(), 0);
        let (tables, bit, id) =
            (&mut self.interned[text as usize], 1 << table as u8, u64::from(text) + 1);
        if *tables & bit == 0 {
            *tables |= bit;
            let field = match table {
                Table::EventNames => interned::EVENT_NAME,
                Table::ArgumentNames => interned::ANNOTATION_NAME,
                Table::Strings => interned::ANNOTATION_STRING,
            };
            let entry = |fields: &mut Fields<'_>| {
                fields.uint64(interned::ID, id);
                fields.bytes(interned::TEXT, self.names.texts.get(text));
            };
            write(&mut self.out, packet::NEEDS_STATE, |fields| {
                fields.message(packet::INTERNED_DATA, |data| data.message(field, entry))
            })?;
        }
        Ok(id)
    }

    #[inline]
    fn uuid(&mut self, track: Track) -> Result<u64, Error> {
        self.tracks
            .get_index_of(&track)
            .map_or_else(|| self.describe(track), |index| Ok(index as u64 + 1))
    }

    /// It recurses as deep as the tree, which has three levels.
    #[cold]
    fn describe(&mut self, track: Track) -> Result<u64, Error> {
        let (origin, content) = (track.origin, self.names.contents[track.content as usize]);
        let parent = content.parent(origin, self.origins, &mut self.names.texts)?;
        let parent = parent.map(|parent| self.names.content(parent)).transpose()?;
        let parent = parent
            .map(|content| self.uuid(Track { origin, content, row: 0, era: 0 }))
            .transpose()?;
        self.charge.add_item::<Track>(0)?;
        let (uuid, texts) = (self.tracks.insert_full(track).0 as u64 + 1, &self.names.texts);
        let mut name = content.name(origin, self.origins, &self.labels, texts, &self.names.symbols);
        if track.era > 0 {
            name = format!("{name} (clock set back, {})", track.era);
        }
        let descriptor = |fields: &mut Fields<'_>| {
            fields.uint64(track::UUID, uuid);
            fields.bytes(track::NAME, &name);
            parent.into_iter().for_each(|parent| fields.uint64(track::PARENT_UUID, parent));
            if let Content::Counter { unit, .. } = content {
                fields.message(track::COUNTER, |fields| match unit.map(|unit| texts.get(unit)) {
                    Some("ns") => fields.uint64(counter::UNIT, counter::NANOSECONDS),
                    Some("bytes") => fields.uint64(counter::UNIT, counter::BYTES),
                    Some(unit) => fields.bytes(counter::UNIT_NAME, unit),
                    None => {}
                });
            }
        };
        write(&mut self.out, 0, |fields| fields.message(packet::TRACK_DESCRIPTOR, descriptor))
            .map(|()| uuid)
    }
}

#[inline]
fn append(out: &mut Vec<u8>, describe: impl Fn(&mut Fields<'_>)) -> Result<(), Error> {
    Ok(Encoder::new(out).write_fields(describe)?)
}

#[inline]
fn write<W: Write>(
    out: &mut Encoder<IoSink<W>>,
    flags: u64,
    describe: impl Fn(&mut Fields<'_>),
) -> Result<(), Error> {
    let packet = |fields: &mut Fields<'_>| {
        fields.uint64(packet::SEQUENCE_ID, 1);
        if flags != 0 {
            fields.uint64(packet::SEQUENCE_FLAGS, flags);
        }
        describe(fields);
    };
    out.write_fields(|trace| trace.message(TRACE_PACKET, packet))
        .map_err(|error| write_error(out.sink_mut(), error))
}
