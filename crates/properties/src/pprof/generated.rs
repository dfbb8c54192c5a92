//! Profiles from the public generator, in every encoding.

use arbitrary::Arbitrary;
use proptest::prelude::{Strategy, any};
use tracewire::Limits;
use tracewire::pprof::generate::Generated;

use super::view::read;

/// What [`generated`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    /// An offset, and the bits to flip there.
    damage: (u16, u8),
    #[proptest(strategy = "profile()")]
    profile: Generated,
}

fn profile() -> impl Strategy<Value = Generated> {
    (any::<u64>(), 0..6usize, any::<bool>())
        .prop_map(|(seed, samples, odd_forms)| Generated::seeded(seed, samples, odd_forms))
}

/// A generated profile holds what it says. Once damaged, it passes [`raw`](super::raw).
pub fn generated(Case { damage: (at, bits), profile }: Case) {
    crate::keep(profile.bytes());
    let (found, end) = read(profile.bytes(), Limits::new());
    assert_eq!((&found, end), (profile.profile(), Ok(())), "{profile:?}");

    let mut damaged = Vec::from(profile.bytes());
    damaged[usize::from(at) % profile.bytes().len()] ^= bits;
    super::raw(&damaged);
}
