//! The source of a recording, which is read until it ends or the user stops it.

use std::io::{self, ErrorKind, Read};
use std::net::TcpStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serial2::SerialPort;
use tracewire_convert::input::Source;
use tracewire_convert::model::Error;

use crate::files;

const CHUNK_LEN: usize = 16 << 10;
/// A port cannot be asked to wait, so this many reads may be ahead of a slow disk.
const CHUNKS_AHEAD: usize = 4096;
/// After a signal, a source that is silent for this long has nothing more on its way.
const SILENCE: Duration = Duration::from_millis(100);
/// After a signal, one that goes on is read for this long, to take what its drivers hold.
const GRACE: Duration = Duration::from_millis(500);
/// An emulator or a probe's server that was started just before has this long to listen.
const SERVER_START: Duration = Duration::from_secs(2);

pub(super) struct Port {
    chunks: Receiver<io::Result<Vec<u8>>>,
    is_stopped: Arc<AtomicBool>,
}

impl Port {
    pub(super) fn open(source: &Path, baud: u32) -> Result<Self, Error> {
        let source = connect(source, baud)?;
        let is_stopped = Arc::new(AtomicBool::new(false));
        #[cfg(unix)]
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            // A second signal ends the run at once, in case the output is stuck.
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&is_stopped))
                .and_then(|_| signal_hook::flag::register(signal, Arc::clone(&is_stopped)))
                .map_err(Error::Read)?;
        }
        let (sender, chunks) = mpsc::sync_channel(CHUNKS_AHEAD);
        let read = move || {
            let mut source = match source {
                Opened::Live(port) => port as Box<dyn Read>,
                Opened::Stored(file) => Box::new(file.decompressed()),
            };
            let mut buffer = vec![0; CHUNK_LEN];
            loop {
                let chunk = match source.read(&mut buffer) {
                    Ok(0) => return,
                    // A serial port that is silent times out. A connection that does is at its end next time.
                    Err(error)
                        if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) =>
                    {
                        continue;
                    }
                    outcome => outcome.map(|len| buffer[..len].to_vec()),
                };
                let has_failed = chunk.is_err();
                if sender.send(chunk).is_err() || has_failed {
                    return;
                }
            }
        };
        thread::Builder::new().spawn(read).map_err(Error::Read)?;
        Ok(Self { chunks, is_stopped })
    }

    /// Gives `take` the bytes as they come, and none now and then while the source is silent.
    pub(super) fn for_each_chunk(
        self,
        mut take: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut deadline = None;
        loop {
            if self.is_stopped.load(Ordering::Relaxed) {
                deadline.get_or_insert_with(|| Instant::now() + GRACE);
            }
            let chunk = match self.chunks.recv_timeout(SILENCE) {
                Ok(chunk) => chunk.map_err(|error| error.downcast().unwrap_or_else(Error::Read))?,
                Err(RecvTimeoutError::Timeout) if deadline.is_none() => Vec::new(),
                Err(_) => return Ok(()),
            };
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return self.take_the_rest(chunk, take);
            }
            take(&chunk)?;
        }
    }

    /// Takes what has been read, and ends with the last packet of it that is whole.
    fn take_the_rest(
        self,
        mut bytes: Vec<u8>,
        mut take: impl FnMut(&[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        bytes.extend(self.chunks.try_iter().take(CHUNKS_AHEAD).map_while(Result::ok).flatten());
        // A port gives a few bytes at a time, so the packet that is on its way may have no end yet.
        while !bytes.contains(&0) && bytes.len() < CHUNK_LEN {
            let Ok(Ok(chunk)) = self.chunks.recv_timeout(SILENCE) else { break };
            bytes.extend(chunk);
        }
        take(
            &bytes
                [..bytes.iter().rposition(|&byte| byte == 0).map_or(bytes.len(), |last| last + 1)],
        )
    }
}

enum Opened {
    Live(Box<dyn Read + Send>),
    /// A file or a pipe, which may be compressed.
    Stored(Source<'static>),
}

fn connect(source: &Path, baud: u32) -> Result<Opened, Error> {
    Ok(match source.to_str().and_then(|source| source.strip_prefix("tcp://")) {
        Some(address) => Opened::Live(Box::new(dial(address)?)),
        None if files::is_stream(source) || !is_serial_port(source) => {
            Opened::Stored(files::source(source)?)
        }
        None => Opened::Live(Box::new(SerialPort::open(source, baud).map_err(Error::Read)?)),
    })
}

fn dial(address: &str) -> Result<TcpStream, Error> {
    let deadline = Instant::now() + SERVER_START;
    loop {
        match TcpStream::connect(address) {
            Err(error)
                if error.kind() == ErrorKind::ConnectionRefused && Instant::now() < deadline =>
            {
                thread::sleep(SILENCE)
            }
            outcome => {
                return outcome.map_err(|error| Error::Usage(format!("cannot connect: {error}")));
            }
        }
    }
}

#[cfg(unix)]
fn is_serial_port(path: &Path) -> bool {
    use std::os::unix::fs::FileTypeExt;

    path.metadata().is_ok_and(|found| found.file_type().is_char_device())
}

/// Such as `COM3`.
#[cfg(not(unix))]
fn is_serial_port(path: &Path) -> bool {
    !path.is_file()
}
