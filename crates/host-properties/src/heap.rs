//! The allocator that counts.

use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// Panics if `job` ever holds more than `most` bytes of the heap.
pub(crate) fn within<T>(what: &str, most: usize, job: impl FnOnce() -> T) -> T {
    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let result = job();
    let taken = HEAP.peak_usage().saturating_sub(before);
    assert!(taken <= most, "{what} took {taken} bytes, and may take {most}");
    result
}
