//! Tables that an earlier release wrote still open, and those of today hold all that they do.

use arrow_schema::Field;
use tracewire_convert::formats::Options;
use tracewire_convert::formats::hdf5::{Index, TimeUnit};
use tracewire_convert::input::Source;
use tracewire_convert::model::Error;
use tracewire_convert::outputs::tables::{FileFormat, TableOptions, Tables};
use tracewire_convert::{Export, Reader};

use super::support::Table;
use crate::data_path;

const TRACE: &str = "compat/outputs/trace.bin";
const ROBOT: &str = "hdf5/robot.h5";

/// Columns and keys of metadata may have been added. Version 2 gave integers other types.
fn assert_keeps(today: &Table, stored: &Table, name: &str) {
    for (key, value) in stored.schema.metadata.iter() {
        let value = if key == "tracewire.version" { "2" } else { value };
        assert_eq!(today.schema.metadata[key], value, "{name}: {key}");
    }
    let mut kept = today.names();
    kept.retain(|column| stored.names().contains(column));
    assert_eq!(kept, stored.names(), "{name}");
    for column in kept {
        let (new, old): (&Field, _) = (today.field(column), stored.field(column));
        // Readers do not go by the names of the parts of a list or a map.
        let is_widened = old.data_type().is_integer() && new.data_type().is_integer();
        assert!(is_widened || new.data_type().equals_datatype(old.data_type()), "{name}: {column}");
        for (key, value) in old.metadata().iter() {
            assert_eq!(new.metadata().get(key), Some(value), "{name}: {column}: {key}");
        }
        let is_now_signed =
            old.data_type().is_unsigned_integer() && new.data_type().is_signed_integer();
        let (mut new, old) = (today.column(column), stored.column(column));
        if let Some(beside) =
            today.names().into_iter().find(|name| is_now_signed && *name == format!("{column}_2"))
        {
            let great = today.column(beside);
            for (row, text) in
                great.as_array().unwrap().iter().enumerate().filter(|(_, text)| !text.is_null())
            {
                new[row] = text.as_str().unwrap().parse().unwrap();
            }
        }
        if column != "wall_time_ns" {
            assert_eq!(new, old, "{name}: {column}");
            continue;
        }
        // A row's anchor is now chosen by time, and the anchors of one boot differ by nanoseconds.
        let times = |all: &serde_json::Value| {
            Vec::from_iter(all.as_array().unwrap().iter().map(|time| time.as_i64()))
        };
        for (new, old) in times(&new).into_iter().zip(times(&old)) {
            assert!(
                new == old || new.zip(old).is_some_and(|(new, old)| new.abs_diff(old) < 1000),
                "{name}: {new:?}"
            );
        }
    }
}

#[test]
fn stored_tables_open_and_match_those_of_today() -> Result<(), Error> {
    for (format, stored) in [
        (FileFormat::Parquet, "parquet"),
        (FileFormat::Arrow, "arrow"),
        (FileFormat::Parquet, "../tables-2/parquet"),
        (FileFormat::Arrow, "../tables-2/arrow"),
    ] {
        let (staging, mut options) = (tempfile::tempdir().unwrap(), Options::default());
        options.hdf5.index = Some(Index::new("time", TimeUnit::Seconds));
        let (mut tables, mut reader) = (
            Tables::create(staging.path(), TableOptions::new(format), options.budget())?,
            Reader::with_origins(options),
        );
        for name in [TRACE, ROBOT] {
            let source = Source::open(data_path(name))?.with_name(name);
            tables.add(&mut reader, source).error.map_or(Ok(()), Err)?;
        }
        let (today, stored) =
            (tables.finish(reader)?.tables, data_path("compat/outputs").join(stored));
        assert_eq!(today.len(), stored.read_dir().unwrap().count());
        for table in today {
            let name = table.path.to_str().unwrap();
            assert_keeps(&Table::read(&table.staged), &Table::read(&stored.join(name)), name);
        }
    }
    Ok(())
}
