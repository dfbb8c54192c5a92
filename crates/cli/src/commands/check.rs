//! `tracewire check`

use tracewire_convert::{Consumer, Error, Event, EventType, Filter, Interest, Report, Status};

use crate::outcome::{Exit, Outcome};
use crate::{args, files};

/// The reader does all the checking and counting.
struct Nobody;

impl Consumer for Nobody {
    fn interest(&mut self, _: &EventType) -> Interest {
        Interest::Nothing
    }

    fn event(&mut self, _: &Event<'_>) -> Result<(), Error> {
        Ok(())
    }
}

pub(crate) fn check(args: &args::Check) -> Exit {
    let mut outcome = Outcome::new(true);
    outcome.show_progress();
    outcome.start_pass("checking", || files::len(&args.file));
    let mut reader = outcome.reader(args.reading.options(Filter::default()));
    outcome.begin(&args.file);
    let report = outcome.open(&args.file).map(|input| reader.read(input, &mut Nobody));
    outcome.progress().finish_and_clear();
    match report {
        Ok(report) => {
            outcome.end(report.error.as_ref());
            // A file that could not be read gets no verdict.
            if outcome.exit() != Exit::Trouble {
                outcome.print(verdict(&report, &outcome.name(), args.json));
            }
        }
        Err(error) => outcome.fail(&error),
    }
    outcome.exit()
}

fn verdict(
    Report { events, warnings, offset, error, .. }: &Report,
    name: &str,
    json: bool,
) -> String {
    let fault = error.as_ref().and_then(Error::fault);
    let status = fault.map_or("ok", |fault| fault.status().name());
    if !json {
        return format!("{name}: {status}: {events} events in {offset} bytes, {warnings} warnings");
    }
    let error = fault.filter(|fault| fault.status() != Status::Truncated).map(|fault| fault.name());
    serde_json::json!({"status": status, "error": error, "offset": offset, "events": events, "warnings": warnings}).to_string()
}
