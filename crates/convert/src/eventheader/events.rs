//! Fills the event model from entries.

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use tracewire::eventheader::{self as wire, Arity, ByteOrder, Datum, Encoding, Format, Item};

use super::entry::Entry;
use super::{Container, EntryConsumer, notation};
use crate::reader::Run;
use crate::{Consumer, DataType, Error, Event, EventType, Field, Input, Interest, Value};

pub(crate) fn read(
    container: Container,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    let (name, key) = Default::default();
    container(input, run, &mut Events { consumer, types: HashMap::new(), name, key })
}

struct Events<'c> {
    consumer: &'c mut dyn Consumer,
    /// Each event brings its own definitions, so its type is looked up by a key made from them.
    types: HashMap<Vec<u8>, Rc<EventType>>,
    name: String,
    key: Vec<u8>,
}

impl EntryConsumer for Events<'_> {
    fn entry(&mut self, entry: &Entry<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        let undescribed = entry.undescribed_fields();
        let event_type = self.event_type(entry, &undescribed, run)?;
        let (event_type, timestamp_ns) = (&*event_type, entry.timestamp_ns());
        let bare = Event {
            event_type,
            timestamp_ns,
            values: &[],
            meta: &[],
            len: entry.len,
            end: entry.end,
        };
        match run.admit(&bare, self.consumer) {
            Interest::Nothing => Ok(()),
            Interest::Counts => self.consumer.event(&bare),
            Interest::Values | Interest::Always => {
                let (mut values, mut meta) = (values(entry)?, entry.meta());
                values.extend(undescribed.into_iter().map(|(.., value)| value));
                meta.extend(entry.more_meta());
                if let Some((time, wall)) =
                    timestamp_ns.zip(entry.sample.and_then(|sample| sample.wall_ns()))
                {
                    self.consumer.clock(time, wall);
                }
                self.consumer.event(&Event { values: &values, meta: &meta, ..bare })
            }
        }
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.consumer.flush()
    }
}

impl Events<'_> {
    fn event_type(
        &mut self,
        entry: &Entry<'_>,
        undescribed: &[(&str, DataType, Value<'_>)],
        run: &mut Run<'_>,
    ) -> Result<Rc<EventType>, Error> {
        let Self { name, key, types, .. } = self;
        let has_timestamp = entry.timestamp_ns().is_some();
        name.clear();
        entry.push_name(name);
        key.clear();
        key.extend([has_timestamp.into(), undescribed.len() as u8]);
        let add = |key: &mut Vec<u8>, name: &[u8]| {
            key.extend(name);
            key.push(0);
        };
        add(key, name.as_bytes());
        undescribed.iter().for_each(|(name, ..)| add(key, name.as_bytes()));
        for_each_outer_field(entry, |field| {
            add(key, field.name().full().as_bytes());
            key.extend([field.encoding().code(), field.format().code(), is_array(&field).into()]);
            key.extend(field.tag().to_le_bytes());
        })?;
        if let Some(known) = types.get(key) {
            return Ok(Rc::clone(known));
        }

        let undescribed = undescribed.iter();
        let mut fields =
            Vec::from_iter(undescribed.map(|(name, of, _)| Field::new(*name, of.clone())));
        for_each_outer_field(entry, |field| fields.push(describe(&field)))?;
        let event_type = run.types.intern(name.clone(), has_timestamp, fields)?;
        // Many keys can stand for one type.
        run.types.charge_bytes(2 * (key.len() + size_of::<(Vec<u8>, Rc<EventType>)>()))?;
        types.insert(key.clone(), Rc::clone(&event_type));
        Ok(event_type)
    }
}

pub(super) fn is_array(field: &wire::Field<'_>) -> bool {
    field.arity() != Arity::Scalar
}

fn for_each_outer_field(
    entry: &Entry<'_>,
    mut visit: impl FnMut(wire::Field<'_>),
) -> Result<(), Error> {
    let mut depth = 0usize;
    entry.for_each_item(|item| {
        match item {
            Item::Value(field, _) | Item::ArrayStart(field, _) | Item::StructStart(field) => {
                if depth == 0 {
                    visit(field);
                }
                depth += usize::from(!matches!(item, Item::Value(..)));
            }
            Item::ArrayEnd | Item::StructEnd => depth -= 1,
        }
        Ok(())
    })
}

/// Attributes become annotations, as do a tag and a meaning that the data type does not tell.
fn describe(field: &wire::Field<'_>) -> Field {
    let width = match field.encoding() {
        Encoding::Value8 => 1,
        Encoding::Value16 => 2,
        Encoding::Value32 => 4,
        Encoding::Value64 => 8,
        Encoding::Value128 => 16,
        _ => 0,
    };
    let example = Datum::new(&[0; 16][..width], field, ByteOrder::Little).value();
    let element = match (value(example), width) {
        _ if field.encoding() == Encoding::Struct => DataType::Dynamic,
        (Value::Bool(_), _) => DataType::Bool,
        (Value::UInt(_), 1) => DataType::U8,
        (Value::UInt(_), 2) => DataType::U16,
        (Value::UInt(_), 4) => DataType::U32,
        (Value::UInt(_), _) => DataType::U64,
        (Value::Int(_), _) => DataType::I64,
        (Value::Float(_), _) => DataType::F64,
        (Value::Text(_), _) => DataType::Text,
        (Value::Bytes(_), _) => DataType::Bytes,
        // What a nullable value is depends on its length.
        _ => DataType::Dynamic,
    };
    let data_type = match element {
        DataType::Dynamic => element,
        _ if is_array(field) => DataType::List(Box::new(element)),
        _ => element,
    };
    let meaning = match (example, field.format()) {
        (wire::Value::Hex(_), _) => Some("hex"),
        (wire::Value::Errno(_), _) => Some("errno"),
        (wire::Value::Time(_), _) => Some("unix_seconds"),
        (wire::Value::String(_), Format::JSON) => Some("json"),
        (wire::Value::String(_), Format::XML) => Some("xml"),
        _ => None,
    };
    let tag = (field.tag() != 0).then(|| format!("{:#X}", field.tag()));

    let mut described = Field::new(field.name().base().to_string_lossy(), data_type);
    let annotations = &mut described.annotations;
    annotations.extend(meaning.map(|meaning| ("format".to_owned(), meaning.to_owned())));
    annotations.extend(tag.map(|tag| ("tag".to_owned(), tag)));
    annotations
        .extend(field.name().attributes().map(|a| (a.key().to_string(), a.value().collect())));
    described
}

/// The values of the outermost fields, with arrays and structs built on a stack.
fn values<'a>(entry: &Entry<'a>) -> Result<Vec<Value<'a>>, Error> {
    let mut innermost = Value::List(Vec::new());
    let mut outer: Vec<(wire::Field<'a>, Value<'a>)> = Vec::new();
    entry.for_each_item(|item| {
        let mut open = |field, container| {
            outer.push((field, std::mem::replace(&mut innermost, container)));
            Ok(())
        };
        let (field, finished) = match item {
            Item::Value(field, datum) => (field, value(datum.value())),
            Item::ArrayStart(field, len) => {
                return open(field, Value::List(Vec::with_capacity(len.into())));
            }
            Item::StructStart(field) => return open(field, Value::Object(Vec::new())),
            Item::ArrayEnd | Item::StructEnd => match outer.pop() {
                Some((field, around)) => (field, std::mem::replace(&mut innermost, around)),
                None => return Ok(()),
            },
        };
        match &mut innermost {
            Value::Object(members) => {
                members.push((field.name().base().to_string_lossy(), finished))
            }
            Value::List(elements) => elements.push(finished),
            _ => {}
        }
        Ok(())
    })?;
    Ok(if let Value::List(values) = innermost { values } else { Vec::new() })
}

fn value(value: wire::Value<'_>) -> Value<'_> {
    use wire::Value::*;
    match value {
        Unsigned(number) | Hex(number) => Value::UInt(number),
        Port(number) => Value::UInt(number.into()),
        Signed(number) | Time(number) => Value::Int(number),
        Errno(number) | Pid(number) => Value::Int(number.into()),
        Bool(number) => Value::Bool(number != 0),
        // Through its shortest text, so that 3.14 does not become 3.140000104904175.
        F32(number) => {
            Value::Float(ryu::Buffer::new().format(number).parse().unwrap_or(number.into()))
        }
        F64(number) => Value::Float(number),
        Bytes(bytes) => Value::Bytes(bytes),
        String(text) => Value::Text(text.to_string_lossy()),
        Uuid(bytes) => Value::Text(Cow::Owned(notation::uuid(bytes))),
        Ip(address) => Value::Text(Cow::Owned(notation::ip_address(address))),
        _ => Value::Null,
    }
}
