//! tracewire beside `dial9-trace-format`, with criterion's statistics.

#[path = "../support/events.rs"]
mod events;
#[path = "rows.rs"]
mod rows;

use criterion::Criterion;

fn main() {
    let (mut criterion, trace) = (Criterion::default().configure_from_args(), rows::trace());
    for row in rows::rows(&trace) {
        let mut group = events::group(&mut criterion, row.name, row.events);
        group.bench_function("tracewire", |bencher| bencher.iter(&row.ours));
        group.bench_function("dial9-trace-format", |bencher| bencher.iter(&row.peers));
    }
    criterion.final_summary();
}
