//! Decides, once for each type, how its events are drawn.

use super::mark::Action;
use crate::dial9::spans::{Edge, Timing, position_of_role};
use crate::dial9::vocabulary::Context;
use crate::{DataType, EventType, Field};

/// All numbers are positions of fields.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) shape: Shape,
    /// The field that names the slice.
    pub(super) name: Option<usize>,
    /// The field with the task or the span that it is about.
    pub(super) id: Option<usize>,
    pub(super) counters: Vec<usize>,
    /// The fields that say which of several things the counters count.
    pub(super) series: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Context(Context),
    /// On the track of the worker in that field.
    Worker(Action, usize),
    Edge(Action),
    Span(Timing),
    Instant(Action),
    /// The counters show all there is to it.
    Counters,
}

impl Plan {
    pub(super) fn of(event_type: &EventType) -> Self {
        let field = |names: &[&str]| names.iter().find_map(|name| event_type.position(name));
        // A built-in name with other fields than dial9's is drawn like any other type.
        let on_worker = |action, worker| {
            Some(Shape::Worker(action, field(&[worker])?)).filter(|_| event_type.has_timestamp)
        };
        let (shape, name, id) = match event_type.name.as_str() {
            "PollStartEvent" => (
                on_worker(Action::Poll, "worker_id"),
                field(&["spawn_loc", "spawn_loc_id"]),
                field(&["task_id"]),
            ),
            "PollEndEvent" => (on_worker(Action::EndPoll, "worker_id"), None, None),
            "WorkerParkEvent" => (on_worker(Action::Park, "worker_id"), None, None),
            "WorkerUnparkEvent" => (on_worker(Action::Unpark, "worker_id"), None, None),
            // Despite its name, this is the worker that sent the wake.
            "WakeEventEvent" => {
                (on_worker(Action::Wake, "target_worker"), None, field(&["woken_task_id"]))
            }
            "TaskTerminateEvent" => {
                (Some(Shape::Instant(Action::Terminate)), None, field(&["task_id"]))
            }
            name => match (Context::of(name), Edge::of(name).zip(field(&["span_id"]))) {
                (Some(context), _) => (Some(Shape::Context(context)), None, None),
                (_, Some((edge, id))) => {
                    (Some(Shape::Edge(action_of(edge))), field(&["span_name"]), Some(id))
                }
                _ => (
                    Timing::of(event_type).map(Shape::Span),
                    position_of_role(event_type, "span.name"),
                    None,
                ),
            },
        };
        let (counters, series) = counters(event_type);
        let is_all_counters =
            !counters.is_empty() && counters.len() + series.len() == event_type.fields.len();
        let otherwise =
            if is_all_counters { Shape::Counters } else { Shape::Instant(Action::Instant) };
        Self { shape: shape.unwrap_or(otherwise), name, id, counters, series }
    }
}

fn action_of(edge: Edge) -> Action {
    match edge {
        Edge::Enter => Action::Enter,
        Edge::Exit => Action::Exit,
        Edge::Close => Action::Close,
    }
}

/// The fields to plot, and those that split them into series. Some of dial9's own gauges have no
/// `kind`, and no annotation says what a gauge belongs to.
fn counters(event_type: &EventType) -> (Vec<usize>, Vec<usize>) {
    let (gauges, series): (&[&str], &[&str]) = match event_type.name.as_str() {
        "RuntimeMetricsEvent" => (&["global_queue_depth", "alive_tasks"], &["runtime_name"]),
        "QueueSampleEvent" => (&["global_queue"], &[]),
        "TcpAcceptQueueEvent" => (&["pending_connections"], &["local_addr", "local_port"]),
        _ => (&[], &[]),
    };
    let is_counter = |field: &Field| {
        use DataType::*;
        let kind = field.annotations.get("kind").map(String::as_str);
        matches!(field.data_type, U8 | U16 | U32 | U64 | I64 | F64)
            && (matches!(kind, Some("gauge" | "counter" | "updown-counter"))
                || gauges.contains(&field.name.as_str()))
    };
    let fields = event_type.fields.iter().enumerate();
    (
        fields.filter(|(_, field)| is_counter(field)).map(|(position, _)| position).collect(),
        series.iter().filter_map(|name| event_type.position(name)).collect(),
    )
}
