//! Writes packets. Each track and each interned text comes before the first event that needs it.

use std::io::Write;
use std::ops::RangeInclusive;

use super::arguments::{Argument, Gathered, annotate};
use super::axis::Axis;
use super::gather::Names;
use super::proto::{TRACE_PACKET, annotation, clock, counter, event, iid, interned, packet, track};
use super::stroke::{Stroke, Style};
use super::tracks::{Content, Track};
use super::wire::Fields;
use crate::analysis::Origins;
use crate::analysis::symbols::{SiteId, Space};
use crate::analysis::texts::{MAX_STACK_DEPTH, TextId};
use crate::model::{Budget, Charge, Error, Map, Numbered, json};

/// What the encoded frames and stacks may take before all are forgotten, if the budget allows.
const KNOWN_BYTES: usize = 8 << 20;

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

/// The tables of interned texts.
#[derive(Clone, Copy)]
enum Table {
    Categories,
    EventNames,
    ArgumentNames,
    Strings,
}

/// Frames as the values of an annotation, and whether they are cut to [`MAX_STACK_DEPTH`].
type Encoded = (Box<[u8]>, bool);

pub(super) struct Packets<'a> {
    out: &'a mut dyn Write,
    buffer: Vec<u8>,
    origins: &'a Origins,
    labels: Vec<String>,
    pub(super) axis: Axis,
    pub(super) names: Names,
    /// A track's uuid is one more than its index.
    tracks: Numbered<Track>,
    /// By content, the track that was used last, and its uuid.
    recent_tracks: Vec<Option<(Track, u64)>>,
    /// By text, a bit for each [`Table`] that has it.
    interned: Vec<u8>,
    /// The functions of a site, leaf first.
    frames: Map<SiteId, Box<[TextId]>>,
    /// By origin, space and addresses.
    stacks: Map<Box<[u8]>, Encoded>,
    known_bytes: usize,
    max_known_bytes: usize,
    /// The arguments of the event that is being made, beyond those that are ready.
    more: Vec<u8>,
    key: Vec<u8>,
    pub(super) cut_stacks: u64,
    out_of_range: u64,
    charge: Charge,
}

impl<'a> Packets<'a> {
    /// Begins with the clock that the times are on, what dates it, and the texts that are `argument_names`.
    pub(super) fn begin(
        out: &'a mut dyn Write,
        names: Names,
        argument_names: &[bool],
        origins: &'a Origins,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let (max_known_bytes, mut charge) =
            (budget.share(32, KNOWN_BYTES), budget.charge("the tracks"));
        charge.add(max_known_bytes)?;
        let mut packets = Self {
            out,
            buffer: Vec::new(),
            origins,
            labels: origins.labels(),
            axis: Axis::new(origins),
            names,
            tracks: Numbered::default(),
            recent_tracks: Vec::new(),
            interned: Vec::new(),
            frames: Map::default(),
            stacks: Map::default(),
            known_bytes: 0,
            max_known_bytes,
            more: Vec::new(),
            key: Vec::new(),
            cut_stacks: 0,
            out_of_range: 0,
            charge,
        };
        let own_clock = if packets.axis.is_wall_clock { clock::REALTIME } else { clock::MONOTONIC };
        write(&mut packets.buffer, packet::STATE_CLEARED, |_| {});
        write(&mut packets.buffer, packet::NEEDS_STATE, |fields| {
            fields.message(packet::DEFAULTS, |defaults| {
                defaults.uint64(packet::DEFAULT_CLOCK, own_clock)
            });
        });
        let anchors = packets
            .axis
            .anchors()
            .iter()
            .filter(|anchor| i64::try_from(anchor.timestamp_ns.max(anchor.unix_ns)).is_ok());
        let mut snapshots =
            Vec::from_iter(anchors.map(|anchor| (anchor.timestamp_ns, Some(anchor.unix_ns))));
        snapshots.extend(snapshots.is_empty().then_some((0, None)));
        for (time_ns, unix_ns) in snapshots {
            let snapshot = |fields: &mut Vec<u8>| {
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
            write(&mut packets.buffer, 0, |fields| {
                fields.message(packet::CLOCK_SNAPSHOT, snapshot)
            });
            packets.drain_if_full()?;
        }
        let mut names = (0..).zip(argument_names).filter(|&(_, &is_name)| is_name);
        names.try_for_each(|(name, _)| packets.intern(Table::ArgumentNames, name))?;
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
        let (placed, arguments) = (self.axis.place(origin, timestamp_ns), Gathered::of(arguments));
        let Some(time_ns) = self.in_range(placed.time_ns) else { return Ok(()) };
        let uuid = self.uuid(Track { origin, content: stroke.content, row: 0, era: placed.era })?;
        if stroke.style == Style::Count {
            return self.event(time_ns, event::COUNTER, uuid, |fields| {
                fields.extend_from_slice(arguments.ready)
            });
        }
        self.prepare(origin, stroke, arguments)?;
        self.event(time_ns, event::INSTANT, uuid, |fields| {
            flow.into_iter().for_each(|id| fields.fixed64(event::FLOW_ID, id));
            name_and_arguments(fields, stroke, arguments);
        })
    }

    /// A slice keeps its true length, even if the wall clock is set while it lasts.
    pub(super) fn slice(&mut self, slice: &Slice<'_>) -> Result<(), Error> {
        let &Slice { origin, ref stroke, row, ref extent, .. } = slice;
        let (placed, at_start) =
            (self.axis.place(origin, *extent.start()), Gathered::of(slice.at_start));
        let Some(start_ns) = self.in_range(placed.time_ns) else { return Ok(()) };
        let Some(end_ns) =
            self.in_range(placed.time_ns + i128::from(extent.end() - extent.start()))
        else {
            return Ok(());
        };
        let uuid = self.uuid(Track { origin, content: stroke.content, row, era: placed.era })?;
        self.prepare(origin, stroke, at_start)?;
        self.event(start_ns, event::BEGIN, uuid, |fields| {
            slice.flows.iter().for_each(|&id| fields.fixed64(event::TERMINATING_FLOW_ID, id));
            name_and_arguments(fields, stroke, at_start);
        })?;

        if let Some(at_end) =
            slice.at_end.filter(|&at_end| !at_end.is_empty() && at_end != slice.at_start)
        {
            // Perfetto keeps one value for each name, so an end's own gets a name of its own.
            let mut at_start = Vec::from_iter(at_start.all());
            at_start.sort_unstable_by_key(|&(name, _)| name);
            for (name, argument) in Gathered::of(at_end).all() {
                match at_start.binary_search_by_key(&name, |&(name, _)| name) {
                    Ok(index) if at_start[index].1 == argument => {}
                    Ok(_) => {
                        let name =
                            self.names.texts.id(&*["end_", self.names.texts.get(name)].concat())?;
                        self.add_argument(origin, stroke.space, name, argument)?;
                    }
                    Err(_) => self.add_argument(origin, stroke.space, name, argument)?,
                }
            }
        }
        for (name, _) in [("unfinished", slice.at_end.is_none()), ("clipped", slice.is_clipped)]
            .into_iter()
            .filter(|flag| flag.1)
        {
            let name = self.names.texts.id(name)?;
            self.intern(Table::ArgumentNames, name)?;
            annotate(&mut self.more, name, |fields| fields.uint64(annotation::BOOL, 1));
        }
        self.event(end_ns, event::END, uuid, |_| {})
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
        self.out.write_all(&self.buffer).and_then(|()| self.out.flush()).map_err(Error::Write)
    }

    #[inline(always)]
    fn in_range(&mut self, time_ns: i128) -> Option<u64> {
        let time_ns = i64::try_from(time_ns).ok().and_then(|time| time.try_into().ok());
        self.out_of_range += u64::from(time_ns.is_none());
        time_ns
    }

    /// Interns the texts of an event, and adds its late arguments.
    #[inline(always)]
    fn prepare(
        &mut self,
        origin: usize,
        stroke: &Stroke,
        arguments: Gathered<'_>,
    ) -> Result<(), Error> {
        self.intern(Table::Categories, stroke.category)?;
        self.intern(Table::EventNames, stroke.mark.name)?;
        arguments.late().try_for_each(|(name, argument)| {
            self.add_argument(origin, stroke.space, name, argument)
        })
    }

    /// Writes an event with what `fill` gives, and the arguments that have been added.
    #[inline(always)]
    fn event(
        &mut self,
        time_ns: u64,
        event_type: u64,
        uuid: u64,
        fill: impl FnOnce(&mut Vec<u8>),
    ) -> Result<(), Error> {
        write(&mut self.buffer, packet::NEEDS_STATE, |fields| {
            fields.uint64(packet::TIMESTAMP, time_ns);
            fields.message(packet::TRACK_EVENT, |fields| {
                fields.uint64(event::TYPE, event_type);
                fields.uint64(event::TRACK_UUID, uuid);
                fill(fields);
                if !self.more.is_empty() {
                    fields.append(&mut self.more);
                }
            });
        });
        self.drain_if_full()
    }

    #[inline(always)]
    fn drain_if_full(&mut self) -> Result<(), Error> {
        if self.buffer.len() >= json::BUFFER_LEN {
            self.out.write_all(&self.buffer).map_err(Error::Write)?;
            self.buffer.clear();
        }
        Ok(())
    }

    fn add_argument(
        &mut self,
        origin: usize,
        space: Space,
        name: TextId,
        argument: Argument<'_>,
    ) -> Result<(), Error> {
        self.intern(Table::ArgumentNames, name)?;
        match argument {
            Argument::Ready(value) => {
                annotate(&mut self.more, name, |fields| fields.extend_from_slice(value))
            }
            Argument::Interned(text) => {
                self.intern(Table::Strings, text)?;
                annotate(&mut self.more, name, |fields| {
                    fields.uint64(annotation::INTERNED_STRING, iid(text))
                });
            }
            Argument::Stack(addresses) => {
                let space = self.names.symbols.first_alike(space);
                self.key.clear();
                [&origin.to_ne_bytes(), bytemuck::bytes_of(&space), addresses.as_flattened()]
                    .into_iter()
                    .for_each(|part| self.key.extend_from_slice(part));
                let made;
                let (frames, is_cut) = match self.stacks.get(&*self.key) {
                    Some(known) => known,
                    None => {
                        made = self.encode_stack(origin, space, addresses)?;
                        // What a process has at an address changes with time.
                        if space.is_table() {
                            self.make_room(self.key.len() + made.0.len());
                            self.stacks.insert(self.key[..].into(), made.clone());
                        }
                        &made
                    }
                };
                self.cut_stacks += u64::from(*is_cut);
                annotate(&mut self.more, name, |fields| fields.extend_from_slice(frames));
            }
        }
        Ok(())
    }

    /// A stack is a list of its functions, leaf first, with those that were inlined.
    fn encode_stack(
        &mut self,
        origin: usize,
        space: Space,
        addresses: &[[u8; 8]],
    ) -> Result<Encoded, Error> {
        let (mut encoded, mut room) = (Vec::new(), MAX_STACK_DEPTH);
        for depth in 0..addresses.len() {
            let site = self.names.symbols.locate(
                origin,
                space,
                addresses,
                depth,
                &mut self.names.texts,
            )?;
            let names = match self.frames.get(&site) {
                Some(known) => known,
                None => self.name_frame(site)?,
            };
            for &name in names.iter().take(room) {
                encoded.message(annotation::ARRAY_VALUE, |frame| {
                    frame.uint64(annotation::INTERNED_STRING, iid(name))
                });
            }
            let Some(left) = room.checked_sub(names.len()) else {
                return Ok((encoded.into(), true));
            };
            room = left;
        }
        Ok((encoded.into(), false))
    }

    #[cold]
    fn name_frame(&mut self, site: SiteId) -> Result<&[TextId], Error> {
        let names = self.names.symbols.names(site, &mut self.names.texts)?;
        let names = Box::from_iter(names.into_iter().rev().take(MAX_STACK_DEPTH + 1));
        names.iter().try_for_each(|&name| self.intern(Table::Strings, name))?;
        self.make_room(size_of_val(&*names));
        Ok(self.frames.entry(site).or_insert(names))
    }

    fn make_room(&mut self, bytes: usize) {
        let bytes = bytes + Charge::size_of::<(Box<[u8]>, Encoded)>();
        self.known_bytes += bytes;
        if self.known_bytes > self.max_known_bytes {
            (self.frames, self.stacks, self.known_bytes) = (Map::default(), Map::default(), bytes);
        }
    }

    #[inline(always)]
    fn intern(&mut self, table: Table, text: TextId) -> Result<(), Error> {
        let is_known =
            self.interned.get(text as usize).is_some_and(|tables| tables & 1 << table as u8 != 0);
        if is_known { Ok(()) } else { self.define(table, text) }
    }

    #[cold]
    fn define(&mut self, table: Table, text: TextId) -> Result<(), Error> {
        self.interned.resize(self.names.texts.len(), 0);
        self.interned[text as usize] |= 1 << table as u8;
        let field = match table {
            Table::Categories => interned::CATEGORY,
            Table::EventNames => interned::EVENT_NAME,
            Table::ArgumentNames => interned::ANNOTATION_NAME,
            Table::Strings => interned::ANNOTATION_STRING,
        };
        let entry = |fields: &mut Vec<u8>| {
            fields.uint64(interned::ID, iid(text));
            fields.bytes(interned::TEXT, self.names.texts.get(text).as_bytes());
        };
        write(&mut self.buffer, packet::NEEDS_STATE, |fields| {
            fields.message(packet::INTERNED_DATA, |data| data.message(field, entry))
        });
        self.drain_if_full()
    }

    #[inline(always)]
    fn uuid(&mut self, track: Track) -> Result<u64, Error> {
        match self.recent_tracks.get(track.content as usize) {
            Some(&Some((recent, uuid))) if recent == track => Ok(uuid),
            _ => self.find_track(track),
        }
    }

    fn find_track(&mut self, track: Track) -> Result<u64, Error> {
        let uuid = self
            .tracks
            .get_index_of(&track)
            .map_or_else(|| self.describe(track), |index| Ok(index as u64 + 1))?;
        self.recent_tracks.resize(self.names.contents.len(), None);
        self.recent_tracks[track.content as usize] = Some((track, uuid));
        Ok(uuid)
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
        self.charge.add_item::<[Track; 2]>(0)?;
        let (uuid, texts) = (self.tracks.insert_full(track).0 as u64 + 1, &self.names.texts);
        let mut name = content.name(origin, self.origins, &self.labels, texts, &self.names.symbols);
        if track.era > 0 {
            name = format!("{name} (clock set back, {})", track.era);
        }
        let descriptor = |fields: &mut Vec<u8>| {
            fields.uint64(track::UUID, uuid);
            fields.bytes(track::NAME, name.as_bytes());
            parent.into_iter().for_each(|parent| fields.uint64(track::PARENT_UUID, parent));
            if let Content::Counter { unit, .. } = content {
                fields.message(track::COUNTER, |fields| match unit.map(|unit| texts.get(unit)) {
                    Some("ns") => fields.uint64(counter::UNIT, counter::NANOSECONDS),
                    Some("bytes") => fields.uint64(counter::UNIT, counter::BYTES),
                    Some(unit) => fields.bytes(counter::UNIT_NAME, unit.as_bytes()),
                    None => {}
                });
            }
        };
        write(&mut self.buffer, 0, |fields| fields.message(packet::TRACK_DESCRIPTOR, descriptor));
        Ok(uuid)
    }
}

#[inline(always)]
fn name_and_arguments(fields: &mut Vec<u8>, stroke: &Stroke, arguments: Gathered<'_>) {
    fields.uint64(event::INTERNED_CATEGORY, iid(stroke.category));
    fields.uint64(event::INTERNED_NAME, iid(stroke.mark.name));
    fields.extend_from_slice(arguments.ready);
}

#[inline(always)]
fn write(out: &mut Vec<u8>, flags: u64, fill: impl FnOnce(&mut Vec<u8>)) {
    out.message(TRACE_PACKET, |fields| {
        fields.uint64(packet::SEQUENCE_ID, 1);
        if flags != 0 {
            fields.uint64(packet::SEQUENCE_FLAGS, flags);
        }
        fill(fields);
    });
}
