//! `tracewire completions` and `tracewire man`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use tracewire_convert::model::Error;

use crate::args::{self, Cli};
use crate::outcome::{Exit, Outcome};

pub(crate) fn completions(args: &args::Completions) -> Exit {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tracewire", &mut script);
    conclude(&Outcome::new(false), io::stdout().write_all(&script))
}

pub(crate) fn man(args: &args::Man) -> Exit {
    let outcome = Outcome::new(false);
    let mut main = Cli::command().disable_help_subcommand(true).after_help(None);
    main.build();
    let Some(directory) = &args.directory else {
        return conclude(&outcome, write_page(&main, &mut io::stdout()));
    };
    let path_of = |command: &Command| directory.join(Man::new(command.clone()).get_filename());
    let commands = || main.get_subcommands().chain([&main]);
    if let Some(taken) = commands().map(path_of).find(|path| !is_free_for_page(path)) {
        outcome.begin(&taken);
        let message = "this exists already, and is not a page that tracewire wrote; remove it, or \
            choose another directory";
        outcome.fail(&Error::Usage(message.to_owned()));
        return outcome.exit();
    }
    outcome.set_output(directory);
    let written = fs::create_dir_all(directory).and_then(|()| {
        commands().try_for_each(|command| write_page(command, &mut File::create(path_of(command))?))
    });
    conclude(&outcome, written)
}

/// Whether `path` holds nothing, or a page of any of our releases.
fn is_free_for_page(path: &Path) -> bool {
    let is_ours = |page: String| page.is_empty() || page.contains("\n.TH tracewire");
    !path.exists() || path.is_file() && fs::read_to_string(path).is_ok_and(is_ours)
}

fn write_page(command: &Command, out: &mut dyn Write) -> io::Result<()> {
    Man::new(command.clone()).render(out)?;
    let examples = command.has_subcommands().then_some(("EXAMPLES", args::EXAMPLES));
    examples.into_iter().chain([("EXIT STATUS", args::EXIT_STATUS)]).try_for_each(
        |(title, text)| {
            // Unless escaped, these become typographic, and cannot be pasted.
            let text = text.replace('-', r"\-").replace('\'', r"\(aq");
            writeln!(out, ".SH {title}\n.nf\n{text}\n.fi")
        },
    )
}

fn conclude(outcome: &Outcome, written: io::Result<()>) -> Exit {
    if let Err(error) = written {
        outcome.fail(&Error::Write(error));
    }
    outcome.exit()
}
