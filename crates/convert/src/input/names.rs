//! What a file's name says of it.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};

/// The endings that dial9 gives a file in turn, and the one that zstd would. Looking for a file in
/// this order never misses it.
const STAGES: [&str; 4] = ["bin.active", "bin", "bin.gz", "bin.zst"];

/// What may follow `.bin` in the name of a trace, whether or not we can undo it.
const SUFFIXES: [&str; 10] =
    ["active", "gz", "gzip", "zst", "zstd", "xz", "bz2", "lz4", "zip", "7z"];

/// A path as text, which differs for any two paths. A byte that is not UTF-8 becomes U+FFFD and its
/// value in hex, and so do the bytes of a real U+FFFD.
pub fn display_name(path: &Path) -> String {
    let mut name = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        name.push_str(&chunk.valid().replace('\u{fffd}', "\u{fffd}EF\u{fffd}BF\u{fffd}BD"));
        chunk.invalid().iter().for_each(|byte| _ = write!(name, "\u{fffd}{byte:02X}"));
    }
    name
}

/// The path and then each shorter one, as its extensions come off one by one.
fn without_extensions(path: &Path) -> impl Iterator<Item = PathBuf> {
    let shorter = |path: &PathBuf| path.extension().map(|_| path.with_extension(""));
    std::iter::successors(Some(path.to_owned()), shorter)
}

pub(super) fn ends_in(path: &Path, extensions: &[&str]) -> bool {
    let is_listed = |own: &OsStr| extensions.iter().any(|listed| own.eq_ignore_ascii_case(listed));
    path.extension().is_some_and(is_listed)
}

/// The path without the extensions that come and go.
pub(super) fn without_suffixes(path: &Path) -> PathBuf {
    without_extensions(path).find(|path| !ends_in(path, &SUFFIXES)).unwrap_or_default()
}

/// Whether the name says that this is a trace, such as `t.0.bin`, `T.BIN.GZ` or `t.bin.xz`.
pub(super) fn is_trace(path: &Path) -> bool {
    ends_in(&without_suffixes(path), &["bin"])
}

/// Whether the name says that a writer is still at work.
pub(crate) fn is_active(path: &Path) -> bool {
    ends_in(path, &["active"])
}

/// What the paths of a trace's copies share: all before `.bin`, or else before its suffixes.
pub(super) fn stem(path: &Path) -> PathBuf {
    // Editors and log rotators add to a name with no dot, as in `t.bin~` and `t.bin-20261229`.
    let begins_with_bin = |extension: &OsStr| {
        extension
            .as_encoded_bytes()
            .get(..3)
            .is_some_and(|start| start.eq_ignore_ascii_case(b"bin"))
    };
    match without_extensions(path).find(|path| path.extension().is_some_and(begins_with_bin)) {
        Some(sealed) => sealed.with_extension(""),
        None => without_suffixes(path),
    }
}

/// The stem with its last part in lower case, which is equal for all copies.
pub(super) fn folded_stem(path: &Path) -> PathBuf {
    let stem = stem(path);
    stem.with_file_name(stem.file_name().unwrap_or_default().to_ascii_lowercase())
}

/// The names that dial9 may have given a file since it was at `path`.
pub(crate) fn later_names(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let stem = stem(path).into_os_string();
    STAGES[1..].iter().map(move |ending| {
        let mut name = stem.clone();
        name.extend([".".as_ref(), OsStr::new(ending)]);
        name.into()
    })
}

/// A file's place among those of one writer: `d/trace.7.bin` is number 7 of `d/trace`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Series {
    pub(crate) name: PathBuf,
    pub(crate) number: u64,
}

impl Series {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let stem = Some(stem(path)).filter(|_| is_trace(path))?;
        Some(Self {
            number: stem.extension()?.to_str()?.parse().ok()?,
            name: stem.with_extension(""),
        })
    }

    pub(crate) fn active_path(&self) -> PathBuf {
        let mut path = self.name.clone().into_os_string();
        path.push(format!(".{}.{}", self.number, STAGES[0]));
        path.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_and_traces() {
        for (path, wanted, is_wanted) in [
            ("d.bin/t.0.bin.active", "d.bin/t.0", true),
            ("T.0.BIN.GZ", "T.0", true),
            ("t.0.bin.active.zst", "t.0", true),
            ("t.0.bin.gz.6eF3a1B2", "t.0", false),
            ("t.0.bin~", "t.0", false),
            ("t.0.BIN-2026.12.29.gz", "t.0", false),
            ("t.bind.0.bin", "t.bind.0", true),
            ("t.0.bin.md5", "t.0", false),
            ("t.0.trace.gz", "t.0.trace", false),
            ("cabin", "cabin", false),
        ] {
            let path = Path::new(path);
            assert_eq!((stem(path), is_trace(path)), (wanted.into(), is_wanted));
        }
    }

    #[cfg(unix)]
    #[test]
    fn no_two_paths_have_one_name() {
        use std::os::unix::ffi::OsStrExt;

        let paths: [&[u8]; 4] = [b"a\xff", b"a\xfe", "a\u{fffd}FF".as_bytes(), "é".as_bytes()];
        assert_eq!(
            paths.map(|path| display_name(OsStr::from_bytes(path).as_ref())),
            ["a\u{fffd}FF", "a\u{fffd}FE", "a\u{fffd}EF\u{fffd}BF\u{fffd}BDFF", "é"]
        );
    }
}
