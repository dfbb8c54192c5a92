//! Recordings of several sources, whose samples have any mix of parts.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tracewire::eventheader::ByteOrder;
use tracewire::perf::{Attr, Clock, Encoder, Parts, Recording, Sample, Source};

pub(crate) fn config() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    }
}

#[derive(Clone, Debug)]
struct Event {
    name: String,
    attr: Attr,
    ids: Vec<u64>,
    format: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Model {
    events: Vec<Event>,
    /// The index of an event, and the numbers and raw data to fill its parts with.
    samples: Vec<(usize, [u64; 16], Vec<u8>)>,
    order: ByteOrder,
    clock: Option<Clock>,
    pub(crate) is_pipe: bool,
}

pub(crate) fn recording() -> impl Strategy<Value = Model> {
    let events = vec((any::<bool>(), 0..0x800u64, 0..32u64, 1..4u64), 1..4);
    // Raw data of these lengths needs no padding.
    let raw = (0..3usize).prop_flat_map(|words| vec(any::<u8>(), 4 + 8 * words));
    let samples = vec((0..12usize, any::<[u64; 16]>(), raw), 0..5);
    let clock = proptest::option::of((0..1u64 << 62, 0..1u64 << 62));
    (events, samples, clock, any::<[bool; 3]>(), 0..16u64, 0..56u32).prop_map(
        |(events, samples, clock, [is_big, is_pipe, has_identifier], shared, id_shift)| {
            let events =
                (0u64..).zip(events).map(|(index, (is_tracepoint, own, read_format, ids))| {
                    let sample_type = if has_identifier {
                        own | Attr::IDENTIFIER
                    } else {
                        own & !0xf | shared | Attr::ID
                    };
                    let kind = if is_tracepoint { Attr::TRACEPOINT } else { 1 };
                    let mut attr = Attr::new(kind, 100 + index, sample_type);
                    attr.read_format = read_format;
                    let ids = (1..=ids).map(|id| (id * 4 + index) << id_shift).collect();
                    let field = "\tfield:u16 x;\toffset:2;\tsize:2;\tsigned:0;\n";
                    let format = crate::format_text(&format!("e{index}"), attr.config, field);
                    Event { name: format!("s:e{index}"), attr, ids, format }
                });
            let order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
            let clock = clock.map(|(wall_ns, clock_ns)| Clock::new(1, wall_ns, clock_ns));
            let samples = samples.into_iter().map(|(event, mut numbers, raw)| {
                // The first number counts the members of a group, and the second is the time.
                (numbers[0], numbers[1]) = (numbers[0] % 4, numbers[1] >> 2);
                (event, numbers, raw)
            });
            Model { events: events.collect(), samples: samples.collect(), order, clock, is_pipe }
        },
    )
}

impl Model {
    /// The peer needs the time, too, at one place in all samples, and in file mode it does not swap
    /// the bytes of sections.
    pub(crate) fn for_peer(mut self) -> Self {
        self.is_pipe |= self.order == ByteOrder::Big;
        let parts = self.events[0].attr.sample_type;
        self.events.iter_mut().for_each(|event| event.attr.sample_type = parts);
        self
    }

    fn parts(&self) -> impl Iterator<Item = (&Event, Parts<'_>)> {
        self.samples.iter().map(|(index, numbers, raw)| {
            let event = &self.events[index % self.events.len()];
            let has = |part| event.attr.sample_type & part != 0;
            let bits = |mask: u64| (event.attr.read_format & mask).count_ones() as usize;
            let read_len = match bits(8) {
                0 => 1 + bits(1 | 2 | 4 | 16),
                _ => 1 + bits(1 | 2) + numbers[0] as usize * (1 + bits(4 | 16)),
            };
            let mut parts = Parts::default();
            parts.id = Some(event.ids[index % event.ids.len()]);
            parts.time = has(Attr::TIME).then_some(numbers[1]);
            parts.ip = has(Attr::IP).then_some(numbers[2]);
            parts.pid = has(Attr::TID).then_some(numbers[3] as u32);
            parts.tid = has(Attr::TID).then_some(numbers[4] as u32);
            parts.addr = has(Attr::ADDR).then_some(numbers[5]);
            parts.stream_id = has(Attr::STREAM_ID).then_some(numbers[6]);
            parts.cpu = has(Attr::CPU).then_some(numbers[7] as u32);
            parts.period = has(Attr::PERIOD).then_some(numbers[8]);
            parts.read = has(Attr::READ).then(|| numbers[..read_len].into());
            parts.callchain = has(Attr::CALLCHAIN).then(|| numbers[..*index].into());
            parts.raw = has(Attr::RAW).then_some(raw);
            (event, parts)
        })
    }

    pub(crate) fn file(&self) -> Vec<u8> {
        let sources = self.events.iter().map(|event| {
            Source::new(&event.name, event.attr, &event.ids).with_format("s", &event.format)
        });
        let sources: Vec<_> = sources.collect();
        let recording = Recording::new(&sources).with_byte_order(self.order);
        let recording = self.clock.map_or(recording, |clock| recording.with_clock(clock));
        let samples = self.all_parts();
        encode(&recording, &samples, self.is_pipe)
    }

    /// What [`view`] must give for each sample.
    pub(crate) fn views(&self) -> Vec<View> {
        let views = self.parts().map(|(event, parts)| {
            let wall =
                |(clock, time): (Clock, u64)| (clock.wall_ns + time).checked_sub(clock.clock_ns);
            let has_fields = event.attr.kind == Attr::TRACEPOINT && parts.raw.is_some();
            View {
                attr: event.attr,
                parts: format!("{parts:?}"),
                name: Some(event.name.clone()),
                tracepoint: has_fields.then(|| event.name.clone()),
                wall_ns: self.clock.zip(parts.time).and_then(wall),
            }
        });
        views.collect()
    }

    pub(crate) fn all_parts(&self) -> Vec<Parts<'_>> {
        self.parts().map(|(_, parts)| parts).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct View {
    pub(crate) attr: Attr,
    pub(crate) parts: String,
    pub(crate) name: Option<String>,
    pub(crate) tracepoint: Option<String>,
    pub(crate) wall_ns: Option<u64>,
}

pub(crate) fn view(sample: &Sample<'_>) -> View {
    View {
        attr: *sample.attr(),
        parts: format!("{:?}", sample.parts()),
        name: sample.name().map(|name| name.to_string()),
        tracepoint: sample.tracepoint().map(|t| format!("{}:{}", t.system(), t.name())),
        wall_ns: sample.wall_ns(),
    }
}

/// A file in either mode.
pub(crate) fn encode(recording: &Recording<'_>, samples: &[Parts<'_>], is_pipe: bool) -> Vec<u8> {
    let mut encoder = Encoder::new(Vec::new());
    if is_pipe {
        encoder.write_pipe_header(recording).unwrap();
        samples.iter().for_each(|parts| encoder.write_sample(recording, parts).unwrap());
    } else {
        encoder.write_file(recording, samples).unwrap();
    }
    encoder.into_sink()
}
