//! `tracewire check`

use tracewire_convert::formats::Report;
use tracewire_convert::model::{Error, Status, printable};

use crate::args;
use crate::job::Job;
use crate::outcome::Exit;
use crate::text::{self, counted};

pub(crate) fn check(args: &args::Check) -> Exit {
    let everything = args::Selection::default();
    let mut job = Job::new(&args.inputs.files, &everything, &args.reading).with_progress();
    job.outcome.is_strict = true;
    job.for_each_input(|reader, source| {
        let report = reader.read(source, &mut ());
        // A file that could not be read gets no verdict.
        if report.error.as_ref().is_none_or(|error| error.fault().is_some()) {
            job.outcome.print(verdict(&report, &job.outcome.name(), args.json));
        }
        report
    });
    job.outcome.exit()
}

pub(super) fn verdict(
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
    text::json(&serde_json::json!({
        "status": status, "error": error, "offset": offset, "events": events, "warnings": warnings, "file": name,
    }))
}
