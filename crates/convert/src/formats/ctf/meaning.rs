//! What the events of Zephyr and of Linux mean. They go by name, and mean nothing special without their fields.

use crate::model::meaning::{Edge, Handler, Handover, IntervalKind, Naming, Role, Turn};
use crate::model::{EventType, Meaning};

/// By their numbers in `include/linux/interrupt.h`.
const SOFTIRQS: [&str; 10] = [
    "softirq HI",
    "softirq TIMER",
    "softirq NET_TX",
    "softirq NET_RX",
    "softirq BLOCK",
    "softirq IRQ_POLL",
    "softirq TASKLET",
    "softirq SCHED",
    "softirq HRTIMER",
    "softirq RCU",
];

pub(super) fn of(event_type: &EventType) -> Meaning {
    let role =
        zephyr(event_type).or_else(|| linux(event_type)).filter(|_| event_type.has_timestamp);
    Meaning { role: role.unwrap_or_default(), ..Meaning::default() }
}

pub(super) fn of_gap() -> Meaning {
    Meaning { role: Role::Gap { count: Some(0), cause: Some(1) }, ..Meaning::default() }
}

fn zephyr(event_type: &EventType) -> Option<Role> {
    let (thread, name) = (event_type.position("thread_id"), event_type.position("name"));
    let turn = |edge, kind, id, name| Role::Turn(Turn { edge, kind, id, name, naming });
    Some(match event_type.name.as_str() {
        "thread_switched_in" => turn(Edge::Start, IntervalKind::Task, Some(thread?), name),
        "thread_switched_out" => turn(Edge::End, IntervalKind::Task, Some(thread?), name),
        "thread_ready" | "thread_sched_ready" => {
            Role::Wake { kind: IntervalKind::Task, sender: None, task: Some(thread?) }
        }
        "isr_enter" => turn(Edge::Start, IntervalKind::Interrupt, None, None),
        "isr_exit" | "isr_exit_to_scheduler" => {
            turn(Edge::End, IntervalKind::Interrupt, None, None)
        }
        _ => return None,
    })
}

/// Zephyr's idle thread is `idle`, or `idle 00` and so on for each core.
fn naming(name: &str) -> Naming {
    match (name, name.strip_prefix("idle ").and_then(|core| core.parse().ok())) {
        ("idle", _) => Naming::Idle(0),
        (_, Some(core)) => Naming::Idle(core),
        ("" | "unknown", _) => Naming::StandIn,
        _ => Naming::Own,
    }
}

/// As LTTng names them, or as `perf data convert` does.
fn linux(event_type: &EventType) -> Option<Role> {
    let field = |name: &str| event_type.position(name);
    let thread = |prefix| field(&format!("{prefix}tid")).or(field(&format!("{prefix}pid")));
    let name = event_type
        .name
        .strip_prefix("sched:")
        .or(event_type.name.strip_prefix("irq:"))
        .unwrap_or(&event_type.name);
    let handler = |edge, source: &str| {
        let (level, id, names) = match source {
            "softirq" | "irq_softirq" => (0, "vec", &SOFTIRQS[..]),
            "irq_handler" => (1, "irq", &[][..]),
            _ => source.starts_with("x86_irq_vectors_").then_some((2, "vector", &[][..]))?,
        };
        Some(Role::Handler(Handler { edge, level, id: field(id)?, name: field("name"), names }))
    };
    match name {
        "sched_switch" => Some(Role::Handover(Handover {
            from: (thread("prev_")?, field("prev_comm")),
            to: (thread("next_")?, field("next_comm")),
            state: field("prev_state")?,
            after,
        })),
        "sched_waking" | "sched_wakeup" | "sched_wakeup_new" => {
            Some(Role::Wake { kind: IntervalKind::Running, sender: None, task: Some(thread("")?) })
        }
        _ => match name.rsplit_once('_')? {
            (source, "entry") => handler(Edge::Start, source),
            (source, "exit") => handler(Edge::End, source),
            _ => None,
        },
    }
}

/// The bit that marks a preemption has moved between kernels, but has always been above the first eight.
fn after(state: u64) -> Option<IntervalKind> {
    const DEAD_OR_ZOMBIE: u64 = 0x30;
    match state & 0xff {
        0 => Some(IntervalKind::Preempted),
        state => (state & DEAD_OR_ZOMBIE == 0).then_some(IntervalKind::Blocked),
    }
}
