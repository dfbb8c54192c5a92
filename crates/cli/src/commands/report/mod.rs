//! `tracewire report`

mod figures;
mod hints;
mod screen;

use tracewire_convert::Reader;
use tracewire_convert::outputs::report::Reporter;

use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, text};
use hints::Hints;
use screen::Screen;

/// How many of the longest intervals and the heaviest functions the JSON has, unless `--top` says.
const TOP_IN_JSON: usize = 10;

pub(crate) fn report(args: &args::Report) -> Exit {
    let job = Job::new(&args.inputs.files, &args.selection, &args.reading).with_progress();
    let (outcome, top) = (&job.outcome, args.top.unwrap_or(TOP_IN_JSON));
    let mut reporter = Reporter::new(top, &args.symbols.files(), job.options.budget());
    let mut has_events = false;
    let reader = job.read_with(Reader::with_origins, |reader, source| {
        let report = reader.read(source, &mut reporter);
        has_events |= report.events > 0;
        report
    });
    // After damage, all that came before it is still worth a report.
    let is_wanted = outcome.exit() == Exit::Done || has_events && outcome.exit() != Exit::Trouble;
    let Some(reader) = reader.filter(|_| is_wanted) else { return outcome.exit() };
    match reporter.finish(&reader.into_origins()) {
        Ok(findings) => {
            if findings.intervals.is_empty() {
                job.warn_if_none_selected();
            }
            match args.json {
                true => outcome.print(text::json(&findings)),
                false => outcome.print(Screen::new(&findings, Hints::new(args), args.top)),
            }
        }
        Err(error) => outcome.fail(&error),
    }
    outcome.exit()
}
