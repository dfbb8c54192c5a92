//! The event type of each entry.

use std::rc::Rc;

use bumpalo::Bump;
use tracewire::eventheader::{self as wire, ByteOrder, Datum, Encoding, Format, Item, Str};

use super::entry::{Entry, Layout, Name, is_array};
use super::notation;
use crate::formats::Run;
use crate::model::{Budget, Charge, DataType, Error, EventType, Field, Map, Meaning, Value};

/// Past this, a name that a container stores once is known by where it lies, and not read each time.
const SHORT_NAME_LEN: usize = 256;
const RECENT_LEN: usize = 16;

/// Each event brings its own definitions, so its type is looked up by a key made from them.
pub(super) struct TypeTable {
    types: Map<Vec<u8>, Rc<EventType>>,
    key: Vec<u8>,
    recent: [Option<(Layout, Rc<EventType>)>; RECENT_LEN],
    charge: Charge,
}

impl TypeTable {
    pub(super) fn new(budget: &Budget) -> Self {
        Self {
            types: Map::default(),
            key: Vec::new(),
            recent: Default::default(),
            charge: budget.charge("the distinct event types"),
        }
    }

    #[inline]
    pub(super) fn get(
        &mut self,
        entry: &Entry<'_>,
        arena: &Bump,
        run: &mut Run<'_>,
    ) -> Result<Rc<EventType>, Error> {
        let layout = entry.envelope.and_then(|envelope| envelope.layout());
        let slot = layout.map_or(0, |layout| layout.index as usize % RECENT_LEN);
        if let Some((_, known)) = self.recent[slot].as_ref().filter(|it| Some(it.0) == layout) {
            return Ok(Rc::clone(known));
        }
        let event_type = self.look_up(entry, &entry.undescribed_fields(arena), run)?;
        if let Some(layout) = layout {
            self.recent[slot] = Some((layout, Rc::clone(&event_type)));
        }
        Ok(event_type)
    }

    fn look_up(
        &mut self,
        entry: &Entry<'_>,
        undescribed: &[(&str, Value<'_>)],
        run: &mut Run<'_>,
    ) -> Result<Rc<EventType>, Error> {
        let (key, has_timestamp) = (&mut self.key, entry.timestamp_ns().is_some());
        key.clear();
        key.extend([has_timestamp.into(), undescribed.len() as u8]);
        add_name(key, entry.name(), entry.event.is_none().then_some(run.position.segment));
        undescribed.iter().for_each(|(name, _)| key.extend(name.bytes().chain([0])));
        for_each_definition(entry, |field| {
            key.extend(field.name().full().as_bytes());
            key.extend([
                0,
                field.encoding().code(),
                field.format().code(),
                field.members(),
                is_array(&field).into(),
            ]);
            key.extend(field.tag().to_le_bytes());
        })?;
        if let Some(known) = self.types.get(key) {
            return Ok(Rc::clone(known));
        }

        let mut definitions = Vec::new();
        for_each_definition(entry, |field| definitions.push(field))?;
        // The fields are made before the type is charged, and each can take a hundred times its bytes.
        let (mut definitions, mut charge) =
            (definitions.iter(), run.options.budget().charge("the distinct event types"));
        let mut fields =
            Vec::from_iter(undescribed.iter().map(|(name, value)| describe_part(name, value)));
        while let Some(field) =
            describe_next(&mut definitions, run.options.limits().max_depth(), &mut charge)?
        {
            fields.push(field);
        }
        drop(charge);
        let role = entry.envelope.map(|envelope| envelope.role()).unwrap_or_default();
        let meaning = |event_type: &EventType| Meaning {
            role,
            ..Meaning::from_annotations(&event_type.fields)
        };
        let event_type =
            run.event_type(entry.name().to_string(), has_timestamp, fields, meaning)?;
        // Many keys can stand for one type. The name is charged for the work of reading it again.
        self.charge.add_item::<(Vec<u8>, Rc<EventType>)>(2 * key.len() + event_type.name.len())?;
        self.types.insert(key.clone(), Rc::clone(&event_type));
        Ok(event_type)
    }
}

/// `stored_in` is the segment whose container has the name, unless the event has it itself.
fn add_name(key: &mut Vec<u8>, name: Name<'_>, stored_in: Option<usize>) {
    let (kind, texts, numbers): (_, [Str<'_>; 2], [u64; 2]) = match name {
        Name::Whole(text) => (0, [text, "".into()], [0; 2]),
        Name::Joined(first, second) => (1, [first, second], [0; 2]),
        Name::Numbered(first, number) => (2, [first, "".into()], [number, 0]),
        Name::Unknown(kind, config) => (3, ["".into(); 2], [kind.into(), config]),
    };
    key.push(kind);
    key.extend(numbers.map(u64::to_le_bytes).as_flattened());
    for bytes in texts.map(|text| text.as_bytes()) {
        key.extend(bytes.len().to_le_bytes());
        match stored_in.filter(|_| bytes.len() > SHORT_NAME_LEN) {
            Some(segment) => {
                key.extend([segment, bytes.as_ptr().addr()].map(usize::to_le_bytes).as_flattened());
                key.extend(&bytes[..SHORT_NAME_LEN]);
            }
            None => key.extend(bytes),
        }
    }
}

/// Each field once, with a struct's members after it.
fn for_each_definition<'a>(
    entry: &Entry<'a>,
    mut visit: impl FnMut(wire::Field<'a>),
) -> Result<(), Error> {
    if let Some(event) = entry.event.filter(|event| event.name().is_some()) {
        let mut definitions = event.fields();
        while let Some(field) = definitions.next_field()? {
            visit(field);
        }
        return Ok(());
    }
    // An envelope has no structs.
    entry.for_each_item(|item| {
        match item {
            Item::Value(field, _) if !is_array(&field) => visit(field),
            Item::ArrayStart(field, _) => visit(field),
            _ => {}
        }
        Ok(())
    })
}

fn describe_part(name: &str, part: &Value<'_>) -> Field {
    let data_type = match part {
        Value::Bool(_) => DataType::Bool,
        Value::Bytes(_) => DataType::Bytes,
        Value::Stack(_) => DataType::Stack,
        Value::List(_) => DataType::List(Box::new(DataType::UInt(64))),
        _ => DataType::UInt(64),
    };
    let mut field = Field::new(name, data_type);
    let is_address = matches!(name, "ip" | "addr");
    field.annotations.extend(is_address.then(|| ("format".to_owned(), "hex".to_owned())));
    field
}

/// The next field, with its members. An empty array can hide structs that nest past `depth_left`.
fn describe_next(
    definitions: &mut std::slice::Iter<'_, wire::Field<'_>>,
    depth_left: usize,
    charge: &mut Charge,
) -> Result<Option<Field>, Error> {
    let Some(field) = definitions.next() else { return Ok(None) };
    let element = match (field.encoding(), depth_left.checked_sub(1)) {
        (Encoding::Struct, Some(depth_left)) => {
            let members =
                (0..field.members()).map(|_| describe_next(definitions, depth_left, charge));
            let members: Vec<_> =
                members.filter_map(Result::transpose).collect::<Result<_, _>>()?;
            if members.is_empty() { DataType::Dynamic } else { DataType::Struct(members) }
        }
        (Encoding::Struct, None) => {
            let mut left = usize::from(field.members());
            while let Some(member) = left.checked_sub(1).and_then(|_| definitions.next()) {
                left = left - 1 + usize::from(member.members());
            }
            DataType::Dynamic
        }
        _ => scalar_type(field),
    };
    let data_type = match element {
        DataType::Dynamic => element,
        _ if is_array(field) => DataType::List(Box::new(element)),
        _ => element,
    };
    let described = annotated(field, data_type);
    if field.encoding() != Encoding::Struct {
        charge.add(described.size())?;
    }
    Ok(Some(described))
}

/// A value of the field, all zeros, and its width in bits.
fn example(field: &wire::Field<'_>) -> (wire::Value<'static>, u32) {
    let width = match field.encoding() {
        Encoding::Value8 => 1,
        Encoding::Value16 => 2,
        Encoding::Value32 => 4,
        Encoding::Value64 => 8,
        Encoding::Value128 => 16,
        _ => 0,
    };
    (Datum::new(&[0; 16][..width], field, ByteOrder::Little).value(), 8 * width as u32)
}

fn scalar_type(field: &wire::Field<'_>) -> DataType {
    use wire::Value as Wire;
    match example(field) {
        (Wire::Bool(_), _) => DataType::Bool,
        (Wire::Unsigned(_) | Wire::Hex(_) | Wire::Port(_), bits) => DataType::UInt(bits),
        (Wire::Signed(_) | Wire::Time(_) | Wire::Pid(_), bits) => DataType::Int(bits),
        (Wire::Errno(_), bits) => {
            DataType::Enum(Box::new(DataType::Int(bits)), notation::errno_names())
        }
        (Wire::F32(_), _) => DataType::F32,
        (Wire::F64(_), _) => DataType::F64,
        (Wire::String(_) | Wire::Uuid(_) | Wire::Ip(_), _) => DataType::Text,
        (Wire::Bytes(_), _) => DataType::Bytes,
        // What a nullable value is depends on its length.
        _ => DataType::Dynamic,
    }
}

/// Attributes become annotations, as do a tag and a meaning that the data type does not tell.
fn annotated(field: &wire::Field<'_>, data_type: DataType) -> Field {
    let meaning = match (example(field).0, field.format()) {
        _ if field.encoding() == Encoding::Struct => None,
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
    let attributes = field.name().attributes();
    annotations.extend(
        attributes.map(|attribute| (attribute.key().to_string(), attribute.value().collect())),
    );
    described
}
