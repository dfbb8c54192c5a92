//! The keyword arguments, which are the command line's selections and limits.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread::available_parallelism;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use tracewire::Limits;
use tracewire_convert::analysis::{Moment, SymbolFiles};
use tracewire_convert::formats::{FORMATS, Format, Options};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Settings {
    events: Vec<String>,
    #[pyo3(item("where"))]
    conditions: Vec<String>,
    since: Option<String>,
    until: Option<String>,
    format: Option<String>,
    metadata: Option<PathBuf>,
    recover: bool,
    /// Whether a truncated input stops the reading, and whether nothing does.
    pub(crate) strict: bool,
    pub(crate) partial: bool,
    symbols: Option<Vec<PathBuf>>,
    jobs: Option<NonZero<usize>>,
    max_input: Option<u64>,
    max_frame: Option<usize>,
    max_storage: Option<usize>,
    max_depth: Option<usize>,
    max_expansion: Option<usize>,
}

impl Settings {
    pub(crate) fn window(&self) -> PyResult<[Option<Moment>; 2]> {
        let moment = |text: &Option<String>| {
            text.as_deref().map(str::parse).transpose().map_err(PyValueError::new_err)
        };
        Ok([moment(&self.since)?, moment(&self.until)?])
    }

    pub(crate) fn options(&self) -> PyResult<Options> {
        if self.max_depth > Some(Limits::DEPTH_CEILING)
            || self.max_frame > Some(Limits::FRAME_LEN_CEILING)
        {
            return Err(PyValueError::new_err(
                "max_depth is 64 at most, and max_frame below 2 GiB",
            ));
        }
        let limits = Limits::new();
        let limits = limits
            .with_max_frame_len(self.max_frame.unwrap_or(limits.max_frame_len()))
            .with_max_storage(self.max_storage.unwrap_or(limits.max_storage()))
            .with_max_depth(self.max_depth.unwrap_or(limits.max_depth()))
            .with_max_expansion(self.max_expansion.unwrap_or(limits.max_expansion()));
        let jobs = self.jobs.or(available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN);
        let mut options = Options::new(limits).with_jobs(jobs);
        if let Some(name) = &self.format {
            let names = || Vec::from_iter(FORMATS.iter().map(|format| format.name())).join(", ");
            let format = Format::named(name);
            options.format =
                Some(format.ok_or_else(|| {
                    PyValueError::new_err(format!("the formats are {}", names()))
                })?);
        }
        (options.recover, options.max_input_len) = (self.recover, self.max_input);
        options.ctf_metadata.clone_from(&self.metadata);
        options.selection.events.clone_from(&self.events);
        let conditions =
            self.conditions.iter().map(|text| text.parse().map_err(PyValueError::new_err));
        options.selection.conditions = conditions.collect::<PyResult<_>>()?;
        [options.selection.since, options.selection.until] = self.window()?.map(|end| end?.bound());
        Ok(options)
    }

    pub(crate) fn symbol_files(&self) -> SymbolFiles {
        self.symbols.clone().map_or(SymbolFiles::None, SymbolFiles::Mapped)
    }
}
