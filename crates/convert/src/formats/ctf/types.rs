//! From classes of events to the model's types.

use std::collections::HashSet;
use std::rc::Rc;

use tracewire::ctf::{self, Event, FieldType, Label, Value};

use super::meaning;
use super::values::PacketContext;
use crate::formats::Run;
use crate::model::{Charge, DataType, Error, EventType, Field};

/// A label of more values than this is not listed for each, but in the annotation `ranges`.
const MAX_VALUES_OF_A_LABEL: i128 = 64;

/// What all the events of one class share.
pub(super) struct Plan {
    pub(super) event_type: Rc<EventType>,
    /// Those of the packet's context and then of the event's, made distinct.
    pub(super) meta_names: Vec<String>,
    _charge: Charge,
}

/// By the index of the class. Each is made at its first event.
#[derive(Default)]
pub(super) struct Plans(Vec<Option<Box<Plan>>>);

impl Plans {
    #[inline(always)]
    pub(super) fn get(
        &mut self,
        event: &Event<'_>,
        context: &PacketContext,
        run: &mut Run<'_>,
    ) -> Result<&Plan, Error> {
        let index = event.class().index();
        if self.0.len() <= index {
            self.0.resize_with(index + 1, || None);
        }
        Ok(match &mut self.0[index] {
            Some(plan) => plan,
            vacant => vacant.insert(Box::new(plan(*event, context, run)?)),
        })
    }
}

#[cold]
fn plan(event: Event<'_>, context: &PacketContext, run: &mut Run<'_>) -> Result<Plan, Error> {
    let (mut charge, mut depth) = (run.options.budget().charge("the distinct event types"), 0);
    let own_names = event.context().filter_map(|item| {
        let is_outermost = depth == 0;
        match item.value {
            Value::Struct | Value::Array(_) | Value::Variant => depth += 1,
            Value::End => depth -= 1,
            _ => {}
        }
        is_outermost.then(|| item.field.name())
    });
    let (mut meta_names, mut taken) = (Vec::new(), HashSet::new());
    for name in context.names().chain(own_names) {
        charge.add_item::<[String; 2]>(2 * name.len())?;
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        meta_names.extend(
            [name.to_owned()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())),
        );
    }
    // An enumeration that many fields share is copied for each.
    let copies = &mut run.options.budget().charge("the distinct event types");
    let fields =
        event.class().fields().map(|member| field(member, copies)).collect::<Result<_, _>>()?;
    let event_type = run.event_type(
        event.name().to_owned(),
        event.timestamp_ns().is_some(),
        fields,
        meaning::of,
    )?;
    Ok(Plan { event_type, meta_names, _charge: charge })
}

/// It recurses only as deep as types may nest.
fn field(member: ctf::Field<'_>, charge: &mut Charge) -> Result<Field, Error> {
    charge.add_item::<Field>(member.name().len())?;
    let width = |bits: u8| u32::from(bits).next_power_of_two().max(8);
    let data_type = match member.field_type() {
        FieldType::Unsigned { bits } => DataType::UInt(width(bits)),
        FieldType::Signed { bits } => DataType::Int(width(bits)),
        FieldType::F32 => DataType::F32,
        FieldType::F64 => DataType::F64,
        FieldType::Text => DataType::Text,
        FieldType::Bytes => DataType::Bytes,
        FieldType::Struct => DataType::Struct(
            member.members().map(|it| field(it, charge)).collect::<Result<_, _>>()?,
        ),
        FieldType::Array => {
            let element = member.members().next().map(|it| field(it, charge)).transpose()?;
            DataType::List(Box::new(element.map_or(DataType::Dynamic, |it| it.data_type)))
        }
        FieldType::Variant => DataType::Dynamic,
    };
    let (mut names, mut ranges) = (Vec::new(), Vec::new());
    for Label { name, values } in member.labels() {
        let (first, last) = values.into_inner();
        let count = Some(last - first + 1)
            .filter(|&count| count <= MAX_VALUES_OF_A_LABEL && i64::try_from(last).is_ok());
        charge
            .add(count.unwrap_or(2) as usize * (Charge::size_of::<(i64, String)>() + name.len()))?;
        match count {
            Some(_) => names.extend((first..=last).map(|value| (value as i64, name.to_owned()))),
            None => ranges.push((first, last, name)),
        }
    }
    let data_type =
        if names.is_empty() { data_type } else { DataType::Enum(Box::new(data_type), names) };
    let mut field = Field::new(member.name(), data_type);
    if !ranges.is_empty() {
        field
            .annotations
            .insert("ranges".to_owned(), serde_json::to_string(&ranges).expect("these are JSON"));
    }
    Ok(field)
}
