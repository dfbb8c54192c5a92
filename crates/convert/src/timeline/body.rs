//! Encodes the part of a `TrackEvent` that does not depend on other events.

use std::io::Cursor;

use indexmap::IndexSet;
use tracewire::protobuf::{Encoder, Fields};

use super::proto::{annotation, event};
use super::tracks::TrackId;
use crate::export::{MAX_STACK_DEPTH, MAX_TEXT_LEN, shortened};
use crate::{Error, Event, Value, json};

/// Past this, an event's further fields are left out.
const MAX_BODY_LEN: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct Body {
    pub(super) bytes: Vec<u8>,
    /// The process and the address of each frame. Symbols come last, so stacks are written as
    /// interned strings, whose ids are one more than the places here.
    pub(super) frames: IndexSet<(TrackId, u64)>,
    /// How many values were shortened or left out.
    pub(super) cuts: u64,
    text: Vec<u8>,
}

impl Body {
    pub(super) fn name(&mut self, category: &str, name: &str) -> Result<(), Error> {
        append(&mut self.bytes, |fields| {
            fields.bytes(event::CATEGORY, category);
            fields.bytes(event::NAME, shortened(name));
        })
    }

    /// The value of a counter. Returns false if it cannot be plotted.
    pub(super) fn count(&mut self, value: &Value<'_>) -> Result<bool, Error> {
        let number = match *value {
            Value::Int(number) => Ok(number),
            Value::UInt(number) => i64::try_from(number).map_err(|_| number as f64),
            Value::Float(number) if number.is_finite() => Err(number),
            _ => return Ok(false),
        };
        append(&mut self.bytes, |fields| match number {
            Ok(integer) => fields.int64(event::COUNTER_VALUE, integer),
            Err(float) => fields.double(event::DOUBLE_COUNTER_VALUE, float),
        })?;
        Ok(true)
    }

    /// The event's fields but for those at `shown`, which its track or its name shows already.
    pub(super) fn arguments(
        &mut self,
        process: TrackId,
        event: &Event<'_>,
        shown: Option<usize>,
    ) -> Result<(), Error> {
        let names = event.event_type.fields.iter().map(|field| field.name.as_str());
        let fields = names.zip(event.values).enumerate();
        let fields = fields.filter(|(at, _)| Some(*at) != shown).map(|(_, field)| field);
        fields
            .chain(event.meta.iter().map(|(name, value)| (*name, value)))
            .try_for_each(|(name, value)| self.argument(process, name, value))
    }

    fn argument(&mut self, process: TrackId, name: &str, value: &Value<'_>) -> Result<(), Error> {
        if self.bytes.len() > MAX_BODY_LEN {
            self.cuts += 1;
            return Ok(());
        }
        let mut write = |describe: &dyn Fn(&mut Fields<'_>)| {
            append(&mut self.bytes, |fields| {
                fields.message(event::ANNOTATION, |fields| {
                    fields.bytes(annotation::NAME, shortened(name));
                    describe(fields);
                });
            })
        };
        match value {
            Value::Null => Ok(()),
            Value::Bool(flag) => write(&|fields| fields.bool(annotation::BOOL, *flag)),
            Value::Int(number) => write(&|fields| fields.int64(annotation::INT, *number)),
            Value::UInt(number) => write(&|fields| fields.uint64(annotation::UINT, *number)),
            Value::Float(number) => write(&|fields| fields.double(annotation::DOUBLE, *number)),
            Value::Text(text) => {
                self.cuts += u64::from(text.len() > MAX_TEXT_LEN);
                write(&|fields| fields.bytes(annotation::STRING, shortened(text)))
            }
            Value::Stack(stack) if !stack.is_empty() => {
                self.cuts += u64::from(stack.len() > MAX_STACK_DEPTH);
                let intern = |address| self.frames.insert_full((process, address)).0 as u64 + 1;
                let ids = Vec::from_iter(stack.iter().take(MAX_STACK_DEPTH).map(intern));
                write(&|fields| {
                    for &id in &ids {
                        fields.message(annotation::ARRAY_VALUE, |frame| {
                            frame.uint64(annotation::INTERNED_STRING, id);
                        });
                    }
                })
            }
            _ => {
                self.text.resize(MAX_TEXT_LEN, 0);
                let mut room = Cursor::new(&mut self.text[..]);
                self.cuts += u64::from(json::value(&mut room, value).is_err());
                let json = String::from_utf8_lossy(&room.get_ref()[..room.position() as usize]);
                // Bytes are a JSON string of hex digits.
                write(&|fields| fields.bytes(annotation::STRING, json.trim_matches('"')))
            }
        }
    }
}

pub(super) fn append(out: &mut Vec<u8>, describe: impl Fn(&mut Fields<'_>)) -> Result<(), Error> {
    Ok(Encoder::new(out).write_fields(describe)?)
}
