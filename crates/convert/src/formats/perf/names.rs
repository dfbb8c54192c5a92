//! What perf calls an event that the file does not name. The numbers are those of `perf_event.h`.

use tracewire::perf::Attr;

use crate::model::meaning::Measure;

const HARDWARE: u32 = 0;
const SOFTWARE: u32 = 1;
const CACHE: u32 = 3;
const RAW: u32 = 4;

const HARDWARE_EVENTS: [&str; 10] = [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
];
const SOFTWARE_EVENTS: [&str; 12] = [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
    "alignment-faults",
    "emulation-faults",
    "dummy",
    "bpf-output",
    "cgroup-switches",
];
const CACHES: [&str; 7] = ["L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node"];
/// By operation, and by whether it counts only misses.
const CACHE_EVENTS: [[&str; 2]; 3] =
    [["loads", "load-misses"], ["stores", "store-misses"], ["prefetches", "prefetch-misses"]];

pub(super) fn of(attr: &Attr) -> Option<String> {
    // For hardware, the upper half says only which kind of core counts it.
    let [first, second, third, fourth, ..] = attr.config.to_le_bytes().map(usize::from);
    match attr.kind {
        HARDWARE if [second, third, fourth] == [0; 3] => {
            HARDWARE_EVENTS.get(first).map(ToString::to_string)
        }
        SOFTWARE => {
            SOFTWARE_EVENTS.get(usize::try_from(attr.config).ok()?).map(ToString::to_string)
        }
        CACHE if fourth == 0 => {
            Some(format!("{}-{}", CACHES.get(first)?, CACHE_EVENTS.get(second)?.get(third)?))
        }
        RAW => Some(format!("r{:x}", attr.config)),
        _ => None,
    }
}

pub(super) fn measure(attr: &Attr) -> Measure {
    match (attr.kind, attr.config) {
        (SOFTWARE, 0 | 1) => Measure::CpuTime,
        (SOFTWARE, 3) => Measure::Switches,
        _ => Measure::Other,
    }
}
