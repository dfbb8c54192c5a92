//! The native part of the Python module. `python/tracewire/_native.pyi` has its interface, and
//! `__init__.py` makes exceptions and warnings of the problems that it returns.

#![forbid(unsafe_code)]

mod inputs;
mod job;
mod settings;
mod table;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use tracewire_convert::Export;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::Stats;
use tracewire_convert::outputs::tables::{Events, FileFormat, TableOptions, Tables};

use inputs::{Input, Opened};
use job::{Outcome, Problem};
use settings::Settings;
use table::Table;

#[pymodule(name = "_native")]
mod native {
    #[pymodule_export]
    use super::{Table, event_types, files, tables};
}

/// The derived tables, or else that of one `event` type, or else those of all types.
#[pyfunction]
fn tables(
    py: Python<'_>,
    inputs: Vec<Input>,
    settings: Settings,
    event: Option<String>,
    derived: bool,
) -> Outcome<Vec<Table>> {
    let mut options = TableOptions::new(FileFormat::Arrow);
    options.derived = derived.then(|| settings.symbol_files());
    options.events = if derived { Events::None } else { event.map_or(Events::All, Events::Named) };
    job::run(py, inputs, &settings, move |job| {
        let directory = Arc::new(tempfile::tempdir().map_err(Error::Write)?);
        let mut tables = Tables::create(directory.path(), options, job.budget())?;
        let Some(reader) = job.read(|reader, source| tables.add(reader, source))? else {
            return Ok(None);
        };
        let written = tables.finish(reader)?;
        written.warnings.into_iter().for_each(|warning| job.add(Problem::warning(None, warning)));
        Ok(Some(written.tables.into_iter().map(|table| Table::new(table, &directory)).collect()))
    })
}

/// How many events each type has.
#[pyfunction]
fn event_types(
    py: Python<'_>,
    inputs: Vec<Input>,
    settings: Settings,
) -> Outcome<BTreeMap<String, u64>> {
    job::run(py, inputs, &settings, |job| {
        let mut stats = Stats::new();
        let reader = job.read(|reader, source| reader.read(source, &mut stats))?;
        Ok(reader.map(|_| {
            stats.types().into_iter().map(|(name, it)| (name.to_owned(), it.events)).collect()
        }))
    })
}

/// The files that a path stands for.
#[pyfunction]
fn files(py: Python<'_>, path: PathBuf, settings: Settings) -> Outcome<Vec<PathBuf>> {
    job::run(py, Vec::new(), &settings, move |job| {
        let mut paths = Vec::new();
        Input::Path(path).open(job.options(), &mut |opened| {
            match opened {
                Opened::Source { paths: own, .. } => paths.extend(own),
                Opened::Skipped(name, why) => job.add(Problem::warning(Some(name), why)),
            }
            job.check_signals().map(|()| true)
        })?;
        Ok(Some(paths))
    })
}
