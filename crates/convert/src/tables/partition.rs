//! One level of a Hive-style dataset.

use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::names::OWN_COLUMNS;
use crate::Error;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A key and a value, parsed from `KEY=VALUE`. It displays as the name of its directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partition {
    pub(super) key: String,
    value: String,
}

impl FromStr for Partition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |reason: &str| Err(Error::Usage(reason.to_owned()));
        let Some((key, value)) = text.split_once('=').filter(|(_, value)| !value.is_empty()) else {
            return refuse("a partition is KEY=VALUE");
        };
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
}

impl fmt::Display for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.key, utf8_percent_encode(&self.value, ESCAPED))
    }
}
