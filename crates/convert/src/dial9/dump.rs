//! The JSON of dial9's JavaScript decoder, streamed, with one frame on each line.
//!
//! Its habits are kept, since scripts depend on them: 64-bit integers are decimal strings, pooled
//! values inside containers stay ids, and the pools at the end are those of the last batch.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use tracewire::Text;
use tracewire::dial9::{Annotations, Event, Frame, FrameKind, Schema, Value};

use super::by_type::ByType;
use super::frames::{self, FrameConsumer};
use crate::json::{self, Template};
use crate::reader::Run;
use crate::{Error, Input};

/// Whatever stops the input, the document is closed, unless there was no trace in it at all.
pub(crate) fn dump(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let mut dump = Dump {
        out: BufWriter::with_capacity(json::BUFFER_LEN, out),
        separator: b"\n",
        templates: ByType::default(),
        strings: BTreeMap::new(),
        stacks: BTreeMap::new(),
    };
    let outcome = frames::for_each(input, run, &mut dump);
    if run.report.batches > 0 {
        dump.close().map_err(Error::Write)?;
    }
    outcome
}

type Out<'a> = BufWriter<&'a mut dyn Write>;

struct Dump<'a> {
    out: Out<'a>,
    separator: &'static [u8],
    templates: ByType<Template>,
    strings: BTreeMap<u32, String>,
    stacks: BTreeMap<u32, Vec<u64>>,
}

impl FrameConsumer for Dump<'_> {
    #[inline]
    fn frame(&mut self, frame: &Frame<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        run.report.events += u64::from(matches!(frame.kind(), FrameKind::Event(_)));
        self.write(frame.kind(), run.report.batches).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }
}

impl Dump<'_> {
    #[inline]
    fn write(&mut self, frame: FrameKind<'_>, batches: u64) -> io::Result<()> {
        let out = &mut self.out;
        let mut begin = |start: &[u8]| {
            out.write_all(std::mem::replace(&mut self.separator, b",\n"))?;
            out.write_all(start)
        };
        match frame {
            FrameKind::Header if batches == 1 => {
                return out.write_all(br#"{"version":1,"frames":["#);
            }
            FrameKind::Header => {
                self.templates.clear();
                self.strings.clear();
                self.stacks.clear();
                return Ok(());
            }
            FrameKind::Event(event) => {
                let template = self
                    .templates
                    .get_or_make(event.schema().type_id(), || template(&event.schema()))?;
                begin(&template.head)?;
                event_values(out, template, &event)?;
            }
            FrameKind::Schema(schema) => {
                begin(br#"{"type":"schema","#)?;
                schema_members(out, &schema)?;
            }
            FrameKind::Annotations(annotations) => {
                begin(br#"{"type":"schema_annotations","typeId":"#)?;
                annotation_members(out, &annotations)?;
            }
            FrameKind::StringPool(pool) => {
                begin(br#"{"type":"string_pool","entries":"#)?;
                json::array(out, pool.iter(), |out, (id, text)| {
                    self.strings.insert(id.0, decoded(text).into());
                    write!(out, r#"{{"poolId":{},"data":"#, id.0)?;
                    string(out, text)?;
                    out.write_all(b"}")
                })?;
            }
            FrameKind::StackPool(pool) => {
                begin(br#"{"type":"stack_pool","entries":"#)?;
                json::array(out, pool.iter(), |out, (id, stack)| {
                    self.stacks.insert(id.0, stack.iter().collect());
                    write!(out, r#"{{"poolId":{},"addrs":"#, id.0)?;
                    json::array(out, stack.iter(), big_integer)?;
                    out.write_all(b"}")
                })?;
            }
            _ => return Ok(()),
        }
        out.write_all(b"}")
    }

    fn close(&mut self) -> io::Result<()> {
        let out = &mut self.out;
        out.write_all(b"\n],\"stringPool\":")?;
        json::object(
            out,
            self.strings.iter().map(|(id, text)| (id.to_string(), text)),
            |out, text| json::string(out, text),
        )?;
        out.write_all(b",\"stackPool\":")?;
        let stacks = self.stacks.iter().map(|(id, stack)| (id.to_string(), stack.iter().copied()));
        json::object(out, stacks, |out, stack| json::array(out, stack, big_integer))?;
        out.write_all(b"}\n")?;
        out.flush()
    }
}

fn template(schema: &Schema<'_>) -> io::Result<Template> {
    let mut head = br#"{"type":"event","#.to_vec();
    id_and_name(&mut head, schema)?;
    head.extend(br#","values":{"#);
    Template::new(head, schema.fields().map(|field| decoded(field.name())))
}

fn id_and_name(out: &mut impl Write, schema: &Schema<'_>) -> io::Result<()> {
    write!(out, r#""typeId":{},"name":"#, schema.type_id().0)?;
    string(out, schema.name())
}

fn schema_members(out: &mut Out<'_>, schema: &Schema<'_>) -> io::Result<()> {
    id_and_name(out, schema)?;
    write!(out, r#","hasTimestamp":{},"fields":"#, schema.has_timestamp())?;
    json::array(out, schema.fields(), |out, field| {
        out.write_all(br#"{"name":"#)?;
        string(out, field.name())?;
        write!(
            out,
            r#","fieldType":{}}}"#,
            field.field_type().code() | u8::from(field.is_optional()) << 7
        )
    })
}

fn annotation_members(out: &mut Out<'_>, annotations: &Annotations<'_>) -> io::Result<()> {
    number(out, annotations.type_id() as f64)?;
    out.write_all(br#","annotations":"#)?;
    json::array(out, annotations.iter(), |out, entry| {
        write!(out, r#"{{"fieldIndex":{},"key":"#, entry.field)?;
        string(out, entry.key)?;
        out.write_all(br#","value":"#)?;
        string(out, entry.value)?;
        out.write_all(b"}")
    })
}

#[inline]
fn event_values(out: &mut Out<'_>, template: &Template, event: &Event<'_>) -> io::Result<()> {
    template.members(out, event.values(), |out, value| match value {
        Value::Varint(number) => big_integer(out, number),
        Value::PooledString(_, Some(text)) => string(out, text),
        Value::PooledStack(_, Some(stack)) => element(out, Value::Stack(stack)),
        Value::PooledString(..) | Value::PooledStack(..) => json::value(out, &super::value(value)),
        _ => element(out, value),
    })?;
    let Some(timestamp) = event.timestamp_ns() else { return out.write_all(b"}") };
    out.write_all(br#"},"timestamp_ns":"#)?;
    big_integer(out, timestamp)
}

fn element(out: &mut Out<'_>, value: Value<'_>) -> io::Result<()> {
    match value {
        Value::I64(number) => big_integer(out, number),
        Value::Varint(number) => big_integer(out, number),
        Value::F64(value) => number(out, value),
        Value::String(text) => string(out, text),
        Value::Bytes(bytes) => json::array(out, bytes.iter().copied(), json::integer),
        Value::PooledString(id, _) => json::integer(out, id.0),
        Value::PooledStack(id, _) => json::integer(out, id.0),
        Value::Stack(stack) => json::array(out, stack.iter(), big_integer),
        Value::StringMap(map) => {
            json::object(out, map.iter().map(|(key, text)| (decoded(key), text)), string)
        }
        Value::List(list) => json::array(out, list.iter(), element),
        Value::Map(map) => json::array(out, map.iter(), |out, pair| {
            json::array(out, <[_; 2]>::from(pair), element)
        }),
        _ => json::value(out, &super::value(value)),
    }
}

#[inline]
fn big_integer(out: &mut Out<'_>, number: impl itoa::Integer) -> io::Result<()> {
    json::quoted(out, |out| json::integer(out, number))
}

/// JavaScript writes `null` for what is not finite, and no exponent below 1e21.
fn number(out: &mut Out<'_>, number: f64) -> io::Result<()> {
    match number {
        _ if !number.is_finite() => out.write_all(b"null"),
        _ if number.fract() == 0.0 && number.abs() < 1e21 => write!(out, "{}", number + 0.0),
        _ => json::float(out, number),
    }
}

#[inline]
fn string(out: &mut impl Write, text: Text<'_>) -> io::Result<()> {
    json::string(out, &decoded(text))
}

/// `TextDecoder` drops a byte order mark.
#[inline]
fn decoded(text: Text<'_>) -> Cow<'_, str> {
    text.as_bytes().strip_prefix("\u{feff}".as_bytes()).map_or(text, Text::new).to_string_lossy()
}
