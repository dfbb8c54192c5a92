//! From the paths on the command line to inputs.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tracewire_convert::Error;
use walkdir::WalkDir;

/// The names that dial9 gives a file as it is written, sealed and compressed.
pub(crate) const STAGES: [&str; 3] = [".bin.active", ".bin", ".bin.gz"];

const SEALED: usize = 1;

/// Whether it stands for standard input or output.
pub(crate) fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Whether it is a standard stream, a pipe or a device.
pub(crate) fn is_pipe(path: &Path) -> bool {
    is_stream(path) || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

/// The size of a regular file.
pub(crate) fn len(path: &Path) -> Option<u64> {
    Some(path.metadata().ok().filter(|found| found.is_file() && !is_stream(path))?.len())
}

pub(crate) fn source(path: &Path) -> Result<Box<dyn Read + Send>, Error> {
    if is_stream(path) {
        Ok(Box::new(io::stdin()))
    } else if path.is_dir() {
        Err(Error::Usage("this is a directory, and the command takes one file".to_owned()))
    } else {
        Ok(Box::new(File::open(path).map_err(Error::Read)?))
    }
}

/// The path itself or, for a directory, the dial9 traces in it and below it.
pub(crate) fn expand(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if is_stream(path) || !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let traces = traces_in(path).map_err(Error::Read)?;
    if traces.is_empty() {
        return Err(Error::Usage(format!(
            "this directory has no dial9 trace: no file in it ends in {}",
            STAGES.join(" or ")
        )));
    }
    Ok(traces)
}

/// The dial9 traces in a directory, in natural order. While dial9 compresses one, the `.gz` file
/// beside it is not whole yet, and is left out.
pub(crate) fn traces_in(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut traces = Vec::new();
    for entry in WalkDir::new(directory) {
        let path = entry?.into_path();
        if let Some((stem, stage)) = split_stage(&path).filter(|_| path.is_file()) {
            traces.push((stem, stage, path));
        }
    }
    traces.sort_by(|a, b| alphanumeric_sort::compare_path(&a.0, &b.0).then(a.1.cmp(&b.1)));
    traces.dedup_by(|later, earlier| later.0 == earlier.0 && earlier.1 == SEALED);
    Ok(traces.into_iter().map(|(.., path)| path).collect())
}

/// A trace's path without its ending, and that ending's place in [`STAGES`].
pub(crate) fn split_stage(path: &Path) -> Option<(PathBuf, usize)> {
    let name = path.file_name()?.as_encoded_bytes();
    let stage = STAGES.iter().position(|ending| name.ends_with(ending.as_bytes()))?;
    let stem = STAGES[stage].matches('.').fold(path.to_owned(), |path, _| path.with_extension(""));
    Some((stem, stage))
}
