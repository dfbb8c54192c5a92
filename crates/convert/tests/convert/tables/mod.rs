//! Arrow and Parquet output, read back with the readers of the arrow and parquet crates.

mod compat;
mod events;
mod hdf5;
mod support;
