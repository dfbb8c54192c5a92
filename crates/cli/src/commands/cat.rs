//! `tracewire cat`

use std::io;

use tracewire_convert::JsonLines;

use crate::outcome::{Exit, Outcome};
use crate::{args, files};

pub(crate) fn cat(args: &args::Cat) -> Exit {
    let outcome = Outcome::new(args.reading.strict);
    let mut reader = outcome.reader(args.reading.options(args.selection.filter()));
    let mut lines = JsonLines::new(io::stdout().lock());
    outcome
        .for_each_file(&args.inputs.files, |path| Ok(reader.read(files::open(path)?, &mut lines)));
    outcome.exit()
}
