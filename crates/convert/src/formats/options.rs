//! How inputs are read.

use std::num::NonZero;
use std::path::PathBuf;

use tracewire::{Limits, cells};

use super::Format;
use crate::model::{Budget, Selection};

/// How a reader reads. Start from the default, or from [`new`](Self::new), and set fields.
///
/// Clones share one [budget](Self::budget).
#[derive(Clone, Debug)]
pub struct Options {
    /// The format, for input whose magic does not tell.
    pub format: Option<&'static Format>,
    /// The most bytes to take from one input, counted after decompression.
    pub max_input_len: Option<u64>,
    /// Whether to go on at the next dial9 header, CTF packet or EventHeader event after damage, with a warning.
    pub recover: bool,
    /// The metadata of CTF streams, in place of any that lies beside them. Every input is then read as CTF.
    pub ctf_metadata: Option<PathBuf>,
    /// The sizes that chunks of cells were written with.
    pub cell_layout: cells::Layout,
    /// How HDF5 becomes tables.
    #[cfg(feature = "hdf5")]
    pub hdf5: super::hdf5::Hdf5Options,
    /// Which events are wanted.
    pub selection: Selection,
    limits: Limits,
    budget: Budget,
}

impl Options {
    /// The defaults, under these limits.
    pub fn new(limits: Limits) -> Self {
        Self {
            format: None,
            max_input_len: None,
            recover: false,
            ctf_metadata: None,
            cell_layout: cells::Layout::default(),
            #[cfg(feature = "hdf5")]
            hdf5: super::hdf5::Hdf5Options::default(),
            selection: Selection::default(),
            limits,
            budget: Budget::new(limits.max_storage()),
        }
    }

    /// The decoders' limits.
    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// The limit on storage, which the reader shares with its output.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The same options, with so many threads for each piece of work in place of one.
    #[must_use]
    pub fn with_jobs(self, jobs: NonZero<usize>) -> Self {
        Self { budget: self.budget.with_jobs(jobs), ..self }
    }

    /// The same options, for one thread that has at most this much storage to itself.
    pub(super) fn within(&self, max_storage: usize) -> Self {
        let limits = self.limits.with_max_storage(max_storage.min(self.limits.max_storage()));
        Self { limits, ..self.clone() }.with_own_budget()
    }

    /// The same options, for a reader that shares its budget with no other.
    pub(crate) fn with_own_budget(&self) -> Self {
        Self { budget: Budget::new(self.limits.max_storage()), ..self.clone() }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Limits::new())
    }
}
