use std::collections::HashMap;

use tracewire::dial9::Arg;
use tracewire::protobuf::Field;

use crate::support::{Scratch, Trace};
use crate::timeline::{draw, fields_at, text_of};

fn poll(trace: Trace, time: u64, task: u64) -> Trace {
    let fields = [
        ("worker_id", Arg::Varint(0)),
        ("task_id", Arg::Varint(task)),
        ("spawn_loc", Arg::String("a.rs")),
    ];
    trace.event("PollStartEvent", time, &fields)
}

#[test]
fn polls_parks_and_wakes_pair_across_files() {
    let (scratch, worker) = (Scratch::new(), [("worker_id", 0)]);
    scratch.write(
        "a",
        poll(Trace::new().metadata("runtime.io", "0").numbers("PollEndEvent", 5, &worker), 20, 7)
            .bytes(),
    );
    let later = poll(Trace::new().numbers("PollEndEvent", 30, &worker), 40, 8);
    let later = later.numbers("WorkerParkEvent", 50, &worker).numbers("PollEndEvent", 55, &worker);
    let later = poll(later.numbers("WorkerUnparkEvent", 60, &worker), 70, 7);
    scratch.write(
        "b",
        later
            .numbers("WakeEventEvent", 10, &[("woken_task_id", 7), ("target_worker", 255)])
            .bytes(),
    );
    let expected = [
        "5 /events/SegmentMetadataEvent instant SegmentMetadataEvent",
        "10 /workers/other threads instant wake from#1",
        "20 /runtime io/worker 0 begin a.rs to#1",
        "30 /runtime io/worker 0 end",
        "40 /runtime io/worker 0 begin a.rs",
        "50 /runtime io/worker 0 end unfinished",
        "50 /runtime io/worker 0 begin parked",
        "60 /runtime io/worker 0 end",
        "70 /runtime io/worker 0 begin a.rs",
        "70 /runtime io/worker 0 end unfinished",
    ];
    assert_eq!(draw(&scratch, "a b"), expected);
}

#[test]
fn polls_of_unknown_threads_are_finished_only_if_they_do_not_overlap() {
    let edges =
        [("Start", 10), ("Start", 20), ("End", 30), ("End", 40), ("Start", 50), ("End", 60)];
    let polls = |trace, worker| {
        let add = |trace: Trace, (edge, time)| {
            trace.numbers(&format!("Poll{edge}Event"), time, &[("worker_id", worker)])
        };
        edges.into_iter().fold(trace, add).bytes()
    };
    let scratch = Scratch::new();
    let ends = |bytes| {
        scratch.write("in", bytes);
        Vec::from_iter(draw(&scratch, "in").into_iter().filter(|line| line.contains(" end")))
    };
    assert_eq!(
        ends(polls(Trace::new(), 255)),
        [
            "20 /workers/other threads end unfinished",
            "30 /workers/other threads end unfinished",
            "60 /workers/other threads end"
        ]
    );
    // A runtime with so many workers has a real one under this id.
    assert_eq!(
        ends(polls(Trace::new().metadata("runtime.big", "254"), 254)),
        [
            "20 /runtime big/worker 254 end unfinished",
            "30 /runtime big/worker 254 end",
            "60 /runtime big/worker 254 end"
        ]
    );
}

#[test]
fn a_park_has_the_arguments_of_both_its_events() {
    let fields = |queue| [("worker_id", 0), ("tid", 9), ("local_queue", queue)];
    let parked = Trace::new().numbers("WorkerParkEvent", 10, &fields(1));
    let unparked = [&fields(2)[..], &[("sched_wait_ns", 5)]].concat();
    let scratch = Scratch::new();
    scratch.write("in", parked.numbers("WorkerUnparkEvent", 20, &unparked).bytes());
    let timeline = scratch.ok("convert --to perfetto -o - in");
    let number = |field: Field<'_>| field.uint64().unwrap();
    let ids = fields_at(&timeline, &[1, 12, 3, 1]).into_iter().map(number);
    let names = HashMap::<_, _>::from_iter(ids.zip(text_of(&timeline, &[1, 12, 3, 2])));
    let used = fields_at(&timeline, &[1, 11, 4, 1]).into_iter().map(|id| &names[&number(id)]);
    assert_eq!(Vec::from_iter(used), ["tid", "local_queue", "end_local_queue", "sched_wait_ns"]);
}

#[test]
fn spans_that_overlap_get_lanes() {
    let edge = |trace: Trace, (name, time, id)| {
        trace.event(
            name,
            Some(time),
            &[("span_id", Arg::Varint(id)), ("span_name", Arg::String("get"))],
        )
    };
    let edges = [
        ("SpanExit:x", 30, 1),
        ("SpanEnter:x", 10, 1),
        ("SpanEnter__X", 20, 2),
        ("SpanCloseEvent", 40, 2),
    ];
    let trace = edges.into_iter().fold(Trace::new(), edge);
    let trace = trace.annotated(
        "Query",
        99,
        &[("took", Arg::Varint(54))],
        &[("dial9.role", "span.duration")],
    );
    let scratch = Scratch::new();
    scratch.write("in", trace.bytes());
    let expected = [
        "10 /spans/get begin get",
        "20 /spans/get' begin get",
        "30 /spans/get end",
        "40 /spans/get' end unfinished",
        "45 /spans/Query begin Query",
        "50 /spans/Query end",
    ];
    assert_eq!(draw(&scratch, "in --until 50"), expected);
}

#[test]
fn any_firmware_shows_as_counters_and_instants_by_process() {
    let gauge = [("kind", "gauge")];
    let trace = Trace::new().event("Boot", None, &[]).annotated(
        "Adc",
        10,
        &[("volts", Arg::F64(3.3))],
        &gauge,
    );
    let trace =
        trace.annotated("Rx", 20, &[("len", Arg::Varint(4)), ("port", Arg::Varint(1))], &gauge);
    let scratch = Scratch::new();
    scratch.write("d/left/t.bin", trace.event("Fault", None, &[]).bytes());
    scratch.write("d/right/t.bin", Trace::new().event("Idle", 30, &[]).bytes());
    let expected = [
        "10 /left/events/Boot instant Boot",
        "10 /left/counters/Adc.volts count 3.3",
        "20 /left/events/Rx instant Rx",
        "20 /left/counters/Rx.len count 4",
        "20 /left/events/Fault instant Fault",
        "30 /right/events'/Idle instant Idle",
    ];
    assert_eq!(draw(&scratch, "d"), expected);
}
