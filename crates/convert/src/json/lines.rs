//! One JSON object for each event.

use std::io::{self, BufWriter, Write};

use super::Template;
use crate::{Consumer, Error, Event, EventType, Export, Reader, Report, Source, Written, json};

/// A [`Consumer`] that writes one JSON object for each event and line. It does its own buffering.
#[derive(Debug)]
pub struct JsonLines<W: Write> {
    out: BufWriter<W>,
    /// By type index.
    templates: Vec<Option<Template>>,
}

impl JsonLines<Vec<u8>> {
    /// How every line begins.
    pub const OPENING: &[u8] = br#"{"event":"#;
}

impl<W: Write> JsonLines<W> {
    /// Writes to `out`.
    pub fn new(out: W) -> Self {
        Self { out: BufWriter::with_capacity(json::BUFFER_LEN, out), templates: Vec::new() }
    }

    /// The writer, which has all up to the last flush.
    pub(crate) fn get_ref(&self) -> &W {
        self.out.get_ref()
    }

    fn line(&mut self, event: &Event<'_>) -> io::Result<()> {
        let out = &mut self.out;
        let template = match event.event_type.slot(&mut self.templates) {
            Some(template) => template,
            vacant => vacant.insert(template(event.event_type)?),
        };
        out.write_all(&template.head)?;
        if let Some(timestamp) = event.timestamp_ns {
            out.write_all(br#","timestamp_ns":"#)?;
            json::integer(out, timestamp)?;
        }
        out.write_all(br#","fields":{"#)?;
        template.members(out, event.values, json::value)?;
        if event.meta.is_empty() {
            return out.write_all(b"}}\n");
        }
        out.write_all(br#"},"meta":"#)?;
        json::object(out, event.meta.iter().map(|(key, value)| (key, value)), json::value)?;
        out.write_all(b"}\n")
    }
}

fn template(event_type: &EventType) -> io::Result<Template> {
    let mut head = JsonLines::OPENING.to_vec();
    json::string(&mut head, &event_type.name)?;
    Template::new(head, event_type.fields.iter().map(|field| &field.name))
}

impl<W: Write> Consumer for JsonLines<W> {
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.line(event).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }
}

impl<W: Write> Export for JsonLines<W> {
    fn add(&mut self, reader: &mut Reader<'_>, source: Source<'_>) -> Report {
        reader.read(source, self)
    }

    fn finish(self) -> Result<Written, Error> {
        Ok(Written::default())
    }
}
