//! `--since` and `--until`.

use std::str::FromStr;

/// One end of a time window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    /// Nanoseconds on the trace's clock.
    At(u64),
    /// Nanoseconds after the earliest event.
    After(u64),
}

impl Moment {
    pub(crate) fn is_relative(self) -> bool {
        matches!(self, Self::After(_))
    }

    pub(crate) fn timestamp_ns(self, earliest_ns: u64) -> u64 {
        match self {
            Self::At(timestamp) => timestamp,
            Self::After(elapsed) => earliest_ns.saturating_add(elapsed),
        }
    }
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some(duration) = text.strip_prefix('+') else {
            let expected = "expected a timestamp in nanoseconds, or a duration such as +1.5s";
            return text.parse().map(Self::At).map_err(|_| expected.to_owned());
        };
        let duration = humantime::parse_duration(duration).map_err(|error| error.to_string())?;
        Ok(Self::After(duration.as_nanos().try_into().unwrap_or(u64::MAX)))
    }
}
