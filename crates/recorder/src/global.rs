//! The program's one ring, and the lock on it.

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use core::sync::atomic::{AtomicU8, AtomicU32, compiler_fence};

use tracewire::link::write::{self, Name, RecordHead, Ring, Settings, Source, build_id};

use crate::definitions;

/// Leaves room for the built-in ids, and for the ring's own.
const MAX_DEFINITIONS: usize = 65_000;

/// A span's id then takes at most three bytes. It comes again after two million others.
const SPAN_ID_MASK: u32 = (1 << 21) - 1;

/// A ring in a `static`.
#[derive(Debug)]
#[repr(transparent)]
pub struct Memory<Words: ?Sized>(UnsafeCell<Ring<Words>>);

// SAFETY: the ring is reached only through a `Lock`, of which there is one at a time.
unsafe impl<Words: Send + ?Sized> Sync for Memory<Words> {}

impl<const WORDS: usize> Memory<[u32; WORDS]> {
    /// All zeros.
    #[allow(clippy::new_without_default, reason = "it is only ever a `static`")]
    pub const fn new() -> Self {
        Self(UnsafeCell::new(Ring::new([0; WORDS])))
    }
}

// `recorder!` defines both, with these types. Without it the program does not link.
unsafe extern "Rust" {
    safe fn _tracewire_memory() -> &'static Memory<[u32]>;
    /// A reading, and the bits in which the clock counts.
    safe fn _tracewire_clock() -> (u64, u64);
}

const NOT_STARTED: u8 = 0;
const READY: u8 = 1;
const IN_USE: u8 = 2;

/// These are apart from the ring, whose memory may hold anything at a reset. They are only loaded
/// and stored, which any core can do.
struct Flags {
    phase: AtomicU8,
    /// The events of handlers that broke in while the ring was in use, and how many of those the
    /// ring has been told of.
    missed: AtomicU32,
    counted: AtomicU32,
    spans: AtomicU32,
}

static FLAGS: Flags = Flags {
    phase: AtomicU8::new(NOT_STARTED),
    missed: AtomicU32::new(0),
    counted: AtomicU32::new(0),
    spans: AtomicU32::new(0),
};

/// The sole right to the ring. Each is released in the function that took it, so they nest.
struct Lock(critical_section::RestoreState);

impl Lock {
    /// Takes the ring if it is in this `phase`. If it is in use, that counts as a missed event.
    #[inline(always)]
    fn take(phase: u8) -> Option<Self> {
        // SAFETY: it is released once, here or with the lock. If a clock panics, it never is.
        let lock = Self(unsafe { critical_section::acquire() });
        let found = FLAGS.phase.load(Relaxed);
        if found != phase {
            lock.refuse(found);
            return None;
        }
        FLAGS.phase.store(IN_USE, Relaxed);
        compiler_fence(SeqCst);
        Some(lock)
    }

    #[cold]
    #[inline(never)]
    fn refuse(self, phase: u8) {
        FLAGS
            .missed
            .store(FLAGS.missed.load(Relaxed).wrapping_add((phase == IN_USE).into()), Relaxed);
        self.release(phase);
    }

    /// Takes the ring, and tells it the time and of any events that were missed.
    #[inline(never)]
    fn take_and_update() -> Option<Self> {
        let mut lock = Self::take(READY)?;
        let missed = FLAGS.missed.load(Relaxed);
        lock.read_clock().count_dropped(missed.wrapping_sub(FLAGS.counted.load(Relaxed)));
        FLAGS.counted.store(missed, Relaxed);
        Some(lock)
    }

    #[inline(always)]
    fn ring(&mut self) -> &mut Ring<[u32]> {
        // SAFETY: the critical section keeps out other cores and all that it can mask. What it cannot
        // mask, such as an NMI, a fault or a clock that records, runs to its end before the holder
        // goes on, and finds the phase `IN_USE`. So there is one lock, and this borrows it. Memory
        // that was left as it was at a reset is sound too, as any bytes are a value of a ring.
        unsafe { &mut *_tracewire_memory().0.get() }
    }

    #[inline(always)]
    fn read_clock(&mut self) -> &mut Ring<[u32]> {
        let (reading, mask) = _tracewire_clock();
        let ring = self.ring();
        ring.set_clock(reading, mask);
        ring
    }

    /// Leaves the ring in this `phase`.
    #[inline(always)]
    fn release(self, phase: u8) {
        compiler_fence(SeqCst);
        FLAGS.phase.store(phase, Relaxed);
        // SAFETY: this is what `acquire` gave, and any lock that was taken since has been released.
        unsafe { critical_section::release(self.0) };
    }

    /// One copy of `release` for all that need not be fast.
    #[inline(never)]
    fn release_slowly(self) {
        self.release(READY);
    }
}

/// Records an event. `words` must be as many as `head` says.
#[inline(never)]
pub fn record(head: RecordHead, words: &[u32]) {
    if let Some(mut lock) = Lock::take(READY) {
        lock.read_clock().push(head, words);
        lock.release(READY);
    }
}

/// Gives a task a name, as in `task_name(id, name!("blink"))`.
///
/// The names of the first eight tasks are sent again each second, for a host that comes late.
pub fn task_name(task: u32, name: Name) {
    Global(()).with_ring_and_clock(|ring| ring.name_task(task, name));
}

/// An id that no span that is still open is likely to have.
#[inline(never)]
pub fn next_span_id() -> u32 {
    critical_section::with(|_| {
        let id = FLAGS.spans.load(Relaxed);
        FLAGS.spans.store(id.wrapping_add(1) & SPAN_ID_MASK, Relaxed);
        id
    })
}

/// Begins to record, and gives the one drain. Events before this are ignored, and the clock is not
/// read for them. If the ring has outlived a reset, its events are sent first.
///
/// It gives `None` if it has succeeded before, if the clock's rate is 0, or if the program has over
/// 65,000 definitions.
#[inline]
pub fn start(settings: Settings) -> Option<Drain> {
    let build = build_id((0..).map_while(definitions::get));
    // The compiler must not take the memory for the zeros that it is declared with.
    core::hint::black_box(_tracewire_memory());
    let mut lock = Lock::take(NOT_STARTED)?;
    let (reading, mask) = _tracewire_clock();
    if definitions::count() > MAX_DEFINITIONS || !lock.ring().start(settings, build, reading & mask)
    {
        lock.refuse(NOT_STARTED);
        return None;
    }
    lock.release_slowly();
    Some(Drain::new(Global(()), build))
}

/// Makes the packets to send. See [`write::Drain`] for its methods.
pub type Drain = write::Drain<Global>;

/// The program's ring and definitions, as a drain sees them.
#[derive(Debug)]
pub struct Global(());

impl Source for Global {
    type Words = [u32];

    #[inline(always)]
    fn with_ring<T>(&mut self, work: impl FnOnce(&mut Ring<[u32]>) -> T) -> Option<T> {
        let mut lock = Lock::take(READY)?;
        let done = work(lock.ring());
        lock.release(READY);
        Some(done)
    }

    #[inline(always)]
    fn with_ring_and_clock<T>(&mut self, work: impl FnOnce(&mut Ring<[u32]>) -> T) -> Option<T> {
        let mut lock = Lock::take_and_update()?;
        let done = work(lock.ring());
        lock.release_slowly();
        Some(done)
    }

    fn definition(&self, position: u16) -> Option<&[u8]> {
        definitions::get(position.into())
    }
}
