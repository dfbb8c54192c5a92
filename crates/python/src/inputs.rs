//! Paths and file objects, as sources.

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tracewire_convert::formats::{Options, name_of};
use tracewire_convert::input::{Found, Listing, Source, display_name};
use tracewire_convert::model::Error;

#[derive(FromPyObject)]
pub(crate) enum Input {
    /// Where it comes from if that is known, and what gives a file object at its start.
    Stream(Option<String>, Py<PyAny>),
    Path(PathBuf),
}

#[expect(clippy::large_enum_variant, reason = "there is only one at a time")]
pub(crate) enum Opened<'a> {
    Source {
        name: String,
        /// Its file, or the directory of each of its CTF traces.
        paths: Vec<PathBuf>,
        source: Source<'a>,
    },
    /// A file of a directory that is left out, and why.
    Skipped(String, String),
}

impl Input {
    /// Gives `take` each trace in it, while that says to go on. Says whether it always did.
    pub(crate) fn open(
        &self,
        options: &Options,
        take: &mut dyn FnMut(Opened<'_>) -> Result<bool, Error>,
    ) -> Result<bool, Error> {
        let at = |path: &Path, source| Opened::Source {
            name: display_name(path),
            paths: vec![path.to_owned()],
            source,
        };
        match self {
            Self::Stream(location, open) => {
                let file = Python::attach(|py| open.call0(py))
                    .map_err(|error| Error::Read(error.into()))?;
                let (source, name) = (
                    Source::new(FileObject(file)),
                    location.clone().unwrap_or("<stream>".to_owned()),
                );
                let source = if location.is_some() {
                    source.located_at(&name)
                } else {
                    source.with_name(&name)
                };
                take(Opened::Source { name, paths: Vec::new(), source })
            }
            Self::Path(path) if !path.is_dir() => {
                take(at(path, Source::open(path).map_err(|error| of_file(path, error))?))
            }
            Self::Path(directory) => {
                let mut listing = Listing::once(directory);
                for found in listing.open_all(options.max_input_len, options.recover, name_of) {
                    let opened = match found {
                        Found::Trace(file) => at(file.path(), file.source()),
                        Found::Tree(tree) => Opened::Source {
                            name: display_name(directory),
                            paths: tree.directories().map(Path::to_owned).collect(),
                            source: tree.source(),
                        },
                        Found::Skipped(path, why) => {
                            Opened::Skipped(display_name(&path), why.to_string())
                        }
                        // Reading it gives the fault again, with its offset.
                        Found::Unreadable(path, Error::Input(_)) => at(&path, Source::open(&path)?),
                        Found::Unreadable(path, error) => return Err(of_file(&path, error)),
                    };
                    if !take(opened)? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }
}

fn of_file(path: &Path, error: Error) -> Error {
    match error {
        Error::Read(error) => {
            Error::Read(io::Error::new(error.kind(), format!("{}: {error}", display_name(path))))
        }
        error => error,
    }
}

/// It holds the GIL only during each read.
struct FileObject(Py<PyAny>);

impl Read for FileObject {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let read = Python::attach(|py| {
            Ok::<PyBackedBytes, PyErr>(self.0.call_method1(py, "read", (room.len(),))?.extract(py)?)
        });
        let bytes = read?;
        let room = room
            .get_mut(..bytes.len())
            .ok_or_else(|| io::Error::other("read() gave more than was asked for"))?;
        room.copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}
