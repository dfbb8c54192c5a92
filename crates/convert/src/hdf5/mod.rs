//! HDF5 files as tables: [`Tables`](crate::tables::Tables) converts one, and
//! [`Stats`](crate::Stats) lists its datasets.
//!
//! The parsing is `hdf5-pure`'s, and is outside the core's guarantees: a hostile file can make it
//! use much time, memory or stack.

mod btree;
mod column;
mod groups;
mod header;
mod index;
mod mend;
mod open;
mod properties;
mod types;
mod walk;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use index::{Index, TimeUnit};

use crate::reader::Run;
use crate::tables::dataset::{Entries, Entry, Fingerprint};
use crate::tables::names::file_stem;
use crate::tables::staging::Staging;
use crate::{Consumer, Error, Filter, Input, Status};
use open::Opened;
use walk::Walk;

pub(crate) use open::{has_magic, has_user_block};

/// How an HDF5 file becomes tables. Start from the default and set fields.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hdf5Options {
    /// The group that acts as the root. All other paths are relative to it.
    pub root: String,
    /// Datasets and groups to leave out.
    pub ignore: Vec<String>,
    /// The dataset that gives `timestamp_ns` to each table with as many rows.
    pub index: Option<Index>,
    /// How the columns are arranged.
    pub layout: Layout,
    /// About how many bytes of values make a batch, which has at least one row.
    pub window_bytes: usize,
}

impl Default for Hdf5Options {
    fn default() -> Self {
        Self {
            root: "/".to_owned(),
            ignore: Vec::new(),
            index: None,
            layout: Layout::Flat,
            window_bytes: 2 << 20,
        }
    }
}

impl Hdf5Options {
    /// The flags that decide what the tables hold. Datasets store this text, so it may not change.
    fn flags(&self, filter: &Filter) -> String {
        let layout = match self.layout {
            Layout::Flat => "flat",
            Layout::Components => "components",
            Layout::UnpackedComponents => "components --no-structs",
        };
        let mut flags = vec![format!("--root {} --layout {layout}", normal(&self.root))];
        flags.extend(BTreeSet::from_iter(
            self.ignore.iter().map(|path| format!("--ignore {}", normal(path))),
        ));
        if let Some(Index { path, unit }) = &self.index {
            let unit = match unit {
                TimeUnit::Nanoseconds => "ns",
                TimeUnit::Microseconds => "us",
                TimeUnit::Milliseconds => "ms",
                TimeUnit::Seconds => "s",
            };
            flags.push(format!("--index {} --index-unit {unit}", normal(path)));
            flags.extend(filter.since_ns.map(|time| format!("--since {time}")));
            flags.extend(filter.until_ns.map(|time| format!("--until {time}")));
        }
        flags.join(" ")
    }
}

/// How the columns of a table from HDF5 are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// A column for each dataset.
    Flat,
    /// One column, `data`, whose rows are each a list of one struct, with a field for each dataset.
    Components,
    /// A column for each dataset, whose rows are each a list of one value.
    UnpackedComponents,
}

/// What a dataset is, without its values.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DatasetInfo {
    /// Such as `/imu/gyro`. It is not fit for a terminal.
    pub path: String,
    /// Empty for a scalar, and `None` for a null dataspace.
    pub shape: Option<Vec<u64>>,
    /// numpy's name for its type, such as `float32`, or else `string`, `compound` and the like.
    pub dtype: String,
    /// Why it does not convert, and the cure if there is one.
    pub obstacle: Option<String>,
}

/// Hands `consumer` a description of each dataset.
pub(crate) fn list(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    consumer: &mut dyn Consumer,
) -> Result<(), Error> {
    with_file(input, run, |file, run| {
        let mut walk = Walk::new(file, &Hdf5Options::default())?;
        while let Some(group) = walk.next_group(run)? {
            group.datasets.iter().try_for_each(|(_, dataset)| consumer.dataset(&dataset.info))?;
        }
        Ok(())
    })?
    .map_or(Ok(()), Err)
}

/// Writes a file's tables: all of them or, unless the file is only cut short, none.
pub(crate) fn convert(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    staging: &mut Staging,
) -> Result<(), Error> {
    let (mut entry, mut known) = (None, Entries::new());
    if let Some(ledger) = &staging.ledger {
        let file = input.seekable()?.file;
        known = ledger.find(&file).map_err(Error::Read)?;
        let flags = Some(staging.options.hdf5.flags(&run.options.filter));
        if let Some(other) = known.values().flatten().find(|other| other.flags != flags) {
            return Err(Error::Usage(format!(
                "the partition has this file already, converted with {}; pass the same flags, or \
                 add it under another value",
                other.flags.as_deref().unwrap_or_default()
            )));
        }
        let fingerprint = Fingerprint::of(&file, [file.len()]).map_err(Error::Read)?;
        entry = Some(Entry {
            name: input.name.clone(),
            fingerprint,
            since_ns: None,
            until_ns: None,
            flags,
        });
    }
    let (name, start, mut added) = (input.name.clone(), staging.len(), Vec::new());
    let outcome = with_file(input, run, |file, run| {
        groups::convert(file, &name, entry.as_slice(), run, staging)
    });
    staging.retain_from(start, |table| {
        let is_new = outcome.is_ok() && !known.contains_key(&file_stem(table));
        added.extend(is_new.then(|| file_stem(table)));
        is_new
    });
    if let Some((ledger, entry)) = staging.ledger.as_mut().zip(entry) {
        added.iter().for_each(|table| ledger.add(table, entry.clone()));
    }
    outcome?.map_or(Ok(()), Err)
}

/// Runs `job` on the file, and returns the fault to report after it if the file is cut short.
fn with_file(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    job: impl FnOnce(&Opened, &mut Run<'_>) -> Result<(), Error>,
) -> Result<Option<Error>, Error> {
    let guarded = AssertUnwindSafe(|| {
        let file = Opened::new(input, run)?;
        job(&file, run).map(|()| file.cut())
    });
    catch_unwind(guarded).unwrap_or_else(|_| Err(malformed("the HDF5 reader gave up on this file")))
}

pub(crate) fn has_no_events() -> Error {
    Error::Usage("HDF5 has datasets, not events: `stats` lists them, and `convert` makes Parquet or Arrow of them".to_owned())
}

fn malformed(message: impl std::fmt::Display) -> Error {
    Error::input(Status::Malformed, "bad_hdf5", message)
}

/// The form in which paths are compared: `/`, `/imu`, `/imu/gyro`.
fn normal(path: &str) -> String {
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    format!("/{}", names.join("/"))
}

fn child_path(group: &str, name: &str) -> String {
    format!("{}/{name}", group.trim_end_matches('/'))
}
