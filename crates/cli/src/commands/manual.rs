//! `tracewire completions` and `tracewire man`

use std::fs::{self, File};
use std::io::{self, Write};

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
    let written = match &args.directory {
        None => write_page(&main, &mut io::stdout()),
        Some(directory) => {
            outcome.set_output(directory);
            fs::create_dir_all(directory).and_then(|()| {
                main.get_subcommands().chain([&main]).try_for_each(|command| {
                    let name = Man::new(command.clone()).get_filename();
                    write_page(command, &mut File::create(directory.join(name))?)
                })
            })
        }
    };
    conclude(&outcome, written)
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
