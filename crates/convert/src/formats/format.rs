//! What a format provides.

use std::fmt;
use std::io::Write;

use super::dial9::FrameConsumer;
use super::report::Sizes;
use super::run::Run;
use crate::input::Input;
use crate::model::{Consumer, Error};

pub(super) type Read = fn(&mut Input<'_>, &mut Run<'_>, &mut dyn Consumer) -> Result<(), Error>;
/// The flag asks for each field's tag in its key.
pub(super) type Dump = fn(&mut Input<'_>, &mut Run<'_>, bool, &mut dyn Write) -> Result<(), Error>;

pub(super) type Frames =
    fn(&mut Input<'_>, &mut Run<'_>, &mut dyn FrameConsumer) -> Result<(), Error>;

/// A format that can be read. Start from `Format::new`, and add what it has.
pub struct Format {
    pub(super) name: &'static str,
    /// Hands its events to a consumer, and fills in the report but for the counts of events.
    pub(crate) read: Read,
    /// Whether the input begins as it does. It may wait for a few bytes.
    pub(super) has_magic: fn(&mut Input<'_>) -> bool,
    /// Whether the bytes at hand, when no magic begins them, are surely its own.
    pub(super) has_late_marks: fn(&mut Input<'_>) -> bool,
    /// Whether the input gives events before it has ended.
    pub(crate) is_stream: fn(&mut Input<'_>) -> bool,
    /// Writes the JSON of its reference tool.
    pub(crate) dump: Option<Dump>,
    /// Gives it as dial9's frames, which is what a slice is made of.
    pub(super) frames: Option<Frames>,
    /// Whether it says of any type that it is a sample.
    pub(crate) has_samples: bool,
    /// The keys under which it reports [`Sizes`], up to the first dot.
    pub(super) size_keys: &'static [&'static str],
    /// Adds what follows from its sizes, and gives them as code to paste.
    pub(super) explain_sizes: fn(&mut Sizes) -> Option<String>,
    /// For a format that gives Arrow batches in place of events.
    #[cfg(feature = "tables")]
    pub(crate) batches: Option<super::batches::Batches>,
}

impl Format {
    /// A format that is read only when it is asked for.
    pub(super) const fn new(name: &'static str, read: Read) -> Self {
        Self {
            name,
            read,
            has_magic: |_| false,
            has_late_marks: |_| false,
            is_stream: |_| true,
            dump: None,
            frames: None,
            has_samples: false,
            size_keys: &[],
            explain_sizes: |_| None,
            #[cfg(feature = "tables")]
            batches: None,
        }
    }

    /// Hands its events to `consumer`, which is flushed however that ends.
    pub(crate) fn read_and_flush(
        &self,
        input: &mut Input<'_>,
        run: &mut Run<'_>,
        consumer: &mut dyn Consumer,
    ) -> Result<(), Error> {
        let outcome = (self.read)(input, run, consumer);
        consumer.flush().and(outcome)
    }

    /// Its name, such as `query-result`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Whether it has datasets in place of events.
    pub fn has_datasets(&self) -> bool {
        #[cfg(feature = "tables")]
        return self.batches.is_some();
        #[cfg(not(feature = "tables"))]
        false
    }

    /// The keys under which it reports [`Sizes`], up to the first dot.
    pub fn size_keys(&self) -> &'static [&'static str] {
        self.size_keys
    }

    /// Adds to `sizes` the totals of its own, and gives those as code to paste.
    pub fn explain_sizes(&self, sizes: &mut Sizes) -> Option<String> {
        (self.explain_sizes)(sizes)
    }
}

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Debug for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// For input that is in no format.
pub(super) fn unknown() -> Error {
    let message = "at byte 0: the input is not in a format that is known by its first bytes";
    Error::of_kind(tracewire::ErrorKind::BadMagic, message)
}
