//! One aligned line for each event, for people to read.

use std::io::{self, BufWriter, Write};

use crate::model::{Consumer, Error, Event, Value, json, printable};

/// The column of names grows to fit the longest so far, within these widths.
const NAME_WIDTHS: [usize; 2] = [24, 48];

/// A [`Consumer`] that writes each event as its time in seconds, its name, and `key=value` for each
/// field and each part of its `meta`. It does its own buffering.
#[derive(Debug)]
pub struct TextLines<W: Write> {
    out: BufWriter<W>,
    /// By type index: its name, and the keys of its fields.
    templates: Vec<Option<(String, Vec<Key>)>>,
    name_width: usize,
}

#[derive(Debug)]
struct Key {
    name: String,
    is_hex: bool,
}

impl<W: Write> TextLines<W> {
    /// Writes to `out`.
    pub fn new(out: W) -> Self {
        Self {
            out: BufWriter::with_capacity(json::BUFFER_LEN, out),
            templates: Vec::new(),
            name_width: NAME_WIDTHS[0],
        }
    }

    fn line(&mut self, event: &Event<'_>) -> io::Result<()> {
        let (out, event_type) = (&mut self.out, event.event_type);
        let (name, keys) = event_type.slot(&mut self.templates).get_or_insert_with(|| {
            let name = printable(&event_type.name);
            self.name_width = self.name_width.max(name.chars().count().min(NAME_WIDTHS[1]));
            let keys = event_type.fields.iter().map(|field| Key {
                name: printable(&field.name),
                is_hex: field.annotation("format") == Some("hex"),
            });
            (name, keys.collect())
        });
        match event.timestamp_ns {
            Some(time) => write!(out, "{:>10}.{:09}", time / 1_000_000_000, time % 1_000_000_000)?,
            None => write!(out, "{:>20}", "-")?,
        }
        let width = if keys.is_empty() && event.meta.is_empty() { 0 } else { self.name_width };
        write!(out, "  {name:width$}")?;
        keys.iter().zip(event.values).try_for_each(|(key, value)| match value {
            Value::UInt(number) if key.is_hex => write!(out, " {}={number:#x}", key.name),
            _ => write_member(out, &key.name, value),
        })?;
        if !event.meta.is_empty() {
            out.write_all(b" |")?;
            event.meta.iter().try_for_each(|(key, value)| write_member(out, key, value))?;
        }
        out.write_all(b"\n")
    }
}

/// A value is as in JSON, but that a plain word needs no quotes.
fn write_member(out: &mut impl Write, key: &str, value: &Value<'_>) -> io::Result<()> {
    write!(out, " {key}=")?;
    let is_plain = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+.:/@".contains(&byte))
    };
    match value.as_text().map(|text| text.to_str()) {
        Some(word) if !word.is_empty() && is_plain(&word) => out.write_all(word.as_bytes()),
        _ => json::write_value(out, value),
    }
}

impl<W: Write> Consumer for TextLines<W> {
    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        self.line(event).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }
}
