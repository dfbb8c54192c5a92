//! Lists the files in and below a directory, with those that may be copies of one trace together.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Copies, FileId, Found, NameOf, Tree, Version, names};
use crate::model::Error;

const NO_TRACE: &str = "this directory has no trace: no file in it is named like trace.bin, or \
    begins as dial9 or a capture does, or is the metadata of CTF";

/// The traces in and below a directory.
#[derive(Debug, Default)]
pub struct Listing {
    root: PathBuf,
    /// In natural order, in which `trace.2.bin` comes before `trace.10.bin`.
    pub(crate) copies: Vec<Copies>,
    /// The CTF traces, whose files are not among the copies.
    pub(crate) tree: Option<Tree>,
    /// The places that could not be looked into. None is a [`Found::Trace`].
    pub(crate) trouble: Vec<Found>,
}

/// Lists `directories` through links, and leaves out what is hidden. It opens only the files of CTF.
pub(crate) fn list(directories: &[PathBuf]) -> Listing {
    let mut walk = Walk::default();
    walk.visit(directories);
    walk.finish(Path::new(""))
}

impl Listing {
    /// Lists `directory` through links, and leaves out what is hidden.
    pub fn once(directory: &Path) -> Self {
        let mut walk = Walk::default();
        // A directory's entries can lack a file that is renamed while they are being read.
        for _ in 0..2 {
            walk.trouble.clear();
            walk.visit(&[directory.to_owned()]);
        }
        walk.finish(directory)
    }

    /// Opens the fullest copy of each trace in its turn. `max_len` is the user's limit on an input.
    pub fn open(&self, max_len: Option<u64>, name_of: NameOf) -> impl Iterator<Item = Found> {
        let files = self.copies.iter().flat_map(move |copies| copies.open(max_len, name_of));
        files.chain(self.tree.clone().map(Found::Tree))
    }

    /// The same, with all that went wrong in the listing. A directory with no trace is unreadable.
    pub fn open_all(
        &mut self,
        max_len: Option<u64>,
        skips_zeros: bool,
        name_of: NameOf,
    ) -> impl Iterator<Item = Found> {
        let mut all =
            std::mem::take(&mut self.trouble).into_iter().chain(self.open(max_len, name_of));
        let mut lack =
            Some(Found::Unreadable(self.root.clone(), Error::Usage(NO_TRACE.to_owned())));
        std::iter::from_fn(move || {
            let Some(found) = all.next() else { return lack.take() };
            let found = if skips_zeros { found.skipping_zeros() } else { found };
            lack.take_if(|_| !matches!(found, Found::Skipped(..)));
            Some(found)
        })
    }

    /// About how many bytes those have.
    pub fn size(&self) -> u64 {
        self.copies.iter().map(Copies::size).chain(self.tree.iter().map(Tree::size)).sum()
    }
}

#[derive(Default)]
struct Walk {
    /// A group that was merged into another is left empty.
    groups: Vec<Vec<(PathBuf, Version)>>,
    /// Indexes of `groups`.
    by_stem: HashMap<PathBuf, usize>,
    by_id: HashMap<FileId, usize>,
    paths: HashSet<PathBuf>,
    trouble: Vec<Found>,
}

impl Walk {
    fn visit(&mut self, roots: &[PathBuf]) {
        // Links wait until all else is listed, so that a file goes by its own name if it has one.
        let mut links = VecDeque::from_iter(roots.iter().cloned());
        let mut directories = HashSet::new();
        while let Some(start) = links.pop_front() {
            let mut entries = WalkDir::new(&start).sort_by_file_name().into_iter();
            while let Some(entry) = entries.next() {
                let entry = match entry {
                    Ok(entry) => entry,
                    Err(error) => {
                        let path = error.path().unwrap_or(&start).to_owned();
                        let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
                        self.cannot_list(path, cause, roots);
                        continue;
                    }
                };
                let is_entered = entry.file_type().is_dir() || entry.depth() == 0;
                let goes_on = match entry.file_name().as_encoded_bytes() {
                    [b'.', ..] if entry.depth() > 0 => false,
                    _ if entry.depth() > 0 && entry.path_is_symlink() => {
                        links.push_back(entry.into_path());
                        false
                    }
                    _ => match entry.path().metadata() {
                        Ok(found) if found.is_dir() => {
                            directories.insert(FileId::of(entry.path(), &found))
                        }
                        Ok(found) => {
                            self.add(entry.into_path(), &found);
                            false
                        }
                        Err(cause) => {
                            self.cannot_list(entry.into_path(), cause, roots);
                            false
                        }
                    },
                };
                if is_entered && !goes_on {
                    entries.skip_current_dir();
                }
            }
        }
    }

    fn cannot_list(&mut self, path: PathBuf, cause: io::Error, roots: &[PathBuf]) {
        let is_missing = cause.kind() == io::ErrorKind::NotFound;
        self.trouble.push(match path.is_symlink() {
            _ if roots.contains(&path) => Found::Unreadable(path, Error::Read(cause)),
            // It has been renamed or removed since its directory was read.
            false if is_missing => return,
            true if is_missing => Found::Skipped(path, "this link leads nowhere".to_owned()),
            _ => Found::unreadable(path, cause),
        });
    }

    fn add(&mut self, path: PathBuf, metadata: &Metadata) {
        if !metadata.is_file() {
            let why = "this is a pipe or a device, which is read only if it is named".to_owned();
            self.trouble.extend(names::is_trace(&path).then_some(Found::Skipped(path, why)));
            return;
        }
        if !self.paths.insert(path.clone()) {
            return;
        }
        let version = Version::of(&path, metadata);
        let group = *self.by_stem.entry(names::folded_stem(&path)).or_insert_with(|| {
            self.groups.push(Vec::new());
            self.groups.len() - 1
        });
        let linked = *self.by_id.entry(version.id.clone()).or_insert(group);
        self.groups[group].push((path, version));
        if linked != group {
            self.merge(group, linked);
        }
    }

    /// Two names of one file make their stems' groups one.
    fn merge(&mut self, from: usize, into: usize) {
        for (path, version) in std::mem::take(&mut self.groups[from]) {
            self.by_stem.insert(names::folded_stem(&path), into);
            self.by_id.insert(version.id.clone(), into);
            self.groups[into].push((path, version));
        }
    }

    fn finish(mut self, root: &Path) -> Listing {
        let files =
            self.groups.iter().flatten().map(|(path, version)| (path.as_path(), version.len));
        let tree = Tree::among(root, files);
        let of_tree = HashSet::<&Path>::from_iter(tree.iter().flat_map(Tree::files));
        self.groups
            .iter_mut()
            .for_each(|files| files.retain(|(path, _)| !of_tree.contains(path.as_path())));
        let groups = self.groups.into_iter().filter(|files| !files.is_empty());
        let mut copies = Vec::from_iter(groups.map(Copies::new));
        copies.sort_by(|a, b| alphanumeric_sort::compare_path(a.stem(), b.stem()));
        Listing { root: root.to_owned(), copies, tree, trouble: self.trouble }
    }
}
