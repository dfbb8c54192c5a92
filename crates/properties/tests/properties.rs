//! Runs every fuzz target's property on its committed corpus, and on seeded cases.

use std::fs;
use std::path::Path;

use proptest::prelude::{Arbitrary, any};
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRunner};
use tracewire_properties::{Bytes, Property, dial9, from_bytes};
#[cfg(feature = "other-formats")]
use tracewire_properties::{cells, ctf, eventheader, link, perf, pprof};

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
fn sample<Case: Arbitrary>(property: fn(Case)) {
    // In a debug build, the default generator of random numbers would take most of the time.
    let rng_algorithm = RngAlgorithm::XorShift;
    let mut config = Config { rng_algorithm, failure_persistence: None, ..Config::default() };
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0x7ace);
    }
    // proptest's own bound, of four steps for each case, stops long before a trace is small.
    if config.max_shrink_iters == u32::MAX {
        config.max_shrink_iters = 20_000;
    }
    let outcome = TestRunner::new(config).run(&any::<Case>(), |case| {
        property(case);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

macro_rules! targets {
    ($(#[$condition:meta] { $($target:ident: $property:expr,)* })*) => {
        $($(#[$condition] mod $target {
            use super::*;

            #[test]
            fn holds_on_its_corpus() {
                replay(stringify!($target), |data| $property(from_bytes(data)));
            }

            #[test]
            fn holds_on_seeded_cases() {
                sample($property);
            }
        })*)*

        #[test]
        fn every_fuzz_target_is_here() {
            for entry in fs::read_dir(Path::new(ROOT).join("fuzz/fuzz_targets")).unwrap() {
                let path = entry.unwrap().path();
                // The last three have a crate of their own, with an allocator that counts.
                assert!([$($(stringify!($target),)*)* "host_raw", "host_generated", "library_ceiling"].iter().any(|target| path.file_stem().unwrap() == *target), "{}", path.display());
            }
        }
    };
}

targets! {
    #[cfg(true)] {
        dial9_raw: |Bytes(input)| dial9::raw(&input),
        dial9_round_trip: dial9::round_trip,
        dial9_truncation: dial9::truncation,
        dial9_chunking: dial9::chunking,
        dial9_headers: dial9::headers,
        dial9_storage: dial9::storage,
        dial9_encoder: dial9::encoder,
        dial9_recovery: dial9::recovery,
        dial9_rewrite: dial9::rewrite,
        dial9_differential: dial9::differential,
        dial9_kit: dial9::kit,
        dial9_symbols: dial9::symbols,
        dial9_typed: dial9::typed,
    }
    #[cfg(feature = "other-formats")] {
        pprof_raw: |Bytes(input)| pprof::raw(&input),
        pprof_structured: pprof::structured,
        pprof_generated: pprof::generated,
        cells_raw: |Bytes(input)| cells::raw(&input),
        cells_structured: cells::structured,
        ctf_metadata: |Bytes(input)| ctf::metadata(&input),
        ctf_stream: |Bytes(input)| ctf::stream(&input),
        ctf_raw: |Bytes(input)| ctf::raw(&input),
        ctf_round_trip: |Bytes(noise)| ctf::round_trip(&noise),
        eventheader_raw: |Bytes(input)| eventheader::raw(&input),
        eventheader_round_trip: eventheader::round_trip,
        link_definitions: link::definitions,
        link_raw: |Bytes(input)| link::raw(&input),
        link_recorder: link::recorder,
        perf_raw: |Bytes(input)| perf::raw(&input),
        perf_round_trip: perf::round_trip,
    }
}

/// Noise seldom gets past the header.
#[test]
fn dial9_raw_holds_on_damaged_traces() {
    sample(|input: dial9::Input| dial9::raw(&input.bytes()));
}

/// Noise is never metadata.
#[cfg(feature = "other-formats")]
#[test]
fn ctf_metadata_and_raw_hold_on_drawn_traces() {
    sample(|Bytes(noise)| {
        let trace = ctf::Trace::draw(&mut arbitrary::Unstructured::new(&noise)).unwrap();
        ctf::metadata(&trace.metadata);
        ctf::raw(&[trace.metadata, vec![0], trace.stream].concat());
    });
}
