use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, RecordBatch, RecordBatchReader};
use arrow_schema::{DataType, Field, SchemaRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::{Value, json};
use tracewire_convert::formats::Options;
use tracewire_convert::input::Source;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::tables::{FileFormat, TableOptions, Tables};
use tracewire_convert::{Export, Reader};

pub(crate) use crate::data;

pub(crate) const FORMATS: [FileFormat; 2] = [FileFormat::Parquet, FileFormat::Arrow];

pub(crate) struct Converted {
    /// By path below the output, without the extension.
    pub(crate) tables: BTreeMap<String, Table>,
    pub(crate) warnings: Vec<String>,
    pub(crate) errors: Vec<Error>,
}

impl Converted {
    pub(crate) fn names(&self) -> Vec<&str> {
        self.tables.keys().map(String::as_str).collect()
    }

    /// The name of the only fault.
    pub(crate) fn fault(&self) -> &str {
        assert_eq!(self.errors.len(), 1, "{:?}", self.errors);
        self.errors[0].fault().unwrap().name()
    }
}

pub(crate) fn convert(
    inputs: &[&[u8]],
    options: Options,
    table_options: TableOptions,
) -> Converted {
    let (out, warnings) = (tempfile::tempdir().unwrap(), RefCell::new(Vec::new()));
    let mut tables = Tables::create(out.path(), table_options, options.budget()).unwrap();
    let mut reader = Reader::with_origins(options)
        .on_warning(|warning| warnings.borrow_mut().push(warning.to_string()));
    let errors = inputs.iter().enumerate().filter_map(|(number, bytes)| {
        tables.add(&mut reader, Source::new(*bytes).with_name(format!("input{number}"))).error
    });
    let errors = errors.collect();
    let tables = tables.finish(reader).unwrap().tables.into_iter().map(|table| {
        let name = table.path.with_extension("");
        (name.to_str().unwrap().replace('\\', "/"), Table::read(&table.staged))
    });
    Converted { tables: tables.collect(), warnings: warnings.take(), errors }
}

pub(crate) struct Table {
    pub(crate) schema: SchemaRef,
    pub(crate) batches: Vec<RecordBatch>,
}

impl Table {
    pub(crate) fn read(path: &Path) -> Self {
        let file = File::open(path).unwrap();
        let (schema, batches): (_, Box<dyn RecordBatchReader>) =
            if std::fs::read(path).unwrap().starts_with(b"PAR1") {
                let builder = ParquetRecordBatchReaderBuilder::try_new(file).unwrap();
                (builder.schema().clone(), Box::new(builder.build().unwrap()))
            } else {
                let reader = arrow_ipc::reader::FileReader::try_new(file, None).unwrap();
                (reader.schema(), Box::new(reader))
            };
        assert!(schema.metadata.contains_key("tracewire.version"));
        Self { schema, batches: batches.map(Result::unwrap).collect() }
    }

    pub(crate) fn names(&self) -> Vec<&str> {
        self.schema.fields().iter().map(|field| field.name().as_str()).collect()
    }

    pub(crate) fn field(&self, name: &str) -> &Field {
        self.schema.field_with_name(name).unwrap()
    }

    /// An array of the column's values.
    pub(crate) fn column(&self, name: &str) -> Value {
        self.batches.iter().flat_map(|batch| values(&batch[name])).collect()
    }
}

fn values(array: &dyn Array) -> Vec<Value> {
    let value = |row| if array.is_null(row) { Value::Null } else { value(array, row) };
    (0..array.len()).map(value).collect()
}

fn value(array: &dyn Array, row: usize) -> Value {
    match array.data_type() {
        DataType::Boolean => json!(array.as_boolean().value(row)),
        DataType::Int8 => json!(array.as_primitive::<Int8Type>().value(row)),
        DataType::Int16 => json!(array.as_primitive::<Int16Type>().value(row)),
        DataType::Int32 => json!(array.as_primitive::<Int32Type>().value(row)),
        DataType::Int64 => json!(array.as_primitive::<Int64Type>().value(row)),
        DataType::UInt8 => json!(array.as_primitive::<UInt8Type>().value(row)),
        DataType::UInt16 => json!(array.as_primitive::<UInt16Type>().value(row)),
        DataType::UInt32 => json!(array.as_primitive::<UInt32Type>().value(row)),
        DataType::UInt64 => json!(array.as_primitive::<UInt64Type>().value(row)),
        DataType::Float32 => json!(array.as_primitive::<Float32Type>().value(row)),
        DataType::Float64 => json!(array.as_primitive::<Float64Type>().value(row)),
        DataType::Utf8 => json!(array.as_string::<i32>().value(row)),
        DataType::Binary => json!(array.as_binary::<i32>().value(row)),
        DataType::List(_) => json!(values(&array.as_list::<i32>().value(row))),
        DataType::FixedSizeList(..) => json!(values(&array.as_fixed_size_list().value(row))),
        DataType::Map(..) => json!(values(&array.as_map().value(row))),
        DataType::Dictionary(..) => {
            let dictionary = array.as_dictionary::<Int32Type>();
            value(dictionary.values(), dictionary.key(row).unwrap())
        }
        DataType::Struct(fields) => {
            let members = fields.iter().zip(array.as_struct().columns());
            members
                .map(|(field, column)| {
                    (field.name().clone(), values(&column.slice(row, 1)).remove(0))
                })
                .collect()
        }
        other => panic!("no table should have {other}"),
    }
}
