//! From the model and the facts to bytes. An output knows what events mean, and never their format.
//!
//! Each one that makes a single file has an entry in [`FILE_OUTPUTS`].

mod line_buffer;
mod lines;
mod profile;
pub mod report;
mod stats;
#[cfg(feature = "tables")]
pub mod tables;
mod text;
mod timeline;

use std::fmt;
use std::io::{BufRead, Write};

pub use lines::JsonLines;
pub use stats::{Stats, TypeStats};
pub use text::TextLines;

use crate::analysis::{Origins, SymbolFiles};
use crate::model::meaning::SampleKind;
use crate::model::{Budget, Consumer, Error, Written};

/// Every output that makes one file.
pub static FILE_OUTPUTS: &[&FileOutput] = &[
    &profile::pprof::OUTPUT,
    &profile::folded::OUTPUT,
    #[cfg(feature = "flamegraph")]
    &profile::flamegraph::OUTPUT,
    &timeline::OUTPUT,
    &lines::OUTPUT,
];

/// What a [`FileOutput`] may be told. Start from the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settings {
    /// Which samples of a trace a profile takes.
    pub samples: SampleKind,
    /// Which files may be opened for names. By default, none.
    pub symbols: SymbolFiles,
}

/// A consumer whose work is whole only when it is finished.
pub trait Output: Consumer {
    /// Whether it looks at the origins that it is finished with.
    fn needs_origins(&self) -> bool {
        true
    }

    /// Whether a format that has no samples is of no use to it.
    fn needs_samples(&self) -> bool {
        false
    }

    /// Writes the rest.
    fn finish(self: Box<Self>, origins: &Origins) -> Result<Written, Error>;
}

/// A kind of file that can be written.
pub struct FileOutput {
    /// The word that asks for it, such as `perfetto`.
    pub name: &'static str,
    /// One line of help.
    pub about: &'static str,
    /// What a message calls such a file.
    pub noun: &'static str,
    /// Whether a file's content, decompressed, is that of one that we wrote.
    pub is_ours: fn(&mut dyn BufRead) -> bool,
    /// Whether its readers expect the caller to compress it with gzip.
    pub is_gzipped: bool,
    /// Whether it is made of one kind of sample.
    pub takes_samples: bool,
    /// Whether it names addresses.
    pub takes_symbols: bool,
    /// Begins one, which does its own buffering.
    pub create: for<'a> fn(&'a mut dyn Write, &Budget, &Settings) -> Box<dyn Output + 'a>,
}

impl fmt::Debug for FileOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

fn begins_with(content: &mut dyn BufRead, opening: &[u8]) -> bool {
    let mut start = vec![0; opening.len()];
    content.read_exact(&mut start).is_ok() && start == opening
}
