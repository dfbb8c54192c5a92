//! A file that is still being written, as a stream.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use flate2::read::MultiGzDecoder;
use same_file::Handle;

use super::PAUSE;

/// The first bytes of a trace, which tell it from another that takes its name. dial9 has a clock
/// reading among them.
#[derive(Clone, Debug, Default)]
pub(super) struct Opening(Vec<u8>);

impl Opening {
    const LEN: u64 = 4096;

    /// Reads what there is of it, and leaves the file's position as it was.
    pub(super) fn of(mut file: &File) -> io::Result<Self> {
        let position = file.stream_position()?;
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(Self::LEN).read_to_end(&mut bytes)?;
        if bytes.first() == Some(&0x1f) {
            bytes.clear();
            file.rewind()?;
            // Damage is reported when the events are read.
            _ = MultiGzDecoder::new(file).take(Self::LEN).read_to_end(&mut bytes);
        }
        file.seek(SeekFrom::Start(position))?;
        Ok(Self(bytes))
    }

    /// Whether `later` can be the same trace. If so, the longer of the two is kept.
    pub(super) fn is_continued_by(&mut self, later: &Self) -> bool {
        let agrees = self.0.iter().zip(&later.0).all(|(old, new)| old == new);
        if agrees && later.0.len() > self.0.len() {
            self.clone_from(later);
        }
        agrees
    }
}

/// Waits at the end of the file. It ends when the name no longer belongs to this trace.
pub(super) struct Growing {
    file: Handle,
    path: PathBuf,
    pub(super) opening: Opening,
    /// Dropped when all that the file held has been read.
    catching_up: Option<Sender<()>>,
}

impl Growing {
    pub(super) fn new(file: File, path: &Path, catching_up: Sender<()>) -> io::Result<Self> {
        let (opening, file) = (Opening::of(&file)?, Handle::from_file(file)?);
        Ok(Self { file, path: path.to_owned(), opening, catching_up: Some(catching_up) })
    }

    pub(super) fn file(&self) -> &File {
        self.file.as_file()
    }
}

impl Read for Growing {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // This is asked before the read, or a last write could slip in between the two.
            let has_its_name = match Handle::from_path(&self.path) {
                Ok(named) => named == self.file,
                Err(error) if error.kind() == io::ErrorKind::NotFound => false,
                Err(error) => return Err(error),
            };
            let len = self.file().read(buffer)?;
            // And this after it, so that no byte of another trace is passed on.
            if !self.opening.is_continued_by(&Opening::of(self.file.as_file())?) {
                return Ok(0);
            }
            if len > 0 || !has_its_name {
                return Ok(len);
            }
            self.catching_up = None;
            std::thread::sleep(PAUSE);
        }
    }
}
