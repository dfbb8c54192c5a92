//! Tables that an earlier release wrote still open, and those of today hold all that they do.

use arrow_schema::Field;
use tracewire_convert::hdf5::{Index, TimeUnit};
use tracewire_convert::tables::{FileFormat, TableOptions, Tables};
use tracewire_convert::{Error, Export, Input, Options, Reader, Written};

use super::support::Table;
use crate::data_path;

const TRACE: &str = "compat/outputs/trace.bin";
const ROBOT: &str = "hdf5/robot.h5";

fn export(mut tables: Tables, name: &str) -> Result<Written, Error> {
    let input = Input::open(data_path(name))?.with_name(name);
    tables.add(&mut Reader::new(Options::default()), input).error.map_or(Ok(()), Err)?;
    tables.finish()
}

/// Columns and keys of metadata may have been added.
fn assert_keeps(today: &Table, stored: &Table, name: &str) {
    for (key, value) in stored.schema.metadata.iter() {
        assert_eq!(today.schema.metadata.get(key), Some(value), "{name}: {key}");
    }
    let mut kept = today.names();
    kept.retain(|column| stored.names().contains(column));
    assert_eq!(kept, stored.names(), "{name}");
    for column in kept {
        let (new, old): (&Field, _) = (today.field(column), stored.field(column));
        assert_eq!(new.data_type(), old.data_type(), "{name}: {column}");
        for (key, value) in old.metadata().iter() {
            assert_eq!(new.metadata().get(key), Some(value), "{name}: {column}: {key}");
        }
        assert_eq!(today.column(column), stored.column(column), "{name}: {column}");
    }
}

#[test]
fn stored_tables_open_and_match_those_of_today() -> Result<(), Error> {
    for (format, stored) in [(FileFormat::Parquet, "parquet"), (FileFormat::Arrow, "arrow")] {
        let (out, mut options) = (tempfile::tempdir().unwrap(), TableOptions::new(format));
        options.hdf5.index = Some(Index::new("time", TimeUnit::Seconds));
        let mut written = export(Tables::create(&out, options.clone())?, TRACE)?.files;
        written.extend(export(Tables::create(&out, options)?, ROBOT)?.files);
        let stored = data_path("compat/outputs").join(stored).read_dir().unwrap();
        let stored = Vec::from_iter(stored.map(Result::unwrap));
        assert_eq!(written.len(), stored.len());
        for entry in stored {
            let (today, name) = (out.path().join(entry.file_name()), entry.file_name());
            assert_keeps(&Table::read(&today), &Table::read(&entry.path()), name.to_str().unwrap());
        }
    }
    Ok(())
}
