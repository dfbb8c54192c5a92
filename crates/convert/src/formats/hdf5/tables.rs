//! A group as tables: one for each row count, and one for its scalars and attributes.

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_schema::Field;
use rust_hdf5::H5Group;

use super::attributes::{Property, attributes};
use super::column::Column;
use super::dataset::Dataset;
use super::job::Job;
use super::rows::{batch, write_rows};
use super::{Layout, index};
use crate::formats::batches::Item;
use crate::model::Error;
use crate::model::columns::{annotate, next_table};

pub(super) struct Group<'a> {
    pub(super) path: &'a str,
    pub(super) handle: H5Group,
    /// In the order of their names.
    pub(super) datasets: Vec<Dataset>,
    pub(super) index: Option<&'a Dataset>,
}

pub(super) fn convert(group: &Group<'_>, job: &mut Job<'_>) -> Result<(), Error> {
    let (&Group { path, ref handle, .. }, layout) = (group, job.request.options.layout);
    let axis = group.index.filter(|it| layout != Layout::Flat && index::obstacle(it).is_none());
    let mut properties = attributes(path, handle.attr_names(), |name| handle.attr(name), job)?;
    let mut by_rows = BTreeMap::<_, Vec<_>>::new();
    for dataset @ Dataset { handle, info, .. } in &group.datasets {
        let own = attributes(&info.path, handle.attr_names(), |name| handle.attr(name), job)?;
        let is_axis = axis.is_some_and(|axis| axis.info.path == info.path);
        if let Some(mut column) = Column::of(dataset, job)?.filter(|_| !is_axis) {
            job.spend(column.row_cost().saturating_mul(dataset.rows()), &info.path)?;
            if !column.element.left_out.is_empty() {
                let (path, members) = (&info.path, column.element.left_out.join(", "));
                let warning = format!("{path} lacks members that do not convert: {members}");
                (job.emit)(Item::Skipped(warning))?;
            }
            let field = column.element.field.clone().with_name(dataset.name());
            if dataset.shape().is_empty() {
                properties.push((field, column.take(1, job)?));
            } else {
                let field = annotated(field, dataset.shape(), &own);
                by_rows.entry(dataset.rows()).or_default().push((field, column));
            }
        }
        for (field, value) in own {
            let name = format!("{}@{}", dataset.name(), field.name());
            properties.push((field.with_name(name), value));
        }
    }

    let stem = if path == "/" { "root".to_owned() } else { path[1..].replace('/', ".") };
    let is_alone = by_rows.len() == 1;
    for mut columns in by_rows.into_values() {
        // Named for a dataset, as a row count would differ from file to file.
        let name = if is_alone { stem.clone() } else { format!("{stem}.{}", columns[0].0.name()) };
        while let Some(some) = next_table(&mut columns) {
            write_rows([&name, path], group.index, some, job)?;
        }
    }
    let layout = if layout == Layout::Flat { layout } else { Layout::UnpackedComponents };
    while let Some((fields, values)) = next_table(&mut properties) {
        let batch = batch(("tracewire.properties", path), None, (&fields, values), layout, job)?;
        (job.emit)(Item::Batch(Some(format!("{stem}.properties")), batch))?;
    }
    Ok(())
}

/// A dataset's short string attributes, such as its unit, go in its column's metadata too.
fn annotated(mut field: Field, shape: &[u64], attributes: &[Property]) -> Field {
    for (attribute, value) in attributes {
        let text = value.as_string_opt::<i32>().and_then(|texts| texts.iter().next()?);
        if let Some(text) = text.filter(|text| text.len() <= 1024) {
            annotate(&mut field, attribute.name(), text);
        }
    }
    field.metadata_mut().insert("tracewire.shape".into(), format!("{shape:?}"));
    field
}
