//! Names from an input, made fit for files and columns.

use std::collections::{HashMap, HashSet};

use arrow_schema::Field;
use twox_hash::XxHash64;

pub(crate) const TIMESTAMP: &str = "timestamp_ns";
pub(super) const WALL_TIME: &str = "wall_time_ns";
pub(super) const TRACE_FILE: &str = "trace_file";
pub(super) const OWN_COLUMNS: [&str; 3] = [TIMESTAMP, WALL_TIME, TRACE_FILE];

/// The key in a table's metadata of its event type's true name.
pub(super) const EVENT_KEY: &str = "tracewire.event";

const LONGEST_STEM: usize = 100;

/// A file name for a table. It depends on `name` alone, so that runs agree on it: a name that had
/// to be changed ends in its hash.
pub(crate) fn file_stem(name: &str) -> String {
    let last = name.chars().count().saturating_sub(1);
    let plain = |(position, c): (usize, char)| match c {
        _ if c.is_ascii_alphanumeric() => c,
        '-' | '_' | '.' if position > 0 && position < last => c,
        _ if position == 0 => 'x',
        _ => '_',
    };
    let stem: String = name.chars().enumerate().take(LONGEST_STEM).map(plain).collect();
    if stem == name && !name.is_empty() && !is_device(name) {
        return stem;
    }
    let stem = if stem.is_empty() { "x".to_owned() } else { stem.replace('.', "_") };
    format!("{stem}-{:08x}", XxHash64::oneshot(0, name.as_bytes()) >> 32)
}

/// Windows takes these for devices, whatever follows a dot.
fn is_device(name: &str) -> bool {
    let base = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    matches!(
        base.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

/// Adds metadata from an input, which must not speak for Arrow, Parquet or us: a key such as
/// `ARROW:extension:name` would change the column's type.
pub(crate) fn annotate(field: &mut Field, key: &str, value: &str) {
    let is_reserved =
        ["ARROW:", "PARQUET:", "tracewire."].iter().any(|prefix| key.starts_with(prefix));
    let prefix = if is_reserved { "tracewire.annotation." } else { "" };
    field.metadata_mut().insert(format!("{prefix}{key}"), value.to_owned());
}

/// Our own metadata, in the form that Arrow takes.
pub(crate) fn metadata<const N: usize>(entries: [(&str, &str); N]) -> HashMap<String, String> {
    entries.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

/// Hands out names that differ in more than case, which SQL engines and some file systems ignore.
#[derive(Debug, Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    /// The last number tried after each name, so that many repeats take linear time.
    numbers: HashMap<String, usize>,
}

impl Names {
    /// Takes `name`, unless it is taken.
    pub(crate) fn take(&mut self, name: &str) -> bool {
        !name.is_empty() && self.taken.insert(name.to_lowercase())
    }

    /// Takes the first of `name_2`, `name_3` and so on that is free.
    pub(crate) fn take_numbered(&mut self, name: &str) -> String {
        loop {
            let number = self.numbers.entry(name.to_lowercase()).or_insert(1);
            *number += 1;
            let numbered = format!("{name}_{number}");
            if self.take(&numbered) {
                return numbered;
            }
        }
    }

    /// Numbers the fields whose names are taken, and keeps their true names in their metadata.
    /// A field that can keep its name is never displaced by one that cannot.
    pub(crate) fn make_unique(mut self, fields: &mut [Field]) {
        let clashing: Vec<_> = fields
            .iter_mut()
            .filter_map(|field| (!self.take(field.name())).then_some(field))
            .collect();
        for field in clashing {
            let name = field.name().clone();
            field.set_name(self.take_numbered(&name));
            field.metadata_mut().insert("tracewire.field".into(), name);
        }
    }
}
