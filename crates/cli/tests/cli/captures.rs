//! Captures of a recorder's link, in the commands that read them.

use serde_json::{Value, json};
use tracewire::link::write::{Id, PacketWriter, Record, RecordHead};
use tracewire::link::{Boot, Builtin, Header};

use crate::support::{Scratch, data, run, without_origins};
use crate::timeline::draw;

/// A capture in which a tick is a nanosecond, and each event has a packet of its own.
pub(crate) struct Capture {
    pub(crate) bytes: Vec<u8>,
    header: Header,
}

impl Capture {
    pub(crate) fn new() -> Self {
        let boot = Boot { build: 0, id: 1, ticks_per_second: 1_000_000_000 };
        Self { bytes: Vec::new(), header: Header { boot, sequence: 0, dropped: 0, ticks: 0 } }
    }

    fn record(
        mut self,
        ticks: u64,
        id: u16,
        numbers: usize,
        put: impl Fn(&mut Record<'_>),
    ) -> Self {
        let (mut words, mut writer) = ([0; 34], PacketWriter::new());
        let mut record = Record::new(RecordHead::new(id, numbers), &mut words);
        put(&mut record);
        writer.begin_events(&Header { ticks, ..self.header });
        assert!(writer.add_event(record.head(), 0, record.words()));
        self.bytes.extend(writer.seal());
        (self.header.sequence, self.header.dropped) = (self.header.sequence + 1, 0);
        self
    }

    pub(crate) fn event(self, ticks: u64, builtin: Builtin, id: u32) -> Self {
        match builtin {
            Builtin::InterruptExit => self.record(ticks, builtin.id(), 0, |_| {}),
            Builtin::InterruptEnter => self.record(ticks, builtin.id(), 1, |record| record.put(id)),
            _ => self.record(ticks, builtin.id(), 1, |record| record.put(Id(id))),
        }
    }

    fn name(self, ticks: u64, task: u32, name: &str) -> Self {
        self.record(ticks, Builtin::TaskNameText.id(), 2, |record| {
            record.put(Id(task));
            record.put(name);
        })
    }

    /// The device drops some events, and the link has lost some before those.
    fn gap(mut self, lost: u64, dropped: u64) -> Self {
        (self.header.sequence, self.header.dropped) =
            (self.header.sequence + lost + dropped, dropped);
        self
    }

    /// The device starts again, and has no memory of its boot's id.
    fn reset(mut self) -> Self {
        self.header.sequence = 0;
        self
    }
}

fn names(events: &[Value]) -> Vec<&str> {
    events.iter().map(|event| event["event"].as_str().unwrap()).collect()
}

#[test]
fn the_stored_captures_read_as_they_did() {
    let embassy = run(&["cat", "compat/link/embassy.bin"], b"");
    let events = embassy.lines();
    assert_eq!((events.len(), &*embassy.stderr), (5262, ""));
    let started = json!({"severity": "info", "message": "started", "version": "0.0.0"});
    assert_eq!(
        events[0],
        json!({"event": "Log", "timestamp_ns": 171_298_821_360u64, "fields": started})
    );
    let low = events.iter().find(|event| event["fields"]["message"] == "the battery is low");
    assert_eq!(
        low.unwrap()["fields"],
        json!({"severity": "warn", "message": "the battery is low", "level": 2803})
    );
    // The device's counter has wrapped on the way.
    assert_eq!(events[5261]["timestamp_ns"], 172_299_211_280u64);

    let device = run(&["cat", "compat/link/c.bin", "--event", "Device"], b"").lines();
    let fields = json!({
        "model": "mps2", "address": "010002", "is_new": true, "serial": 1u64 << 40, "offset": -1i64 << 40, "gain": 0.1,
    });
    assert_eq!(device[0]["fields"], fields);
}

#[test]
fn a_capture_is_known_from_any_byte_and_under_any_name() {
    let (scratch, capture) = (Scratch::new(), data("compat/link/embassy.bin"));
    scratch.write("d/late.log", [b"<html>\xff\xff", &capture[10_001..]].concat());
    scratch.write("d/whole.gz", crate::support::gzip(&capture));
    let ran = scratch.expect("cat d", 0, "events are missing, as a packet was not received");
    let events = ran.lines();
    let missing = events[0]["fields"]["count"].as_u64().unwrap() as usize;
    assert_eq!(names(&events[..1]), ["TraceGap"]);
    assert_eq!(
        events[1..],
        [&events[1 + 5262 - missing..][missing..], &events[1 + 5262 - missing..]].concat()
    );
    scratch.write("noise", [7; 100]);
    scratch.expect("cat --format link noise", 1, "there is no packet of a recorder");
}

#[test]
fn losses_and_restarts_are_events_and_warnings() {
    let scratch = Scratch::new();
    let capture =
        Capture::new().event(10, Builtin::TaskRun, 1).gap(2, 3).event(20, Builtin::TaskBlock, 1);
    let capture = capture.reset().event(5, Builtin::TaskRun, 1).record(6, 16, 0, |_| {}).name(
        7,
        1,
        &"é".repeat(70),
    );
    let whole = capture.event(8, Builtin::TaskBlock, 1).bytes;
    scratch.write("c", &whole[..whole.len() - 3]);
    let ran = scratch.expect("cat c", 0, "");
    let events = ran.lines();
    assert_eq!(
        names(&events),
        [
            "TaskRun",
            "TraceGap",
            "TraceGap",
            "TaskBlock",
            "TraceRestart",
            "TaskRun",
            "TraceGap",
            "TaskName",
            "TraceGap"
        ]
    );
    assert_eq!(
        [1, 2, 6, 8].map(|at| events[at]["fields"]["count"].as_u64()),
        [Some(2), Some(3), Some(1), None]
    );
    assert_eq!(events[7]["fields"]["name"], "é".repeat(64) + "…");
    for warning in [
        "2 events are missing, as a packet was not received",
        "3 events are missing, as the device's ring was full",
        "the device has restarted",
        "1 event is missing, as a definition was not received",
        "a value was too long",
        "events may be missing",
        "cut short",
    ] {
        assert!(ran.stderr.contains(warning), "{warning}: {}", ran.stderr);
    }
    scratch.expect("check c", 3, "");
    scratch.expect("cat c --event TaskRun", 0, "3 events are missing");
}

#[test]
fn the_timeline_has_tasks_and_nested_interrupts_and_no_slice_crosses_a_gap() {
    use Builtin::*;

    let capture = Capture::new().event(0, IdleStart, 0).event(10, InterruptEnter, 20).event(
        10,
        InterruptEnter,
        15,
    );
    let capture =
        capture.event(12, TaskReady, 1).event(13, InterruptExit, 0).event(14, InterruptExit, 0);
    let capture = capture
        .event(20, IdleEnd, 0)
        .event(21, TaskRun, 1)
        .event(25, TaskBlock, 1)
        .name(26, 1, "net");
    let capture =
        capture.name(30, 1, "disk").event(31, TaskRun, 1).event(32, InterruptEnter, 15).gap(0, 9);
    let capture = capture.event(90, InterruptExit, 0).event(91, TaskBlock, 1).event(92, TaskRun, 2);
    let scratch = Scratch::new();
    scratch.write("c", capture.event(95, TaskRun, 2).event(96, TaskBlock, 2).bytes);
    let expected = [
        "0 /CPU/idle begin idle",
        "10 /CPU/interrupts begin interrupt 15",
        "10 /CPU/interrupts' begin interrupt 20",
        "12 /CPU/net (1) instant ready from#1",
        "13 /CPU/interrupts end",
        "14 /CPU/interrupts' end",
        "20 /CPU/idle end",
        "21 /CPU/net (1) begin net to#1",
        "25 /CPU/net (1) end",
        "31 /CPU/disk (1) begin disk",
        "32 /gaps begin 9 missing",
        "32 /CPU/interrupts' begin interrupt 15",
        "32 /CPU/interrupts' end unfinished",
        "32 /CPU/disk (1) end unfinished",
        "90 /events/TraceGap instant TraceGap",
        "90 /gaps end",
        "92 /CPU/task 2 begin task 2",
        "95 /CPU/task 2 end unfinished",
        "95 /CPU/task 2 begin task 2",
        "96 /CPU/task 2 end",
    ];
    assert_eq!(draw(&scratch, "c"), expected);
    scratch.expect("slice c -o s.bin", 0, "");
    assert_eq!(draw(&scratch, "s.bin"), expected);
}

#[test]
fn boots_with_one_id_are_kept_apart() {
    let scratch = Scratch::new();
    let capture =
        Capture::new().event(10, Builtin::TaskRun, 1).reset().event(20, Builtin::TaskBlock, 1);
    scratch.write("c", capture.reset().event(30, Builtin::TaskBlock, 1).bytes);
    let expected = [
        "10 /c boot 1/CPU/task 1 begin task 1",
        "10 /c boot 1/CPU/task 1 end unfinished",
        "20 /c boot 2/events/TraceRestart instant TraceRestart",
        "30 /c boot 3/events'/TraceRestart' instant TraceRestart",
    ];
    let mut drawn = draw(&scratch, "c");
    drawn.sort();
    assert_eq!(drawn, expected);
}

#[test]
fn a_slice_is_plain_dial9_with_the_same_events() {
    let scratch = Scratch::new();
    scratch.write("c", [data("compat/link/flight.bin"), data("compat/link/embassy.bin")].concat());
    scratch.expect("slice c -o s.bin", 0, "");
    let events = scratch.expect("cat c", 0, "").lines();
    let unwrapped = scratch.expect("cat s.bin", 0, "").lines();
    let (slice, mut count) = (scratch.read("s.bin"), 0);
    dial9_trace_format::decoder::Decoder::new(&slice)
        .unwrap()
        .for_each_event(|_| count += 1)
        .unwrap();
    assert_eq!(count, unwrapped.len());
    assert_eq!(without_origins(unwrapped), events);

    let dump: Value = serde_json::from_slice(&scratch.expect("dump c", 0, "").stdout).unwrap();
    let is_event = |frame: &&Value| frame["type"] == "event";
    assert_eq!(dump["frames"].as_array().unwrap().iter().filter(is_event).count(), events.len());
    scratch.expect("mutate c --seed 1 -o m.bin", 0, "");
    assert!(scratch.read("m.bin").starts_with(b"TRC\0"));
    scratch.expect("convert c --to pprof -o p.gz", 0, "no timer samples");
}

#[cfg(feature = "tables")]
#[test]
fn a_dataset_gains_only_what_a_capture_has_gained() {
    let (scratch, capture) = (Scratch::new(), data("compat/link/embassy.bin"));
    let rows = |table: &str| -> usize {
        scratch.batches(&format!("d/{table}")).iter().map(|batch| batch.num_rows()).sum()
    };
    for len in [10_000, capture.len(), capture.len()] {
        scratch.write("c", &capture[..len]);
        scratch.expect("convert c --to arrow --partition run=a -o d", 0, "");
    }
    assert_eq!([rows("Reading"), rows("TaskRun")], [249, 562]);
}

#[test]
fn recovery_forgives_damaged_compression() {
    let scratch = Scratch::new();
    scratch.write(
        "c.gz",
        [crate::support::gzip(&data("compat/link/embassy.bin")), b"garbage".to_vec()].concat(),
    );
    let strict = scratch.expect("cat c.gz", 1, "gzip");
    assert!(
        scratch.expect("cat c.gz --recover", 0, "gzip").stdout == strict.stdout
            && strict.lines().len() > 5000
    );
}
