//! The files and directories that the user has named, and what is in them now.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::Watcher;
use crate::input::{self, Copies, Found, Series, Tree, Version};

#[derive(Debug)]
pub(super) struct Places {
    directories: Vec<PathBuf>,
    /// With each, what had its later names at the start, and so is some other trace.
    files: IndexMap<PathBuf, Vec<(PathBuf, Version)>>,
    /// The highest number so far in each series of files.
    highest: HashMap<PathBuf, u64>,
    /// What has been said of paths that cannot be read, which each listing finds again.
    reported: HashSet<PathBuf>,
}

impl Places {
    pub(super) fn new(paths: &[PathBuf]) -> Self {
        let (directories, files): (_, Vec<_>) =
            paths.iter().cloned().partition(|path| path.is_dir());
        let files = files.into_iter().map(|path| (path.clone(), sealed_files(&path))).collect();
        Self { directories, files, highest: HashMap::new(), reported: HashSet::new() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.directories.is_empty() && self.files.is_empty()
    }

    pub(super) fn is_named(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    pub(super) fn give_up(&mut self, path: &Path) {
        self.files.shift_remove(path);
    }

    /// A file that was named and has gone is listed once more, under the name it was sealed with.
    pub(super) fn list(&mut self, watcher: &mut dyn Watcher) -> Vec<Copies> {
        let mut all = Vec::new();
        self.files.retain(|path, strangers| {
            let file = existing(path.clone());
            let is_there = file.is_some();
            let sealed = || sealed_files(path).into_iter().find(|file| !strangers.contains(file));
            all.extend(file.or_else(sealed).map(Copies::named));
            is_there
        });
        let listing = input::list(&self.directories);
        listing.trouble.into_iter().for_each(|trouble| self.report(trouble, watcher));
        for directory in listing.tree.iter().flat_map(Tree::directories) {
            let why = "this is a CTF trace, which is read only without --follow".to_owned();
            self.report(Found::Skipped(directory.to_owned(), why), watcher);
        }
        listing.copies.iter().for_each(|copies| self.check_for_gap(copies, watcher));
        all.extend(listing.copies);
        all
    }

    pub(super) fn report(&mut self, trouble: Found, watcher: &mut dyn Watcher) {
        match trouble {
            Found::Skipped(path, why) if self.reported.insert(path.clone()) => {
                watcher.warn(&path, &why);
            }
            Found::Unreadable(path, error) if self.reported.insert(path.clone()) => {
                watcher.fail(&path, &error);
            }
            _ => {}
        }
    }

    /// A reader that falls behind can find that dial9 has evicted files which it never saw.
    fn check_for_gap(&mut self, copies: &Copies, watcher: &mut dyn Watcher) {
        let Some(Series { name, number }) = copies.series() else { return };
        let highest = self.highest.entry(name.clone()).or_insert(number);
        let missing = number.saturating_sub(*highest).saturating_sub(1);
        *highest = number.max(*highest);
        // A listing can miss a file that is being renamed.
        let previous = Series { name, number: number.saturating_sub(1) };
        if missing > 0 && !input::later_names(&previous.active_path()).any(|path| path.exists()) {
            let gap = format!("{missing} of the files before this one were removed unread");
            watcher.warn(copies.stem(), &gap);
        }
    }
}

fn existing(path: PathBuf) -> Option<(PathBuf, Version)> {
    let version = Version::of(&path, &path.metadata().ok()?);
    Some((path, version))
}

/// The files that have the later names of an active one.
fn sealed_files(path: &Path) -> Vec<(PathBuf, Version)> {
    input::later_names(path).filter(|_| input::is_active(path)).filter_map(existing).collect()
}
