//! `tracewire shrink`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fs, io, slice};

use tracewire::dial9::generate;
use tracewire_convert::formats::Report;
use tracewire_convert::model::Error;
use wait_timeout::ChildExt;

use super::Common;
use crate::outcome::Exit;
use crate::output::Draft;
use crate::text::counted;

#[derive(Debug, clap::Args)]
pub(crate) struct Shrink {
    /// A dial9 trace, sound or damaged. Any other file shrinks by its bytes
    trace: PathBuf,
    /// How long the command may run before it counts as having failed
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "10s")]
    timeout: Duration,
    #[command(flatten)]
    common: Common,
    /// It is given a file, never compressed, as its last argument, and exits with 0 if that will do
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub(crate) fn shrink(args: &Shrink) -> Exit {
    args.common.write(slice::from_ref(&args.trace), None, |job| {
        let Some(input) = args.common.read(job, |_, _| Report::default()) else { return Ok(None) };
        let directory = Draft::new(&std::env::temp_dir())?;
        let run = |bytes: &[u8]| {
            args.run(&directory.path().join("trace.bin"), bytes).map_err(|error| {
                Error::Usage(format!("cannot run {}: {error}", args.command[0].display()))
            })
        };
        let refusal = match run(&input)? {
            Some(status) if status.success() => None,
            Some(status) => Some(format!("fails on the whole input, with {status}; it must exit with 0 for what is to be kept")),
            None => Some("takes too long on the whole input; --timeout gives it longer".to_owned()),
        };
        if let Some(refusal) = refusal {
            return Err(Error::Usage(format!("not written, as the command {refusal}")));
        }

        let (mut runs, mut timeouts, mut failure) = (1, 0, None);
        let smallest = generate::shrink(&input, |candidate| {
            if failure.is_some() {
                return false;
            }
            let status = run(candidate).map_err(|error| failure = Some(error));
            runs += 1;
            timeouts += u64::from(status == Ok(None));
            status.is_ok_and(|status| status.is_some_and(|status| status.success()))
        });
        failure.map_or(Ok(()), Err)?;
        let [before, after] = [&input, &smallest].map(|bytes| counted(bytes.len() as u64, "byte", "bytes"));
        let late = if timeouts > 0 { format!(", of which {timeouts} timed out") } else { String::new() };
        job.outcome.begin_output();
        job.outcome.say("note", &format_args!("{before} became {after} in {}{late}", counted(runs, "run", "runs")));
        Ok(Some(smallest))
    })
}

impl Shrink {
    /// How the command ends on these bytes, unless it has to be stopped.
    fn run(&self, file: &Path, bytes: &[u8]) -> io::Result<Option<ExitStatus>> {
        fs::write(file, bytes)?;
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).arg(file);
        let mut child =
            command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let status = child.wait_timeout(self.timeout)?;
        if status.is_none() {
            child.kill()?;
            child.wait()?;
        }
        Ok(status)
    }
}
