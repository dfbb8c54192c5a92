//! One test, as the count of memory is the whole process's.

use std::fs;
use std::path::Path;

use tracewire_host_properties::{Choices, ceiling, every_output, generated, raw};
use tracewire_properties::Property;

#[test]
fn every_output_keeps_to_its_budget_on_the_corpora_and_on_hostile_files() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let hostile: Property = |file| every_output(&[file], Choices::default());
    let folders: [(_, Property); 4] = [
        ("fuzz/corpus/library_ceiling", ceiling),
        ("fuzz/corpus/host_raw", raw),
        ("fuzz/corpus/host_generated", generated),
        ("tests/data/faults/bounds", hostile),
    ];
    for (folder, property) in folders {
        let files = Vec::from_iter(
            root.join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()),
        );
        assert!(!files.is_empty(), "{folder} is empty");
        for file in files {
            println!("{}", file.display());
            property(&fs::read(file).unwrap());
        }
    }
}
