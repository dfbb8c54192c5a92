//! The counts of a recording, and its warnings.

use std::cell::Cell;
use std::fmt::{self, Display};

use bytesize::ByteSize;
use tracewire::link::{Found, Gap, Item, Skipped};
use tracewire_convert::model::{Error, Missing};

use crate::outcome::Outcome;
use crate::text::counted;

/// After so many, the counts alone tell of loss.
const WARNINGS_SHOWN: u64 = 20;

pub(super) struct Tally<'a> {
    pub(super) outcome: &'a Outcome,
    has_events: &'a Cell<bool>,
    bytes: u64,
    events: u64,
    missing: u64,
    skipped: u64,
    boots: u64,
    warnings: u64,
}

impl<'a> Tally<'a> {
    /// It sets `has_events` at the first.
    pub(super) fn new(outcome: &'a Outcome, has_events: &'a Cell<bool>) -> Self {
        Self {
            outcome,
            has_events,
            bytes: 0,
            events: 0,
            missing: 0,
            skipped: 0,
            boots: 0,
            warnings: 0,
        }
    }

    pub(super) fn add_bytes(&mut self, len: usize) {
        self.bytes += len as u64;
    }

    pub(super) fn add(&mut self, Found { item, packet }: &Found<'_>) {
        match *item {
            Item::Event(_) => {
                self.events += 1;
                self.has_events.set(true);
            }
            Item::Boot { .. } => {
                self.boots += 1;
                if self.boots > 1 {
                    self.warn(format_args!("at byte {}: the device has restarted", packet.start));
                }
            }
            Item::Gap(Gap { count, cause, .. }) => {
                self.missing = self.missing.saturating_add(count.unwrap_or(0));
                let missing = Missing { count, cause: cause.message() };
                self.warn(format_args!("at byte {}: {missing}", packet.start));
            }
            Item::Skipped(skipped @ Skipped { len, .. }) => {
                self.skipped += len;
                self.warn(skipped);
            }
            _ => {}
        }
    }

    fn warn(&mut self, warning: impl Display) {
        self.warnings += 1;
        match self.warnings {
            ..=WARNINGS_SHOWN => self.outcome.say("warning", &warning),
            count if count == WARNINGS_SHOWN + 1 => {
                self.outcome.say("warning", &"further loss is only counted")
            }
            _ => {}
        }
    }

    pub(super) fn show(&self) {
        self.outcome.progress.show(|| self.to_string());
    }

    /// Says what was recorded, which is an error if it is nothing of a recorder's.
    pub(super) fn conclude(&self) -> Result<(), Error> {
        self.outcome.progress.clear();
        if self.boots == 0 {
            let message = match self.bytes {
                0 => "nothing has come".to_owned(),
                bytes => format!(
                    "no event has come in {}; is the rate right? Remove any file that was written before you try again",
                    counted(bytes, "byte", "bytes")
                ),
            };
            return Err(Error::Usage(message));
        }
        self.outcome.say("recorded", self);
        Ok(())
    }
}

impl Display for Tally<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", counted(self.events, "event", "events"), ByteSize(self.bytes))?;
        write!(f, ", {} missing", crate::text::grouped(self.missing))?;
        write!(f, ", {} skipped", counted(self.skipped, "byte", "bytes"))?;
        write!(f, ", {}", counted(self.boots.saturating_sub(1), "restart", "restarts"))
    }
}
