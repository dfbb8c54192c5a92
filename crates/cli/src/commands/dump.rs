//! `tracewire dump`

use std::io;

use tracewire_convert::Filter;

use crate::args;
use crate::outcome::{Exit, Outcome};

pub(crate) fn dump(args: &args::Dump) -> Exit {
    let outcome = Outcome::new(args.reading.strict);
    let mut options = args.reading.options(Filter::default());
    options.field_tags = args.field_tags;
    let mut reader = outcome.reader(options);
    outcome.begin(&args.file);
    let error = outcome
        .open(&args.file)
        .map_or_else(Some, |input| reader.dump(input, &mut io::stdout().lock()).error);
    outcome.end(error.as_ref());
    outcome.exit()
}
