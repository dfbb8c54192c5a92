//! HDF5 files, which give Arrow batches in place of events.
//!
//! The parsing is `rust-hdf5`'s, and is outside the core's guarantees. For a file that may be
//! hostile, set [`Hdf5Options::is_isolated`].

mod attributes;
mod column;
mod dataset;
mod file;
mod index;
mod job;
mod rows;
mod spool;
mod superblock;
mod tables;
mod types;
mod values;
mod walk;

use std::collections::BTreeSet;

pub use index::{Index, TimeUnit};
use serde::{Deserialize, Serialize};

use super::batches::{Batches, Sink};
use super::{Format, Options, Run, helper};
use crate::input::Input;
use crate::model::{Anchor, Error, Window};
use job::Request;
use superblock::MAGIC;

/// Unless there is a limit on the input, its values may take this much, and this many times its length.
const VALUES_LEN: (u64, u64) = (1 << 30, 4096);

pub(super) static FORMAT: Format = Format {
    has_magic: |input| input.peek(MAGIC.len()).starts_with(MAGIC),
    has_late_marks: superblock::has_user_block,
    batches: Some(Batches { read, flags }),
    is_stream: |_| false,
    ..Format::new("hdf5", |_, _, _| {
        let message = "this file has datasets, not events: `stats` lists them, and `convert` makes \
            Parquet or Arrow of them";
        Err(Error::Usage(message.to_owned()))
    })
};

/// How an HDF5 file becomes tables. Start from the default and set fields.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hdf5Options {
    /// The group that acts as the root. All other paths are relative to it.
    pub root: String,
    /// Datasets and groups to leave out.
    pub ignore: Vec<String>,
    /// The dataset that gives `timestamp_ns` to each table with as many rows. A group that has a
    /// dataset of the same name uses that one.
    pub index: Option<Index>,
    /// How the columns are arranged.
    pub layout: Layout,
    /// About how many bytes of values make a batch, which has at least one row.
    pub window_bytes: usize,
    /// Whether the file is read by a copy of this program, under caps on memory and time. The
    /// program must begin with [`serve_if_asked`].
    pub is_isolated: bool,
}

impl Default for Hdf5Options {
    fn default() -> Self {
        Self {
            root: "/".to_owned(),
            ignore: Vec::new(),
            index: None,
            layout: Layout::Flat,
            window_bytes: 2 << 20,
            is_isolated: false,
        }
    }
}

/// How the columns of a table from HDF5 are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
        flags.push(format!("--index {} --index-unit {}", normal(path), unit.spelt_out().0));
        if window(options) != Window::ALL {
            let Window { since_ns, until_ns } = window(options);
            flags.push(format!("--since {since_ns} --until {until_ns}"));
        }
    }
    flags.join(" ")
}

/// The rows to keep. A date is compared with the index as it is, which takes that for Unix time.
fn window(options: &Options) -> Window {
    options.selection.window(Some(Anchor { timestamp_ns: 0, unix_ns: 0 }))
}

/// If this process was started for [`Hdf5Options::is_isolated`], reads the file and exits.
pub fn serve_if_asked() {
    helper::serve(walk::read);
}

fn read(input: &mut Input<'_>, run: &mut Run<'_>, mut sink: Sink<'_>) -> Result<(), Error> {
    let (options, limits, mut file) = (run.options, run.options.limits(), input.on_disk()?);
    let (Window { since_ns, until_ns }, filter) = (window(options), &options.selection);
    let allowed = file.len.saturating_mul(VALUES_LEN.1).saturating_add(VALUES_LEN.0);
    let request = Request {
        options: options.hdf5.clone(),
        name: input.name.clone(),
        reserved: sink.as_ref().map(|sink| sink.reserved_names()),
        takes_columns: sink.as_ref().is_some_and(|sink| sink.takes_columns()),
        times: filter.since.map_or(i128::MIN, |_| since_ns.into())..=until_ns.into(),
        max_values_len: options.max_input_len.unwrap_or(allowed),
        max_frame_len: limits.max_frame_len() as u64,
        max_storage: limits.max_storage() as u64,
        max_depth: limits.max_depth(),
    };
    run.report.offset = file.len;
    if sink.is_some() && options.hdf5.index.is_none() && filter.since.or(filter.until).is_some() {
        run.warn("--since and --until keep every row, as no --index gives the rows a time");
    }
    if !filter.conditions.is_empty() {
        run.warn("--where chooses among events, and leaves datasets whole");
    }
    // Once the reader has a copy open, its name can go, and nothing is left however the run ends.
    let emit = &mut |item: super::batches::Item| {
        file.copy = None;
        item.deliver(run, &mut sink)
    };
    match options.hdf5.is_isolated {
        true => helper::call(&file.path, &request, limits, emit),
        false => walk::read(&file.path, &request, emit),
    }
}

/// The form in which paths are compared: `/`, `/imu`, `/imu/gyro`.
fn normal(path: &str) -> String {
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    format!("/{}", names.join("/"))
}
