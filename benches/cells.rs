//! Visits every cell of a file of chunks, and of the same cells as a query result.
//!
//!     TRACEWIRE_CELLS=million.cells cargo bench --features cells --bench cells
//!
//! That command leaves out `alloc`, so the library allocates nothing. Times are the thread's CPU time.

#[path = "support/cpu_time.rs"]
mod cpu_time;
#[path = "support/events.rs"]
mod events;

use std::hint::black_box;

use criterion::Criterion;
use tracewire::cells::{Cell, Decoder, query};
use tracewire::sink::SliceSink;

/// Folds each number, and each string's length, into a checksum.
#[inline(always)]
fn mix(digest: u64, cell: Cell<'_>) -> u64 {
    digest.rotate_left(5).wrapping_add(match cell {
        Cell::Integer(integer) => integer.cast_unsigned(),
        Cell::Float(float) => float.to_bits(),
        Cell::Text(text) => text.as_str().unwrap().len() as u64,
        Cell::Null | Cell::Blob(_) => 0,
    })
}

/// The sum that `scripts/oracles/cells.js` has the prototype work out.
fn prototype_sum(cells: &[Cell<'_>]) -> f64 {
    let numbers = cells.iter().map(|cell| match *cell {
        Cell::Integer(integer) => integer as f64,
        Cell::Float(float) => float,
        Cell::Text(text) => text.as_str().unwrap().encode_utf16().count() as f64,
        Cell::Null | Cell::Blob(_) => 0.0,
    });
    numbers.sum()
}

fn digest_chunks(input: &[u8]) -> u64 {
    let (mut decoder, mut digest) = (Decoder::new(input), 0);
    while let Some(chunk) = decoder.next_chunk().unwrap() {
        digest = chunk.fold(digest, mix);
    }
    digest
}

fn digest_result(input: &[u8]) -> u64 {
    let (mut decoder, mut digest) = (query::Decoder::new(input), 0);
    while let Some(item) = decoder.next_item().unwrap() {
        if let query::Item::Batch(batch) = item {
            digest = batch.cells().fold(digest, mix);
        }
    }
    digest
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
    assert_eq!(
        [digest_chunks(&chunks), digest_result(&result)],
        [cells.iter().copied().fold(0, mix); 2]
    );
    println!("sum {}", prototype_sum(&cells));

    let mut group = events::group(criterion, "cells", cells.len() as u64);
    cpu_time::bench(&mut group, "chunks", || digest_chunks(black_box(&chunks)));
    cpu_time::bench(&mut group, "query-result", || digest_result(black_box(&result)));
}

fn main() {
    visit(&mut Criterion::default().configure_from_args());
}
