//! Structs from events and events from structs, through us and through the peer.

use dial9_trace_format::encoder::Encoder as PeerEncoder;
use dial9_trace_format::{InternedStackFrames, InternedString, TraceEvent};
use serde::Deserialize;
use tracewire::dial9::{Decoder, Encoder, Event, Storage};

use super::decode;

/// The peer cannot lend text to a struct, so there `S` is `String`.
#[derive(Deserialize)]
struct Poll<S> {
    timestamp_ns: u64,
    worker_id: u64,
    local_queue: u8,
    task_id: u64,
    spawn_loc: S,
}

impl<S: AsRef<str>> Poll<S> {
    fn sum(&self) -> u64 {
        self.timestamp_ns
            ^ self.worker_id
            ^ u64::from(self.local_queue)
            ^ self.task_id
            ^ self.spawn_loc.as_ref().len() as u64
    }
}

#[inline(never)]
pub(crate) fn deserialize(trace: &[u8]) -> u64 {
    let (mut decoder, mut sum) = (Decoder::new(trace, Storage::heap()), 0u64);
    while let Some(event) = decoder.next_event().expect("a sound trace") {
        if event.name() == "PollStartEvent" {
            sum = sum.wrapping_add(event.deserialize::<Poll<&str>>().expect("a poll").sum());
        }
    }
    sum
}

#[inline(never)]
pub(crate) fn peer_deserialize(trace: &[u8]) -> u64 {
    let mut sum = 0u64;
    decode::peer_events(trace, |event| {
        if event.name == "PollStartEvent" {
            sum = sum.wrapping_add(event.deserialize::<Poll<String>>().expect("a poll").sum());
        }
    });
    sum
}

/// An event to write. Both sides intern its text and its stack each time, as a tracer would.
#[derive(Deserialize)]
pub(crate) enum Recorded {
    #[serde(rename = "PollStartEvent")]
    PollStart {
        timestamp_ns: u64,
        worker_id: u64,
        local_queue: u8,
        task_id: u64,
        spawn_loc: String,
    },
    #[serde(rename = "PollEndEvent")]
    PollEnd(PollEnd),
    #[serde(rename = "WakeEventEvent")]
    Wake(Wake),
    #[serde(rename = "CpuSampleEvent")]
    Sample { timestamp_ns: u64, worker_id: u64, tid: u32, source: u8, callchain: Vec<u64> },
    #[serde(other)]
    Other,
}

pub(crate) fn record(trace: &[u8]) -> Vec<Recorded> {
    let (mut decoder, mut events) = (Decoder::new(trace, Storage::heap()), Vec::new());
    while let Some(event) = decoder.next_event().expect("a sound trace") {
        events.push(event.deserialize().expect("dial9's own events"));
    }
    events.retain(|event| !matches!(event, Recorded::Other));
    events
}

#[derive(Deserialize, Event, TraceEvent)]
pub(crate) struct PollEnd {
    #[event(timestamp)]
    #[traceevent(timestamp)]
    timestamp_ns: u64,
    worker_id: u64,
}

#[derive(Deserialize, Event, TraceEvent)]
pub(crate) struct Wake {
    #[event(timestamp)]
    #[traceevent(timestamp)]
    timestamp_ns: u64,
    waker_task_id: u64,
    woken_task_id: u64,
    target_worker: u8,
}

#[inline(never)]
pub(crate) fn encode(events: &[Recorded]) -> Vec<u8> {
    #[derive(Event)]
    struct PollStart<'a> {
        #[event(timestamp)]
        timestamp_ns: u64,
        worker_id: u64,
        local_queue: u8,
        task_id: u64,
        #[event(pooled)]
        spawn_loc: &'a str,
    }
    #[derive(Event)]
    struct Sample<'a> {
        #[event(timestamp)]
        timestamp_ns: u64,
        worker_id: u64,
        tid: u32,
        source: u8,
        #[event(pooled)]
        callchain: &'a [u64],
    }

    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    for event in events {
        match *event {
            Recorded::PollStart {
                timestamp_ns,
                worker_id,
                local_queue,
                task_id,
                ref spawn_loc,
            } => encoder.write(&PollStart {
                timestamp_ns,
                worker_id,
                local_queue,
                task_id,
                spawn_loc,
            }),
            Recorded::Sample { timestamp_ns, worker_id, tid, source, ref callchain } => {
                encoder.write(&Sample { timestamp_ns, worker_id, tid, source, callchain })
            }
            Recorded::PollEnd(ref end) => encoder.write(end),
            Recorded::Wake(ref wake) => encoder.write(wake),
            Recorded::Other => Ok(()),
        }
        .expect("room on the heap");
    }
    encoder.into_sink()
}

#[inline(never)]
pub(crate) fn peer_encode(events: &[Recorded]) -> Vec<u8> {
    #[derive(TraceEvent)]
    struct PollStart {
        #[traceevent(timestamp)]
        timestamp_ns: u64,
        worker_id: u64,
        local_queue: u8,
        task_id: u64,
        spawn_loc: InternedString,
    }
    #[derive(TraceEvent)]
    struct Sample {
        #[traceevent(timestamp)]
        timestamp_ns: u64,
        worker_id: u64,
        tid: u32,
        source: u8,
        callchain: InternedStackFrames,
    }

    let mut encoder = PeerEncoder::new();
    for event in events {
        match *event {
            Recorded::PollStart {
                timestamp_ns,
                worker_id,
                local_queue,
                task_id,
                ref spawn_loc,
            } => {
                let spawn_loc = encoder.intern_string_infallible(spawn_loc);
                encoder.write_infallible(&PollStart {
                    timestamp_ns,
                    worker_id,
                    local_queue,
                    task_id,
                    spawn_loc,
                });
            }
            Recorded::Sample { timestamp_ns, worker_id, tid, source, ref callchain } => {
                let callchain = encoder.intern_stack_frames_infallible(callchain);
                encoder.write_infallible(&Sample {
                    timestamp_ns,
                    worker_id,
                    tid,
                    source,
                    callchain,
                });
            }
            Recorded::PollEnd(ref end) => encoder.write_infallible(end),
            Recorded::Wake(ref wake) => encoder.write_infallible(wake),
            Recorded::Other => {}
        }
    }
    encoder.finish()
}
