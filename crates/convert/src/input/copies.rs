//! When two files are the same trace, and which of them to read.
//!
//! Copies are links to one file, or files of one directory and stem of which one begins with the
//! other, once decompressed.

use std::cmp::Ordering;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::trace_file::{MAGIC, OPENING_LEN, begins_as_trace, opening};
use super::{Input, TraceFile, Tree, Version, foreign, names};
use crate::model::{Error, Status};

/// Names the format of a file that begins with these bytes, if they leave no doubt.
pub type NameOf = fn(&[u8]) -> Option<&'static str>;

const SMALL_LOT: usize = 8;

/// The files that share a stem, or are links to one of those. They need not all be one trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Copies {
    stem: PathBuf,
    files: Vec<(PathBuf, Version)>,
    /// Whether the user has named its file, which is then a trace whatever it looks like.
    is_named: bool,
}

/// What a directory turns out to hold.
#[derive(Debug)]
pub enum Found {
    /// The fullest copy of a trace.
    Trace(TraceFile),
    /// All the CTF traces.
    Tree(Tree),
    /// Something that is left out though it may hold events, and why.
    Skipped(PathBuf, String),
    /// A trace that cannot be opened.
    Unreadable(PathBuf, Error),
}

impl Found {
    /// What it is about.
    pub fn path(&self) -> &Path {
        match self {
            Self::Trace(file) => &file.path,
            Self::Tree(tree) => &tree.root,
            Self::Skipped(path, _) | Self::Unreadable(path, _) => path,
        }
    }

    /// The same, but a file of nothing but zeros is skipped. It would fail every run until someone
    /// removed it.
    pub(super) fn skipping_zeros(self) -> Self {
        match self {
            Self::Trace(file) if file.is_zero_filled() => {
                let why =
                    "this holds only zeros, as a power loss can leave a file, and is left out";
                Self::Skipped(file.path, why.to_owned())
            }
            found => found,
        }
    }

    /// What cannot be opened fails the run if it is named as a trace. Otherwise it may be anything,
    /// such as `lost+found`.
    pub(super) fn unreadable(path: PathBuf, cause: io::Error) -> Self {
        if names::is_trace(&path) {
            return Self::Unreadable(path, Error::Read(cause));
        }
        Self::Skipped(path, format!("this cannot be read, so any trace in it is left out: {cause}"))
    }
}

impl Copies {
    pub(crate) fn new(files: Vec<(PathBuf, Version)>) -> Self {
        let stem = files.first().map(|(path, _)| names::stem(path)).unwrap_or_default();
        Self { stem, files, is_named: false }
    }

    /// A file that the user has named.
    pub(crate) fn named(file: (PathBuf, Version)) -> Self {
        Self { stem: file.0.clone(), files: vec![file], is_named: true }
    }

    /// What no other copies of one listing have: the first file's path without its ending.
    pub(crate) fn stem(&self) -> &Path {
        &self.stem
    }

    pub(crate) fn has_stem_of(&self, other: &Path) -> bool {
        self.files.iter().any(|(path, _)| names::folded_stem(path) == names::folded_stem(other))
    }

    pub(crate) fn series(&self) -> Option<names::Series> {
        self.files.iter().find_map(|(path, _)| names::Series::of(path))
    }

    /// A file's time moves in ticks, so it can change again within one and keep its version.
    pub(crate) fn is_settled(&self) -> bool {
        const TICK: Duration = Duration::from_millis(20);
        let mut ages =
            self.files.iter().filter_map(|(_, version)| version.modified?.elapsed().ok());
        ages.all(|age| age > TICK)
    }

    pub(crate) fn modified(&self) -> Option<SystemTime> {
        self.files.iter().filter_map(|(_, version)| version.modified).max()
    }

    /// The size of the largest file that is named as a trace.
    pub(super) fn size(&self) -> u64 {
        let traces = self.files.iter().filter(|(path, _)| names::is_trace(path));
        traces.map(|(_, version)| version.len).max().unwrap_or(0)
    }

    /// Opens the fullest copy of each trace, under whatever name dial9 has given it since it was
    /// listed. `max_len` is the user's limit on an input, which bounds the comparing too.
    pub(crate) fn open(
        &self,
        max_len: Option<u64>,
        name_of: NameOf,
    ) -> impl Iterator<Item = Found> {
        self.lots()
            .into_iter()
            .flat_map(move |paths| open_fullest(&paths, self.is_named, max_len, name_of))
    }

    /// The paths, in lots that have no trace in common. A log rotator can give thousands of files
    /// one stem, which are too many to hold open and to compare in pairs.
    fn lots(&self) -> Vec<Vec<&Path>> {
        let paths = self.files.iter().map(|(path, _)| path.as_path());
        if paths.len() <= SMALL_LOT {
            return vec![paths.collect()];
        }
        let mut sorted = Vec::from_iter(paths.map(|path| {
            let file = TraceFile::open(path).ok().flatten();
            (file.map(|file| opening(&file)).unwrap_or_default(), path)
        }));
        sorted.sort_by(|a, b| a.0.cmp(&b.0));
        let lots = sorted.chunk_by(|a, b| b.0.starts_with(&a.0));
        let mut lots =
            Vec::from_iter(lots.map(|lot| Vec::from_iter(lot.iter().map(|file| file.1))));
        lots.sort_by(|a, b| alphanumeric_sort::compare_path(a[0], b[0]));
        lots
    }
}

fn open_fullest(
    listed: &[&Path],
    is_named: bool,
    max_len: Option<u64>,
    name_of: NameOf,
) -> Vec<Found> {
    let named_as_traces = || listed.iter().filter(|path| names::is_trace(path));
    // This is lazy, so a file's later names are looked for after its own has been tried.
    let moved =
        named_as_traces().filter(|path| !path.exists()).flat_map(|path| names::later_names(path));
    let (mut traces, mut found, mut opened) = (Vec::new(), Vec::new(), Vec::new());
    for path in listed.iter().map(|path| path.to_path_buf()).chain(moved) {
        match TraceFile::open(&path) {
            Ok(Some(file)) if !opened.contains(file.id()) => {
                opened.push(file.id().clone());
                // A file is a trace if its name or its content says so.
                if is_named || names::is_trace(&path) || begins_as_trace(&path, &opening(&file)) {
                    found.extend(keep_fullest(&mut traces, file, max_len));
                } else {
                    found.extend(why_left_out(&file, name_of).map(|why| Found::Skipped(path, why)));
                }
            }
            Ok(_) => {}
            Err(cause) => found.push(Found::unreadable(path, cause)),
        }
    }
    if let (true, Some(path)) = (traces.is_empty() && found.is_empty(), named_as_traces().next()) {
        let why = "it was removed before it could be read";
        found.push(Found::Skipped(path.to_path_buf(), why.to_owned()));
    }
    // A file that is still active is later than those that were sealed under its name.
    traces.sort_by_key(|trace| names::is_active(&trace.path));
    found.extend(traces.into_iter().map(Found::Trace));
    found
}

/// What to say of a file that is not seen to be a dial9 trace, if it may hold events all the same.
fn why_left_out(file: &TraceFile, name_of: NameOf) -> Option<String> {
    let mut input = Input::new(file.source(), Some(OPENING_LEN as u64));
    let start = input.peek(OPENING_LEN).to_vec();
    // It gave too few bytes to tell, which matters if its decompression has failed.
    if MAGIC.starts_with(&start) {
        return later_damage(input).map(|why| format!("left out: {why}"));
    }
    match name_of(&start) {
        Some(format) => Some(format!("this is {format}, which is read only if it is named")),
        None if foreign::is_markup(&start) => None,
        None => foreign::error(&start).map(|why| format!("left out: {why}")),
    }
}

/// Adds `file` to `traces`, unless one of those has all that it has, and drops those that it begins
/// with. Returns the damaged copies that are left out.
fn keep_fullest(traces: &mut Vec<TraceFile>, file: TraceFile, max_len: Option<u64>) -> Vec<Found> {
    let (mut is_needed, mut damaged) = (true, Vec::new());
    traces.retain(|known| {
        let comparison = if is_needed { compare(known, &file, max_len) } else { None };
        let Some((order, damage)) = comparison else { return true };
        is_needed = order.is_lt();
        let (lesser, fuller) = if is_needed { (known, &file) } else { (&file, known) };
        damaged.extend(damage.map(|damage| {
            let why =
                format!("{} is read in its place: {damage}", names::display_name(&fuller.path));
            Found::Skipped(lesser.path.clone(), why)
        }));
        !is_needed
    });
    traces.extend(is_needed.then_some(file));
    damaged
}

/// Which file is the fuller copy, and any damage to the other. `None` if they are not copies.
fn compare(
    a: &TraceFile,
    b: &TraceFile,
    max_len: Option<u64>,
) -> Option<(Ordering, Option<Error>)> {
    let [mut left, mut right] = [a, b].map(|file| Input::new(file.source(), max_len));
    let Some(by_length) = compare_bytes(&mut left, &mut right) else {
        // Damaged compressed data can give wrong bytes for a long way before its checksum fails.
        if opening(a) != opening(b) {
            return None;
        }
        return match (later_damage(left), later_damage(right)) {
            (Some(damage), None) => Some((Ordering::Less, Some(damage))),
            (None, Some(damage)) => Some((Ordering::Greater, Some(damage))),
            _ => None,
        };
    };
    // Of two that give the same bytes, one that ends cleanly is the fuller.
    let (left, right) = (left.fill().err(), right.fill().err());
    let order = by_length.then(left.is_none().cmp(&right.is_none()));
    let fault = if order.is_lt() { left } else { right };
    // One that is only cut short may still be being compressed.
    let is_damage =
        |error: &Error| error.fault().is_some_and(|it| it.status() == Status::Malformed);
    Some((order, fault.filter(is_damage)))
}

/// Which input is the longer, or `None` if neither begins with the other.
fn compare_bytes(a: &mut Input<'_>, b: &mut Input<'_>) -> Option<Ordering> {
    loop {
        let (left, right) = (a.peek(1), b.peek(1));
        let len = left.len().min(right.len());
        if len == 0 {
            return Some(left.len().cmp(&right.len()));
        }
        if left[..len] != right[..len] {
            return None;
        }
        a.consume(len);
        b.consume(len);
    }
}

/// The fault in the compression of the rest of `input`, if it has one.
fn later_damage(mut input: Input<'_>) -> Option<Error> {
    let error = input.for_each_chunk(|_, _| Ok(())).err()?;
    (error.fault()?.status() != Status::Limit).then_some(error)
}
