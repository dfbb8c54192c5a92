//! The macros, through the program's one ring, to a decoder. So there is one test, in steps.

#![forbid(unsafe_code)]
#![cfg(recording)]

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use tracewire::link::{Decoder, FixedStorage, Item, Value};
use tracewire_recorder::*;

recorder!(bytes: 2048, clock: clock(), clock_bits: 16);
embassy_hooks!();

static TICKS: AtomicU32 = AtomicU32::new(0);
static BREAKS_IN: AtomicBool = AtomicBool::new(false);

/// It runs while the ring is in use, so it can play an NMI.
fn clock() -> u16 {
    if BREAKS_IN.swap(false, Relaxed) {
        event!("Nmi");
    }
    TICKS.load(Relaxed) as u16
}

struct Host<'a> {
    drain: Drain,
    decoder: Decoder<'a>,
}

impl Host<'_> {
    /// A line for each event and gap of one round.
    fn round(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        while let Some(mut packet) = self.drain.next_packet() {
            while let Some(found) = self.decoder.next_item(&mut packet) {
                lines.extend(line(found.item));
            }
        }
        lines
    }
}

fn line(item: Item<'_>) -> Option<String> {
    let event = match item {
        Item::Event(event) => event,
        Item::Gap(gap) => return Some(format!("{:?} {}", gap.cause, gap.count.unwrap())),
        Item::Boot { .. } => return None,
        other => panic!("{other:?}"),
    };
    let definition = event.definition();
    let mut line = format!("{} {:?} {}", event.ticks(), definition.kind(), definition.name());
    for (field, value) in definition.fields().zip(event.values()) {
        line += &match value {
            Value::Name(_, text) | Value::Text { text, is_cut: false } => {
                format!(" {}={text}", field.name())
            }
            _ => format!(" {}={value:?}", field.name()),
        };
        line.extend(field.annotations().map(|[key, value]| format!("[{key}={value}]")));
    }
    Some(line)
}

#[test]
fn what_is_recorded_is_read() {
    event!("TooEarly");
    assert!(start(Settings::new(0)).is_none());
    let drain = start(Settings::new(100_000)).unwrap();
    assert!(start(Settings::new(1)).is_none());
    let mut storage = FixedStorage::<64, 2048, 16>::new();
    let host = &mut Host { drain, decoder: Decoder::new(&mut storage) };

    each_macro(host);
    embassy(host);
    a_handler_that_cannot_be_masked(host);
    threads_that_fill_the_ring(host);
    a_long_sleep(host);
}

fn each_macro(host: &mut Host<'_>) {
    // These names are also those of the macros' own variables.
    let (id, record, words) = (1, -2, "é");
    {
        let _handler = interrupt!("Timer");
        let _span = span!("erase", sector: u8 = id);
        event!("Boot");
        event!("All", #[unit = "mV"] a: i16 = record, b: &str = words, c: Name = name!("on"), d: f32 = 0.5,);
        counter!("Queue", #[unit = "bytes"] depth: usize = 3);
        log!(Warn, "low", is_new: bool = true);
    }
    interrupt_enter(15);
    task_name_text(0x2000_0100, "net");
    let expected = [
        "0 Interrupt Timer",
        "0 Span erase span_id=UInt(0) sector=UInt(1)",
        "0 Event Boot",
        "0 Event All a=Int(-2)[unit=mV] b=é c=on d=F32(0.5)",
        "0 Event Queue depth=UInt(3)[kind=gauge][unit=bytes]",
        "0 Log(Warn) low is_new=Bool(true)",
        "0 Event SpanExit span_id=UInt(0)",
        "0 Event InterruptExit",
        "0 Event InterruptEnter number=UInt(15)",
        "0 Event TaskName task=UInt(536871168) name=net",
    ];
    assert_eq!(host.round(), expected);
}

fn embassy(host: &mut Host<'_>) {
    let poll = |tasks: &[u32]| {
        _embassy_trace_poll_start(9);
        for &task in tasks {
            _embassy_trace_task_exec_begin(9, task);
            _embassy_trace_task_exec_end(9, task);
        }
        _embassy_trace_executor_idle(9);
    };
    _embassy_trace_task_new(9, 1);
    _embassy_trace_task_ready_begin(9, 1);
    poll(&[1, 2]);
    poll(&[]);
    _embassy_trace_task_end(9, 1);
    let names = Vec::from_iter(
        host.round().iter().map(|line| line.replace("0 Event ", "").replace("UInt", "")),
    );
    let expected = "TaskCreate task=(1), TaskReady task=(1), IdleEnd executor=(9), TaskRun task=(1), \
        TaskBlock task=(1), TaskRun task=(2), TaskBlock task=(2), IdleStart executor=(9), TaskEnd task=(1)";
    assert_eq!(names.join(", "), expected);
}

fn a_handler_that_cannot_be_masked(host: &mut Host<'_>) {
    BREAKS_IN.store(true, Relaxed);
    event!("Interrupted");
    assert_eq!(host.round(), ["0 Event Interrupted", "Dropped 1"]);
}

fn threads_that_fill_the_ring(host: &mut Host<'_>) {
    let mut lines = Vec::new();
    std::thread::scope(|scope| {
        let threads = [(); 2].map(|()| scope.spawn(|| (0..5000).for_each(|_| event!("Busy"))));
        while !threads.iter().all(|thread| thread.is_finished()) {
            lines.extend(host.round());
        }
    });
    lines.extend([host.round(), host.round()].concat());
    let count = |line: &String| match line.strip_prefix("Dropped ") {
        Some(count) => count.parse().unwrap(),
        None => u32::from(line == "0 Event Busy"),
    };
    assert_eq!(lines.iter().map(count).sum::<u32>(), 10_000);
}

/// The clock wraps three times with no event. Each second, the name is sent again.
fn a_long_sleep(host: &mut Host<'_>) {
    task_name(4, name!("old"));
    task_name(4, name!("blink"));
    assert_eq!(host.round().len(), 2);
    let mut lines = Vec::new();
    for _ in 0..4 {
        TICKS.fetch_add(60_000, Relaxed);
        lines.extend(host.round());
    }
    let expected =
        [120_000, 240_000].map(|ticks| format!("{ticks} Event TaskName task=UInt(4) name=blink"));
    assert_eq!(lines, expected);
}
