//! Times a benchmark by CPU time, which other work on the machine disturbs less than wall time.

use std::hint::black_box;

use criterion::BenchmarkGroup;
use criterion::measurement::WallTime;

pub(crate) fn bench<T>(
    group: &mut BenchmarkGroup<'_, WallTime>,
    name: &str,
    mut run: impl FnMut() -> T,
) {
    group.bench_function(name, |bencher| {
        bencher.iter_custom(|rounds| {
            let start = ::cpu_time::ThreadTime::now();
            (0..rounds).for_each(|_| drop(black_box(run())));
            start.elapsed()
        });
    });
}
