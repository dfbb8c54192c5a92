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

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use index::{Index, TimeUnit};

use crate::reader::Run;
use crate::tables::directory::Directory;
use crate::{Consumer, Error, Input, Status};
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
    directory: &mut Directory,
) -> Result<(), Error> {
    let name = &input.name.clone();
    let cut = directory.all_or_none(|directory| {
        with_file(input, run, |file, run| groups::convert(file, name, run, directory))
    })?;
    cut.map_or(Ok(()), Err)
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
