//! One table's file, in either format.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::{self, JoinHandle};

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::writer::FileWriter;
use arrow_schema::{DataType, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use crate::model::columns::from_arrow;

pub(super) const VERSION_KEY: &str = "tracewire.version";
/// Rises when a reader of the present tables would misread the new ones.
pub(super) const VERSION: &str = "2";

/// Past this, Parquet's dictionaries are off, as each has a hash table that is large from the start.
const MAX_DICTIONARY_COLUMNS: usize = 256;
/// A column of numbers goes on as plain ones once its dictionary has this size, as times soon do.
const NUMBER_DICTIONARY_BYTES: usize = 2 << 10;

/// The format of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Parquet, compressed with zstd.
    Parquet,
    /// The Arrow IPC file format, not compressed, so that it can be mapped into memory.
    Arrow,
}

impl FileFormat {
    /// The format that a file's name says it has.
    pub(super) fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Parquet, Self::Arrow].into_iter().find(|format| extension == format.extension())
    }

    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Parquet => "parquet",
            Self::Arrow => "arrow",
        }
    }
}

pub(super) struct TableFile {
    row_group_bytes: usize,
    schema: SchemaRef,
    writer: Writer,
}

enum Writer {
    Parquet {
        writer: Box<ArrowWriter<File>>,
        group_bytes: usize,
    },
    /// Parquet that has been given a single column.
    ByColumn(SyncSender<ArrayRef>, JoinHandle<Result<(), ParquetError>>),
    Arrow(Box<FileWriter<BufWriter<File>>>),
}

impl TableFile {
    pub(super) fn create(
        path: &Path,
        format: FileFormat,
        mut schema: Schema,
        row_group_bytes: usize,
    ) -> io::Result<Self> {
        schema.metadata.insert(VERSION_KEY.into(), VERSION.into());
        let (file, schema) = (File::create_new(path)?, Arc::new(schema));
        let writer = match format {
            FileFormat::Parquet => {
                let writer = ArrowWriter::try_new(file, schema.clone(), Some(properties(&schema)));
                Writer::Parquet { writer: Box::new(writer.map_err(from_parquet)?), group_bytes: 0 }
            }
            FileFormat::Arrow => Writer::Arrow(Box::new(
                FileWriter::try_new_buffered(file, &schema).map_err(from_arrow)?,
            )),
        };
        Ok(Self { row_group_bytes, schema, writer })
    }

    /// `bytes` is the size of the batch's values, with dictionaries spelled out.
    pub(super) fn write(&mut self, columns: Vec<ArrayRef>, bytes: usize) -> io::Result<()> {
        let batch = RecordBatch::try_new(self.schema.clone(), columns).map_err(from_arrow)?;
        match &mut self.writer {
            Writer::Arrow(writer) => writer.write(&batch).map_err(from_arrow),
            Writer::ByColumn(..) => Err(io::Error::other("a whole batch follows single columns")),
            Writer::Parquet { writer, group_bytes } => {
                writer.write(&batch).map_err(from_parquet)?;
                *group_bytes += bytes;
                if *group_bytes >= self.row_group_bytes {
                    *group_bytes = 0;
                    writer.flush().map_err(from_parquet)?;
                }
                Ok(())
            }
        }
    }

    /// Adds the next column of a row group of Parquet. Only those may follow.
    pub(super) fn write_column(mut self, column: ArrayRef) -> io::Result<Self> {
        if let Writer::Parquet { writer, .. } = self.writer {
            let ((sender, columns), schema) = (sync_channel(0), self.schema.clone());
            let thread =
                thread::Builder::new().spawn(move || by_column(*writer, &schema, columns))?;
            self.writer = Writer::ByColumn(sender, thread);
        }
        match &self.writer {
            Writer::ByColumn(sender, _) if column.is_empty() || sender.send(column).is_ok() => {
                Ok(self)
            }
            _ => self.close().and(Err(io::Error::other("the table takes no single columns"))),
        }
    }

    pub(super) fn close(self) -> io::Result<()> {
        match self.writer {
            Writer::Parquet { writer, .. } => writer.close().map(drop).map_err(from_parquet),
            Writer::ByColumn(sender, thread) => {
                drop(sender);
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
                    .map_err(from_parquet)
            }
            Writer::Arrow(mut writer) => writer.finish().map_err(from_arrow),
        }
    }
}

/// Each column is in the file before the next is looked at, so a row group can be of any size.
fn by_column(
    writer: ArrowWriter<File>,
    schema: &Schema,
    columns: Receiver<ArrayRef>,
) -> Result<(), ParquetError> {
    let ((mut file, factory), mut columns) =
        (writer.into_serialized_writer()?, columns.into_iter().peekable());
    while columns.peek().is_some() {
        let mut writers =
            factory.create_column_writers(file.flushed_row_groups().len())?.into_iter();
        let mut group = file.next_row_group()?;
        for field in &schema.fields {
            // The input has failed, and the table is taken back.
            let Some(column) = columns.next() else { return Ok(()) };
            for (leaf, mut writer) in compute_leaves(field, &column)?.iter().zip(&mut writers) {
                writer.write(leaf)?;
                writer.close()?.append_to_row_group(&mut group)?;
            }
        }
        group.close()?;
    }
    file.close().map(drop)
}

fn properties(schema: &Schema) -> WriterProperties {
    // Engines that know nothing of Arrow's schema find the metadata here.
    let metadata = BTreeMap::from_iter(schema.metadata.clone());
    let metadata = metadata.into_iter().map(|(key, value)| KeyValue::new(key, value));
    // An index of pages would stay in memory until the file ends.
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_key_value_metadata(Some(metadata.collect()))
        .set_dictionary_enabled(schema.flattened_fields().len() <= MAX_DICTIONARY_COLUMNS)
        // fastparquet reads a map as null unless its parts have the names in the specification.
        .set_coerce_types(true)
        .set_max_row_group_row_count(None)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true);
    // The range of a column of numbers lets a query pass over a row group. Others are not worth finding.
    let mut fields = Vec::from_iter(schema.fields.iter().map(|field| (Vec::new(), field)));
    while let Some((mut path, field)) = fields.pop() {
        path.push(field.name().clone());
        if let DataType::Struct(members) = field.data_type() {
            fields.extend(members.iter().map(|member| (path.clone(), member)));
        }
        if !field.data_type().is_numeric() {
            continue;
        }
        let path = ColumnPath::new(path);
        properties =
            properties.set_column_statistics_enabled(path.clone(), EnabledStatistics::Chunk);
        // Deltas would be smaller and quicker, but fastparquet misreads them.
        properties =
            properties.set_column_dictionary_page_size_limit(path, NUMBER_DICTIONARY_BYTES);
    }
    properties.build()
}

fn from_parquet(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(error) => io::Error::other(error),
        error => io::Error::other(error),
    }
}
