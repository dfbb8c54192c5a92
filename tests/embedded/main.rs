//! What firmware uses: the queue, and the readers and sinks for ports.

mod ports;
mod queue;

use proptest::test_runner::{Config, RngSeed};
use tracewire::dial9::{Decoder, FixedStorage};

type Ample = FixedStorage<96, 16, 8, 1024, 256>;

fn seeded() -> Config {
    Config {
        cases: 128,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    }
}

/// The events of a sound trace, as text.
fn events(trace: &[u8]) -> Vec<String> {
    let mut storage = Ample::new();
    let mut decoder = Decoder::new(trace, &mut storage);
    std::iter::from_fn(|| decoder.next_event().unwrap().map(|event| event.to_string())).collect()
}
