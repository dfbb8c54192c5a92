//! JSON that an earlier version printed. Keys may be added to it, but nothing else may change.

use serde_json::Value;

use crate::support::{data, json_lines, run};

/// What a decoder needs may change from version to version, so these need only stay numbers.
const SIZES: [&str; 4] = ["storage", "buffer", "index_slots", "perf_storage"];

fn keeps(today: &Value, stored: &Value, is_size: bool) -> bool {
    match (today, stored) {
        (Value::Object(today), Value::Object(stored)) => stored.iter().all(|(key, old)| {
            let is_size = is_size || SIZES.contains(&key.as_str());
            today.get(key).is_some_and(|new| keeps(new, old, is_size))
        }),
        (Value::Array(today), Value::Array(stored)) => {
            today.len() == stored.len()
                && today.iter().zip(stored).all(|(new, old)| keeps(new, old, is_size))
        }
        (Value::Number(_), Value::Number(_)) if is_size => true,
        _ => today == stored,
    }
}

#[test]
fn stored_json_is_still_printed() {
    let list = String::from_utf8(data("compat/outputs/json/commands.txt")).unwrap();
    let cases = Vec::from_iter(list.lines().map(|line| Vec::from_iter(line.split(' '))));
    assert!(cases.len() >= 10);
    for case in cases.iter().filter(|case| cfg!(feature = "hdf5") || !case[0].contains("hdf5")) {
        let stored = String::from_utf8(data(&format!("compat/outputs/json/{}", case[0]))).unwrap();
        // A function that has only a system name now goes by that. CHANGELOG.md has the upgrade step.
        let stored = json_lines(
            stored
                .replace(r#""inner<T>","0xffffffff81000abc""#, r#""inner<T>","_Z4anonv""#)
                .as_bytes(),
        );
        let today = run(&case[1..], b"").lines();
        assert!(!stored.is_empty() && today.len() == stored.len(), "{case:?}");
        for (new, old) in today.iter().zip(&stored) {
            assert!(keeps(new, old, false), "{case:?} prints\n{new}\nin place of\n{old}");
        }
    }
}

#[cfg(feature = "tables")]
#[test]
fn a_stored_dataset_is_known_and_has_what_a_new_one_has() {
    let scratch = crate::support::Scratch::new();
    let stored = crate::support::recorded("compat/tables-2/dataset");
    for file in scratch.files(&stored) {
        let name = std::path::Path::new("old").join(file.strip_prefix(&stored).unwrap());
        scratch.write(name.to_str().unwrap(), std::fs::read(file).unwrap());
    }
    let before = scratch.files("old");
    for (run, folder, trace) in [("a", "outputs", "trace.bin"), ("b", "tables-2", "polls.bin")] {
        scratch.fetch(&format!("compat/{folder}/{trace}"), trace);
        for out in ["old", "new"] {
            let line =
                format!("convert {trace} --to arrow --derived --partition run={run} -o {out}");
            scratch.expect(&line, 0, "");
        }
    }
    assert_eq!(scratch.files("old"), before);
    for table in ["intervals", "samples"] {
        let [old, new] =
            ["old", "new"].map(|out| scratch.batches(&format!("{out}/{table}")).remove(0));
        for field in old.schema().fields().iter().filter(|field| field.name() != "process") {
            assert_eq!(&new[field.name()], &old[field.name()], "{table}: {field}");
        }
    }
}
