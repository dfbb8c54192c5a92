//! Makes what a fuzzer found readable.

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fmt, fs};

use arbitrary::{Arbitrary, Result, Unstructured};
use tracewire::dial9::HEADER;
use tracewire::dial9::generate::Listing;

/// A fuzz target's case, drawn as [`from_bytes`](crate::from_bytes) draws it. `cargo fuzz fmt`
/// prints it with a line for each frame, and not for each byte.
pub struct Drawn<T>(pub T);

impl<'a, T: Arbitrary<'a>> Arbitrary<'a> for Drawn<T> {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        noise.arbitrary().map(Self)
    }
}

impl<T: fmt::Debug> fmt::Debug for Drawn<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// The case of a property that takes any bytes. It prints as frames if it may be dial9.
#[derive(proptest_derive::Arbitrary)]
pub struct Bytes(#[proptest(strategy = "crate::strategy::noise()")] pub Vec<u8>);

impl<'a> Arbitrary<'a> for Bytes {
    fn arbitrary(noise: &mut Unstructured<'a>) -> Result<Self> {
        Ok(Self(noise.bytes(noise.len())?.into()))
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.windows(HEADER.len()).any(|window| window == HEADER) {
            true => Listing(&self.0).fmt(f),
            false => write!(f, "b\"{}\"", self.0.escape_ascii()),
        }
    }
}

/// Says which file a property is about to read. `scripts/fuzz trace` saves the last of them.
pub fn keep(file: &[u8]) {
    static PATH: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| env::var_os("TRACEWIRE_KEEP").map(PathBuf::from));
    if let Some(path) = &*PATH {
        fs::write(path, file).expect("the file can be saved");
    }
}
