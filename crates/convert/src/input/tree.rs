//! CTF traces, each of which is a directory with its `metadata` and a file for each stream.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use tracewire::ctf::{self, Metadata};

use super::{Source, TraceFile, display_name, names, trace_file};

/// What people keep beside a trace. A stream with no packets has nothing but its name to be told from those by.
const OTHER_ENDINGS: [&str; 24] = [
    "arrow", "c", "conf", "csv", "elf", "h", "hex", "html", "idx", "json", "jsonl", "log", "map",
    "md", "parquet", "pb", "pftrace", "png", "py", "sh", "svg", "tsdl", "txt", "yaml",
];

/// The CTF traces in and below a directory, which are one input.
#[derive(Clone, Debug)]
pub struct Tree {
    pub(crate) root: PathBuf,
    pub(crate) traces: Vec<TraceDirectory>,
}

#[derive(Clone, Debug)]
pub(crate) struct TraceDirectory {
    pub(crate) metadata: PathBuf,
    pub(crate) streams: Vec<StreamFile>,
}

#[derive(Clone, Debug)]
pub(crate) struct StreamFile {
    pub(crate) path: PathBuf,
    /// On disk, when it was listed.
    pub(crate) size: u64,
    /// Once the tree has been copied to one file: where it begins there and, unless damage has ended
    /// it, how long it is. What it gains later is not read.
    pub(crate) start: u64,
    pub(super) len: Option<u64>,
}

impl Tree {
    /// Finds the traces among some `files`, each with its size.
    pub(super) fn among<'f>(
        root: &Path,
        files: impl Iterator<Item = (&'f Path, u64)> + Clone,
    ) -> Option<Self> {
        let mut traces = BTreeMap::new();
        for (path, _) in files.clone().filter(|(path, _)| is_metadata_file(path)) {
            traces
                .entry(path.parent())
                .or_insert(TraceDirectory { metadata: path.to_owned(), streams: Vec::new() });
        }
        for (path, size) in files {
            let trace = traces.get_mut(&path.parent());
            if let Some(trace) = trace.filter(|_| is_stream(path) && !is_copy(path)) {
                trace.streams.push(StreamFile { path: path.to_owned(), size, start: 0, len: None });
            }
        }
        let mut traces = Vec::from_iter(traces.into_values());
        traces.sort_by(|a, b| alphanumeric_sort::compare_path(&a.metadata, &b.metadata));
        traces.iter_mut().for_each(|trace| {
            trace.streams.sort_by(|a, b| alphanumeric_sort::compare_path(&a.path, &b.path))
        });
        (!traces.is_empty()).then(|| Self { root: root.to_owned(), traces })
    }

    /// The directory of each trace.
    pub fn directories(&self) -> impl Iterator<Item = &Path> {
        self.traces.iter().filter_map(|trace| trace.metadata.parent())
    }

    /// All its events.
    pub fn source(&self) -> Source<'static> {
        Source {
            tree: Some(self.clone()),
            ..Source::new(io::empty()).with_name(display_name(&self.root))
        }
    }

    /// The bytes of its streams.
    pub fn size(&self) -> u64 {
        self.streams().map(|stream| stream.size).sum()
    }

    pub(crate) fn streams(&self) -> impl Iterator<Item = &StreamFile> {
        self.traces.iter().flat_map(|trace| &trace.streams)
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &Path> {
        self.traces
            .iter()
            .map(|trace| &*trace.metadata)
            .chain(self.streams().map(|stream| &*stream.path))
    }

    /// What messages call one of its files.
    pub(crate) fn name_of(&self, path: &Path) -> String {
        display_name(path.strip_prefix(&self.root).unwrap_or(path))
    }
}

/// The metadata that lies beside a file, if that may be one of its streams.
pub(crate) fn metadata_beside(path: &Path) -> Option<PathBuf> {
    let mut candidates = ["metadata", "metadata.gz", "metadata.zst"]
        .map(|name| path.with_file_name(name))
        .into_iter();
    candidates.find(|metadata| is_metadata_file(metadata)).filter(|_| is_stream(path))
}

/// Whether it surely begins as metadata does.
pub(crate) fn is_metadata(start: &[u8]) -> bool {
    Metadata::has_magic(start)
        || start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).starts_with(b"/* CTF ")
}

/// By its name, anything will do that may be TSDL in any encoding, or the JSON of CTF 2. If it cannot be
/// read, that is an error of its trace.
fn is_metadata_file(path: &Path) -> bool {
    const OPENINGS: [&str; 9] =
        ["/*", "//", "\x1e", "typealias", "typedef", "trace", "env", "clock", "struct"];
    names::without_suffixes(path)
        .file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case("metadata"))
        && opening(path).is_some_and(|start| {
            let text = Vec::from_iter(
                start
                    .iter()
                    .copied()
                    .filter(|&byte| byte.is_ascii_graphic() || byte == 0x1e)
                    .take(16),
            );
            Metadata::has_magic(&start)
                || OPENINGS.iter().any(|opening| text.starts_with(opening.as_bytes()))
        })
}

/// For a file beside metadata.
fn is_stream(path: &Path) -> bool {
    let (plain, start) = (names::without_suffixes(path), opening(path).unwrap_or_default());
    let name = plain.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_other = ["metadata", "readme", "license"].iter().any(|other| name.starts_with(other))
        || names::ends_in(&plain, &OTHER_ENDINGS)
        || trace_file::begins_as_trace(path, &start);
    ctf::has_magic(&start) || !is_other
}

/// Whether it is a compressed copy of the plain or the gzipped file beside it.
fn is_copy(path: &Path) -> bool {
    let plain = names::without_suffixes(path);
    let mut gzipped = plain.clone().into_os_string();
    gzipped.push(".gz");
    plain != path && (plain.is_file() || gzipped != path && Path::new(&gzipped).is_file())
}

fn opening(path: &Path) -> Option<Vec<u8>> {
    match TraceFile::open(path) {
        Ok(file) => file.map(|file| trace_file::opening(&file)),
        // A file that cannot be opened passes for metadata, so that its trace reports the error.
        Err(_) => Some(b"/*".to_vec()),
    }
}

/// Holds no handle between two reads, as thousands of streams may be read side by side.
pub(super) struct Reopening {
    pub(super) path: PathBuf,
    pub(super) offset: u64,
}

impl Read for Reopening {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        let mut read = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(self.offset))?;
            file.read(room)
        };
        let len = read().map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", display_name(&self.path)))
        })?;
        self.offset += len as u64;
        Ok(len)
    }
}
