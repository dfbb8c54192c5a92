//! One JSON object for each event.

use std::any::Any;
use std::collections::HashMap;
use std::io::{self, BufRead, Read, Write};
use std::mem;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::line_buffer::{LineBuffer, Snippet};
use super::{FileOutput, Output, begins_with};
use crate::analysis::Origins;
use crate::model::json;
use crate::model::{Consumer, Error, Event, EventType, Part, Position, Value, Written};

pub(super) static OUTPUT: FileOutput = FileOutput {
    name: "jsonl",
    about: "What `cat` prints",
    noun: "JSON lines",
    is_ours,
    is_gzipped: false,
    takes_samples: false,
    takes_symbols: false,
    create: |out, _, _| Box::new(JsonLines::new(out)),
};

const OPENING: &[u8] = br#"{"event":"#;

/// Many a log begins as our lines do, so the first line and the last must have our keys and no others.
fn is_ours(content: &mut dyn BufRead) -> bool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only whether a line parses matters")]
    struct Line {
        event: String,
        timestamp_ns: Option<u64>,
        fields: HashMap<String, IgnoredAny>,
        meta: Option<HashMap<String, IgnoredAny>>,
    }

    begins_with(content, OPENING) && {
        let mut lines = OPENING.chain(content).split(b'\n');
        let mut ends = [lines.next(), lines.last()].into_iter().flatten();
        ends.all(|line| line.is_ok_and(|line| serde_json::from_slice::<Line>(&line).is_ok()))
    }
}

/// A [`Consumer`] that writes one JSON object for each event and line. It does its own buffering.
#[derive(Debug)]
pub struct JsonLines<W: Write> {
    out: LineBuffer<W>,
    templates: Templates,
    is_empty: bool,
    /// The buffers of parts that have been joined, as new ones would have to be paged in.
    spare: Vec<Vec<u8>>,
}

/// By type index.
#[derive(Debug, Default)]
struct Templates(Vec<Option<Template>>);

/// What all the lines of one type share: the text before the timestamp, before each value, and after the last.
#[derive(Debug)]
struct Template {
    head: Snippet,
    keys: Vec<Snippet>,
    tail: Snippet,
}

impl Template {
    #[cold]
    fn of(event_type: &EventType) -> io::Result<Self> {
        let mut text = OPENING.to_vec();
        json::write_str(&mut text, &event_type.name)?;
        text.extend(if event_type.has_timestamp { &br#","timestamp_ns":"#[..] } else { b"" });
        let (head, mut keys) =
            (Snippet::new(mem::replace(&mut text, br#","fields":{"#.to_vec())), Vec::new());
        for field in &event_type.fields {
            text.extend(if keys.is_empty() { &b""[..] } else { b"," });
            json::write_str(&mut text, &field.name)?;
            text.push(b':');
            keys.push(Snippet::new(mem::take(&mut text)));
        }
        text.push(b'}');
        Ok(Self { head, keys, tail: Snippet::new(text) })
    }
}

impl Templates {
    #[inline(always)]
    fn write(&mut self, out: &mut LineBuffer<impl Write>, event: &Event<'_>) -> io::Result<()> {
        let template = match event.event_type.slot(&mut self.0) {
            Some(template) => template,
            vacant => vacant.insert(Template::of(event.event_type)?),
        };
        out.snippet(&template.head);
        event.timestamp_ns.map_or(Ok(()), |timestamp| json::write_u64(out, timestamp))?;
        for (key, value) in template.keys.iter().zip(event.values) {
            out.snippet(key);
            match *value {
                Value::UInt(number) => json::write_u64(out, number)?,
                Value::Text(text) => json::write_str(out, &text.to_str())?,
                Value::Null => out.write_all(b"null")?,
                _ => json::write_value(out, value)?,
            }
        }
        out.snippet(&template.tail);
        if !event.meta.is_empty() {
            out.write_all(br#","meta":"#)?;
            json::write_object(out, event.meta)?;
        }
        out.write_all(b"}\n")
    }
}

impl<W: Write> JsonLines<W> {
    /// Writes to `out`.
    pub fn new(out: W) -> Self {
        Self::over(LineBuffer { bytes: Vec::new(), room: json::BUFFER_LEN, out: Some(out) })
    }

    fn over(out: LineBuffer<W>) -> Self {
        Self { out, templates: Templates::default(), is_empty: true, spare: Vec::new() }
    }

    /// The writer, which has all up to the last flush.
    pub(crate) fn get_ref(&self) -> Option<&W> {
        self.out.out.as_ref()
    }
}

impl<W: Write> Consumer for JsonLines<W> {
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.is_empty = false;
        self.templates.write(&mut self.out, event).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }

    fn fork(&mut self, room: usize) -> Option<Box<dyn Part>> {
        let bytes = self.spare.pop().unwrap_or_default();
        Some(Box::new(JsonLines::<io::Sink>::over(LineBuffer { bytes, room, out: None })))
    }

    fn join(&mut self, part: Box<dyn Any>, _: &[&EventType], _: &Position) -> Result<bool, Error> {
        let Ok(part) = part.downcast::<JsonLines<io::Sink>>() else { return Ok(false) };
        let mut lines = part.out.bytes;
        self.is_empty &= lines.is_empty();
        self.out.write_all(&lines).map_err(Error::Write)?;
        lines.clear();
        self.spare.push(lines);
        Ok(true)
    }
}

impl<W: Write> Output for JsonLines<W> {
    fn needs_origins(&self) -> bool {
        false
    }

    fn finish(mut self: Box<Self>, _: &Origins) -> Result<Written, Error> {
        self.flush().map(|()| Written::new(self.is_empty, None))
    }
}
