//! One level of a Hive-style dataset.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::Error;
use crate::outputs::tables::names::OWN_COLUMNS;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A key and a value. It parses from `KEY=VALUE`, and displays as the name of its directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub(crate) key: String,
    value: String,
}

impl Partition {
    /// `key` is a letter, then letters, digits and `_`. `value` is any text but the empty one.
    pub fn new(key: &str, value: &str) -> Result<Self, Error> {
        let refuse = |reason: &str| Err(Error::Usage(reason.to_owned()));
        if value.is_empty() {
            return refuse("a partition needs a value");
        }
        // Engines pass over a directory whose name begins with `_` or `.`.
        if !key.starts_with(|c: char| c.is_ascii_alphabetic())
            || !key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            return refuse("a partition's key is a letter, then letters, digits and _");
        }
        if OWN_COLUMNS.iter().any(|own| own.eq_ignore_ascii_case(key)) {
            return refuse("the tables have a column of that name");
        }
        let partition = Self { key: key.to_owned(), value: value.to_owned() };
        if partition.to_string().len() > 255 {
            return refuse("a partition, once escaped, must fit a file name of 255 bytes");
        }
        Ok(partition)
    }

    /// Whether a reader would take the value for a number, a date, a time or a flag, if all the
    /// key's values were like it.
    pub(super) fn looks_typed(&self) -> bool {
        let text = self.value.trim().trim_start_matches(['+', '-', '.']).to_ascii_lowercase();
        text.starts_with(|c: char| c.is_ascii_digit())
            || ["true", "false", "inf", "infinity", "nan"].contains(&&*text)
    }

    /// The same key with a value that is plainly text. It sorts last, so that no reader takes its schema from there.
    pub(super) fn as_text(&self) -> String {
        format!("{}=~text", self.key)
    }
}

impl FromStr for Partition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let halves = text.split_once('=');
        let (key, value) = halves.ok_or(Error::Usage("a partition is KEY=VALUE".to_owned()))?;
        Self::new(key, value)
    }
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, utf8_percent_encode(&self.value, ESCAPED))
    }
}
