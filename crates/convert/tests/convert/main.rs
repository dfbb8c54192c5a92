//! The library, used from outside.

mod eventheader;
mod follow;
mod layers;
mod pprof_cells;
#[cfg(feature = "hdf5")]
mod tables;

use std::path::{Path, PathBuf};

use tracewire_convert::formats::{FORMATS, Format};

fn format(name: &str) -> &'static Format {
    FORMATS.iter().find(|format| format.name() == name).unwrap()
}

fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data").join(name)
}

fn data(name: &str) -> Vec<u8> {
    std::fs::read(data_path(name)).unwrap()
}
