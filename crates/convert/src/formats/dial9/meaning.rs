//! What dial9's event types mean. Types and fields go by name, as their ids and widths vary. A
//! built-in name with other fields than dial9's means nothing special. The recorder's events are here
//! too, as a capture unwraps to dial9 and must mean the same then.

use crate::model::meaning::{
    Activity, Edge, IntervalKind, Naming, Role, Sample, SampleKind, Span, SpanEdge, Symbol, Turn,
    Worker,
};
use crate::model::{EventType, GAP, Meaning};

pub(super) const METADATA: &str = "SegmentMetadataEvent";

const STAND_INS: &[(u64, &str)] = &[(254, "blocking pool"), (255, "other threads")];

pub(super) fn of(event_type: &EventType) -> Meaning {
    let mut meaning = Meaning::from_annotations(&event_type.fields);
    meaning.role = role(event_type)
        .or_else(|| firmware_role(event_type))
        .or_else(|| whole_span(event_type))
        .unwrap_or_default();
    // Some of dial9's own gauges have no `kind`, and no annotation says what a gauge belongs to.
    let (gauges, series): (&[&str], &[&str]) = match event_type.name.as_str() {
        "RuntimeMetricsEvent" => (&["global_queue_depth", "alive_tasks"], &["runtime_name"]),
        "QueueSampleEvent" => (&["global_queue"], &[]),
        "TcpAcceptQueueEvent" => {
            (&["pending_connections"], &["local_addr", "local_port", "socket_cookie"])
        }
        "CudaGpuEvent" => (&[], &["device_index"]),
        _ => (&[], &[]),
    };
    let gauges = gauges.iter().filter_map(|name| event_type.position(name));
    meaning
        .counters
        .extend(gauges.filter(|&position| event_type.fields[position].data_type.is_number()));
    meaning.counters.sort_unstable();
    meaning.counters.dedup();
    meaning.series = series.iter().filter_map(|name| event_type.position(name)).collect();
    meaning
}

fn role(event_type: &EventType) -> Option<Role> {
    let field = |name: &str| event_type.position(name);
    let worker = |name| Some(Worker { id: field(name)?, stand_ins: STAND_INS });
    let activity = |edge, kind, default_name| {
        Some(Role::Activity(Activity {
            edge,
            kind,
            default_name,
            name: field("spawn_loc").or(field("spawn_loc_id")),
            worker: worker("worker_id").filter(|_| event_type.has_timestamp)?,
            task: field("task_id"),
            thread: field("tid"),
            cpu_time: field("cpu_time_ns"),
            ready: field("scheduling_delay_ns").or(field("sched_wait_ns")),
        }))
    };
    let sample = Sample {
        kinds: &[SampleKind::Timer, SampleKind::Switch],
        source: field("source"),
        stack: field("callchain"),
        thread: field("tid"),
        thread_name: field("thread_name"),
        worker: worker("worker_id"),
        size: None,
        address: None,
    };
    Some(match event_type.name.as_str() {
        "ClockSyncEvent" => Role::Anchor { unix_ns: field("realtime_ns")? },
        METADATA => Role::Metadata,
        "SymbolTableEntry" | "CallframeDefEvent" => Role::Symbol(Symbol {
            address: field("addr").or(field("address"))?,
            name: field("symbol_name").or(field("symbol")),
            inline_depth: field("inline_depth"),
            file: field("source_file"),
            line: field("source_line"),
            location: field("location"),
            is_stand_in,
            is_profiler,
        }),
        "CpuSampleEvent" => Role::Sample(sample),
        "AllocEvent" => Role::Sample(Sample {
            kinds: &[SampleKind::Allocation],
            source: None,
            size: field("size"),
            address: field("addr"),
            ..sample
        }),
        "FreeEvent" => {
            Role::Free { address: field("addr")?, allocated_ns: field("alloc_timestamp_ns")? }
        }
        "MemoryProfileOverflowEvent" => Role::LostAllocations {
            allocations: field("dropped_allocs"),
            frees: field("dropped_frees"),
        },
        "PollStartEvent" => activity(Edge::Start, IntervalKind::Poll, None)?,
        "PollEndEvent" => activity(Edge::End, IntervalKind::Poll, None)?,
        "WorkerParkEvent" => activity(Edge::Start, IntervalKind::Park, Some("parked"))?,
        "WorkerUnparkEvent" => activity(Edge::EndOfAll, IntervalKind::Park, None)?,
        // Despite its name, this is the worker that sent the wake.
        "WakeEventEvent" if event_type.has_timestamp => Role::Wake {
            kind: IntervalKind::Poll,
            sender: Some(worker("target_worker")?),
            task: field("woken_task_id"),
        },
        "TaskTerminateEvent" => Role::TaskEnd { task: field("task_id")? },
        "DroppedEvents" | GAP => Role::Gap { count: field("count"), cause: field("cause") },
        // Without its time, no edge can be paired.
        name if event_type.has_timestamp => Role::SpanEdge(SpanEdge {
            edge: span_edge(name)?,
            id: field("span_id")?,
            task: field("dial9.tokio.task_id"),
            // Spans once had the worker in place of the task.
            worker: field("worker_id"),
            name: field("span_name"),
        }),
        _ => return None,
    })
}

fn firmware_role(event_type: &EventType) -> Option<Role> {
    let field = |name: &str| event_type.position(name);
    let turn = |edge, kind, id| {
        Role::Turn(Turn { edge, kind, id, name: field("name"), naming: |_| Naming::Own })
    };
    let name = |kind, id| Some(Role::Name { kind, id: field(id)?, name: field("name")? });
    Some(match Some(event_type.name.as_str()).filter(|_| event_type.has_timestamp)? {
        "TaskName" => name(IntervalKind::Task, "task")?,
        "TaskReady" => {
            Role::Wake { kind: IntervalKind::Task, sender: None, task: Some(field("task")?) }
        }
        "TaskRun" => turn(Edge::Start, IntervalKind::Task, Some(field("task")?)),
        "TaskBlock" => turn(Edge::End, IntervalKind::Task, Some(field("task")?)),
        "TaskEnd" => Role::TaskEnd { task: field("task")? },
        "IdleStart" => turn(Edge::Start, IntervalKind::Idle, Some(field("executor")?)),
        "IdleEnd" => turn(Edge::End, IntervalKind::Idle, Some(field("executor")?)),
        "InterruptName" => name(IntervalKind::Interrupt, "number")?,
        "InterruptEnter" => turn(Edge::Start, IntervalKind::Interrupt, field("number")),
        "InterruptExit" => turn(Edge::End, IntervalKind::Interrupt, None),
        "Log" => Role::Log { message: field("message")? },
        _ => return None,
    })
}

/// A paired span may have a type for each call site.
fn span_edge(type_name: &str) -> Option<Edge> {
    let edges =
        [("SpanEnter", Edge::Start), ("SpanExit", Edge::End), ("SpanClose", Edge::EndOfAll)];
    edges.into_iter().find_map(|(prefix, edge)| {
        let site = type_name.strip_prefix(prefix)?;
        (matches!(site, "" | "Event") || site.starts_with(':') || site.starts_with("__"))
            .then_some(edge)
    })
}

/// Any type is a span if annotations say which of its fields time it.
fn whole_span(event_type: &EventType) -> Option<Role> {
    let with_role = |role| {
        event_type.fields.iter().position(|field| field.annotation("dial9.role") == Some(role))
    };
    let timing = |role| {
        let position = with_role(role)?;
        let unit_ns = match event_type.fields[position].annotation("unit").unwrap_or("ns") {
            "ns" => 1,
            "us" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            _ => return None,
        };
        Some((position, unit_ns))
    };
    let (start, duration) = (timing("span.start"), timing("span.duration"));
    let (name, task) = (with_role("span.name"), with_role("tokio.task_id"));
    start.or(duration).map(|_| Role::Span(Span { start, duration, name, task }))
}

fn is_stand_in(name: &str) -> bool {
    name.is_empty()
        || ["[unknown]", "[kernel]", "[symbolize-failed]"]
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

/// Depending on the build, a symbol has its full path or only its file.
fn is_profiler(name: &str, file: &str) -> bool {
    let path = name.strip_prefix("<<").or(name.strip_prefix('<')).unwrap_or(name);
    let module = path.strip_prefix("dial9_perf_self_profile::memory_profiling::");
    module.is_some_and(|module| module.starts_with("hook::") || module.starts_with("allocator::"))
        || file.ends_with("/src/memory_profiling/hook.rs")
        || file.ends_with("/src/memory_profiling/allocator.rs")
}
