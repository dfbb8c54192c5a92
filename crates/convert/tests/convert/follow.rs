//! A follower and a directory's reader, against a model of what writers do to their files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use tracewire_convert::formats::Options;
use tracewire_convert::input::{Found, Listing};
use tracewire_convert::model::Error;
use tracewire_convert::outputs::JsonLines;
use tracewire_convert::{Follower, Reader, Watcher};

/// A header, and the schema of an event with no fields.
const OPENING: &[u8] = b"TRC\0\x01\x01\0\0\x01\0E\x01\0\0";
const EVENT_LEN: usize = 15;

/// An event is known by its timestamp.
fn encode(events: &[u64]) -> Vec<u8> {
    let frames = events
        .iter()
        .flat_map(|time| [&[5][..], &time.to_le_bytes(), &[2, 0, 0, 0, 0, 0]].concat());
    OPENING.iter().copied().chain(frames).collect()
}

/// With no compression, any part of it gives a known part of `bytes`.
fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}
const GZIP_OPENING_LEN: usize = 15;

#[derive(Default)]
struct Printed {
    lines: Vec<u8>,
    errors: Vec<String>,
}

impl Printed {
    fn times(&self) -> Vec<u64> {
        let events =
            serde_json::Deserializer::from_slice(&self.lines).into_iter::<serde_json::Value>();
        events.map(|event| event.unwrap()["timestamp_ns"].as_u64().unwrap()).collect()
    }
}

impl Watcher for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.lines.write_all(bytes)
    }

    fn warn(&mut self, _: &Path, _: &str) {}

    fn fail(&mut self, _: &Path, error: &Error) {
        self.errors.extend((!error.is_truncation()).then(|| error.to_string()));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Active,
    Sealed,
    Compressed,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// A writer starts under the name, in the file that is there or in a new one.
    Create {
        removes_first: bool,
        len: usize,
    },
    /// The last event is torn by as many bytes as are held back.
    Append {
        events: usize,
        held_back: usize,
    },
    Seal,
    /// Adds an event, as dial9 adds symbols, and writes this many hundredths of the result.
    Compress {
        percent: usize,
    },
    /// The same, over the sealed file.
    Rewrite {
        percent: usize,
    },
    /// Ends whichever of those two is under way.
    Finish,
    Truncate {
        stage: Stage,
        percent: usize,
    },
    Delete(Stage),
    Look,
    LookAtGrowingFiles,
}

fn steps() -> impl Strategy<Value = Vec<(usize, Step)>> {
    let stage = || prop::sample::select(&[Stage::Active, Stage::Sealed, Stage::Compressed][..]);
    let step = prop_oneof![
        3 => (any::<bool>(), 0..=OPENING.len()).prop_map(|(removes_first, len)| Step::Create { removes_first, len }),
        8 => (prop_oneof![1..4usize, 250..350usize], prop_oneof![Just(0), 0..EVENT_LEN])
            .prop_map(|(events, held_back)| Step::Append { events, held_back }),
        3 => Just(Step::Seal),
        2 => (0..=100usize).prop_map(|percent| Step::Compress { percent }),
        1 => (0..=100usize).prop_map(|percent| Step::Rewrite { percent }),
        2 => Just(Step::Finish),
        3 => (stage(), 0..100usize).prop_map(|(stage, percent)| Step::Truncate { stage, percent }),
        1 => stage().prop_map(Step::Delete),
        8 => Just(Step::Look),
        2 => Just(Step::LookAtGrowingFiles),
    ];
    prop::collection::vec((prop_oneof![3 => Just(0), 1 => Just(1)], step), 0..60)
}

/// A file has the first `len` bytes of what its writer means to put there.
#[derive(Clone, Default)]
struct ModelFile {
    events: Vec<u64>,
    len: usize,
}

impl ModelFile {
    fn bytes(&self, stage: Stage) -> Vec<u8> {
        if stage == Stage::Compressed { gzip(&encode(&self.events)) } else { encode(&self.events) }
    }

    fn whole_events(&self, stage: Stage) -> &[u64] {
        let skipped = OPENING.len() + if stage == Stage::Compressed { GZIP_OPENING_LEN } else { 0 };
        &self.events[..self.events.len().min(self.len.saturating_sub(skipped) / EVENT_LEN)]
    }
}

struct Model {
    directory: TempDir,
    files: BTreeMap<(usize, Stage), ModelFile>,
    /// By stem, the file that dial9's worker is writing.
    under_way: BTreeMap<usize, Stage>,
    events: u64,
}

impl Model {
    fn path(&self, stem: usize, stage: Stage) -> PathBuf {
        let ending = ["bin.active", "bin", "bin.gz"][stage as usize];
        self.directory.path().join(format!("t.{stem}.{ending}"))
    }

    fn new_events(&mut self, count: usize) -> std::ops::Range<u64> {
        self.events += count as u64;
        self.events - count as u64..self.events
    }

    /// Makes the file on disk what `file` says, and leaves it the same file.
    fn put(&mut self, stem: usize, stage: Stage, file: ModelFile) {
        fs::write(self.path(stem, stage), &file.bytes(stage)[..file.len]).unwrap();
        self.files.insert((stem, stage), file);
    }

    fn remove(&mut self, stem: usize, stage: Stage) {
        if self.files.remove(&(stem, stage)).is_some() {
            fs::remove_file(self.path(stem, stage)).unwrap();
        }
    }

    fn apply(&mut self, stem: usize, step: Step) {
        let file = |stage| self.files.get(&(stem, stage)).cloned();
        let (active, sealed) = (file(Stage::Active), file(Stage::Sealed));
        match (step, active, sealed) {
            (Step::Create { removes_first, len }, ..) => {
                if removes_first {
                    self.remove(stem, Stage::Active);
                }
                self.put(stem, Stage::Active, ModelFile { events: Vec::new(), len });
            }
            (Step::Append { events, held_back }, file, _) => {
                let mut file = file.unwrap_or_default();
                file.events.extend(self.new_events(events));
                file.len = file.bytes(Stage::Active).len() - held_back;
                self.put(stem, Stage::Active, file);
            }
            (Step::Seal, Some(file), _) => {
                fs::rename(self.path(stem, Stage::Active), self.path(stem, Stage::Sealed)).unwrap();
                self.files.remove(&(stem, Stage::Active));
                self.files.insert((stem, Stage::Sealed), file);
                self.under_way.remove(&stem);
            }
            (Step::Compress { percent } | Step::Rewrite { percent }, _, Some(mut file))
                if !self.under_way.contains_key(&stem) && !self.is_compressed(stem, &file) =>
            {
                let stage = if let Step::Compress { .. } = step {
                    Stage::Compressed
                } else {
                    Stage::Sealed
                };
                file.events.extend(self.new_events(1));
                file.len = file.bytes(stage).len() * percent / 100;
                self.put(stem, stage, file);
                self.under_way.insert(stem, stage);
            }
            (Step::Finish, ..) => {
                let Some(stage) = self.under_way.remove(&stem) else { return };
                let Some(mut file) = self.files.get(&(stem, stage)).cloned() else { return };
                file.len = file.bytes(stage).len();
                self.put(stem, stage, file);
                if stage == Stage::Compressed {
                    self.remove(stem, Stage::Sealed);
                }
            }
            (Step::Truncate { stage, percent }, ..) => {
                let path = self.path(stem, stage);
                let Some(file) = self.files.get_mut(&(stem, stage)) else { return };
                file.len = file.len * percent / 100;
                if stage == Stage::Active {
                    // The writer goes on from the last whole event, with other events.
                    file.events.truncate(file.whole_events(stage).len());
                    file.len = file.len.min(file.bytes(stage).len());
                }
                File::options().write(true).open(path).unwrap().set_len(file.len as u64).unwrap();
            }
            (Step::Delete(stage), ..) => self.remove(stem, stage),
            _ => {}
        }
    }

    /// A second try would give two files that begin alike and end differently, which are two traces.
    fn is_compressed(&self, stem: usize, sealed: &ModelFile) -> bool {
        let compressed = self.files.get(&(stem, Stage::Compressed));
        compressed.is_some_and(|file| file.events.first() == sealed.events.first())
    }

    fn events_on_disk(&self) -> BTreeSet<u64> {
        self.files
            .iter()
            .flat_map(|(&(_, stage), file)| file.whole_events(stage))
            .copied()
            .collect()
    }
}

fn read_directory(directory: &Path) -> Vec<u64> {
    let (mut printed, mut reader) = (Printed::default(), Reader::new(Options::default()));
    for found in Listing::once(directory).open(None, tracewire_convert::formats::name_of) {
        let Found::Trace(file) = found else { panic!("{found:?}") };
        let error = reader.read(file.source(), &mut JsonLines::new(&mut printed.lines)).error;
        assert!(error.is_none_or(|error| error.is_truncation()));
    }
    printed.times()
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(12), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_event_that_is_seen_comes_once(steps in steps()) {
        let directory = TempDir::new().unwrap();
        let mut follower = Follower::new(&[directory.path().to_owned()], Options::default());
        let mut model = Model { directory, files: BTreeMap::new(), under_way: BTreeMap::new(), events: 0 };
        let (mut printed, mut ever_on_disk) = (Printed::default(), BTreeSet::new());
        for (stem, step) in steps.into_iter().chain([(0, Step::Look)]) {
            model.apply(stem, step);
            let on_disk = model.events_on_disk();
            ever_on_disk.extend(&on_disk);
            match step {
                Step::LookAtGrowingFiles => follower.look_at_growing_files(&mut printed).unwrap(),
                Step::Look => {
                    follower.look(&mut printed).unwrap();
                    let times = printed.times();
                    let distinct = BTreeSet::from_iter(times.iter().copied());
                    prop_assert_eq!(times.len(), distinct.len(), "an event came twice");
                    prop_assert!(distinct.is_superset(&on_disk), "an event was lost");
                    prop_assert!(distinct.is_subset(&ever_on_disk), "an event was invented");

                    let mut listed = read_directory(model.directory.path());
                    listed.sort_unstable();
                    prop_assert_eq!(listed, Vec::from_iter(on_disk), "the directory");
                }
                _ => {}
            }
        }
        prop_assert_eq!(printed.errors, [""; 0]);
    }
}

/// The events that each look gives, after its `bytes` have been written over the one file.
fn looks<const N: usize>(contents: [&[u8]; N]) -> [Vec<u64>; N] {
    let directory = TempDir::new().unwrap();
    let mut follower = Follower::new(&[directory.path().to_owned()], Options::default());
    contents.map(|bytes| {
        let mut printed = Printed::default();
        fs::write(directory.path().join("t.0.bin.active"), bytes).unwrap();
        follower.look(&mut printed).unwrap();
        printed.times()
    })
}

#[test]
fn a_writer_that_starts_afresh_with_the_same_first_events_is_shown_whole() {
    let (first, second) = (encode(&[1, 2, 3]), encode(&[1, 2, 4]));
    assert_eq!(looks([&first, b"TRC\0\x01", &second]), [vec![1, 2, 3], vec![], vec![1, 2, 4]]);
    assert_eq!(looks([&first, &encode(&[1, 2]), &second]), [vec![1, 2, 3], vec![], vec![4]]);
}

#[test]
fn more_growing_files_than_decoders_lose_and_repeat_nothing() {
    let (directory, mut printed) = (TempDir::new().unwrap(), Printed::default());
    let mut follower = Follower::new(&[directory.path().to_owned()], Options::default());
    for round in 1..=3 {
        for file in 0..300 {
            let events = Vec::from_iter((0..round).map(|round| round * 300 + file));
            fs::write(directory.path().join(format!("t.{file}.bin.active")), encode(&events))
                .unwrap();
        }
        follower.look(&mut printed).unwrap();
    }
    let mut times = printed.times();
    times.sort_unstable();
    assert_eq!(times, Vec::from_iter(0..900));
}

#[test]
fn a_trace_that_is_moved_and_compressed_comes_once() {
    let (old, grown) = (encode(&[1, 2]), encode(&[1, 2, 3]));
    for (name, bytes, is_removed_first, wanted) in [
        ("x/arch/t.0.bin.gz", gzip(&old), true, &[1, 2][..]),
        ("x/t.0.bin-20261229.gz", gzip(&old), true, &[1, 2]),
        ("x/renamed.gz", gzip(&grown), true, &[1, 2, 3]),
        ("y/t.0.bin", old.clone(), true, &[1, 2]),
        ("y/t.0.bin", grown, false, &[1, 2, 3]),
        // Another trace that begins alike, and a file that a directory counts as another.
        ("y/t.0.bin", encode(&[1, 4]), true, &[1, 2, 1, 4]),
        ("x/t.1.bin", old.clone(), false, &[1, 2, 1, 2]),
    ] {
        let (directory, mut printed) = (TempDir::new().unwrap(), Printed::default());
        let path = |name| directory.path().join(name);
        let mut follower = Follower::new(&[path("")], Options::default());
        ["x/arch", "y"].into_iter().for_each(|name| fs::create_dir_all(path(name)).unwrap());
        fs::write(path("x/t.0.bin"), &old).unwrap();
        follower.look(&mut printed).unwrap();
        fs::write(path(name), bytes).unwrap();
        if !is_removed_first {
            follower.look(&mut printed).unwrap();
        }
        fs::remove_file(path("x/t.0.bin")).unwrap();
        follower.look(&mut printed).unwrap();
        assert_eq!(printed.times(), wanted, "{name}");
    }
}

#[test]
fn a_rewrite_far_from_the_end_is_seen_whether_or_not_the_file_grows() {
    for added in [0, 10] {
        let (directory, mut printed) = (TempDir::new().unwrap(), Printed::default());
        let path = directory.path().join("t.0.bin.active");
        let mut follower = Follower::new(&[directory.path().to_owned()], Options::default());
        let mut events = Vec::from_iter(0..1000);
        fs::write(&path, encode(&events)).unwrap();
        let file = File::options().write(true).open(&path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH).unwrap();
        follower.look(&mut printed).unwrap();
        events[500] = 5000;
        events.extend(1000..1000 + added);
        fs::write(&path, encode(&events)).unwrap();
        follower.look(&mut printed).unwrap();
        assert_eq!(printed.times()[1000..], events[500..]);
    }
}

#[test]
fn formats_that_need_their_end_are_read_without_waiting() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/data");
    let look_twice = |name| {
        let mut printed = Printed::default();
        let mut follower = Follower::new(&[data.join(name)], Options::default());
        (0..2).for_each(|_| _ = follower.look(&mut printed).unwrap());
        (printed.lines.split_inclusive(|&byte| byte == b'\n').count(), printed.errors.len())
    };
    assert_eq!(look_twice("pprof/go-cpu.pb.gz"), (90, 0));
    assert_eq!(look_twice("compat/outputs/perf.data"), (2, 0));
    assert_eq!(look_twice("hdf5/robot.h5"), (0, 1));
    assert_eq!(look_twice("README.md"), (0, 1));
}
