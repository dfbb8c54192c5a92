//! What `convert` and `stats` do for HDF5.

use std::fmt::{self, Display, Formatter};

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use tracewire_convert::hdf5::{DatasetInfo, Hdf5Options, Index, Layout, TimeUnit};
use tracewire_convert::{Error, Format, Report, Stats, Value};

use crate::args::Selection;
use crate::text::{object, printable};
use crate::window::Moment;

#[derive(Debug, Default, PartialEq, Args)]
#[command(next_help_heading = "HDF5")]
pub(crate) struct Hdf5Args {
    /// The dataset of times that gives timestamp_ns to each table with as many rows
    #[arg(long, value_name = "PATH", requires = "index_unit")]
    index: Option<String>,
    /// What the index counts
    #[arg(long, value_name = "UNIT", requires = "index")]
    index_unit: Option<Unit>,
    /// The group that acts as the root; other paths are relative to it
    #[arg(long, value_name = "GROUP")]
    root: Option<String>,
    /// A dataset or a group to leave out; may be repeated
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// How the columns are arranged [default: flat]
    #[arg(long)]
    layout: Option<Arrangement>,
    /// With --layout components, keep a column for each dataset
    #[arg(long)]
    no_structs: bool,
    /// About how many bytes of values make a batch [default: 2MiB]
    #[arg(long, value_name = "SIZE")]
    window: Option<ByteSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Unit {
    Ns,
    Us,
    Ms,
    S,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Arrangement {
    /// A column for each dataset
    Flat,
    /// Each row in a list of one item, and a group's datasets in a struct named data
    Components,
}

impl Hdf5Args {
    pub(super) fn options(&self, selection: &Selection) -> Result<Hdf5Options, Error> {
        let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
        if self.index.is_some() && selection.window().any(Moment::is_relative) {
            return refuse("with --index, give --since and --until in nanoseconds");
        }
        let mut options = Hdf5Options::default();
        options.layout = match (self.layout, self.no_structs) {
            (Some(Arrangement::Components), false) => Layout::Components,
            (Some(Arrangement::Components), true) => Layout::UnpackedComponents,
            (_, false) => Layout::Flat,
            (_, true) => return refuse("--no-structs needs --layout components"),
        };
        options.index = self.index.as_ref().zip(self.index_unit).map(|(path, unit)| {
            let unit = match unit {
                Unit::Ns => TimeUnit::Nanoseconds,
                Unit::Us => TimeUnit::Microseconds,
                Unit::Ms => TimeUnit::Milliseconds,
                Unit::S => TimeUnit::Seconds,
            };
            Index::new(path, unit)
        });
        options.ignore.clone_from(&self.ignore);
        if let Some(root) = &self.root {
            options.root.clone_from(root);
        }
        if let Some(window) = self.window {
            options.window_bytes = window.as_u64().try_into().unwrap_or(usize::MAX);
        }
        Ok(options)
    }
}

/// Each HDF5 input's name and datasets.
#[derive(Default)]
pub(super) struct Listing {
    files: Vec<(String, Vec<DatasetInfo>)>,
    /// How many of the stats' datasets are here.
    taken: usize,
}

impl Listing {
    /// Takes the datasets of the input that was just read.
    pub(super) fn add(&mut self, stats: &Stats, report: &Report, name: String) {
        if report.format == Some(Format::Hdf5) {
            self.files.push((name, stats.datasets()[self.taken..].to_vec()));
            self.taken = stats.datasets().len();
        }
    }

    pub(super) fn files(&self) -> u64 {
        self.files.len() as u64
    }

    /// Nothing, unless there was an HDF5 input.
    pub(super) fn to_json(&self) -> Option<Value<'_>> {
        let datasets = self.files.iter().flat_map(|(file, datasets)| {
            datasets.iter().map(move |DatasetInfo { path, shape, dtype, obstacle, .. }| {
                let shape = shape.as_ref().map(|shape| shape.iter().copied().map(Value::UInt));
                object([
                    ("file", file.as_str().into()),
                    ("path", path.as_str().into()),
                    ("shape", shape.map(|shape| Value::List(shape.collect())).into()),
                    ("dtype", dtype.as_str().into()),
                    ("skipped", obstacle.as_deref().into()),
                ])
            })
        });
        (!self.files.is_empty()).then(|| Value::List(datasets.collect()))
    }
}

impl Display for Listing {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (position, (name, datasets)) in self.files.iter().enumerate() {
            let gap = if position > 0 { "\n\n" } else { "" };
            write!(f, "{gap}{}\n{:<10} {:<18} dataset", printable(name), "type", "shape")?;
            for DatasetInfo { path, shape, dtype, obstacle, .. } in datasets {
                let shape = shape.as_ref().map_or("null".to_owned(), |shape| format!("{shape:?}"));
                let note = if obstacle.is_some() { " (does not convert)" } else { "" };
                write!(f, "\n{dtype:<10} {shape:<18} {}{note}", printable(path))?;
            }
        }
        Ok(())
    }
}
