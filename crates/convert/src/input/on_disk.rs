//! An input as a file with a path, for a library that takes nothing else.

use std::io;
use std::path::PathBuf;

use tempfile::{NamedTempFile, TempPath};

use super::{FileId, Input};
use crate::model::Error;

pub(crate) struct OnDisk {
    pub(crate) path: PathBuf,
    pub(crate) len: u64,
    /// Dropping it takes away the path of a file that had to be made.
    pub(crate) copy: Option<TempPath>,
}

impl Input<'_> {
    /// It is copied unless it is a plain file. If it is cut short, only its length tells.
    pub(crate) fn on_disk(&mut self) -> Result<OnDisk, Error> {
        let bytes = self.seekable()?.file;
        self.take_cut().filter(|cut| !cut.is_truncation()).map_or(Ok(()), Err)?;
        let (own, len) = (bytes.metadata().map_err(Error::Read)?, bytes.len());
        let is_same = |path: &PathBuf| {
            let id = |metadata: &std::fs::Metadata| (FileId::of(path, metadata), metadata.len());
            path.metadata().is_ok_and(|found| id(&found) == id(&own))
        };
        if let Some(path) = self.path().and_then(|path| path.canonicalize().ok()).filter(is_same) {
            return Ok(OnDisk { path, len, copy: None });
        }
        let mut copy = NamedTempFile::new().map_err(Error::temporary)?;
        io::copy(&mut bytes.at(0), &mut copy).map_err(Error::temporary)?;
        Ok(OnDisk { path: copy.path().to_owned(), len, copy: Some(copy.into_temp_path()) })
    }
}
