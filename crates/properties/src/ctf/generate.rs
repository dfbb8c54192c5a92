//! Draws a whole trace of one stream, and what a decoder must make of it.

use std::fmt::Write;

use arbitrary::{Arbitrary, Result, Unstructured};
use tracewire::ctf::{Encoder, Metadata, Value};

use super::shapes::{Expected, Shape, Writer};

const UUID: [u8; 16] = *b"\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67\x89\xab\xcd\xef";

/// A sound trace.
#[derive(Debug)]
pub struct Trace {
    /// The file `metadata`.
    pub metadata: Vec<u8>,
    /// The file of its stream.
    pub stream: Vec<u8>,
    /// Each event's name, its time, and its contexts and payload.
    pub(super) events: Vec<(String, Option<u64>, Expected)>,
    /// What each packet lacks, in events and in packets.
    pub(super) losses: Vec<(u64, u64)>,
}

#[derive(Arbitrary, Clone, Copy, PartialEq)]
enum Packets {
    /// As LTTng's.
    Full,
    None,
    WithSize,
    WithContentSize,
}

#[derive(Arbitrary, Clone, Copy, PartialEq)]
enum Header {
    /// As LTTng's.
    Compact,
    /// As Zephyr's, but that its time has 13 bits.
    Plain,
    Untimed,
}

#[derive(Arbitrary)]
struct Plan {
    packets: Packets,
    header: Header,
    is_big_endian: bool,
    /// Its frequency less 1,000, and its offset in seconds.
    clock: Option<(u32, u16)>,
    /// The length of the text in each packet of the metadata, less one.
    metadata_packets: Option<u8>,
}

impl Trace {
    /// Any noise makes one.
    pub fn draw(noise: &mut Unstructured<'_>) -> Result<Self> {
        let (plan, context) = (noise.arbitrary::<Plan>()?, Shape::members(noise, 2)?);
        let classes = (0..noise.int_in_range(1..=3)?)
            .map(|_| Ok([Shape::members(noise, 2)?, Shape::members(noise, 0)?]));
        let classes = classes.collect::<Result<Vec<_>>>()?;
        let text = plan.text(&context, &classes, noise)?;
        let metadata = plan
            .metadata_packets
            .map_or(text.clone().into_bytes(), |len| plan.in_packets(&text, usize::from(len) + 1));
        let compiled = Metadata::new(&metadata).unwrap_or_else(|error| panic!("{error}\n{text}"));

        let (mut buffer, mut events, mut losses) = (vec![0; 1 << 16], Vec::new(), Vec::new());
        let mut encoder = Encoder::new(compiled.table(), &mut buffer, Vec::new());
        let (mut cycles, mut discarded, mut number) = (0, 0, 0);
        for packet in
            0..if plan.packets == Packets::None { 1 } else { noise.int_in_range(1..=4)? }
        {
            let loss = match plan.packets {
                Packets::Full => (
                    noise.int_in_range(0..=200)?,
                    if packet == 0 { 0 } else { noise.int_in_range(0..=2)? },
                ),
                _ => (0, 0),
            };
            (discarded, number) = (discarded + loss.0, number + loss.1);
            let (begin, mut written) = (cycles, Vec::new());
            for _ in 0..noise.int_in_range(u8::from(plan.packets == Packets::None)..=5)? {
                let class = noise.choose_index(classes.len())?;
                let (header, mut expected) =
                    (plan.event_header(class, &mut cycles, noise)?, Expected::new());
                for (members, prefix) in [&context, &classes[class][0], &classes[class][1]]
                    .into_iter()
                    .zip(["s", "c", "f"])
                {
                    Shape::add_members(members, prefix, noise, &mut expected)?;
                }
                // It lets babeltrace2 find the end of a packet that has no size for its content.
                expected.extend(
                    (plan.packets != Packets::Full && plan.header != Header::Untimed)
                        .then(|| ("last".to_owned(), Value::Unsigned(9))),
                );
                written.push([header, expected.iter().map(|(_, value)| *value).collect()].concat());
                events.push((format!("e \"{class}\""), plan.time_ns(cycles), expected));
            }
            encoder.begin_packet(plan.packet([begin, cycles], discarded, number)).unwrap();
            written.into_iter().for_each(|values| encoder.write_event(values).unwrap());
            losses.push(loss);
            number += 1;
            encoder.end_packet(noise.int_in_range(0..=20)?).unwrap();
        }
        Ok(Self { metadata, stream: encoder.into_sink(), events, losses })
    }
}

/// The last class is too far for a compact header.
fn id_of(class: usize) -> u64 {
    [3, 4, 200][class]
}

impl Plan {
    fn text(
        &self,
        context: &[Shape],
        classes: &[[Vec<Shape>; 2]],
        noise: &mut Unstructured<'_>,
    ) -> Result<String> {
        let (mut writer, mut blocks) = (Writer::new(), String::new());
        let (order, map) = (
            if self.is_big_endian { "be" } else { "le" },
            self.clock.map_or("", |_| "map = clock.c.value;"),
        );
        if let Some((frequency, offset)) = self.clock {
            let frequency = u64::from(frequency) + 1000;
            writeln!(writer.text, "clock {{ name = c; freq = {frequency}; offset_s = {offset}; offset = {frequency}; }};").unwrap();
        }
        let time = |bits| format!("integer {{ size = {bits}; {map} }}");
        let (packet_header, packet_context) = match self.packets {
            Packets::None => ("", String::new()),
            Packets::WithSize => ("", "unsigned int packet_size;".to_owned()),
            Packets::WithContentSize => {
                ("unsigned int magic;", "unsigned int content_size;".to_owned())
            }
            Packets::Full => (
                "unsigned int magic; u8 uuid[16]; u8 stream_id; u64 stream_instance_id;",
                format!(
                    "{0} timestamp_begin; {0} timestamp_end; u64 content_size; u64 packet_size; \
                     u64 packet_seq_num; u8 events_discarded; u8 cpu_id;",
                    time(64)
                ),
            ),
        };
        let header = match self.header {
            Header::Untimed => "u8 id;".to_owned(),
            Header::Plain => format!("{} timestamp; u8 id;", time(13)),
            Header::Compact => format!(
                "enum : integer {{ size = 5; }} {{ compact = 0 ... 30, extended }} id; \
                 variant <id> {{ struct {{ {} timestamp; }} compact; struct {{ u8 id; {} timestamp; }} extended; }} v;",
                time(27),
                time(64)
            ),
        };
        let (context, stream_id) = (
            writer.members(context, "s", noise)?,
            if self.packets == Packets::Full { 2 } else { 0 },
        );
        let (stream_id, event_stream_id) = match stream_id {
            0 => (String::new(), String::new()),
            id => (format!("id = {id};"), format!("stream_id = {id};")),
        };
        writeln!(
            blocks,
            "trace {{ major = 1; minor = 8; byte_order = {order}; uuid = \"01234567-89ab-cdef-0123-456789abcdef\";
               packet.header := struct {{ {packet_header} }}; }};
             stream {{ {stream_id} packet.context := struct {{ {packet_context} }};
               event.header := struct {{ {header} }}; event.context := struct {{ {context} }}; }};"
        )
        .unwrap();
        let last = if self.packets != Packets::Full && self.header != Header::Untimed {
            "u8 last;"
        } else {
            ""
        };
        for (class, [context, fields]) in classes.iter().enumerate() {
            let (id, context, fields) = (
                id_of(class),
                writer.members(context, "c", noise)?,
                writer.members(fields, "_f", noise)?,
            );
            writeln!(
                blocks,
                r#"event {{ name = "e\x20\"{class}\""; id = {id}; {event_stream_id} context := struct {{ {context} }}; fields := struct {{ {fields} {last} }}; }};"#
            )
            .unwrap();
        }
        Ok(writer.text + &blocks)
    }

    fn in_packets(&self, text: &str, len: usize) -> Vec<u8> {
        let number = if self.is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
        let packet = |text: &[u8]| {
            let bits = 8 * (37 + text.len() as u32);
            [
                &number(0x75d1_1d57)[..],
                &UUID,
                &[0; 4],
                &number(bits),
                &number(bits + 16),
                &[0, 0, 0, 1, 8],
                text,
                &[0; 2],
            ]
            .concat()
        };
        text.as_bytes().chunks(len).flat_map(packet).collect()
    }

    fn packet(&self, [begin, end]: [u64; 2], discarded: u64, number: u64) -> Vec<Value<'static>> {
        let blank = Value::Unsigned(0);
        match self.packets {
            Packets::None => Vec::new(),
            Packets::WithSize => vec![blank],
            Packets::WithContentSize => vec![blank; 2],
            Packets::Full => {
                let numbers =
                    [2, 7, begin, end, 0, 0, number, discarded % 256, 1].map(Value::Unsigned);
                [blank, Value::Bytes(&[])].into_iter().chain(numbers).collect()
            }
        }
    }

    fn event_header(
        &self,
        class: usize,
        cycles: &mut u64,
        noise: &mut Unstructured<'_>,
    ) -> Result<Vec<Value<'static>>> {
        let id = id_of(class);
        let numbers = match self.header {
            Header::Untimed => vec![id],
            Header::Plain => {
                *cycles += noise.int_in_range(0..=(1 << 13) - 1)?;
                vec![*cycles % (1 << 13), id]
            }
            Header::Compact => {
                let step = noise.int_in_range(0..=1 << 28)?;
                *cycles += step;
                if step < 1 << 27 && id < 31 {
                    vec![id, *cycles % (1 << 27)]
                } else {
                    vec![31, id, *cycles]
                }
            }
        };
        Ok(numbers.into_iter().map(Value::Unsigned).collect())
    }

    fn time_ns(&self, cycles: u64) -> Option<u64> {
        const GIGA: u64 = 1_000_000_000;
        let time_ns = self.clock.map_or(cycles, |(frequency, offset)| {
            (u64::from(offset) + 1) * GIGA
                + (u128::from(cycles) * u128::from(GIGA) / (u128::from(frequency) + 1000)) as u64
        });
        (self.header != Header::Untimed || self.packets == Packets::Full).then_some(time_ns)
    }
}
