//! `tracewire completions` and `tracewire man`

use std::fs;
use std::io::{self, Write};

use clap::CommandFactory;
use tracewire_convert::Error;

use crate::args::{self, Cli};
use crate::outcome::{Exit, Outcome};

pub(crate) fn completions(args: &args::Completions) -> Exit {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "tracewire", &mut script);
    conclude(&Outcome::new(false), io::stdout().write_all(&script))
}

pub(crate) fn man(args: &args::Man) -> Exit {
    let (outcome, command) = (Outcome::new(false), Cli::command().disable_help_subcommand(true));
    let written = match &args.directory {
        None => clap_mangen::Man::new(command).render(&mut io::stdout()),
        Some(directory) => {
            outcome.set_output(directory);
            fs::create_dir_all(directory)
                .and_then(|()| clap_mangen::generate_to(command, directory))
        }
    };
    conclude(&outcome, written)
}

fn conclude(outcome: &Outcome, written: io::Result<()>) -> Exit {
    if let Err(error) = written {
        outcome.fail(&Error::Write(error));
    }
    outcome.exit()
}
