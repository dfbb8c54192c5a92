//! Works out what the ends of a window come to on each origin's clock.

use std::str::FromStr;
use std::sync::Arc;

use chrono::DateTime;

use super::origins::{OriginFacts, Origins};
use crate::model::{Bound, Budget, Error, InputKey, Map, Selection, Window, Windows};

/// One end of a time window as a user gives it, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// On each origin's own clock.
    Trace(u64),
    /// Since 1970.
    Wall(i128),
    /// After the earliest event.
    AfterStart(u64),
    /// Before the latest event.
    BeforeEnd(u64),
}

/// It parses from a timestamp, a date in RFC 3339, or a duration after `+` or `-`.
impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "expected a timestamp in nanoseconds, a date such as 2026-08-14T19:37:01Z, or \
    a duration such as +1.5s or -1s";

        let nanoseconds = |duration| match humantime::parse_duration(duration) {
            Ok(duration) => Ok(duration.as_nanos().try_into().unwrap_or(u64::MAX)),
            Err(error) => Err(format!("{error}; {FORMS}")),
        };
        match (text.split_at_checked(1), DateTime::parse_from_rfc3339(text)) {
            (Some(("+", duration)), _) => nanoseconds(duration).map(Self::AfterStart),
            (Some(("-", duration)), _) => nanoseconds(duration).map(Self::BeforeEnd),
            (_, Ok(date)) => Ok(Self::Wall(
                i128::from(date.timestamp()) * 1_000_000_000
                    + i128::from(date.timestamp_subsec_nanos()),
            )),
            _ => text.parse().map(Self::Trace).map_err(|_| FORMS.to_owned()),
        }
    }
}

impl Moment {
    /// The bound that it is, unless that depends on the events.
    #[doc(hidden)]
    pub fn bound(self) -> Option<Bound> {
        match self {
            Self::Trace(time) => Some(Bound::Trace(time)),
            Self::Wall(time) => Some(Bound::Wall(time)),
            Self::AfterStart(_) | Self::BeforeEnd(_) => None,
        }
    }

    /// The time that it is among events that run from `first` to `last`.
    fn among(self, first: i128, last: i128) -> i128 {
        match self {
            Self::Trace(time) => time.into(),
            Self::Wall(time) => time,
            Self::AfterStart(elapsed) => first + i128::from(elapsed),
            Self::BeforeEnd(left) => last - i128::from(left),
        }
    }
}

/// Gives `selection` the window from `since` to `until`, for a second pass over the inputs that had
/// these `origins`. Returns what had to be assumed.
pub(crate) fn select(
    selection: &mut Selection,
    [since, until]: [Option<Moment>; 2],
    origins: &Origins,
    budget: &Budget,
) -> Result<Vec<String>, Error> {
    let is_wall = origins.share_the_wall_clock();
    let (first, last) = origins.span().map_or((0, 0), |span| span.into_inner());
    let bound = |moment: Moment| match moment.among(first, last) {
        time if is_wall => moment.bound().unwrap_or(Bound::Wall(time)),
        time => moment.bound().unwrap_or(Bound::Trace(time.clamp(0, u64::MAX.into()) as u64)),
    };
    (selection.since, selection.until) = (since.map(bound), until.map(bound));

    let window = |origin: &OriginFacts| {
        let place = |moment: Moment, is_start: bool| match (bound(moment), moment) {
            (Bound::Trace(_), _) => Some(moment.among(first, last)),
            (Bound::Wall(time), _) if origin.has_clock() && is_start => {
                origin.clock.first_from(time)
            }
            (Bound::Wall(time), _) if origin.has_clock() => origin.clock.last_until(time),
            (_, Moment::Wall(_)) => None,
            // As in a timeline, it is taken to begin when the others do.
            (Bound::Wall(time), _) => {
                Some(time - first + i128::from(*origin.span.as_ref()?.start()))
            }
        };
        match (since.map(|since| place(since, true)), until.map(|until| place(until, false))) {
            (Some(None), _) | (_, Some(None)) => Window::EMPTY,
            (since, until) => Window::new(since.flatten(), until.flatten()),
        }
    };
    let by_origin = Vec::from_iter(origins.origins.iter().map(window));
    let (mut by_input, mut charge) =
        (Map::<InputKey, Vec<_>>::default(), budget.charge("the windows of the inputs"));
    for facts in &origins.segments {
        charge.add_item::<Window>(0)?;
        by_input.entry(facts.input.clone()).or_default().push(by_origin[facts.segment.origin]);
    }
    selection.windows = Some(Arc::new(Windows { by_input, _charge: charge }));

    let (lacking, all) = origins.count_unanchored();
    if lacking == 0 || ![since, until].iter().any(|moment| matches!(moment, Some(Moment::Wall(_))))
    {
        return Ok(origins.unanchored_warning().into_iter().collect());
    }
    if lacking == all {
        let message = "the input has no clock anchor to place a date by; give a timestamp, or a time such as +1.5s";
        return Err(Error::Usage(message.to_owned()));
    }
    Ok(vec![format!(
        "{lacking} of the {all} processes have no clock anchor to place a date by, and are left out"
    )])
}
