//! Writes traces in the shape of those of LTTng's kernel tracer.

use tracewire::ctf::{Encoder, Metadata, Value};

pub(super) const METADATA: &str = r#"/* CTF 1.8 */
typealias integer { size = 64; } := u64;
typealias integer { size = 64; map = clock.monotonic.value; } := time;
trace {
  byte_order = le; uuid = "00000000-0000-0000-0000-000000000001";
  packet.header := struct { integer { size = 32; } magic; u64 stream_instance_id; };
};
env { hostname = "box"; tracer_name = "lttng-modules"; };
clock { name = monotonic; uuid = "00000000-0000-0000-0000-00000000000c"; absolute = true; };
stream {
  packet.context := struct {
    time timestamp_begin; time timestamp_end; u64 content_size; u64 packet_size; u64 packet_seq_num; u64 events_discarded; u64 cpu_id;
  };
  event.header := struct { u64 id; time timestamp; };
};
event { id = 0; name = sched_switch; fields := struct { string _prev_comm; u64 _prev_tid, _prev_state; string _next_comm; u64 _next_tid; }; };
event { id = 1; name = sched_waking; fields := struct { u64 _tid; }; };
event { id = 2; name = irq_handler_entry; fields := struct { u64 _irq; string _name; }; };
event { id = 3; name = irq_handler_exit; fields := struct { u64 _irq; }; };
event { id = 4; name = irq_softirq_entry; fields := struct { u64 _vec; }; };
event { id = 5; name = irq_softirq_exit; fields := struct { u64 _vec; }; };
"#;

pub(super) type Event = Vec<Value<'static>>;

pub(super) const PREEMPTED: u64 = 256;
pub(super) const SLEEPING: u64 = 1;

pub(super) fn switch(time: u64, from: u64, state: u64, to: u64) -> Event {
    let name = |thread: u64| Value::Text(["swapper", "one", "two"][thread as usize].into());
    let [id, time, from_id, state, to_id] = [0, time, from, state, to].map(Value::Unsigned);
    vec![id, time, name(from), from_id, state, name(to), to_id]
}

pub(super) fn wake(time: u64, thread: u64) -> Event {
    [1, time, thread].map(Value::Unsigned).into()
}

pub(super) fn interrupt(start: u64, end: u64) -> [Event; 2] {
    let entry = [2, start, 9].map(Value::Unsigned).into_iter().chain([Value::Text("eth0".into())]);
    [entry.collect(), [3, end, 9].map(Value::Unsigned).into()]
}

pub(super) fn softirq(start: u64, end: u64) -> [Event; 2] {
    [[4, start, 3], [5, end, 3]].map(|numbers| numbers.map(Value::Unsigned).into())
}

/// Packet `number` covers the hundred nanoseconds from 100 times that, and has 16 bytes of padding.
pub(super) fn packet(cpu: u64, number: u64, discarded: u64, events: &[Event]) -> Vec<u8> {
    let (metadata, mut buffer) = (Metadata::new(METADATA.as_bytes()).unwrap(), [0; 1024]);
    let mut encoder = Encoder::new(metadata.table(), &mut buffer, Vec::new());
    encoder
        .begin_packet(
            [0, cpu, 100 * number, 100 * (number + 1), 0, 0, number, discarded, cpu]
                .map(Value::Unsigned),
        )
        .unwrap();
    events.iter().for_each(|event| encoder.write_event(event.iter().copied()).unwrap());
    encoder.end_packet(16).unwrap();
    encoder.into_sink()
}
