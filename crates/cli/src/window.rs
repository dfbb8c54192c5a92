//! `--since` and `--until`.

use chrono::DateTime;
use tracewire_convert::analysis::Moment;

const FORMS: &str = "expected a timestamp in nanoseconds, a date such as 2026-08-14T19:37:01Z, or \
    a duration such as +1.5s or -1s";

pub(crate) fn moment(text: &str) -> Result<Moment, String> {
    let nanoseconds = |duration| match humantime::parse_duration(duration) {
        Ok(duration) => Ok(duration.as_nanos().try_into().unwrap_or(u64::MAX)),
        Err(error) => Err(format!("{error}; {FORMS}")),
    };
    match (text.split_at_checked(1), DateTime::parse_from_rfc3339(text)) {
        (Some(("+", duration)), _) => nanoseconds(duration).map(Moment::AfterStart),
        (Some(("-", duration)), _) => nanoseconds(duration).map(Moment::BeforeEnd),
        (_, Ok(date)) => Ok(Moment::Wall(
            i128::from(date.timestamp()) * 1_000_000_000
                + i128::from(date.timestamp_subsec_nanos()),
        )),
        _ => text.parse().map(Moment::Trace).map_err(|_| FORMS.to_owned()),
    }
}
