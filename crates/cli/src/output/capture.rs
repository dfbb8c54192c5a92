//! The output of `record`. What a device has sent cannot be had again, so it is no draft: each byte
//! goes to its place as it comes, and stays there however the run ends.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use tracewire::link::has_packet;
use tracewire_convert::input::Source;
use tracewire_convert::model::Error;

use super::{EXISTS, compress, file, usage};

/// How much may come before the first event, when there is a capture to replace.
const MAX_HELD: usize = 16 << 20;
const OPENING_LEN: u64 = 64 << 10;

/// Has `record` write to `path`. A capture that is there is replaced only once `has_events` is set.
pub(crate) fn write(
    path: &Path,
    force: bool,
    has_events: &Cell<bool>,
    record: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let compression = compress::named_by(path)?;
    let through = |out: &mut dyn Write| compress::through(compression, out, |out| Ok(record(out)))?;
    if let Some(mut stream) = file::stream(path)? {
        return through(&mut stream);
    }
    if path.symlink_metadata().is_err() {
        let mut file = File::create_new(path).map_err(Error::Write)?;
        let outcome = through(&mut file);
        if opening_of(path).is_some_and(|opening| opening.is_empty()) {
            _ = std::fs::remove_file(path);
        }
        return outcome.and(file.sync_data().map_err(Error::Write));
    }
    if !opening_of(path).is_some_and(|opening| opening.is_empty() || has_packet(&opening)) {
        return Err(usage(
            "this exists already, and is not a capture; remove it, or choose another name",
        ));
    }
    if !force {
        return Err(usage(EXISTS));
    }
    let file = File::options().write(true).open(path).map_err(Error::Write)?;
    let mut replacement = Replacement { file, held: Some(Vec::new()), has_events };
    let outcome = through(&mut replacement);
    outcome
        .and(replacement.flush().and_then(|()| replacement.file.sync_data()).map_err(Error::Write))
}

/// Its first bytes, decompressed. There are none if not one can be read.
fn opening_of(path: &Path) -> Option<Vec<u8>> {
    let mut opening = Vec::new();
    let end = Source::open(path).ok()?.decompressed().take(OPENING_LEN).read_to_end(&mut opening);
    (end.is_ok() || !opening.is_empty()).then_some(opening)
}

/// Leaves a file as it is until there are events to put in its place.
struct Replacement<'a> {
    file: File,
    held: Option<Vec<u8>>,
    has_events: &'a Cell<bool>,
}

impl Write for Replacement<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(held) if held.len() > MAX_HELD && !self.has_events.get() => {
                Err(io::Error::other("no event has come in 16 MiB, so the file is left as it was"))
            }
            Some(held) => held.write(bytes),
            None => self.file.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        let Some(held) = self.held.take_if(|_| self.has_events.get()) else { return Ok(()) };
        self.file.set_len(0)?;
        self.file.write_all(&held)
    }
}
