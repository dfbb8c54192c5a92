#![no_main]

use tracewire_properties::{Drawn, pprof};

libfuzzer_sys::fuzz_target!(|case: Drawn<pprof::GeneratedCase>| pprof::generated(case.0));
