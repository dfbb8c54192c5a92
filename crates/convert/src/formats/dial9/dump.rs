//! The JSON of dial9's JavaScript decoder, streamed, with one frame on each line.
//!
//! Its habits are kept, since scripts depend on them: 64-bit integers are decimal strings, pooled
//! values inside containers stay ids, and the pools at the end are those of the last batch.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};
use tracewire::Text;
use tracewire::dial9::{Event, Frame, FrameKind, Schema, Value};

use super::by_type::ByType;
use super::frames::{Extent, FrameConsumer, FrameSource};
use super::values::unresolved;
use crate::formats::Run;
use crate::input::Input;
use crate::model::json::{self, Keys};
use crate::model::{Charge, Error};

/// Whatever stops the input, the document is closed, unless there was no trace in it at all.
pub(super) fn dump<S: FrameSource>(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    _: bool,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let out = BufWriter::with_capacity(json::BUFFER_LEN, out);
    let mut dump =
        Dump { out, separator: b"\n", templates: ByType::default(), batch: Batch::new(run) };
    let outcome = S::for_each(input, run, &mut dump);
    if run.report.batches > 0 {
        dump.close().map_err(Error::Write)?;
    }
    outcome
}

struct Dump<'a> {
    out: BufWriter<&'a mut dyn Write>,
    separator: &'static [u8],
    /// For each type, all that comes before the values of its events, and their keys.
    templates: ByType<(Vec<u8>, Keys)>,
    batch: Batch,
}

/// The pools so far, in case this batch is the last.
struct Batch {
    strings: BTreeMap<u32, String>,
    stacks: BTreeMap<u32, Vec<Decimal>>,
    charge: Charge,
}

impl Batch {
    fn new(run: &Run<'_>) -> Self {
        let charge = run.options.budget().charge("the schemas and pools of one batch");
        Self { strings: BTreeMap::new(), stacks: BTreeMap::new(), charge }
    }
}

impl FrameConsumer for Dump<'_> {
    #[inline]
    fn frame(&mut self, frame: &Frame<'_>, _: Extent, run: &mut Run<'_>) -> Result<(), Error> {
        let Batch { strings, stacks, charge } = &mut self.batch;
        match frame.kind() {
            FrameKind::Event(event) => {
                run.report.events += 1;
                return self.event(&event);
            }
            FrameKind::Header if run.report.batches == 1 => {
                self.out.write_all(br#"{"version":1,"frames":["#)
            }
            FrameKind::Header => {
                self.templates.clear();
                self.batch = Batch::new(run);
                Ok(())
            }
            FrameKind::Schema(schema) => {
                let fields = schema.fields().map(|field| FieldEntry {
                    name: decoded(field.name()),
                    field_type: field.field_type().code() | u8::from(field.is_optional()) << 7,
                });
                let (id, has_timestamp) = (TypeName::of("schema", &schema), schema.has_timestamp());
                self.line(&SchemaLine { id, has_timestamp, fields: Each(fields) })
            }
            FrameKind::Annotations(all) => {
                let annotations = all.iter().map(|one| AnnotationEntry {
                    field_index: one.field,
                    key: decoded(one.key),
                    value: decoded(one.value),
                });
                let type_id = Js(Value::F64(all.type_id() as f64));
                self.line(&AnnotationsLine {
                    r#type: "schema_annotations",
                    type_id,
                    annotations: Each(annotations),
                })
            }
            FrameKind::StringPool(pool) => {
                for (id, text) in pool.iter() {
                    let text = decoded(text).into_owned();
                    if strings.get(&id.0) != Some(&text) {
                        charge.add_item::<(u32, String)>(text.capacity())?;
                        strings.insert(id.0, text);
                    }
                }
                let entries = pool
                    .iter()
                    .map(|(id, text)| StringEntry { pool_id: id.0, data: decoded(text) });
                self.line(&PoolLine { r#type: "string_pool", entries: Each(entries) })
            }
            FrameKind::StackPool(pool) => {
                for (id, stack) in pool.iter() {
                    let addresses = Vec::from_iter(stack.iter().map(Decimal));
                    if stacks.get(&id.0) != Some(&addresses) {
                        charge.add_item::<(u32, String)>(size_of_val(&*addresses))?;
                        stacks.insert(id.0, addresses);
                    }
                }
                let entries = pool.iter().map(|(id, stack)| StackEntry {
                    pool_id: id.0,
                    addrs: Js(Value::Stack(stack)),
                });
                self.line(&PoolLine { r#type: "stack_pool", entries: Each(entries) })
            }
            _ => Ok(()),
        }
        .map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }
}

impl Dump<'_> {
    fn line(&mut self, line: &impl Serialize) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.separator, b",\n"))?;
        json::write(&mut self.out, line)
    }

    #[inline]
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let (schema, out) = (event.schema(), &mut self.out);
        let (head, keys) = self.templates.get_or_make(schema.type_id(), || {
            let (head, keys) = template(&schema).map_err(Error::Write)?;
            self.batch.charge.add_item::<(Vec<u8>, Keys)>(head.capacity() + keys.size())?;
            Ok::<_, Error>((head, keys))
        })?;
        let mut write = || {
            out.write_all(std::mem::replace(&mut self.separator, b",\n"))?;
            out.write_all(head)?;
            keys.write(out, event.values(), |out, value| match value {
                Value::Varint(number) => json::write_decimal(out, number),
                Value::String(text) | Value::PooledString(_, Some(text)) => {
                    json::write_str(out, &decoded(text))
                }
                Value::Stack(stack) | Value::PooledStack(_, Some(stack)) => {
                    json::write_array(out, stack.iter(), json::write_decimal)
                }
                Value::PooledString(..) | Value::PooledStack(..) => {
                    json::write(out, &unresolved(value))
                }
                _ => json::write(out, &Js(value)),
            })?;
            if let Some(timestamp) = event.timestamp_ns() {
                out.write_all(br#","timestamp_ns":"#)?;
                json::write_decimal(out, timestamp)?;
            }
            out.write_all(b"}")
        };
        write().map_err(Error::Write)
    }

    fn close(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n],\"stringPool\":")?;
        json::write(&mut self.out, &self.batch.strings)?;
        self.out.write_all(b",\"stackPool\":")?;
        json::write(&mut self.out, &self.batch.stacks)?;
        self.out.write_all(b"}\n")?;
        self.out.flush()
    }
}

fn template(schema: &Schema<'_>) -> io::Result<(Vec<u8>, Keys)> {
    let mut head = Vec::new();
    json::write(&mut head, &TypeName::of("event", schema))?;
    // The object is opened again for its values.
    head.pop();
    head.extend(br#","values":"#);
    Ok((head, Keys::new(schema.fields().map(|field| decoded(field.name())))?))
}

/// `TextDecoder` drops a byte order mark.
#[inline]
fn decoded(text: Text<'_>) -> Cow<'_, str> {
    text.as_bytes().strip_prefix("\u{feff}".as_bytes()).map_or(text, Text::new).to_string_lossy()
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TypeName<'a> {
    r#type: &'static str,
    type_id: u16,
    name: Cow<'a, str>,
}

impl<'a> TypeName<'a> {
    fn of(kind: &'static str, schema: &Schema<'a>) -> Self {
        Self { r#type: kind, type_id: schema.type_id().0, name: decoded(schema.name()) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SchemaLine<'a, F> {
    #[serde(flatten)]
    id: TypeName<'a>,
    has_timestamp: bool,
    fields: F,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct FieldEntry<'a> {
    name: Cow<'a, str>,
    field_type: u8,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnnotationsLine<A> {
    r#type: &'static str,
    type_id: Js<'static>,
    annotations: A,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AnnotationEntry<'a> {
    field_index: u16,
    key: Cow<'a, str>,
    value: Cow<'a, str>,
}

#[derive(Serialize)]
struct PoolLine<E> {
    r#type: &'static str,
    entries: E,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StringEntry<'a> {
    pool_id: u32,
    data: Cow<'a, str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct StackEntry<'a> {
    pool_id: u32,
    addrs: Js<'a>,
}

/// An array of what an iterator gives.
struct Each<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Each<I> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.clone())
    }
}

/// A 64-bit integer, as a string.
#[derive(PartialEq)]
struct Decimal(u64);

impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(itoa::Buffer::new().format(self.0))
    }
}

/// A value as JavaScript has it inside a container.
struct Js<'a>(Value<'a>);

impl Serialize for Js<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Bool(flag) => out.serialize_bool(flag),
            Value::U8(number) => out.serialize_u8(number),
            Value::U16(number) => out.serialize_u16(number),
            Value::U32(number) => out.serialize_u32(number),
            Value::I64(number) => out.collect_str(&number),
            Value::Varint(number) => Decimal(number).serialize(out),
            // JavaScript writes no fraction for a whole number, and no exponent below 1e21.
            Value::F64(number) if number.fract() == 0.0 && number.abs() < 1e21 => {
                out.serialize_i128(number.to_string().parse().unwrap_or_default())
            }
            Value::F64(number) => out.serialize_f64(number),
            Value::String(text) => out.serialize_str(&decoded(text)),
            Value::Bytes(bytes) => out.serialize_bytes(bytes),
            Value::PooledString(id, _) => out.serialize_u32(id.0),
            Value::PooledStack(id, _) => out.serialize_u32(id.0),
            Value::Stack(stack) => out.collect_seq(stack.iter().map(Decimal)),
            Value::StringMap(map) => {
                out.collect_map(map.iter().map(|(key, text)| (decoded(key), decoded(text))))
            }
            Value::List(list) => out.collect_seq(list.iter().map(Js)),
            Value::Map(map) => out.collect_seq(map.iter().map(|(key, item)| (Js(key), Js(item)))),
            _ => out.serialize_unit(),
        }
    }
}
