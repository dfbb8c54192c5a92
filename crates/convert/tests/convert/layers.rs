//! Imports point one way.

use std::path::Path;

use walkdir::WalkDir;

/// Each layer, and the others that it may import.
const LAYERS: [(&str, &[&str]); 5] = [
    ("model", &[]),
    ("input", &["model"]),
    ("formats", &["model", "input"]),
    ("analysis", &["model", "input"]),
    ("outputs", &["model", "input", "analysis"]),
];

/// The file and the next word, for each place where code below `folder` has `prefix`.
fn paths_after(prefix: &str, folder: &str) -> Vec<(String, String)> {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder));
    let mut found = Vec::new();
    for file in files.into_iter().map(Result::unwrap).filter(|file| file.file_type().is_file()) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // Such a path could leave its layer unseen.
            assert!(!line.contains("super::super::"), "{}: {line}", file.path().display());
            for rest in line.split(prefix).skip(1) {
                let word = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                found.push((file.path().display().to_string(), word.to_owned()));
            }
        }
    }
    found
}

#[test]
fn a_layer_imports_only_those_below_it() {
    let mut imports = 0;
    for (layer, below) in LAYERS {
        for (file, target) in paths_after("crate::", layer) {
            assert!(target == layer || below.contains(&&*target), "{file} imports crate::{target}");
            imports += 1;
        }
        assert_eq!(paths_after("super::", &format!("{layer}/mod.rs")), []);
    }
    assert!(imports > 100);
}

#[test]
fn a_format_imports_no_other_but_the_one_that_it_carries() {
    let formats = ["cells", "ctf", "dial9", "eventheader", "hdf5", "link", "perf", "pprof"];
    for format in formats {
        let siblings = paths_after("super::", &format!("formats/{format}/mod.rs"));
        for (file, target) in
            paths_after("formats::", &format!("formats/{format}")).into_iter().chain(siblings)
        {
            let is_allowed = target == format
                || matches!((format, &*target), ("perf", "eventheader") | ("link", "dial9"));
            assert!(is_allowed || !formats.contains(&&*target), "{file} imports {target}");
        }
    }
}

#[test]
fn only_formats_know_the_decoders() {
    for layer in ["model", "analysis", "outputs"] {
        for (file, target) in paths_after("tracewire::", layer) {
            assert!(
                !["cells", "ctf", "dial9", "eventheader", "link", "perf"].contains(&&*target),
                "{file} imports {target}"
            );
        }
    }
}
