//! The objects of Microsoft's C++ decoder, streamed as one valid JSON array, an event on each line.

use std::io::{self, BufWriter, Write};

use bumpalo::Bump;
use tracewire::eventheader::{Field, Item, Value};

use super::entry::{Entry, is_array};
use super::{Container, EntryConsumer, notation};
use crate::formats::Run;
use crate::input::Input;
use crate::model::{Error, json};

/// Whatever stops the input, the array is closed, unless the input was wrong from its first byte.
pub(in crate::formats) fn dump(
    container: Container,
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    field_tags: bool,
    out: &mut dyn Write,
) -> Result<(), Error> {
    let out = BufWriter::with_capacity(json::BUFFER_LEN, out);
    let mut dump = Dump { out, field_tags, arena: Bump::new() };
    let outcome = container(input, run, &mut dump);
    let end: &[u8] = match run.report.events {
        0 if outcome.is_err() && run.report.offset == 0 => b"",
        0 => b"[]\n",
        _ => b"\n]\n",
    };
    dump.out.write_all(end).map_err(Error::Write)?;
    dump.flush().and(outcome)
}

struct Dump<'a> {
    out: BufWriter<&'a mut dyn Write>,
    field_tags: bool,
    arena: Bump,
}

impl EntryConsumer for Dump<'_> {
    fn entry(&mut self, entry: &Entry<'_>, run: &mut Run<'_>) -> Result<(), Error> {
        entry.check(run)?;
        run.report.events += 1;
        self.begin(entry, run.report.events == 1).map_err(Error::Write)?;
        let mut is_first = false;
        entry.for_each_item(|item| self.item(item, &mut is_first).map_err(Error::Write))?;
        self.end(entry).map_err(Error::Write)
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.out.flush().map_err(Error::Write)
    }
}

impl Dump<'_> {
    fn begin(&mut self, entry: &Entry<'_>, is_first: bool) -> io::Result<()> {
        self.out.write_all(if is_first { b"[\n{\"n\":" } else { b",\n{\"n\":" })?;
        self.arena.reset();
        json::write_value(&mut self.out, &notation::text_in(&self.arena, entry.name()))
    }

    /// `is_first` says whether the innermost array or struct is still empty.
    fn item(&mut self, item: Item<'_>, is_first: &mut bool) -> io::Result<()> {
        let opens = matches!(item, Item::ArrayStart(..) | Item::StructStart(_));
        let closes = matches!(item, Item::ArrayEnd | Item::StructEnd);
        if !std::mem::replace(is_first, opens) && !closes {
            self.out.write_all(b",")?;
        }
        match item {
            Item::Value(field, _) | Item::StructStart(field) if !is_array(&field) => {
                self.key(&field)?
            }
            Item::ArrayStart(field, _) => self.key(&field)?,
            _ => {}
        }
        match item {
            Item::Value(_, datum) => value(&mut self.out, datum.value()),
            Item::ArrayStart(..) => self.out.write_all(b"["),
            Item::ArrayEnd => self.out.write_all(b"]"),
            Item::StructStart(_) => self.out.write_all(b"{"),
            Item::StructEnd => self.out.write_all(b"}"),
        }
    }

    fn key(&mut self, field: &Field<'_>) -> io::Result<()> {
        let mut key = field.name().full().to_string_lossy();
        if self.field_tags && field.tag() != 0 {
            key = format!("{key};tag={:#X}", field.tag()).into();
        }
        json::write_str(&mut self.out, &key)?;
        self.out.write_all(b":")
    }

    fn end(&mut self, entry: &Entry<'_>) -> io::Result<()> {
        let out = &mut self.out;
        for (name, value) in entry.undescribed_fields(&self.arena) {
            write!(out, ",\"{name}\":")?;
            json::write_value(out, &value)?;
        }
        out.write_all(b",\"meta\":{")?;
        let (meta, mut separator) = (entry.meta(&self.arena), "");
        if let Some(time) =
            entry.timestamp_ns().filter(|_| meta.iter().all(|&(key, _)| key != "time"))
        {
            write!(out, "\"time\":{}.{:09}", time / 1_000_000_000, time % 1_000_000_000)?;
            separator = ",";
        }
        for (key, value) in meta {
            write!(out, "{}\"{key}\":", std::mem::replace(&mut separator, ","))?;
            json::write_value(out, &value)?;
        }
        out.write_all(b"}}")
    }
}

fn value(out: &mut impl Write, value: Value<'_>) -> io::Result<()> {
    match value {
        Value::Unsigned(number) => json::write(out, &number),
        Value::Signed(number) => json::write(out, &number),
        Value::Bool(flag @ (0 | 1)) => json::write(out, &(flag == 1)),
        Value::Pid(number) | Value::Bool(number) => json::write(out, &number),
        Value::Port(number) => json::write(out, &number),
        Value::Hex(number) => write!(out, "\"{number:#X}\""),
        Value::Errno(number) => write!(out, "\"{}({number})\"", notation::errno_name(number)),
        Value::Time(seconds) => json::write_str(out, &notation::time(seconds)),
        Value::F32(number) => out.write_all(notation::float(number).as_bytes()),
        Value::F64(number) => out.write_all(notation::float(number).as_bytes()),
        Value::Bytes([]) => json::write(out, ""),
        Value::Bytes([first, rest @ ..]) => {
            write!(out, "\"{first:02x}")?;
            rest.iter().try_for_each(|byte| write!(out, " {byte:02x}"))?;
            out.write_all(b"\"")
        }
        Value::String(text) => json::write_str(out, &text.to_string_lossy()),
        Value::Uuid(bytes) => write!(out, "\"{}\"", notation::Uuid(bytes)),
        Value::Ip(address) => json::write_str(out, &notation::ip_address(address)),
        _ => out.write_all(b"null"),
    }
}
