//! Attributes, as the columns of one row.

use arrow_array::{ArrayRef, new_null_array};
use arrow_schema::Field;
use rust_hdf5::{H5Attribute, Hdf5Error};

use super::dataset::product;
use super::file::malformed;
use super::job::Job;
use super::types::{Element, numpy_name};
use super::values::{decode, fixed_size_lists};
use crate::model::{Error, Status};

/// The field has the name and the metadata. The value's type outranks its own.
pub(super) type Property = (Field, ArrayRef);

/// Those of the object at `path`, by name. What cannot be read is noted.
pub(super) fn attributes(
    path: &str,
    names: Result<Vec<String>, Hdf5Error>,
    open: impl Fn(&str) -> Result<H5Attribute, Hdf5Error>,
    job: &mut Job<'_>,
) -> Result<Vec<Property>, Error> {
    let names = names.inspect_err(|why| job.notes.add(path, format!("attributes skipped: {why}")));
    let (mut names, mut properties) = (names.unwrap_or_default(), Vec::new());
    names.sort();
    for (place, name) in names.iter().map(|name| (format!("{path}@{name}"), name)) {
        match open(name).map_err(malformed).and_then(|it| read(&it, &place, job)) {
            Ok((mut field, value)) => {
                field.metadata_mut().insert("tracewire.attribute_of".into(), path.into());
                properties.push((field.with_name(name), value));
            }
            Err(Error::Input(why)) if why.status() == Status::Malformed => {
                job.notes.add(place, format!("attribute skipped: {why}"));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(properties)
}

fn read(attribute: &H5Attribute, place: &str, job: &mut Job<'_>) -> Result<Property, Error> {
    let stored = attribute.datatype().map_err(malformed)?;
    let refusal = || malformed(format!("its type, {}, does not convert", numpy_name(&stored)));
    let element = Element::of(&stored, 0, job).ok_or_else(refusal)?;
    for member in &element.left_out {
        job.notes.add(format!("{place}.{member}"), "member skipped: its type does not convert");
    }
    let (shape, bytes) = (attribute.shape().map_err(malformed)?, attribute.read_raw());
    let len = product(&shape).saturating_mul(element.size as u64);
    let value = match bytes.map_err(malformed)?.get(..len as usize) {
        _ if attribute.is_null().map_err(malformed)? => {
            new_null_array(element.field.data_type(), 1)
        }
        Some(bytes) if shape.is_empty() => decode(&element, bytes, place, job)?,
        Some(all) => {
            fixed_size_lists(decode(&element, all, place, job)?, all.len() / element.size, 1)?
        }
        None => return Err(malformed("it does not have the values that its shape says")),
    };
    Ok((element.field, value))
}
