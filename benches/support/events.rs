//! Groups of benchmarks whose throughput is in events.

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, Throughput};

/// Also prints the number of events, by which `scripts/instructions` divides its counts.
pub(crate) fn group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    events: u64,
) -> BenchmarkGroup<'a, WallTime> {
    eprintln!("{name}: {events} events");
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(events));
    group
}
