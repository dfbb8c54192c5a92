//! Both cell formats, held against recorded vectors, prost and their own encoders.

mod chunks;
mod query;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tracewire::Text;
use tracewire::cells::Cell;

fn seeded(cases: u32) -> Config {
    Config { failure_persistence: None, cases, rng_seed: RngSeed::Fixed(6), ..Config::default() }
}

fn vector(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/data/cells/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn expected(name: &str) -> serde_json::Value {
    serde_json::from_slice(&vector(&format!("{name}.expected.json"))).unwrap()
}

/// A cell that owns its bytes, and tells floats apart by their bits.
#[derive(Clone, Debug, PartialEq)]
enum Owned {
    Null,
    Integer(i64),
    Float(u64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

impl From<Cell<'_>> for Owned {
    fn from(cell: Cell<'_>) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Integer(integer) => Self::Integer(integer),
            Cell::Float(float) => Self::Float(float.to_bits()),
            Cell::Text(text) => {
                assert_eq!(text.as_str(), str::from_utf8(text.as_bytes()).ok());
                Self::Text(text.as_bytes().into())
            }
            Cell::Blob(blob) => Self::Blob(blob.into()),
        }
    }
}

fn borrowed(cells: &[Owned]) -> Vec<Cell<'_>> {
    let cells = cells.iter().map(|cell| match cell {
        Owned::Null => Cell::Null,
        Owned::Integer(integer) => Cell::Integer(*integer),
        Owned::Float(bits) => Cell::Float(f64::from_bits(*bits)),
        Owned::Text(text) => Cell::Text(Text::new(text)),
        Owned::Blob(blob) => Cell::Blob(blob),
    });
    cells.collect()
}

/// Strings with no NUL, mostly UTF-8.
fn text() -> impl Strategy<Value = Owned> {
    let valid = prop::collection::vec(prop::char::range('\u{1}', char::MAX), 0..20);
    let valid = valid.prop_map(|chars| String::from_iter(chars).into_bytes());
    prop_oneof![9 => valid, 1 => prop::collection::vec(1..=255u8, 0..40)].prop_map(Owned::Text)
}
