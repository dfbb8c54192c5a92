//! Visits each group once, depth first and by name. Only hard links are followed.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use rust_hdf5::{H5Group, Hdf5Error, LinkClass};

use super::dataset::Dataset;
use super::file::{File, cut_short, malformed};
use super::job::{Job, Request};
use super::tables::{Group, convert};
use super::{index, normal};
use crate::formats::DatasetInfo;
use crate::formats::batches::{Emit, Item};
use crate::model::{Error, Notes, Status};

const CUT: &str = "the file is cut short before its end";

/// A file that is cut short is read as far as it goes, and is the only truncation.
pub(super) fn read(path: &Path, request: &Request, emit: Emit<'_>) -> Result<(), Error> {
    let guarded = AssertUnwindSafe(|| {
        let (file, notes) = (File::open(path)?, Notes::default());
        let mut job = Job { request, file, emit, notes, values_len: 0 };
        (job.emit)(Item::Progress)?;
        if job.file.is_being_written {
            job.warn("the file was not closed, so its latest rows may be missing".to_owned())?;
        }
        walk(&mut job)?;
        job.notes.warnings().map(Item::Warning).try_for_each(job.emit)?;
        if job.file.is_cut { Err(cut_short(job.file.bytes.len())) } else { Ok(()) }
    });
    catch_unwind(guarded).unwrap_or_else(|_| Err(malformed("the HDF5 reader gave up on this file")))
}

fn walk(job: &mut Job<'_>) -> Result<(), Error> {
    let options = &job.request.options;
    let root = normal(&options.root).trim_end_matches('/').to_owned();
    let first_paths = job.file.values.group_paths().ok();
    let first_paths = first_paths.map(|all| HashSet::from_iter(all.iter().map(|it| normal(it))));
    let first_paths = first_paths.filter(|all| root.is_empty() || all.contains(&root));
    let unmatched = Vec::from_iter(options.ignore.iter().map(|path| normal(path)));
    let (ignored, links_left) = (HashSet::from_iter(unmatched.clone()), job.file.bytes.len());
    let mut walk = Walk { job, root, first_paths, links_left, ignored, unmatched };

    let not_found = |role, path: &str, kind| {
        let cure = "`stats` lists what it has";
        Error::Usage(format!("the {role} {path} is not a {kind} of this file; {cure}"))
    };
    let Member::Group(handle) = walk.find("")? else {
        return Err(not_found("root", &walk.root, "group"));
    };
    let index = options.index.as_ref().map(|index| normal(&index.path)).map(|path| {
        let Member::Dataset(dataset) = walk.find(&path)? else {
            return Err(not_found("index", &path, "dataset"));
        };
        let refusal = |why| Err(Error::Usage(format!("{path} cannot be the index: {why}")));
        index::obstacle(&dataset).map_or(Ok(dataset), refusal)
    });
    let index = index.transpose()?;
    if !walk.ignores("/") {
        walk.visit("", handle, index.as_deref())?;
    }
    walk.unmatched.iter().try_for_each(|path| job.warn(format!("there is no {path} to ignore")))
}

enum Member {
    Dataset(Box<Dataset>),
    Unreadable(String),
    Group(H5Group),
    Link,
    /// A named type, or nothing.
    Other,
}

/// A path is from the root, whose own is empty. A place is from the file's root.
struct Walk<'a, 'j> {
    job: &'a mut Job<'j>,
    root: String,
    /// The first place of each group. Without those, only the count of links bounds a cycle.
    first_paths: Option<HashSet<String>>,
    links_left: u64,
    ignored: HashSet<String>,
    unmatched: Vec<String>,
}

impl Walk<'_, '_> {
    fn find(&self, path: &str) -> Result<Member, Error> {
        let mut found = Member::Group(self.job.file.objects.root_group());
        let (whole, mut place) = (format!("{}{path}", self.root), String::new());
        for name in whole.split('/').filter(|name| !name.is_empty()) {
            let Member::Group(group) = found else { return Ok(Member::Other) };
            place = format!("{place}/{name}");
            found = match self.member(&group, name, place.clone(), path) {
                Err(Hdf5Error::NotFound(_)) => Member::Other,
                member => member.map_err(|error| malformed(format!("{place}: {error}")))?,
            };
        }
        Ok(found)
    }

    fn member(
        &self,
        of: &H5Group,
        name: &str,
        place: String,
        path: &str,
    ) -> rust_hdf5::Result<Member> {
        if of.link_class(name)? != LinkClass::Hard {
            return Ok(Member::Link);
        }
        if let Some(why) = of.unreadable_reason(name)? {
            return Ok(Member::Unreadable(why));
        }
        match Dataset::open(place, path.to_owned(), self.job) {
            Err(Hdf5Error::NotFound(_)) if of.named_datatype(name).is_ok() => Ok(Member::Other),
            Err(Hdf5Error::NotFound(_)) => of.group(name).map(Member::Group),
            opened => opened.map(|dataset| Member::Dataset(dataset.into())),
        }
    }

    /// A group's own dataset of the `index`'s name takes its place, in the groups below too.
    fn visit(&mut self, path: &str, handle: H5Group, index: Option<&Dataset>) -> Result<(), Error> {
        if path.matches('/').count() > self.job.request.max_depth {
            let message = format!("{path} lies deeper than the limit");
            return Err(Error::input(Status::Limit, "too_deep", message));
        }
        let own = index.and_then(|index| self.find(&format!("{path}/{}", index.name())).ok());
        let index = if let Some(Member::Dataset(own)) = &own { Some(&**own) } else { index };
        let mut names = self.unless_cut(handle.link_names(), &normal(path))?.unwrap_or_default();
        names.sort();
        let (mut datasets, mut groups) = (Vec::new(), Vec::new());
        for (path, name) in names.iter().map(|name| (format!("{path}/{name}"), name)) {
            let left = self.links_left.checked_sub(1);
            self.links_left = left.ok_or_else(|| malformed("its groups hold one another"))?;
            let place = format!("{}{path}", self.root);
            let is_first = self.first_paths.as_ref().is_none_or(|all| all.contains(&place));
            let member = if self.ignores(&path) {
                Ok(Member::Other)
            } else {
                self.member(&handle, name, place, &path)
            };
            match self.unless_cut(member, &path)? {
                Some(Member::Dataset(dataset)) => {
                    self.announce(dataset.info.clone(), dataset.handle.is_null())?;
                    datasets.push(*dataset);
                }
                Some(Member::Unreadable(why)) => {
                    let why = if self.job.file.is_cut { CUT.to_owned() } else { why };
                    let (dtype, obstacle) = ("unknown".to_owned(), Some(why));
                    self.announce(DatasetInfo { path, shape: None, dtype, obstacle }, false)?;
                }
                Some(Member::Group(handle)) if is_first => groups.push((path, handle)),
                Some(Member::Group(_)) => {
                    self.job.notes.add(path, "skipped as a group's second link")
                }
                Some(Member::Link) => {
                    self.job.notes.add(path, "skipped as a soft or external link")
                }
                Some(Member::Other) | None => {}
            }
        }
        if self.job.request.reserved.is_some() {
            convert(&Group { path: &normal(path), handle, datasets, index }, self.job)?;
        }
        groups.into_iter().try_for_each(|(path, handle)| self.visit(&path, handle, index))
    }

    /// Lists a dataset, or else says if it is skipped. Nothing is lost with one that `is_empty`.
    fn announce(&mut self, info: DatasetInfo, is_empty: bool) -> Result<(), Error> {
        let warning = info.obstacle.as_ref().map(|why| format!("{} is skipped: {why}", info.path));
        (self.job.emit)(match warning {
            _ if self.job.request.reserved.is_none() => Item::Dataset(info),
            Some(warning) if is_empty => Item::Warning(warning),
            warning => warning.map_or(Item::Progress, Item::Skipped),
        })
    }

    /// What cannot be read is a fault, unless the cut explains it, when it is only skipped.
    fn unless_cut<T>(
        &mut self,
        read: rust_hdf5::Result<T>,
        path: &str,
    ) -> Result<Option<T>, Error> {
        if read.is_err() && self.job.file.is_cut {
            return self.job.warn(format!("{path} is skipped: {CUT}")).map(|()| None);
        }
        read.map(Some).map_err(|error| malformed(format!("{path}: {error}")))
    }

    fn ignores(&mut self, path: &str) -> bool {
        let (is_ignored, inside) =
            (self.ignored.contains(path), format!("{}/", path.trim_end_matches('/')));
        self.unmatched.retain(|other| !is_ignored || other != path && !other.starts_with(&inside));
        is_ignored
    }
}
