//! Runs a reader of batches in a process of its own, which a hostile file can harm in place of this one.
//!
//! The request goes to its standard input. It answers with a line of JSON for each item, and an
//! Arrow stream behind that of a batch.

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{self, Command, Stdio};

use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracewire::Limits;

use super::batches::{Emit, Item};
use crate::model::columns::from_arrow;
use crate::model::{Error, Status};

const ARGUMENT: &str = "--serve-batches";
/// The faults that a reader can have.
const FAULTS: [(&str, Status); 8] = [
    ("bad_hdf5", Status::Malformed),
    ("bad_index", Status::Malformed),
    ("frame_too_large", Status::Limit),
    ("input_too_large", Status::Limit),
    ("row_too_large", Status::Limit),
    ("storage_full", Status::Limit),
    ("too_deep", Status::Limit),
    ("truncated", Status::Truncated),
];

#[derive(Serialize, Deserialize)]
enum Answer {
    Item(Item),
    Done,
    Fault { name: String, message: String, has_cure: bool },
    Usage(String),
    CannotRead(String),
    CannotWrite(String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Caps {
    memory: u64,
    /// CPU time from one item to the next.
    seconds: u64,
}

/// Has a copy of this program [`serve`] the `request` for the file at `path`.
pub(super) fn call(
    path: &Path,
    request: &impl Serialize,
    limits: Limits,
    emit: Emit<'_>,
) -> Result<(), Error> {
    // Undoing a chunk's filters takes several copies of it.
    let chunks = (limits.max_frame_len() as u64).saturating_mul(4);
    let memory = chunks.saturating_add(limits.max_storage() as u64).saturating_add(64 << 20);
    let seconds = 5 + (memory.saturating_add(path.metadata().map_err(Error::Read)?.len()) >> 27);
    let start = || {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(ARGUMENT).arg(path);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
    };
    let mut child = start().map_err(|error| {
        Error::Read(io::Error::other(format!("its reader did not start: {error}")))
    })?;
    let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
    // The two processes work side by side only if the pipe holds much of a batch.
    #[cfg(target_os = "linux")]
    let _ = rustix::pipe::fcntl_setpipe_size(&output, 1 << 20);
    // If this fails, so does the first answer.
    let _ = serde_json::to_writer(BufWriter::new(input), &(Caps { memory, seconds }, request));
    let outcome = relay(&mut BufReader::new(output), emit);
    let status = child.kill().and_then(|()| child.wait()).map_err(Error::Read)?;
    outcome.unwrap_or_else(|| {
        let message = format!(
            "its reader crashed, or passed its cap on memory or time ({status}); if the file is \
             sound, raise --max-storage or lower --window"
        );
        Err(Error::input(Status::Malformed, "reader_stopped", message))
    })
}

/// There is no outcome if the answers break off.
fn relay(output: &mut impl BufRead, emit: Emit<'_>) -> Option<Result<(), Error>> {
    loop {
        let error = match serde_json::from_str(&output.lines().next()?.ok()?).ok()? {
            Answer::Item(mut item) => {
                if let Item::Batch(_, batch) | Item::Column(batch) = &mut item {
                    *batch = StreamReader::try_new(&mut *output, None).ok()?.last()?.ok()?;
                }
                let Err(error) = emit(item) else { continue };
                error
            }
            Answer::Done => return Some(Ok(())),
            Answer::Fault { name, message, has_cure } => {
                let (name, status) = FAULTS.into_iter().find(|fault| fault.0 == name)?;
                let error = Error::input(status, name, message);
                if has_cure { error.cured() } else { error }
            }
            Answer::Usage(message) => Error::Usage(message),
            Answer::CannotRead(why) => Error::Read(io::Error::other(why)),
            Answer::CannotWrite(why) => Error::Write(io::Error::other(why)),
        };
        return Some(Err(error));
    }
}

type Read<R> = fn(&Path, &R, Emit<'_>) -> Result<(), Error>;

/// If [`call`] started this process, answers with the items of `read`, and exits.
pub(super) fn serve<R: DeserializeOwned>(read: Read<R>) {
    let mut arguments = std::env::args_os().skip(1);
    if let Some(path) = arguments.next().filter(|it| it == ARGUMENT).and(arguments.next()) {
        process::exit(answer(path.as_ref(), read).is_err().into());
    }
}

fn answer<R: DeserializeOwned>(path: &Path, read: Read<R>) -> io::Result<()> {
    let (caps, request): (Caps, R) = serde_json::from_reader(io::stdin().lock())?;
    let out = io::stdout();
    // Standard output would search every batch for the ends of lines.
    #[cfg(unix)]
    let out = std::fs::File::from(std::os::fd::AsFd::as_fd(&out).try_clone_to_owned()?);
    let mut out = BufWriter::new(out);
    caps.set(false)?;
    let outcome = read(path, &request, &mut |item| {
        caps.set(true).and_then(|()| send(&Answer::Item(item), &mut out)).map_err(Error::Write)
    });
    let last = match outcome {
        Ok(()) => Answer::Done,
        Err(Error::Input(fault)) => {
            let (name, has_cure) = (fault.name().to_owned(), fault.has_cure());
            Answer::Fault { name, message: fault.to_string(), has_cure }
        }
        Err(Error::Read(error)) => Answer::CannotRead(error.to_string()),
        Err(Error::Write(error)) => Answer::CannotWrite(error.to_string()),
        Err(error) => Answer::Usage(error.to_string()),
    };
    send(&last, &mut out)
}

fn send(answer: &Answer, out: &mut impl Write) -> io::Result<()> {
    serde_json::to_writer(&mut *out, answer)?;
    writeln!(out)?;
    if let Answer::Item(Item::Batch(_, batch) | Item::Column(batch)) = answer {
        let mut writer =
            StreamWriter::try_new(&mut *out, batch.schema_ref()).map_err(from_arrow)?;
        writer.write(batch).and_then(|()| writer.finish()).map_err(from_arrow)?;
    }
    out.flush()
}

impl Caps {
    /// Once the file `is_open`, no other can be opened.
    #[cfg(unix)]
    fn set(self, is_open: bool) -> io::Result<()> {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        use rustix::time::{ClockId, clock_gettime};

        let used = clock_gettime(ClockId::ProcessCPUTime).tv_sec.unsigned_abs();
        let caps = [
            (Resource::Core, 0),
            (Resource::Data, self.memory),
            (Resource::Cpu, used + self.seconds),
        ];
        for (resource, cap) in caps.into_iter().chain(is_open.then_some((Resource::Nofile, 0))) {
            let maximum = getrlimit(resource).maximum;
            let current = Some(cap.min(maximum.unwrap_or(i64::MAX.unsigned_abs())));
            setrlimit(resource, Rlimit { current, maximum })?;
        }
        Ok(())
    }

    #[cfg(not(unix))]
    fn set(self, _is_open: bool) -> io::Result<()> {
        Ok(())
    }
}
