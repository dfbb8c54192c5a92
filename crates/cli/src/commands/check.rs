//! `tracewire check`

use tracewire_convert::{Consumer, Error, Event, EventType, Filter, Interest, Report, Status};

use crate::outcome::{Exit, Outcome};
use crate::progress::Progress;
use crate::text::{counted, object, printable};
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
    outcome.progress = Progress::shown();
    outcome.progress.start_pass("checking", || files::len(&args.file));
    let mut reader = outcome.reader(args.reading.options(Filter::default()));
    outcome.begin(&args.file);
    let report = outcome.open(&args.file).map(|input| reader.read(input, &mut Nobody));
    outcome.progress.clear();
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
        let (events, bytes) =
            (counted(*events, "event", "events"), counted(*offset, "byte", "bytes"));
        let warnings = counted(*warnings, "warning", "warnings");
        let read = if fault.is_some() { "the first " } else { "" };
        return format!("{}: {status}: {events} in {read}{bytes}, {warnings}", printable(name));
    }
    let error = fault.filter(|fault| fault.status() != Status::Truncated).map(|fault| fault.name());
    let numbers = [("offset", *offset), ("events", *events), ("warnings", *warnings)];
    let words = [("status", status.into()), ("error", error.into())];
    object(words.into_iter().chain(numbers.map(|(key, number)| (key, number.into())))).to_string()
}
