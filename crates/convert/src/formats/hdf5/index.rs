//! A dataset as the time axis.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrowPrimitiveType, Int64Array, PrimitiveArray, downcast_integer_array};
use arrow_schema::DataType;
use serde::{Deserialize, Serialize};

use super::dataset::Dataset;
use crate::model::{Error, Notes, Status};

/// A 1-D numeric dataset of times.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    pub(super) path: String,
    pub(super) unit: TimeUnit,
}

impl Index {
    /// The dataset at `path`, whose values are in `unit`.
    pub fn new(path: impl Into<String>, unit: TimeUnit) -> Self {
        Self { path: path.into(), unit }
    }
}

/// What an [`Index`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum TimeUnit {
    /// Nanoseconds, which are left as they are.
    Nanoseconds,
    /// Microseconds.
    Microseconds,
    /// Milliseconds.
    Milliseconds,
    /// Seconds.
    Seconds,
}

impl TimeUnit {
    /// Its name on the command line, and its nanoseconds.
    pub(super) fn spelt_out(self) -> (&'static str, i128) {
        [("ns", 1), ("us", 1_000), ("ms", 1_000_000), ("s", 1_000_000_000)][self as usize]
    }
}

/// Why a dataset cannot be an index.
pub(super) fn obstacle(dataset: &Dataset) -> Option<String> {
    let (shape, dtype) = (dataset.shape(), &dataset.info.dtype);
    match &dataset.element {
        None => dataset.info.obstacle.clone(),
        Some(element) if element.field.data_type().is_numeric() && shape.len() == 1 => None,
        Some(_) => Some(format!("it must be 1-D and numeric, and is {shape:?} of {dtype}")),
    }
}

/// Whether it gives its times to a table of a group. It is noted if not, or if they may be another's.
pub(super) fn serves(index: &Dataset, table: (&str, &str, u64), notes: &mut Notes) -> bool {
    let ((name, group, rows), path) = (table, &index.info.path);
    let other_count = || (index.rows() != rows).then(|| format!("it has {} rows", index.rows()));
    let (why, place) = (obstacle(index).or_else(other_count), format!("the table {name}"));
    if let Some(why) = &why {
        notes.add(place, format!("no timestamp_ns, as {path} does not fit: {why}"));
    } else if !format!("{group}/").starts_with(path.trim_end_matches(|it| it != '/')) {
        notes.add(place, format!("timestamp_ns is from {path}, which is in another group"));
    }
    why.is_none()
}

/// Scales the times of the index at `path`, of which the first is in this `row`.
pub(super) fn scale(
    times: &dyn Array,
    unit: TimeUnit,
    path: &str,
    row: u64,
) -> Result<Int64Array, Error> {
    fn each<T: ArrowPrimitiveType>(
        times: &PrimitiveArray<T>,
        scale: impl Fn(T::Native) -> Option<i64>,
    ) -> Result<Int64Array, (u64, String)> {
        let scale = |row, time| scale(time).ok_or_else(|| (row, format!("{time:?}")));
        (0..).zip(times).map(|(row, time)| time.map(|time| scale(row, time)).transpose()).collect()
    }
    let (_, factor) = unit.spelt_out();
    let scaled = downcast_integer_array!(
        times => each(times, |time| (i128::from(time) * factor).try_into().ok()),
        DataType::Float32 => each::<Float32Type>(times.as_primitive(), |it| float(it.into(), factor)),
        _ => each::<Float64Type>(times.as_primitive(), |time| float(time, factor)),
    );
    scaled.map_err(|(later, time)| {
        let (row, fault) = (row + later, "which is no time in 64-bit nanoseconds");
        let message = format!("the index {path} has {time} in row {row}, {fault}");
        Error::input(Status::Malformed, "bad_index", message)
    })
}

/// The integer nearest to `value * factor`, with halves away from 0. The product is made in
/// integers, as a double has steps of 256 where Unix time is in nanoseconds.
fn float(value: f64, factor: i128) -> Option<i64> {
    const FRACTION_BITS: u64 = 52;
    let bits = value.abs().to_bits();
    // The value is `digits * 2^exponent`, unless it is so small that it rounds to 0 anyway.
    let digits = i128::from(bits % (1 << FRACTION_BITS) + (1 << FRACTION_BITS));
    let product = digits * factor;
    let magnitude = match (bits >> FRACTION_BITS) as i32 - 1075 {
        // With the infinities and NaN.
        12.. => return None,
        exponent @ 0.. => product << exponent,
        exponent @ -100.. => ((product >> (-exponent - 1)) + 1) >> 1,
        _ => 0,
    };
    if value < 0.0 { -magnitude } else { magnitude }.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::float;

    const SECONDS: i128 = 1_000_000_000;

    #[test]
    fn floats_scale_to_the_nearest_nanosecond() {
        // The double nearest to 1700000000.02 is 1700000000.019999980926513671875.
        assert_eq!(float(1_700_000_000.02, SECONDS), Some(1_700_000_000_019_999_981));
        assert_eq!(float(-1.5, SECONDS), Some(-1_500_000_000));
        assert_eq!(float(0.1, SECONDS), Some(100_000_000));
        assert_eq!([0.5, -0.5, 0.499, 2.5].map(|value| float(value, 1)), [1, -1, 0, 3].map(Some));
        assert_eq!([0.0, -0.0, 5e-324, 1e-30].map(|value| float(value, SECONDS)), [Some(0); 4]);
    }

    #[test]
    fn floats_that_do_not_fit_are_refused() {
        assert_eq!(float(-(2f64.powi(63)), 1), Some(i64::MIN));
        assert_eq!(float(2f64.powi(63) - 1024.0, 1), Some(i64::MAX - 1023));
        assert_eq!(float(2f64.powi(63), 1), None);
        for value in [9.3e9, -9.3e9, 1e300, f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert_eq!(float(value, SECONDS), None, "{value}");
        }
    }
}
