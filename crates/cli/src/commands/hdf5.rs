//! The flags of `convert` for HDF5.

use bytesize::ByteSize;
use clap::{Args, ValueEnum};
use tracewire_convert::analysis::Moment;
use tracewire_convert::formats::hdf5::{Hdf5Options, Index, Layout, TimeUnit};
use tracewire_convert::model::Error;

use crate::args::Selection;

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
    pub(super) fn apply(
        &self,
        options: &mut Hdf5Options,
        selection: &Selection,
    ) -> Result<(), Error> {
        let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
        if self.index.is_some()
            && selection.window().iter().flatten().any(|end| !matches!(end, Moment::Trace(_)))
        {
            return refuse("with --index, give --since and --until in nanoseconds");
        }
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
        Ok(())
    }
}
