//! What Embassy's trace hooks call.
//!
//! An executor polls after every interrupt, mostly to find no task ready. So it is taken to be idle
//! until it runs one, and an empty poll records nothing.

use core::cell::Cell;

use critical_section::Mutex;

use crate::events::{idle_end, idle_start, task_run};

/// The executors that have run a task since they were last idle, and zeros. With more than these at
/// work at once, some idle times are not recorded.
static AT_WORK: Mutex<[Cell<u32>; 4]> = Mutex::new([const { Cell::new(0) }; 4]);

/// An executor begins to poll a task.
#[inline]
pub fn run_task(executor: u32, task: u32) {
    if cfg!(recording) && !replace(executor, executor) {
        replace(0, executor);
        idle_end(executor);
    }
    task_run(task);
}

/// An executor has polled all the tasks that were ready.
#[inline]
pub fn end_poll(executor: u32) {
    if cfg!(recording) && replace(executor, 0) {
        idle_start(executor);
    }
}

/// Says whether `old` was there.
#[inline(never)]
fn replace(old: u32, new: u32) -> bool {
    critical_section::with(|section| {
        let entry = AT_WORK.borrow(section).iter().find(|entry| entry.get() == old);
        entry.map(|entry| entry.set(new)).is_some()
    })
}
