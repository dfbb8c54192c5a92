//! Where tables are written, and how they get their final names.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::Hasher;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use arrow_schema::Schema;
use tempfile::TempDir;
use twox_hash::XxHash64;

use super::TableOptions;
use super::file::TableFile;
use super::names::{Names, file_stem};
use crate::Error;

#[derive(Debug)]
pub(crate) struct Directory {
    path: PathBuf,
    pub(crate) options: TableOptions,
    staging: TempDir,
    /// The name of each table begun. Its place here names its file in `staging`.
    tables: Vec<String>,
}

impl Directory {
    pub(super) fn create(path: &Path, options: TableOptions) -> Result<Self, Error> {
        let mut keys = Names::default();
        if let Some(twice) = options.partitions.iter().find(|partition| !keys.take(&partition.key))
        {
            return Err(Error::Usage(format!("the partition key {} is given twice", twice.key)));
        }
        fs::create_dir_all(path).map_err(Error::Write)?;
        // On the same file system as the final names, and hidden from engines that scan it.
        let staging = tempfile::Builder::new()
            .prefix(".tracewire-")
            .tempdir_in(path)
            .map_err(Error::Write)?;
        Ok(Self { path: path.to_owned(), options, staging, tables: Vec::new() })
    }

    pub(crate) fn staging(&self) -> &Path {
        self.staging.path()
    }

    /// The names that no column from the input may have: `own`, and the partitions' keys.
    pub(crate) fn column_names(&self, own: &[&str]) -> Names {
        let keys = self.options.partitions.iter().map(|partition| partition.key.as_str());
        let mut names = Names::default();
        own.iter().copied().chain(keys).for_each(|name| _ = names.take(name));
        names
    }

    /// Adds a table, and returns its number. `name` may be any text.
    pub(crate) fn add(&mut self, name: &str) -> usize {
        self.tables.push(name.to_owned());
        self.tables.len() - 1
    }

    pub(crate) fn create_file(&self, number: usize, schema: Schema) -> io::Result<TableFile> {
        TableFile::create(&self.staged(number), self.options.format, schema)
    }

    /// Runs `job`, and takes back the tables that it began if it fails.
    #[cfg(feature = "hdf5")]
    pub(crate) fn all_or_none<T>(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let before = self.tables.len();
        job(self).inspect_err(|_| {
            (before..self.tables.len()).for_each(|number| _ = fs::remove_file(self.staged(number)));
            self.tables.truncate(before);
        })
    }

    fn staged(&self, number: usize) -> PathBuf {
        self.staging().join(format!("{number}.table"))
    }

    /// Gives the tables their final names, unless one of those is taken.
    pub(super) fn publish(self) -> io::Result<Vec<PathBuf>> {
        let paths: Vec<_> = self.file_names()?.iter().map(|name| self.path.join(name)).collect();
        if let Some(path) = paths.iter().find(|path| path.exists()) {
            return Err(io::Error::new(
                io::ErrorKind::AlreadyExists,
                format!("{} exists", path.display()),
            ));
        }
        for (number, path) in paths.iter().enumerate() {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(self.staged(number), path)?;
        }
        Ok(paths)
    }

    /// Each table's path below the directory.
    fn file_names(&self) -> io::Result<Vec<PathBuf>> {
        let (extension, partitions) = (self.options.format.extension(), &self.options.partitions);
        let mut taken = Names::default();
        let stems: Vec<_> = self.tables.iter().map(|name| file_stem(name)).collect();
        let is_first: Vec<_> = stems.iter().map(|stem| taken.take(stem)).collect();
        let stems = stems.into_iter().zip(is_first);
        if partitions.is_empty() {
            let unique = stems
                .map(|(stem, is_first)| if is_first { stem } else { taken.take_numbered(&stem) });
            return Ok(unique.map(|stem| format!("{stem}.{extension}").into()).collect());
        }
        // Tables of one name share a directory, as they would if separate runs had added them.
        let (run, mut directories) = (self.digest()?, HashMap::new());
        let levels: PathBuf = partitions.iter().map(ToString::to_string).collect();
        let paths = stems.zip(&self.tables).map(|((stem, is_first), name)| {
            let (directory, parts) = directories
                .entry(name)
                .or_insert_with(|| (if is_first { stem } else { taken.take_numbered(&stem) }, 0));
            *parts += 1;
            Path::new(directory).join(&levels).join(format!("{run:016x}-{parts}.{extension}"))
        });
        Ok(paths.collect())
    }

    /// Names a run by what it wrote. So runs never collide, and one that is repeated adds nothing.
    fn digest(&self) -> io::Result<u64> {
        let mut hasher = XxHash64::with_seed(0);
        for number in 0..self.tables.len() {
            let mut table = BufReader::with_capacity(64 << 10, File::open(self.staged(number))?);
            while let bytes @ [_, ..] = table.fill_buf()? {
                let len = bytes.len();
                hasher.write(bytes);
                table.consume(len);
            }
        }
        Ok(hasher.finish())
    }
}
