//! Tells a test trace that we wrote from a recording, so that `--force` can spare the recording.
//!
//! A shrunk or damaged trace has no room for a mark in its bytes. The label is an extended attribute
//! with their hash, so it does not vouch for what is later copied over the file.

use std::fs;
use std::path::Path;

use twox_hash::XxHash64;

const NAME: &str = "user.tracewire.test-trace";

/// Where the file system has no such attributes, the file is only spared like any other.
pub(super) fn put_on(path: &Path) {
    if let Some(hash) = hash(path) {
        _ = xattr::set(path, NAME, &hash);
    }
}

pub(super) fn is_on(path: &Path) -> bool {
    matches!(xattr::get(path, NAME), Ok(Some(label)) if hash(path).is_some_and(|hash| hash == *label))
}

fn hash(path: &Path) -> Option<[u8; 8]> {
    Some(XxHash64::oneshot(0, &fs::read(path).ok()?).to_le_bytes())
}
