//! dial9 traces of the types that mean something, which other noise would seldom name.

use arbitrary::{Result, Unstructured};
use tracewire::dial9::{Arg, Encoder, FieldDef, FieldType, SchemaDef, Storage};

/// Each type's name and fields. A field's name decides its type.
const TYPES: &[(&str, &[&str])] = &[
    ("ClockSyncEvent", &["realtime_ns"]),
    ("SegmentMetadataEvent", &["entries"]),
    ("SymbolTableEntry", &["addr", "inline_depth", "symbol_name", "source_file"]),
    ("CallframeDefEvent", &["address", "symbol", "location"]),
    ("CpuSampleEvent", &["source", "tid", "worker_id", "thread_name", "callchain"]),
    ("AllocEvent", &["tid", "size", "addr", "callchain"]),
    ("FreeEvent", &["addr", "alloc_timestamp_ns"]),
    ("MemoryProfileOverflowEvent", &["dropped_allocs", "dropped_frees"]),
    ("PollStartEvent", &["worker_id", "task_id", "spawn_loc"]),
    ("PollEndEvent", &["worker_id"]),
    ("WorkerParkEvent", &["worker_id", "tid", "local_queue"]),
    ("WorkerUnparkEvent", &["worker_id", "tid", "local_queue"]),
    ("WakeEventEvent", &["woken_task_id", "target_worker"]),
    ("TaskTerminateEvent", &["task_id"]),
    ("SpanEnter:a", &["span_id", "dial9.tokio.task_id", "span_name"]),
    ("SpanExit:a", &["span_id", "dial9.tokio.task_id", "span_name"]),
    ("SpanCloseEvent", &["span_id"]),
    ("Query", &["span.start", "span.duration", "span_name"]),
    ("RuntimeMetricsEvent", &["runtime_name", "alive_tasks"]),
    ("DroppedEvents", &["count"]),
];

const KEYS: &[&str] = &[
    "boot_id",
    "runtime.a",
    "segment.complete",
    "cpu.profile.frequency_hz",
    "cpu.profile.event_source",
    "memory.sample_rate_bytes",
    "sched.profile.sample_interval",
    "tracewire.origin.id",
    "tracewire.file",
    "tracewire.gap",
];

const TEXTS: &[&str] = &[
    "",
    "1",
    "2",
    "1.3",
    "0,254",
    "a.rs:7",
    "[unknown]",
    "dial9_perf_self_profile::memory_profiling::hook::f",
];

/// A few files, in which one event can come many times over with its numbers counting up.
pub(crate) fn files(noise: &mut Unstructured<'_>) -> Vec<Vec<u8>> {
    let roles = [[("dial9.role", "span.start")], [("dial9.role", "span.duration")]];
    let define = |&name: &&'static str| match name {
        "entries" => FieldDef::new(name, FieldType::StringMap),
        "callchain" => FieldDef::new(name, FieldType::Stack),
        "span.start" => FieldDef::new(name, FieldType::Varint).annotated(&roles[0]),
        "span.duration" => FieldDef::new(name, FieldType::Varint).annotated(&roles[1]),
        _ if is_text(name) => FieldDef::new(name, FieldType::String),
        _ => FieldDef::new(name, FieldType::Varint),
    };
    let fields =
        Vec::from_iter(TYPES.iter().map(|(_, names)| Vec::from_iter(names.iter().map(define))));
    let schemas = Vec::from_iter(
        TYPES.iter().zip(&fields).map(|((name, _), fields)| SchemaDef::new(name, fields)),
    );
    let (mut files, mut repeats_left) = (Vec::new(), 6000);
    while !noise.is_empty() && files.len() < 4 {
        let mut encoder = Encoder::new(Vec::new(), Storage::heap());
        while let Ok(choice @ ..250) = noise.arbitrary::<u8>().map(|byte| !byte) {
            let index = usize::from(choice) % TYPES.len();
            let times = if choice < 20 { std::mem::take(&mut repeats_left).max(1) } else { 1 };
            if choice >= 240 {
                encoder.start_batch().expect("memory takes all");
            }
            write(&mut encoder, &schemas[index], TYPES[index].1, times, noise)
                .expect("any noise makes a value");
        }
        files.push(encoder.into_sink());
    }
    files
}

fn is_text(name: &str) -> bool {
    name.ends_with("name") || ["symbol", "location", "source_file", "spawn_loc"].contains(&name)
}

/// Mostly small, so that ids meet, and at times at the edge of a range.
fn number(noise: &mut Unstructured<'_>) -> Result<u64> {
    Ok(match noise.arbitrary::<u8>()? {
        small @ ..160 => u64::from(small % 4),
        large @ 160..176 => u64::MAX >> (large % 2),
        _ => noise.arbitrary::<u8>()?.into(),
    })
}

fn write<'s>(
    encoder: &mut Encoder<'s, Vec<u8>>,
    schema: &'s SchemaDef<'s>,
    names: &[&str],
    times: u64,
    noise: &mut Unstructured<'_>,
) -> Result<()> {
    let (time, counting) = (number(noise)?, noise.arbitrary::<u8>()?);
    let drawn = names
        .iter()
        .map(|_| Ok((number(noise)?, *noise.choose(TEXTS)?)))
        .collect::<Result<Vec<_>>>()?;
    for turn in 0..times {
        let step = |position: usize| if counting >> position & 1 == 1 { turn } else { 0 };
        let owned = Vec::from_iter(drawn.iter().enumerate().map(|(position, &(number, text))| {
            let (number, step) = (number.wrapping_add(step(position)), step(position));
            (
                number,
                if step == 0 { text.to_owned() } else { format!("{text}{step}") },
                [number, 1, 2],
            )
        }));
        let entry = [[KEYS[(drawn[0].0 % KEYS.len() as u64) as usize], &owned[0].1]];
        let values = names.iter().zip(&owned).map(|(&name, (number, text, stack))| match name {
            "entries" => Arg::StringMap(&entry),
            "callchain" => Arg::Stack(stack),
            _ if is_text(name) => Arg::String(text),
            _ => Arg::Varint(*number),
        });
        let values = Vec::from_iter(values);
        encoder
            .write_event(schema, Some(time.wrapping_add(step(7))), &values)
            .expect("the values fit");
    }
    Ok(())
}
