//! HDF5 files, which have columns in place of events.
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

use super::format::Columns;
use super::{Format, Options, Run};
use crate::input::Input;
use crate::model::columns::TableSink;
use crate::model::{Anchor, Consumer, DatasetInfo, Error, Status, Window};
use open::Opened;
use walk::Walk;

pub(super) static FORMAT: Format = Format {
    has_magic: open::has_magic,
    has_late_marks: open::has_user_block,
    columns: Some(Columns { write, flags }),
    is_stream: |_| false,
    ..Format::new("hdf5", list)
};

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

fn flags(options: &Options) -> String {
    let hdf5 = &options.hdf5;
    let layout = match hdf5.layout {
        Layout::Flat => "flat",
        Layout::Components => "components",
        Layout::UnpackedComponents => "components --no-structs",
    };
    let mut flags = vec![format!("--root {} --layout {layout}", normal(&hdf5.root))];
    flags.extend(BTreeSet::from_iter(
        hdf5.ignore.iter().map(|path| format!("--ignore {}", normal(path))),
    ));
    if let Some(Index { path, unit }) = &hdf5.index {
        let unit = match unit {
            TimeUnit::Nanoseconds => "ns",
            TimeUnit::Microseconds => "us",
            TimeUnit::Milliseconds => "ms",
            TimeUnit::Seconds => "s",
        };
        flags.push(format!("--index {} --index-unit {unit}", normal(path)));
        if window(options) != Window::ALL {
            let Window { since_ns, until_ns } = window(options);
            flags.push(format!("--since {since_ns} --until {until_ns}"));
        }
    }
    flags.join(" ")
}

/// The rows to keep. A date is compared with the index as it is, which takes that for Unix time.
fn window(options: &Options) -> Window {
    options.filter.window(Some(Anchor { timestamp_ns: 0, unix_ns: 0 }))
}

/// Hands `consumer` a description of each dataset.
fn list(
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
    })
}

fn write(input: &mut Input<'_>, run: &mut Run<'_>, sink: &mut dyn TableSink) -> Result<(), Error> {
    let name = input.name.clone();
    with_file(input, run, |file, run| groups::convert(file, &name, run, sink))
}

/// Runs `job` on the file. A file that is cut short is read as far as it goes, and is the only truncation.
fn with_file(
    input: &mut Input<'_>,
    run: &mut Run<'_>,
    job: impl FnOnce(&Opened, &mut Run<'_>) -> Result<(), Error>,
) -> Result<(), Error> {
    let guarded = AssertUnwindSafe(|| {
        let file = Opened::new(input, run)?;
        job(&file, run)?;
        file.cut().map_or(Ok(()), Err)
    });
    catch_unwind(guarded).unwrap_or_else(|_| Err(malformed("the HDF5 reader gave up on this file")))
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
