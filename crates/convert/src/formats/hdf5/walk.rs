//! Visits each group once, depth first and by name.

use std::collections::HashMap;

use hdf5_pure::{ChunkIndex, FormatError, Layout};

use super::mend::Notes;
use super::open::Opened;
use super::types::Dataset;
use super::{Hdf5Options, child_path, malformed, normal};
use crate::formats::Run;
use crate::model::{Error, Status};

pub(super) struct Group {
    /// From the walk's root.
    pub(super) path: String,
    pub(super) handle: hdf5_pure::Group,
    /// With their names, in the order of those.
    pub(super) datasets: Vec<(String, Dataset)>,
}

pub(super) struct Walk<'a> {
    file: &'a Opened,
    root: hdf5_pure::Group,
    /// Each with its path and its depth.
    to_visit: Vec<(String, hdf5_pure::Group, usize)>,
    /// The path of each group so far, by the offset of its header.
    visited: HashMap<u64, String>,
    /// Each with whether it has matched.
    ignored: Vec<(String, bool)>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(file: &'a Opened, options: &Hdf5Options) -> Result<Self, Error> {
        let root = match normal(&options.root).as_str() {
            "/" => file.file.root(),
            path => file
                .file
                .group(path)
                .map_err(|error| not_found("the root", path, "group", error))?,
        };
        let ignored = options.ignore.iter().map(|path| (normal(path), false)).collect();
        let to_visit = vec![("/".to_owned(), root.clone(), 0)];
        Ok(Self { file, root, to_visit, visited: HashMap::new(), ignored })
    }

    /// The dataset that is to be the index, whether or not it is ignored.
    pub(super) fn index(&self, path: &str) -> Result<Dataset, Error> {
        let path = normal(path);
        let (handle, _) =
            self.mended(|| self.root.dataset(&path[1..]).map(|handle| vec![((), handle)]));
        let (_, handle) =
            handle.map_err(|error| not_found("the index", &path, "dataset", error))?.remove(0);
        Ok(Dataset::new(path, handle))
    }

    pub(super) fn next_group(&mut self, run: &mut Run<'_>) -> Result<Option<Group>, Error> {
        while let Some((path, handle, depth)) = self.to_visit.pop() {
            if self.ignores(&path) {
                continue;
            }
            if depth > run.options.limits().max_depth() {
                return Err(Error::input(
                    Status::Limit,
                    "too_deep",
                    format!("{path} lies deeper than the limit"),
                ));
            }
            if let Some(group) = self.visit(path, handle, depth, run)? {
                return Ok(Some(group));
            }
        }
        for (path, _) in self.ignored.drain(..).filter(|(_, has_matched)| !has_matched) {
            run.warn(format_args!("there is no {path} to ignore"));
        }
        Ok(None)
    }

    fn visit(
        &mut self,
        path: String,
        handle: hdf5_pure::Group,
        depth: usize,
        run: &mut Run<'_>,
    ) -> Result<Option<Group>, Error> {
        // Whatever is asked of a group, its own header is read first.
        let (_, notes) = self.file.mender.watch(|| handle.attr_datatypes());
        let offset = *notes
            .headers
            .first()
            .ok_or_else(|| malformed(format_args!("{path} has no header")))?;
        if let Some(first) = self.visited.get(&offset) {
            run.warn(format_args!("{path} is skipped: it is a hard link to the group {first}"));
            return Ok(None);
        }
        self.visited.insert(offset, path.clone());

        let (datasets, notes) = self.mended(|| handle.iter_datasets().map(Vec::from_iter));
        let children =
            datasets.and_then(|datasets| Ok((datasets, Vec::from_iter(handle.iter_groups()?))));
        let Some((mut datasets, mut groups)) = self.file.unless_cut(children, &path, run)? else {
            return Ok(None);
        };
        for name in notes.links.into_iter().chain(self.file.mender.links_in(offset)) {
            let link = child_path(&path, &name);
            if !self.ignores(&link) {
                run.warn(format_args!("{link} is skipped: it is a soft or an external link"));
            }
        }
        groups.sort_by(|a, b| b.0.cmp(&a.0));
        self.to_visit.extend(
            groups.into_iter().map(|(name, group)| (child_path(&path, &name), group, depth + 1)),
        );
        datasets.sort_by(|a, b| a.0.cmp(&b.0));
        let datasets = datasets.into_iter().filter_map(|(name, handle)| {
            let path = child_path(&path, &name);
            (!self.ignores(&path)).then(|| (name, Dataset::new(path, handle)))
        });
        Ok(Some(Group { datasets: datasets.collect(), path, handle }))
    }

    /// Opens datasets, and opens them again if any has a layout that needs mending.
    fn mended<T>(&self, open: impl Fn() -> Opening<T>) -> (Opening<T>, Notes) {
        let (datasets, notes) = self.file.mender.watch(&open);
        let needs_mending = |(_, dataset): &(T, hdf5_pure::Dataset)| {
            matches!(
                dataset.layout(),
                Err(_) | Ok(Layout::Chunked { index: ChunkIndex::BTreeV2, .. })
            )
        };
        if !datasets.iter().flatten().any(needs_mending) {
            return (datasets, notes);
        }
        notes.headers.iter().for_each(|&offset| _ = self.file.mender.mend_layout(offset));
        (open(), notes)
    }

    fn ignores(&mut self, path: &str) -> bool {
        let is_ignored = self.ignored.iter().any(|(ignored, _)| ignored == path);
        if is_ignored {
            let inside = child_path(path, "");
            for (ignored, has_matched) in &mut self.ignored {
                *has_matched |= ignored == path || ignored.starts_with(&inside);
            }
        }
        is_ignored
    }
}

type Opening<T> = Result<Vec<(T, hdf5_pure::Dataset)>, hdf5_pure::Error>;

fn not_found(role: &str, path: &str, kind: &str, error: hdf5_pure::Error) -> Error {
    use hdf5_pure::Error::{Format, NotADataset, NotAGroup};
    match error {
        NotADataset(_) | NotAGroup(_) | Format(FormatError::PathNotFound(_)) => Error::Usage(
            format!("{role} {path} is not a {kind} of this file; `stats` lists what it has"),
        ),
        error => malformed(format_args!("{role} {path}: {error}")),
    }
}
