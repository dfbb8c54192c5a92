//! The functions of `include/tracewire_recorder.h`, which documents them and says what they ask of
//! their callers.

#![no_std]
#![deny(clippy::undocumented_unsafe_blocks)]
#![allow(clippy::missing_safety_doc, reason = "the header has it")]

use core::mem::MaybeUninit;
use core::sync::atomic::{AtomicBool, Ordering};

// It brings the critical section.
use cortex_m as _;
use recorder::__private::{Memory, RecordHead, State};
use recorder::{Drain, Name, Settings};

/// `TW_STATE_BYTES_` in the header.
const _: () = assert!(size_of::<State>() == 152);

// `TW_RECORDER` defines these.
unsafe extern "C" {
    static mut tw_recorder_memory: [u64; 0];
    safe static tw_recorder_words: usize;
    safe static tw_recorder_clock_mask: u64;
    safe fn tw_recorder_clock() -> u64;
}

#[unsafe(no_mangle)]
fn _tracewire_memory() -> &'static Memory<[u32]> {
    let memory = core::ptr::slice_from_raw_parts(
        (&raw mut tw_recorder_memory).cast::<u32>(),
        tw_recorder_words,
    );
    // SAFETY: the array is aligned for a `State`, and holds one and then so many words.
    unsafe { &*(memory as *const Memory<[u32]>) }
}

#[unsafe(no_mangle)]
fn _tracewire_clock() -> (u64, u64) {
    (tw_recorder_clock(), tw_recorder_clock_mask)
}

static mut DRAIN: MaybeUninit<Drain> = MaybeUninit::uninit();
/// Whether `DRAIN` has its value, and nothing is using it.
static IS_DRAIN_FREE: AtomicBool = AtomicBool::new(false);

/// It gives `None` before the start, and to a handler that has broken into another call.
fn with_drain<T>(work: impl FnOnce(&mut Drain) -> T) -> Option<T> {
    let was_free = cortex_m::interrupt::free(|_| {
        let was_free = IS_DRAIN_FREE.load(Ordering::Acquire);
        IS_DRAIN_FREE.store(false, Ordering::Relaxed);
        was_free
    });
    // SAFETY: the flag says that it has a value, and keeps other callers out until it is set again.
    let done = was_free.then(|| work(unsafe { &mut *(&raw mut DRAIN).cast::<Drain>() }))?;
    IS_DRAIN_FREE.store(true, Ordering::Release);
    Some(done)
}

#[repr(C)]
pub struct CSettings {
    ticks_per_second: u32,
    boot_id: u16,
    overwrites: bool,
}

#[unsafe(no_mangle)]
pub extern "C" fn tw_recorder_start(given: Option<&CSettings>) -> bool {
    let Some(given) = given else { return false };
    let settings = Settings::new(given.ticks_per_second);
    let settings = if given.overwrites { settings.overwriting() } else { settings };
    let settings = if given.boot_id > 0 { settings.with_boot_id(given.boot_id) } else { settings };
    let Some(drain) = recorder::start(settings) else { return false };
    // SAFETY: `start` succeeds only once, and nothing uses the drain before the flag is set.
    unsafe { (&raw mut DRAIN).write(MaybeUninit::new(drain)) };
    IS_DRAIN_FREE.store(true, Ordering::Release);
    true
}

#[unsafe(no_mangle)]
pub extern "C" fn tw_recorder_next_packet(bytes: Option<&mut MaybeUninit<*const u8>>) -> usize {
    let next = |drain: &mut Drain| {
        let (bytes, packet) = (bytes?, drain.next_packet()?);
        bytes.write(packet.as_ptr());
        Some(packet.len())
    };
    with_drain(next).flatten().unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn tw_recorder_send(
    write: Option<extern "C" fn(*const u8, usize) -> usize>,
) -> bool {
    let Some(write) = write else { return false };
    with_drain(|drain| drain.send_with(|bytes| write(bytes.as_ptr(), bytes.len()))).unwrap_or(false)
}

#[unsafe(no_mangle)]
pub extern "C" fn tw_recorder_describe() {
    with_drain(Drain::describe);
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn tw_record_(head: RecordHead, words: *const u32, len: usize) {
    // SAFETY: only the header's macros call it, with an array of at least `len` words.
    recorder::__private::record(head, unsafe { core::slice::from_raw_parts(words, len) });
}

#[unsafe(no_mangle)]
pub extern "C" fn tw_task_name(task: u32, name: u16) {
    recorder::task_name(task, Name(name));
}

macro_rules! forward {
    ($($c_name:ident($($id:ident)?) $(-> $result:ty)? = $function:path;)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $c_name($($id: u32)?) $(-> $result)? {
            $function($($id)?)
        }
    )*};
}

forward! {
    tw_task_create(task) = recorder::task_create;
    tw_task_ready(task) = recorder::task_ready;
    tw_task_run(task) = recorder::task_run;
    tw_task_block(task) = recorder::task_block;
    tw_task_end(task) = recorder::task_end;
    tw_idle_start(executor) = recorder::idle_start;
    tw_idle_end(executor) = recorder::idle_end;
    tw_interrupt_enter(number) = recorder::interrupt_enter;
    tw_interrupt_exit() = recorder::interrupt_exit;
    tw_next_span_id_() -> u32 = recorder::__private::next_span_id;
    tw_span_exit_(id) = exit_span;
}

fn exit_span(id: u32) {
    drop(recorder::Span(id));
}

/// This cannot link, so the library has no panic path.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_path_survived() -> !;
    }
    a_panic_path_survived()
}
