//! Text for people, and JSON for programs.

use std::path::Path;

use tracewire_convert::Value;
use tracewire_convert::input::display_name;

/// Escapes whatever a terminal would not show as itself. Quotes and backslashes stay as they are,
/// which `str::escape_debug` does not allow.
pub(crate) fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut printable, c| {
        match c {
            '"' | '\'' | '\\' => printable.push(c),
            _ => printable.extend(c.escape_debug()),
        }
        printable
    })
}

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

/// It displays as JSON.
pub(crate) fn object<'a>(members: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Value<'a> {
    Value::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
}
