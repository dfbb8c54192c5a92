//! One JSON object for each event.

use std::collections::HashMap;
use std::io::{self, BufRead, BufWriter, Read, Write};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{FileOutput, Output, begins_with};
use crate::analysis::Origins;
use crate::model::json::{self, Keys};
use crate::model::{Consumer, Error, Event, EventType, Value, Written};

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
    out: BufWriter<W>,
    /// By type index.
    templates: Vec<Option<Template>>,
    is_empty: bool,
}

/// What all the lines of one type share.
#[derive(Debug)]
struct Template {
    head: Vec<u8>,
    keys: Keys,
}

impl Template {
    #[cold]
    fn of(event_type: &EventType) -> io::Result<Self> {
        let mut head = OPENING.to_vec();
        json::write_str(&mut head, &event_type.name)?;
        Ok(Self { head, keys: Keys::new(event_type.fields.iter().map(|field| &field.name))? })
    }
}

impl<W: Write> JsonLines<W> {
    /// Writes to `out`.
    pub fn new(out: W) -> Self {
        let out = BufWriter::with_capacity(json::BUFFER_LEN, out);
        Self { out, templates: Vec::new(), is_empty: true }
    }

    /// The writer, which has all up to the last flush.
    pub(crate) fn get_ref(&self) -> &W {
        self.out.get_ref()
    }

    fn line(&mut self, event: &Event<'_>) -> io::Result<()> {
        let out = &mut self.out;
        let template = match event.event_type.slot(&mut self.templates) {
            Some(template) => template,
            vacant => vacant.insert(Template::of(event.event_type)?),
        };
        self.is_empty = false;
        out.write_all(&template.head)?;
        if let Some(timestamp) = event.timestamp_ns {
            out.write_all(br#","timestamp_ns":"#)?;
            json::write_value(out, &Value::UInt(timestamp))?;
        }
        out.write_all(br#","fields":"#)?;
        template.keys.write(out, event.values, json::write_value)?;
        if !event.meta.is_empty() {
            out.write_all(br#","meta":"#)?;
            json::write_object(out, event.meta)?;
        }
        out.write_all(b"}\n")
    }
}

impl<W: Write> Consumer for JsonLines<W> {
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.line(event).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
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
