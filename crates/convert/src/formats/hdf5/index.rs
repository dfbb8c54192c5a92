//! A dataset as the time axis.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrowPrimitiveType, Int64Array};
use arrow_schema::DataType;

use super::types::Dataset;
use crate::model::{Error, Status};

/// A 1-D numeric dataset of times.
#[derive(Clone, Debug, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    fn nanoseconds(self) -> i128 {
        match self {
            Self::Nanoseconds => 1,
            Self::Microseconds => 1_000,
            Self::Milliseconds => 1_000_000,
            Self::Seconds => 1_000_000_000,
        }
    }
}

pub(super) fn check(Dataset { info, element, .. }: &Dataset) -> Result<(), Error> {
    let reason = match &info.obstacle {
        Some(obstacle) => obstacle.clone(),
        None if element.is_numeric()
            && info.shape.as_ref().is_some_and(|shape| shape.len() == 1) =>
        {
            return Ok(());
        }
        None => format!(
            "it must be 1-D and numeric, and is {:?} of {}",
            info.shape.as_deref().unwrap_or_default(),
            info.dtype
        ),
    };
    Err(Error::Usage(format!("{} cannot be the index: {reason}", info.path)))
}

/// Scales the values of the index at `path`, of which the first is in the row `first_row`.
pub(super) fn scale(
    values: &dyn Array,
    unit: TimeUnit,
    path: &str,
    first_row: u64,
) -> Result<Int64Array, Error> {
    fn each<T: ArrowPrimitiveType>(
        values: &dyn Array,
        scale: impl Fn(T::Native) -> Option<i64>,
    ) -> Result<Int64Array, (usize, String)> {
        let scaled = values.as_primitive::<T>().iter().enumerate().map(|(row, value)| {
            value.map(|value| scale(value).ok_or_else(|| (row, format!("{value:?}")))).transpose()
        });
        scaled.collect()
    }
    let factor = unit.nanoseconds();
    let integer = |value: i128| (value * factor).try_into().ok();
    let scaled = match values.data_type() {
        DataType::Int8 => each::<Int8Type>(values, |value| integer(value.into())),
        DataType::Int16 => each::<Int16Type>(values, |value| integer(value.into())),
        DataType::Int32 => each::<Int32Type>(values, |value| integer(value.into())),
        DataType::Int64 => each::<Int64Type>(values, |value| integer(value.into())),
        DataType::UInt8 => each::<UInt8Type>(values, |value| integer(value.into())),
        DataType::UInt16 => each::<UInt16Type>(values, |value| integer(value.into())),
        DataType::UInt32 => each::<UInt32Type>(values, |value| integer(value.into())),
        DataType::UInt64 => each::<UInt64Type>(values, |value| integer(value.into())),
        DataType::Float32 => each::<Float32Type>(values, |value| float(value.into(), factor)),
        _ => each::<Float64Type>(values, |value| float(value, factor)),
    };
    scaled.map_err(|(row, value)| {
        let row = first_row + row as u64;
        let message = format!(
            "the index {path} has {value} in row {row}, which is no time in 64-bit nanoseconds"
        );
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
