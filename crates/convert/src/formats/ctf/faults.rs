//! A fault in one file does not keep the others from being read.

use crate::formats::Run;
use crate::model::Error;

#[derive(Default)]
pub(super) struct Faults {
    /// The input ends with it. The others are warnings.
    gravest: Option<Error>,
}

impl Faults {
    /// Returns the error if it must stop the whole input, and not only one file.
    pub(super) fn add(&mut self, error: Error, run: &mut Run<'_>) -> Result<(), Error> {
        let is_limit_of_all = error
            .fault()
            .is_some_and(|fault| matches!(fault.name(), "storage_full" | "input_too_large"));
        if is_limit_of_all || matches!(error, Error::Write(_) | Error::Usage(_)) {
            return Err(error);
        }
        let is_gravest = self
            .gravest
            .as_ref()
            .is_none_or(|gravest| gravest.is_truncation() && !error.is_truncation());
        let lesser = if is_gravest { self.gravest.replace(error) } else { Some(error) };
        lesser.into_iter().for_each(|lesser| run.warn(lesser));
        Ok(())
    }

    /// What the input ends with, if its reading has had this `outcome`.
    pub(super) fn conclude(
        self,
        outcome: Result<(), Error>,
        run: &mut Run<'_>,
    ) -> Result<(), Error> {
        let Some(gravest) = self.gravest else { return outcome };
        if outcome.is_ok() {
            return Err(gravest);
        }
        run.warn(gravest);
        outcome
    }
}
