//! Text for people, and JSON for programs.

use std::path::Path;

use tracewire_convert::input::display_name;
use tracewire_convert::model::write_json;

/// A path as it was given, or `stream` for `-`.
pub(crate) fn name(path: &Path, stream: &str) -> String {
    if crate::files::is_stream(path) { stream.into() } else { display_name(path) }
}

pub(crate) fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

pub(crate) fn grouped(number: u64) -> String {
    thousands::Separable::separate_with_commas(&number)
}

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    let mut text = Vec::new();
    // Nothing can fail: the keys are text, and the writer is memory.
    _ = write_json(&mut text, value);
    String::from_utf8_lossy(&text).into_owned()
}
