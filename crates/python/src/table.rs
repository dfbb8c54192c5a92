//! A table that Arrow's readers take through its PyCapsule interface.

use std::fs::File;
use std::io;
use std::sync::Arc;

use arrow_array::ffi::FFI_ArrowSchema;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_ipc::reader::FileReader;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use tempfile::TempDir;
use tracewire_convert::model::StagedTable;

/// Rows that pyarrow, Polars and DuckDB can read, any number of times.
///
/// They lie in a temporary file, which is removed with this object.
#[pyclass(frozen, module = "tracewire")]
pub(crate) struct Table {
    table: StagedTable,
    _directory: Arc<TempDir>,
}

impl Table {
    pub(crate) fn new(table: StagedTable, directory: &Arc<TempDir>) -> Self {
        Self { table, _directory: Arc::clone(directory) }
    }

    fn reader(&self) -> io::Result<FileReader<File>> {
        FileReader::try_new(File::open(&self.table.staged)?, None).map_err(io::Error::other)
    }
}

#[pymethods]
impl Table {
    /// Its event type's name, or `intervals` or `samples`.
    #[getter]
    fn name(&self) -> String {
        let stem =
            || self.table.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        self.table.event.clone().unwrap_or_else(stem)
    }

    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let schema =
            FFI_ArrowSchema::try_from(&*self.reader()?.schema()).map_err(io::Error::other)?;
        PyCapsule::new_with_value(py, schema, c"arrow_schema")
    }

    /// The interface lets a producer pass over the schema that is asked for.
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        drop(requested_schema);
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(self.reader()?)),
            c"arrow_array_stream",
        )
    }

    fn __repr__(&self) -> String {
        format!("<tracewire.Table {:?}>", self.name())
    }
}
