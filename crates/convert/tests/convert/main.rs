//! The library, used from outside.

mod eventheader;
mod follow;
mod pprof_cells;
#[cfg(feature = "hdf5")]
mod tables;

use std::path::{Path, PathBuf};

fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data").join(name)
}

fn data(name: &str) -> Vec<u8> {
    std::fs::read(data_path(name)).unwrap()
}
