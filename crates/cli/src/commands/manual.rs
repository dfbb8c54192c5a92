//! `tracewire completions` and `tracewire man`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use clap::Command;
use clap_mangen::Man;
use tracewire_convert::model::Error;

use crate::args;
use crate::outcome::{Exit, Outcome};

/// The sections that end the help, and the manual pages.
pub(super) const EXAMPLES: &str = "  tracewire report traces/
  tracewire stats traces/
  tracewire cat trace.0.bin.gz --event 'Poll*' --since +1.5s
  tracewire convert traces/ --to parquet -o tables
  tracewire convert traces/ --to pprof -o cpu.pb.gz
  tracewire convert perf.data --to flamegraph -o cpu.svg
  tracewire record /dev/ttyACM0 --elf firmware.elf -o capture.bin";
pub(super) const EXIT_STATUS: &str =
    "  0  Done. Outside `check`, also after a truncated tail or a soft
     fault, each with a warning
  1  Malformed input, or a limit was reached. Standard output has every
     whole event before that point; a file named by -o is not written
  2  Wrong usage, or a file that cannot be read or written
  3  Truncated input, from `check` or under --strict";

pub(crate) fn completions(args: &args::Completions, mut main: Command) -> Exit {
    // The generator panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut main, "tracewire", &mut script);
    conclude(&Outcome::new(), io::stdout().write_all(&script))
}

pub(crate) fn man(args: &args::Man, main: Command) -> Exit {
    let outcome = Outcome::new();
    let mut main = main.disable_help_subcommand(true).after_help(None);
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
    let (man, usage) = (Man::new(command.clone()), command.clone().render_usage().to_string());
    man.render_title(out)?;
    man.render_name_section(out)?;
    // The library's synopsis lists each option with no value.
    write_verbatim("SYNOPSIS", usage.trim_start_matches("Usage: "), out)?;
    man.render_description_section(out)?;
    man.render_options_section(out)?;
    if command.has_subcommands() {
        man.render_subcommands_section(out)?;
        write_verbatim("EXAMPLES", EXAMPLES, out)?;
    }
    write_verbatim("EXIT STATUS", EXIT_STATUS, out)
}

fn write_verbatim(title: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    // Unless escaped, these become typographic, and cannot be pasted.
    let text = text.replace('-', r"\-").replace('\'', r"\(aq");
    writeln!(out, ".SH {title}\n.nf\n{text}\n.fi")
}

fn conclude(outcome: &Outcome, written: io::Result<()>) -> Exit {
    if let Err(error) = written {
        outcome.fail(&Error::Write(error));
    }
    outcome.exit()
}
