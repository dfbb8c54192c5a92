//! Visits every cell of a file of chunks, and of the same cells as a query result.
//!
//!     TRACEWIRE_CELLS=million.cells cargo bench --features cells --bench cells
//!
//! Without `alloc` the library has no way to allocate. Times are the thread's CPU time.

#[path = "support/cpu_time.rs"]
mod cpu_time;

use std::hint::black_box;

use criterion::{Criterion, Throughput};
use tracewire::cells::{Cell, Decoder, query};
use tracewire::sink::SliceSink;

/// Adds up numbers and the lengths of strings, as `scripts/oracles/cells.js` has the prototype do.
#[inline(always)]
fn add(sum: f64, cell: Cell<'_>, len: impl Fn(&str) -> usize) -> f64 {
    sum + match cell {
        Cell::Integer(integer) => integer as f64,
        Cell::Float(float) => float,
        Cell::Text(text) => len(text.as_str().unwrap()) as f64,
        Cell::Null | Cell::Blob(_) => 0.0,
    }
}

fn sum_chunks(input: &[u8], len: impl Fn(&str) -> usize) -> f64 {
    let (mut decoder, mut sum) = (Decoder::new(input), 0.0);
    while let Some(chunk) = decoder.next_chunk().unwrap() {
        sum = chunk.fold(sum, |sum, cell| add(sum, cell, &len));
    }
    sum
}

fn sum_result(input: &[u8]) -> f64 {
    let (mut decoder, mut sum) = (query::Decoder::new(input), 0.0);
    while let Some(item) = decoder.next_item().unwrap() {
        if let query::Item::Batch(batch) = item {
            sum = batch.cells().fold(sum, |sum, cell| add(sum, cell, str::len));
        }
    }
    sum
}

fn as_result(cells: &[Cell<'_>], room: usize) -> Vec<u8> {
    let mut buffer = vec![0; room];
    let mut encoder = query::Encoder::new(SliceSink::new(&mut buffer));
    encoder.write_column("value").unwrap();
    cells.chunks(4096).try_for_each(|batch| encoder.write_batch(batch)).unwrap();
    encoder.write_last_batch(&[]).unwrap();
    encoder.into_sink().written().to_vec()
}

fn visit(criterion: &mut Criterion) {
    let path = std::env::var_os("TRACEWIRE_CELLS");
    let chunks = std::fs::read(path.unwrap_or("tests/data/cells/multichunk.cells".into())).unwrap();
    let mut decoder = Decoder::new(&chunks);
    let cells: Vec<_> = std::iter::from_fn(|| decoder.next_chunk().unwrap()).flatten().collect();
    let result = as_result(&cells, 2 * chunks.len());
    assert_eq!(sum_chunks(&chunks, str::len), sum_result(&result));
    // Each side is timed on the length that its strings know; JavaScript's is in UTF-16 units.
    println!("sum {}", sum_chunks(&chunks, |text| text.encode_utf16().count()));

    let mut group = criterion.benchmark_group("cells");
    group.throughput(Throughput::Elements(cells.len() as u64));
    cpu_time::bench(&mut group, "chunks", || sum_chunks(black_box(&chunks), str::len));
    cpu_time::bench(&mut group, "query-result", || sum_result(black_box(&result)));
}

fn main() {
    visit(&mut Criterion::default().configure_from_args());
}
