//! One event or sample that has been checked whole, whichever container it came from.

use std::borrow::Cow;

use tracewire::eventheader::{Event, Item, Str};
use tracewire::perf::{Attr, Sample, Tracepoint};

use super::notation;
use crate::reader::Run;
use crate::{DataType, Error, Status, Value};

pub(crate) struct Entry<'a> {
    pub(super) sample: Option<&'a Sample<'a>>,
    pub(super) event: Option<Event<'a>>,
    tracepoint: Option<Tracepoint<'a>>,
    pub(super) len: usize,
    pub(super) end: u64,
}

impl<'a> Entry<'a> {
    pub(super) fn of_event(
        event: Event<'a>,
        offset: u64,
        len: usize,
        run: &mut Run<'_>,
    ) -> Result<Self, Error> {
        Self { sample: None, event: Some(event), tracepoint: None, len, end: offset + len as u64 }
            .checked(offset, run)
    }

    pub(super) fn of_sample(
        sample: &'a Sample<'a>,
        end: u64,
        run: &mut Run<'_>,
    ) -> Result<Self, Error> {
        let tracepoint = sample.tracepoint();
        let event = tracepoint.map_or(Ok(None), |tracepoint| tracepoint.event())?;
        let entry = Self { sample: Some(sample), event, tracepoint, len: sample.size(), end };
        entry.checked(sample.offset(), run)
    }

    /// Reads every item, so that no output holds part of an event, and none grows without bound.
    fn checked(self, offset: u64, run: &mut Run<'_>) -> Result<Self, Error> {
        if self.event.is_some_and(|event| event.name().is_none()) {
            run.warn(format_args!(
                "at byte {offset}: the event has no metadata; its payload is shown"
            ));
        }
        let mut size = 0usize;
        self.for_each_item(|item| {
            if let Item::Value(field, _) | Item::ArrayStart(field, _) | Item::StructStart(field) =
                item
            {
                // Each element of an array shares the array's name.
                let is_element =
                    !matches!(item, Item::ArrayStart(..)) && super::events::is_array(&field);
                let name = if is_element { 0 } else { field.name().full().as_bytes().len() };
                size += size_of::<(Cow<'_, str>, Value<'_>)>() + name;
            }
            if size <= run.options.limits.max_storage() / 2 {
                return Ok(());
            }
            let message =
                format!("at byte {offset}: the event's values take more than the storage limit");
            Err(Error::input(Status::Limit, "storage_full", message))
        })?;
        Ok(self)
    }

    /// The fields that the event's metadata, or else the tracepoint's format text, describes.
    pub(super) fn for_each_item(
        &self,
        mut visit: impl FnMut(Item<'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        match (&self.event, &self.tracepoint) {
            (Some(event), _) if event.name().is_some() => {
                let mut items = event.items();
                while let Some(item) = items.next_item()? {
                    visit(item)?;
                }
            }
            (None, Some(tracepoint)) => {
                let mut items = tracepoint.items();
                while let Some(item) = items.next_item()? {
                    visit(item)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// What stands in for the fields where nothing describes any: a payload, or a sample's parts.
    pub(super) fn undescribed_fields(&self) -> Vec<(&'static str, DataType, Value<'a>)> {
        if let Some(event) = self.event.filter(|event| event.name().is_none()) {
            return vec![("payload", DataType::Bytes, Value::Bytes(event.payload()))];
        }
        let (Some(sample), None) = (self.sample, self.tracepoint) else { return Vec::new() };
        let parts = sample.parts();
        let numbers = [("ip", parts.ip), ("addr", parts.addr), ("period", parts.period)];
        let numbers =
            numbers.map(|(name, number)| Some((name, DataType::U64, Value::UInt(number?))));
        let read = parts.read.map(|words| {
            let list = Value::List(words.iter().map(Value::UInt).collect());
            ("read", DataType::List(Box::new(DataType::U64)), list)
        });
        let callchain = self.callchain().map(|stack| ("callchain", DataType::Stack, stack));
        let raw = parts.raw.map(|raw| ("raw", DataType::Bytes, Value::Bytes(raw)));
        numbers.into_iter().chain([read, callchain, raw]).flatten().collect()
    }

    fn callchain(&self) -> Option<Value<'a>> {
        Some(Value::Stack(self.sample?.parts().callchain?.iter().collect()))
    }

    /// Appends `provider:event`, or perf's name for the sample.
    pub(super) fn push_name(&self, name: &mut String) {
        let mut join =
            |first: Str<'_>, second: &str| name.extend([&first.to_string_lossy(), ":", second]);
        match (&self.event, self.sample.and_then(Sample::name), &self.tracepoint) {
            (Some(event), ..) => match event.name() {
                Some(own) => join(event.tracepoint().provider(), &own.base().to_string_lossy()),
                None => join(event.tracepoint().provider(), &event.header().id.to_string()),
            },
            (None, Some(given), _) => name.push_str(&given.to_string_lossy()),
            (None, None, Some(tracepoint)) => {
                join(tracepoint.system(), &tracepoint.name().to_string_lossy())
            }
            (None, None, None) => {
                name.extend(self.sample.map(|sample| match *sample.attr() {
                    Attr { kind: Attr::TRACEPOINT, config, .. } => format!("tracepoint:{config}"),
                    Attr { kind, config, .. } => format!("type{kind}:{config:#x}"),
                }));
            }
        }
    }

    pub(super) fn timestamp_ns(&self) -> Option<u64> {
        self.sample?.parts().time
    }

    /// What Microsoft's decoder calls `meta`, less a time that is not on the wall clock.
    pub(super) fn meta(&self) -> Vec<(&'static str, Value<'a>)> {
        let mut meta = Vec::with_capacity(8);
        let mut add = |key, value: Option<Value<'a>>| meta.extend(value.map(|value| (key, value)));
        let text = |text: String| Value::Text(text.into());
        if let Some(sample) = self.sample {
            let parts = sample.parts();
            add("time", sample.wall_ns().map(notation::wall_time).map(text));
            for (key, number) in [("cpu", parts.cpu), ("pid", parts.pid), ("tid", parts.tid)] {
                add(key, number.map(|number| Value::UInt(number.into())));
            }
        }
        if let Some(event) = &self.event {
            let (header, tracepoint) = (event.header(), event.tracepoint());
            let decimal = |number: u64| (number != 0).then_some(Value::UInt(number));
            let hex = |number: u64| (number != 0).then(|| text(format!("{number:#X}")));
            add("id", decimal(header.id.into()));
            add("version", decimal(header.version.into()));
            add("level", decimal(tracepoint.level().into()));
            add("keyword", hex(tracepoint.keyword()));
            add("opcode", decimal(header.opcode.into()));
            add("tag", hex(header.tag.into()));
            add("activity", event.activity_id().map(notation::uuid).map(text));
            add("relatedActivity", event.related_activity_id().map(notation::uuid).map(text));
        }
        meta
    }

    /// What the file also says of the event, and Microsoft's JSON has no place for.
    pub(super) fn more_meta(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> {
        let group = self.event.and_then(|event| event.tracepoint().group());
        let attributes = self.event.and_then(|event| event.name()).map(|name| {
            let value = |text: String| Value::Text(text.into());
            Vec::from_iter(
                name.attributes().map(|a| (a.key().to_string_lossy(), value(a.value().collect()))),
            )
        });
        let callchain = self.tracepoint.and_then(|_| self.callchain());
        [
            group.map(|group| ("group", Value::Text(group.to_string_lossy()))),
            attributes
                .filter(|pairs| !pairs.is_empty())
                .map(|pairs| ("attributes", Value::Object(pairs))),
            callchain.map(|stack| ("callchain", stack)),
        ]
        .into_iter()
        .flatten()
    }
}
