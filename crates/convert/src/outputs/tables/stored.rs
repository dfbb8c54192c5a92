//! Tells the tables that we wrote from all other files.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use parquet::file::metadata::ParquetMetaDataReader;
use walkdir::WalkDir;

use super::file::{FileFormat, VERSION_KEY};
use super::names::{EVENT_KEY, TABLE_KEY, file_stem};

/// What a file in a directory of tables is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Stored {
    /// A table that a run with no partitions wrote, under the name that it gave it.
    Table,
    /// One of the files of a dataset, or a directory that has one.
    Part,
    /// Anything else.
    Other,
}

impl Stored {
    /// Reads as much of the file as tells.
    pub fn of(path: &Path) -> Self {
        if path.is_dir() {
            let is_part = first_table(path).is_some_and(|(file, _)| Self::of(&file) == Self::Part);
            return if is_part { Self::Part } else { Self::Other };
        }
        let Some(metadata) = own_metadata(path) else { return Self::Other };
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        if stem.split_once('-').is_some_and(|(hash, number)| {
            hash.len() == 16 && u64::from_str_radix(hash, 16).is_ok() && is_number(number)
        }) {
            return Self::Part;
        }
        // What a user makes from one of our tables has our metadata too, but another name.
        let has_its_name = metadata.get(EVENT_KEY).or(metadata.get(TABLE_KEY)).is_none_or(|name| {
            let rest = stem.strip_prefix(&file_stem(name));
            rest.is_some_and(|rest| {
                rest.is_empty() || rest.strip_prefix('_').is_some_and(is_number)
            })
        });
        if has_its_name { Self::Table } else { Self::Other }
    }
}

/// The metadata of a table, if we wrote it.
pub(super) fn own_metadata(path: &Path) -> Option<HashMap<String, String>> {
    let format = FileFormat::of(path).filter(|_| path.is_file())?;
    let file = File::open(path).ok()?;
    let metadata: HashMap<_, _> = match format {
        FileFormat::Parquet => {
            let footer = ParquetMetaDataReader::new().parse_and_finish(&file).ok()?;
            let footer = footer.file_metadata();
            footer.created_by().filter(|writer| writer.starts_with("parquet-rs"))?;
            let entries = footer.key_value_metadata()?.iter().cloned();
            entries.filter_map(|entry| Some((entry.key, entry.value?))).collect()
        }
        FileFormat::Arrow => arrow_metadata(file)?,
    };
    metadata.contains_key(VERSION_KEY).then_some(metadata)
}

/// Reads only the footer. Arrow's reader would load each dictionary, and panics on a damaged schema.
fn arrow_metadata(mut file: File) -> Option<HashMap<String, String>> {
    let (mut tail, end) = ([0; 10], file.seek(SeekFrom::End(-10)).ok()?);
    file.read_exact(&mut tail).ok()?;
    let len = arrow_ipc::reader::read_footer_length(tail).ok()?;
    file.seek(SeekFrom::Start(end.checked_sub(len as u64)?)).ok()?;
    let mut footer = vec![0; len];
    file.read_exact(&mut footer).ok()?;
    let entries = arrow_ipc::root_as_footer(&footer).ok()?.schema()?.custom_metadata()?;
    entries.iter().map(|it| Some((it.key()?.to_owned(), it.value()?.to_owned()))).collect()
}

/// Engines pass over such names too.
pub(super) fn is_hidden(name: &OsStr) -> bool {
    matches!(name.as_encoded_bytes(), [b'.' | b'_', ..])
}

/// The first table at or below `path`, of the places that this user may look into.
pub(super) fn first_table(path: &Path) -> Option<(PathBuf, FileFormat)> {
    let entries = WalkDir::new(path).follow_links(true).into_iter();
    let files = entries.filter_entry(|entry| !is_hidden(entry.file_name())).flatten();
    let mut files = files.filter(|entry| entry.file_type().is_file());
    files.find_map(|entry| Some((entry.path().to_owned(), FileFormat::of(entry.path())?)))
}
