//! tracewire beside `dial9-trace-format`, with criterion's statistics.

#[path = "rows.rs"]
mod rows;

use criterion::{Criterion, Throughput};

fn main() {
    let (mut criterion, trace) = (Criterion::default().configure_from_args(), rows::trace());
    for row in rows::rows(&trace) {
        let mut group = criterion.benchmark_group(row.name);
        group.throughput(Throughput::Bytes(trace.len() as u64));
        group.bench_function("tracewire", |bencher| bencher.iter(&row.ours));
        group.bench_function("dial9-trace-format", |bencher| bencher.iter(&row.peers));
    }
    criterion.final_summary();
}
