//! Names from an input, made fit for files; and the names of our own columns.

use twox_hash::XxHash64;

use crate::model::columns::TIMESTAMP;

pub(super) const WALL_TIME: &str = "wall_time_ns";
pub(super) const TRACE_FILE: &str = "trace_file";
pub(super) const UNSIGNED_TIMESTAMP: &str = "unsigned_timestamp_ns";
pub(super) const OWN_COLUMNS: [&str; 4] = [TIMESTAMP, WALL_TIME, TRACE_FILE, UNSIGNED_TIMESTAMP];

/// The key in a table's metadata of its true name, if it is not of events.
pub(super) const TABLE_KEY: &str = "tracewire.table";
/// The key in a table's metadata of its event type's true name.
pub(super) const EVENT_KEY: &str = "tracewire.event";
/// The key in a column's metadata that says that its text is JSON.
pub(super) const ENCODING_KEY: &str = "tracewire.encoding";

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
