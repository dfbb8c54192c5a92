//! The built-in events, for the hooks of an RTOS. A task or an executor goes by any number that is its
//! own, such as its address.

use tracewire::link::Builtin;
use tracewire::link::write::{FieldValue, Id, MAX_BYTES, Record, RecordHead};

use crate::global::record;

#[inline(always)]
fn record_one(builtin: Builtin, value: impl FieldValue) {
    let mut words = [0];
    let mut event = Record::new(RecordHead::new(builtin.id(), 1), &mut words);
    event.put(value);
    record(event.head(), event.words());
}

macro_rules! events_of_an_id {
    ($($(#[$docs:meta])* $function:ident($id:ident) = $builtin:ident;)*) => {$(
        $(#[$docs])*
        #[inline]
        pub fn $function($id: u32) {
            record_one(Builtin::$builtin, Id($id));
        }
    )*};
}

events_of_an_id! {
    /// Records that a task was created.
    task_create(task) = TaskCreate;
    /// Records that a task was made ready. The timeline has an arrow from here to its next turn.
    task_ready(task) = TaskReady;
    /// Records that a task begins to run.
    task_run(task) = TaskRun;
    /// Records that a task stops running until its next turn, because it waits or is switched out.
    task_block(task) = TaskBlock;
    /// Records that a task has ended for good.
    task_end(task) = TaskEnd;
    /// Records that an executor has no task to run. Where there is only one, call it 0.
    idle_start(executor) = IdleStart;
    /// Records that an executor is at work again.
    idle_end(executor) = IdleEnd;
}

/// Gives a task a name that is not a constant. Unlike a [constant one](crate::task_name), it is sent
/// only once.
pub fn task_name_text(task: u32, name: &str) {
    let mut words = [0; 2 + MAX_BYTES / 4];
    let mut event = Record::new(RecordHead::new(Builtin::TaskNameText.id(), 2), &mut words);
    event.put(Id(task));
    event.put(name);
    record(event.head(), event.words());
}

/// Records that a handler was entered, by its place in the vector table: on a Cortex-M, SysTick is 15
/// and IRQ 0 is 16. `tracewire record --elf` finds its name. [`interrupt!`](crate::interrupt) needs
/// no ELF.
#[inline]
pub fn interrupt_enter(number: u32) {
    record_one(Builtin::InterruptEnter, number);
}

/// Records that the handler that was entered last is about to return.
#[inline]
pub fn interrupt_exit() {
    record(RecordHead::new(Builtin::InterruptExit.id(), 0), &[]);
}

/// What [`interrupt!`](crate::interrupt) gives. Dropping it records the handler's return.
#[derive(Debug)]
#[must_use = "the handler is taken to return when this is dropped; bind it, as in `let _handler = …`"]
pub struct Handler(#[doc(hidden)] pub ());

impl Drop for Handler {
    #[inline]
    fn drop(&mut self) {
        interrupt_exit();
    }
}

/// What [`span!`](crate::span) gives. Dropping it ends the span. It may be held across an `.await`.
#[derive(Debug)]
#[must_use = "the span ends when this is dropped; bind it, as in `let _span = …`"]
pub struct Span(#[doc(hidden)] pub u32);

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        record_one(Builtin::SpanExit, self.0);
    }
}
