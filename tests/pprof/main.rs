//! The protobuf wire layer and pprof, held against prost, Go's rules and recorded profiles.

mod encoder;
mod generate;
mod mirror;
mod properties;
mod recorded;
mod rules;
mod schema;
mod wire;

use proptest::test_runner::{Config, RngSeed};

fn seeded(cases: u32) -> Config {
    Config { failure_persistence: None, cases, rng_seed: RngSeed::Fixed(6), ..Config::default() }
}
