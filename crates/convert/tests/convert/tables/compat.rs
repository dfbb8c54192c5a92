//! The API for tables, and tables that an earlier version wrote. Add to these, but never change them.

use std::sync::mpsc;

use arrow_schema::Field;
use tracewire_convert::hdf5::{DatasetInfo, Hdf5Options, Index, Layout, TimeUnit};
use tracewire_convert::tables::{FileFormat, Partition, TableOptions, Tables};
use tracewire_convert::{Error, Format, Input, Options, Reader, Stats};

use super::support::Table;
use crate::compat::{TRACE, export};
use crate::data_path;

const ROBOT: &str = "hdf5/robot.h5";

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

#[test]
fn partitions_and_progress() -> Result<(), Error> {
    let (out, (sender, progress)) = (tempfile::tempdir().unwrap(), mpsc::channel());
    let mut options = TableOptions::new(FileFormat::Arrow);
    options.format = FileFormat::Parquet;
    options.partitions = vec![Partition::new("host", "a b")?, "day=1".parse()?];
    let tables = Tables::create(&out, options)?.on_progress(move |done: u64, total: u64| {
        sender.send((done, total)).unwrap();
    });
    let directory = out.path().join("CpuSampleEvent/host=a%20b/day=1");
    assert!(export(tables, TRACE)?.files.iter().any(|file| file.starts_with(&directory)));
    assert!(progress.iter().last().is_some_and(|(done, total)| done == total));
    Ok(())
}

#[test]
fn hdf5() -> Result<(), Error> {
    let mut stats = Stats::new();
    let report = Reader::new(Options::default()).read(Input::open(data_path(ROBOT))?, &mut stats);
    let DatasetInfo { path, shape, dtype, obstacle, .. } = &stats.datasets()[1];
    assert_eq!((report.format, obstacle), (Some(Format::Hdf5), &None));
    assert_eq!((&**path, shape, &**dtype), ("/time", &Some(vec![6]), "float64"));

    for (layout, column) in
        [(Layout::Flat, "text"), (Layout::Components, "data"), (Layout::UnpackedComponents, "text")]
    {
        let (out, mut hdf5) = (tempfile::tempdir().unwrap(), Hdf5Options::default());
        (hdf5.root, hdf5.ignore) = ("log".to_owned(), vec!["codes".to_owned()]);
        (hdf5.layout, hdf5.window_bytes) = (layout, 1 << 10);
        hdf5.index = Some(Index::new("timestamp_ns", TimeUnit::Nanoseconds));
        let mut options = TableOptions::new(FileFormat::Arrow);
        options.hdf5 = hdf5;
        let written = export(Tables::create(&out, options)?, ROBOT)?;
        assert!(Table::read(&written.files[0]).names().contains(&column));
    }
    Ok(())
}
