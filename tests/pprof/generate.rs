//! Valid profiles from the public generator, and what prost reads in them.

use proptest::prelude::*;
use prost::Message;
use tracewire::pprof::generate::Generated;

use crate::schema::Profile;

/// A valid profile, and one of its encodings.
pub(crate) fn profile() -> impl Strategy<Value = (Profile, Vec<u8>)> {
    (any::<u64>(), 0..6usize).prop_map(|(seed, samples)| {
        let bytes = Vec::from(Generated::seeded(seed, samples, true).bytes());
        (Profile::decode(&*bytes).unwrap(), bytes)
    })
}
