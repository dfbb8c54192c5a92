//! Prints how many times as fast as `dial9-trace-format` tracewire is, one line for each job.
//!
//! The sides take turns, and each is judged by the CPU time of its best run, as noise only ever adds.

#[path = "rows.rs"]
mod rows;

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

const LEAST_TURNS: u32 = 15;
const LEAST_TIME: Duration = Duration::from_secs(2);

fn main() {
    let trace = rows::trace();
    for row in rows::rows(&trace) {
        let (start, mut turns, mut best) = (Instant::now(), 0, [Duration::MAX; 2]);
        while turns < LEAST_TURNS || start.elapsed() < LEAST_TIME {
            for (side, best) in [&row.ours, &row.peers].into_iter().zip(&mut best) {
                let start = ThreadTime::now();
                black_box(side());
                *best = start.elapsed().min(*best);
            }
            turns += 1;
        }
        let [ours, peers] = best;
        let rows::Row { name, events, .. } = row;
        eprintln!("{name}: {events} events in {ours:.2?} against {peers:.2?}, the best of {turns}");
        println!("{name} {:.2}", peers.div_duration_f64(ours));
    }
}
