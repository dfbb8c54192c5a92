//! Runs every fuzz target's property on its committed corpus, and on seeded noise.

use std::fs;
use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, FileFailurePersistence, RngSeed, TestRunner};
use tracewire_properties::{Property, dial9};
#[cfg(feature = "other-formats")]
use tracewire_properties::{cells, eventheader, perf, pprof};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn replay(target: &str, property: Property) {
    let corpus = Path::new(ROOT).join("fuzz/corpus").join(target);
    let files =
        Vec::from_iter(fs::read_dir(&corpus).expect("a corpus").map(|entry| entry.unwrap().path()));
    assert!(!files.is_empty(), "{} is empty", corpus.display());
    for file in files {
        println!("{}", file.display());
        property(&fs::read(file).unwrap());
    }
}

/// `PROPTEST_CASES` runs more cases, and `PROPTEST_RNG_SEED` other ones.
fn sample(regressions: &'static str, property: Property) {
    let mut config = Config {
        failure_persistence: Some(Box::new(FileFailurePersistence::Direct(regressions))),
        ..Config::default()
    };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x7ace);
    }
    let outcome = TestRunner::new(config).run(&vec(any::<u8>(), 0..600), |noise| {
        property(&noise);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

macro_rules! targets {
    ($(#[$condition:meta] { $($target:ident: $property:path,)* })*) => {
        $($(#[$condition] mod $target {
            use super::*;

            #[test]
            fn holds_on_its_corpus() {
                replay(stringify!($target), $property);
            }

            #[test]
            fn holds_on_noise() {
                sample(concat!(env!("CARGO_MANIFEST_DIR"), "/../../proptest-regressions/", stringify!($target), ".txt"), $property);
            }
        })*)*

        #[test]
        fn every_fuzz_target_is_here() {
            for entry in fs::read_dir(Path::new(ROOT).join("fuzz/fuzz_targets")).unwrap() {
                let path = entry.unwrap().path();
                // The last two have a crate of their own, with an allocator that counts.
                assert!([$($(stringify!($target),)*)* "host_raw", "host_generated"].iter().any(|target| path.file_stem().unwrap() == *target), "{}", path.display());
            }
        }
    };
}

targets! {
    #[cfg(true)] {
        dial9_raw: dial9::raw,
        dial9_round_trip: dial9::round_trip,
        dial9_truncation: dial9::truncation,
        dial9_chunking: dial9::chunking,
        dial9_headers: dial9::headers,
        dial9_storage: dial9::storage,
        dial9_encoder: dial9::encoder,
        dial9_recovery: dial9::recovery,
        dial9_differential: dial9::differential,
        dial9_tracer: dial9::tracer,
        dial9_typed: dial9::typed,
    }
    #[cfg(feature = "other-formats")] {
        pprof_raw: pprof::raw,
        pprof_structured: pprof::structured,
        cells_raw: cells::raw,
        cells_structured: cells::structured,
        eventheader_raw: eventheader::raw,
        eventheader_round_trip: eventheader::round_trip,
        perf_raw: perf::raw,
        perf_round_trip: perf::round_trip,
    }
}
