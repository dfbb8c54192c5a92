//! `report`, and the derived tables that are made of the same facts.

use serde_json::{Value, json};
use tracewire::dial9::Arg;

use crate::support::{Scratch, Trace, ran, run};

fn findings(arguments: &str, input: &[u8]) -> Value {
    ran(&format!("report --json {arguments}"), input).lines().remove(0)
}

fn of(trace: Trace) -> Value {
    findings("-", &trace.bytes())
}

/// One key of each of the longest intervals of a kind.
fn longest(findings: &Value, kind: &str, key: &str) -> Value {
    let all = findings["intervals"][kind]["longest"].as_array().into_iter().flatten();
    all.map(|interval| interval[key].clone()).collect()
}

fn says(findings: &Value, words: &str) -> bool {
    findings["unknown"].as_array().unwrap().iter().any(|it| it.as_str().unwrap().contains(words))
}

impl Trace {
    fn wake(self, time: u64, task: u64) -> Self {
        self.numbers("WakeEventEvent", time, &[("target_worker", 0), ("woken_task_id", task)])
    }

    /// Worker 0 parks or unparks.
    fn seen(self, event: &str, time: u64, tid: u64, cpu_time_ns: u64) -> Self {
        self.numbers(event, time, &[("worker_id", 0), ("tid", tid), ("cpu_time_ns", cpu_time_ns)])
    }

    fn sample_of(self, time: u64, tid: u64, address: u64) -> Self {
        self.event(
            "CpuSampleEvent",
            time,
            &[("tid", Arg::Varint(tid)), ("callchain", Arg::Stack(&[address]))],
        )
    }

    fn span(self, edge: &str, time: u64, task: u64) -> Self {
        let fields = [
            ("span_id", Arg::Varint(1)),
            ("dial9.tokio.task_id", Arg::Varint(task)),
            ("span_name", Arg::String("request")),
        ];
        self.event(edge, time, &fields)
    }
}

#[test]
fn the_first_screen_names_each_planted_cause() {
    let cases: [(_, &[_]); 4] = [
        (
            "blocking.bin.gz",
            &[
                "180ms  poll of the task spawned at src/main.rs:68:27",
                "off its CPU, for at least 180ms",
                "it left its CPU in fetch_exchange_rates (main.rs:29)",
            ],
        ),
        (
            "computation.bin.gz",
            &[
                "183ms  poll",
                "running on a CPU for at least 183ms",
                "in 18 of 18 samples, it ran in rank_products",
            ],
        ),
        (
            "leak.bin.gz",
            &["Memory not freed: 41.1 MiB", "35.3 MiB  86%  open_session (main.rs:40)"],
        ),
        (
            "handler.bin",
            &[
                "25.0ms  interrupt filter, whose median is 154µs",
                "it ran for 59.4µs, and interrupts took 25.0ms",
            ],
        ),
    ];
    for (file, causes) in cases {
        let printed = ran(&format!("report planted/{file}"), b"");
        let screen = Vec::from_iter(printed.text().lines().take(16)).join("\n");
        causes.iter().for_each(|cause| assert!(screen.contains(cause), "{cause}:\n{screen}"));
    }
}

#[test]
fn each_command_that_it_offers_runs() {
    let scratch = Scratch::new();
    scratch.fetch("planted/computation.bin.gz", "one/a.bin.gz");
    scratch.fetch("planted/leak.bin.gz", "two/a.bin.gz");
    for inputs in ["one", "one two"] {
        let printed = scratch.run(&format!("report {inputs}"));
        let commands = Vec::from_iter(
            printed.text().lines().filter_map(|line| line.trim().strip_prefix("$ tracewire ")),
        );
        assert_eq!(commands.len(), 6, "{}", printed.text());
        commands.iter().for_each(|command| _ = scratch.ok(&format!("{command} --force")));
        let window = commands[0].strip_prefix("convert ").unwrap().split(" --to").next().unwrap();
        let again = scratch.run(&format!("report --json {window}")).lines().remove(0);
        let poll = &again["intervals"]["poll"]["longest"][0];
        assert_eq!((&poll["duration_ns"], &poll["clipped"]), (&json!(182_930_293), &json!(false)));
    }
}

#[test]
fn percentiles_are_by_rank_and_the_histogram_by_powers_of_ten() {
    let trace =
        (1..=200).fold(Trace::new(), |trace, n| trace.poll([n << 20, (n << 20) + n * 100], 0, n));
    let found = of(trace);
    let polls = &found["intervals"]["poll"];
    assert_eq!(
        json!([polls["count"], polls["total_ns"], polls["max_ns"]]),
        json!([200, 2_010_000, 20_000])
    );
    for (key, exact) in [("p50_ns", 10_000.0), ("p90_ns", 18_000.0), ("p99_ns", 19_800.0)] {
        assert!(
            (polls[key].as_f64().unwrap() / exact - 1.0).abs() <= 0.0051,
            "{key}: {}",
            polls[key]
        );
    }
    assert_eq!(polls["histogram"], json!([9, 90, 101, 0, 0, 0, 0, 0]));
    assert_eq!(longest(&found, "poll", "task_id"), Value::from_iter((191..=200).rev()));
}

#[test]
fn a_poll_whose_end_is_lost_is_in_no_figure() {
    let found = of(Trace::new().begin_poll(10, 0, 1).poll([9000, 9050], 0, 2).end_poll(9900, 0));
    let polls = &found["intervals"]["poll"];
    assert_eq!(json!([polls["count"], polls["max_ns"], polls["unfinished"]]), json!([1, 50, 1]));
    assert!(
        says(&found, "1 of kind poll")
            && says(&found, "has no end for 9.0µs")
            && says(&found, "has no start")
    );
    assert_eq!(found["busy"][0]["known_ns"], 50);
    let across = findings("faults/missing", b"");
    assert!(
        across["intervals"]["poll"]["max_ns"].is_null()
            && says(&across, "numbered files are missing")
    );
}

#[test]
fn a_task_is_ready_from_its_first_wake_or_from_the_end_of_the_poll_that_has_it() {
    let trace =
        Trace::new().wake(100, 1).wake(130, 1).begin_poll(150, 0, 1).wake(160, 1).end_poll(200, 0);
    let found = of(trace.poll([220, 230], 1, 1).poll([900, 910], 0, 1));
    assert_eq!(longest(&found, "ready", "duration_ns"), json!([50, 20]));
    let measured = [("worker_id", 0), ("task_id", 1), ("scheduling_delay_ns", 7)];
    let found = of(Trace::new().wake(100, 1).numbers("PollStartEvent", 150, &measured));
    assert_eq!(longest(&found, "ready", "duration_ns"), json!([7]));
}

#[test]
fn no_wait_is_inferred_past_the_last_event_of_a_worker_in_a_cut_trace() {
    let begin = |trace: Trace| trace.wake(10, 1).poll([20, 30], 0, 1).poll([40, 50], 1, 2);
    let unlisted = [begin(Trace::new()).bytes(), vec![2]].concat();
    assert_eq!(longest(&findings("-", &unlisted), "ready", "duration_ns"), json!([]));
    let trace = begin(Trace::new().metadata("runtime.io", "0,1"));
    let mut bytes = trace.wake(60, 1).poll([9000, 9010], 0, 1).bytes();
    assert_eq!(longest(&findings("-", &bytes), "ready", "duration_ns"), json!([8940, 10]));
    bytes.push(2);
    let cut = findings("-", &bytes);
    assert_eq!(longest(&cut, "ready", "duration_ns"), json!([10]));
    assert!(
        says(&cut, "lacks the events of some worker") && says(&cut, "may be missing at 1 place")
    );
}

#[test]
fn a_poll_has_the_samples_and_the_cpu_time_of_its_own_thread() {
    let trace = Trace::new().seen("WorkerUnparkEvent", 90, 7, 1000).poll([100, 600], 0, 1);
    let trace =
        trace.seen("WorkerParkEvent", 620, 7, 1200).symbol(1, 0, "inside").symbol(2, 0, "other");
    let found = of(trace.sample_of(300, 7, 1).sample_of(310, 8, 2).sample_of(610, 7, 2));
    let poll = &found["intervals"]["poll"]["longest"][0];
    assert_eq!(json!([poll["thread_id"], poll["on_cpu_ns"]]), json!([7, [170, 200]]));
    let cpu = &poll["profiles"]["cpu"];
    assert_eq!(
        json!([cpu["samples"], cpu["total"], cpu["functions"][0]["stack"]]),
        json!([1, null, ["inside"]])
    );
    assert!(says(&found, "how often some samples were taken"));
}

#[test]
fn a_poll_between_two_threads_of_one_worker_has_neither() {
    let trace = Trace::new().seen("WorkerUnparkEvent", 90, 7, 1000).poll([100, 600], 0, 1);
    let found = of(trace.seen("WorkerParkEvent", 620, 8, 1200).sample_of(300, 7, 1));
    let poll = &found["intervals"]["poll"]["longest"][0];
    assert_eq!(
        json!([poll["thread_id"], poll["on_cpu_ns"], poll["profiles"]]),
        json!([null, null, {}])
    );
}

#[test]
fn a_lifetime_joins_the_visits_of_a_span_and_says_where_the_time_went() {
    let trace =
        Trace::new().poll([100, 150], 0, 5).span("SpanEnter", 110, 5).span("SpanExit", 140, 5);
    let trace = trace
        .wake(700, 5)
        .poll([800, 900], 1, 5)
        .span("SpanEnter", 810, 5)
        .span("SpanExit", 830, 5);
    let found =
        of(trace.numbers("SpanCloseEvent", 890, &[("span_id", 1)]).span("SpanEnter", 895, 5));
    assert_eq!(longest(&found, "span", "duration_ns"), json!([30, 20]));
    let lifetime =
        ["duration_ns", "polled_ns", "ready_ns"].map(|key| longest(&found, "lifetime", key));
    assert_eq!(json!(lifetime), json!([[720], [70], [100]]));
    assert_eq!(found["intervals"]["lifetime"]["unfinished"], 1);
}

#[test]
fn a_worker_is_busy_while_it_is_not_parked() {
    let trace = Trace::new().poll([0, 100], 0, 1).seen("WorkerParkEvent", 250, 7, 0);
    let found = of(trace.seen("WorkerUnparkEvent", 900, 7, 0).poll([950, 1000], 0, 1).poll(
        [0, 10],
        255,
        2,
    ));
    assert_eq!(found["busy"].as_array().unwrap().len(), 1);
    assert_eq!(
        json!([found["busy"][0]["busy_ns"], found["busy"][0]["known_ns"]]),
        json!([350, 1000])
    );
    let without_parks = of(Trace::new().poll([0, 100], 0, 1).poll([950, 1000], 0, 1));
    assert_eq!(without_parks["busy"][0]["busy_ns"], 150);
    let two_runs = findings("planted/blocking.bin.gz planted/leak.bin.gz", b"");
    assert!(two_runs["busy"][0]["busy_ns"].as_u64().unwrap() < 400_000_000, "{}", two_runs["busy"]);
}

#[test]
fn nested_handlers_are_taken_out_of_a_turn_once() {
    let enter =
        |trace: Trace, time, number| trace.numbers("InterruptEnter", time, &[("number", number)]);
    let trace = enter(enter(Trace::new().numbers("TaskRun", 0, &[("task", 1)]), 10, 3), 20, 4);
    let trace = trace.numbers("InterruptExit", 50, &[]).numbers("InterruptExit", 90, &[]);
    let found = of(trace.numbers("TaskBlock", 100, &[("task", 1)]));
    assert_eq!(longest(&found, "task", "interrupted_ns"), json!([80]));
    assert_eq!(longest(&found, "interrupt", "interrupted_ns"), json!([30, 0]));
    assert_eq!(longest(&found, "interrupt", "name"), json!(["interrupt 3", "interrupt 4"]));
}

#[test]
fn a_selection_chooses_intervals_by_their_starts_and_a_window_cuts_them() {
    let bytes = Trace::new().poll([0, 100], 0, 1).poll([200, 900], 0, 2).bytes();
    assert_eq!(
        longest(&findings("- --where task_id=1", &bytes), "poll", "duration_ns"),
        json!([100])
    );
    let found = findings("- --since 500", &bytes);
    assert_eq!(
        json!([longest(&found, "poll", "duration_ns"), longest(&found, "poll", "clipped")]),
        json!([[400], [true]])
    );
    assert!(says(&found, "the window cuts 1 interval"));
}

#[test]
fn its_totals_are_those_of_the_profiles() {
    let found = findings("dial9/memory.bin.gz", b"");
    let profile = ran("convert dial9/memory.bin.gz --profile alloc --to pprof -o -", b"").stdout;
    let again = findings("-", &profile);
    for value in ["alloc_space", "inuse_space"] {
        let [own, summed] =
            [&found, &again].map(|it| it["profiles"][value]["total"].as_f64().unwrap());
        assert!(own > 1e6 && (own / summed - 1.0).abs() < 1e-4, "{value}: {own} and {summed}");
    }
    assert!(findings("faults/frees", b"")["profiles"].get("inuse_space").is_none());
}

#[test]
fn names_stay_text_and_damage_leaves_what_came_before() {
    let fields = [("worker_id", Arg::Varint(0)), ("spawn_loc", Arg::String("\x1b[2J\nevil"))];
    let trace = Trace::new().event("PollStartEvent", 1, &fields).end_poll(5, 0);
    let mut bytes = trace.event("PollStartEvent", 6, &fields).wake(900, 1).bytes();
    bytes.extend([0xee; 8]);
    let printed = run(&["report", "-"], &bytes);
    assert_eq!(
        (printed.code, printed.text().matches("\\u{1b}[2J\\nevil").count()),
        (1, 3),
        "{}",
        printed.text()
    );
    assert!(!printed.text().contains('\x1b') && printed.text().contains("convert FILE... "));
    assert!(run(&["report", "-"], b"no trace").stdout.is_empty());
}

#[test]
fn what_a_window_lacks_is_not_judged_by_the_rest_of_the_trace() {
    let findings = findings("planted/blocking.bin.gz --since +1.1s --until +1.1001s", b"");
    assert!(says(&findings, "CPU samples"), "{}", findings["unknown"]);
}

#[test]
fn a_module_named_runtime_is_the_programs_own() {
    let symbol = |trace: Trace, address, name, file| {
        let fields = [
            ("addr", Arg::Varint(address)),
            ("symbol_name", Arg::String(name)),
            ("source_file", Arg::String(file)),
        ];
        trace.event("SymbolTableEntry", 0, &fields)
    };
    let trace = symbol(Trace::new().sample(5, &[1, 2]), 1, "hot", "/app/src/runtime/work.rs");
    let findings = of(symbol(trace, 2, "main", "/app/src/main.rs"));
    assert_eq!(findings["profiles"]["cpu"]["functions"][0]["function"], "hot");
}
