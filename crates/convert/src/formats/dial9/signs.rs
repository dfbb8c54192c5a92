//! What a trace's anchors and metadata say of its process, and the record of that which a slice keeps.

use tracewire::dial9::{Event, Frame, FrameKind, StringMap, Value};

use crate::formats::Run;
use crate::model::meaning::{Role, SampleKind};
use crate::model::{Anchor, Error, FileNumber, Missing, Origin, Segment, Setting, Sign, cut};

/// The keys with which a slice says whose the events around them are.
const ORIGIN_ID: &str = "tracewire.origin.id";
const ORIGIN_NAME: &str = "tracewire.origin";
const ORIGIN_HOST: &str = "tracewire.origin.host";
const FILE: &str = "tracewire.file";
const FOLLOWS_GAP: &str = "tracewire.gap";

/// ctimer takes at most one sample in a tick of the kernel, which most often has 250 a second.
const USUAL_TICK_HZ: u64 = 250;
/// Metadata is text from the input, and goes into messages and names.
const MAX_TEXT_LEN: usize = 256;

/// Gives the signs in an event that has this `role`. A file opens with an anchor or with metadata,
/// so one that `opens_batch` may begin another trace.
#[cold]
pub(super) fn give(
    frame: Frame<'_>,
    offset: u64,
    role: &Role,
    opens_batch: bool,
    run: &mut Run<'_>,
) -> Result<(), Error> {
    let FrameKind::Event(event) = frame.kind() else { return Ok(()) };
    let integer = |position: usize| event.value(position)?.as_u64();
    match (role, event.get("entries")) {
        (&Role::Anchor { unix_ns }, _) => {
            let Some((timestamp_ns, unix_ns)) = event.timestamp_ns().zip(integer(unix_ns)) else {
                return Ok(());
            };
            if opens_batch {
                run.sign(Sign::Opening)?;
            }
            run.sign(Sign::Anchor(Anchor { timestamp_ns, unix_ns }))
        }
        (Role::Metadata, Some(Value::StringMap(entries))) => metadata(entries, opens_batch, run),
        (&Role::Gap { count, cause }, _) => {
            let cause = cause.and_then(|position| event.value(position)?.as_str()).map(shortened);
            let missing = Missing {
                count: count.and_then(integer),
                cause: cause.unwrap_or("the writer dropped them"),
            };
            run.sign(Sign::Due)?;
            run.gap(format_args!("at byte {offset}: {missing}"))
        }
        _ => Ok(()),
    }
}

fn metadata(entries: StringMap<'_>, opens_batch: bool, run: &mut Run<'_>) -> Result<(), Error> {
    let texts = || entries.iter().filter_map(|(key, text)| Some((key.as_str()?, text.as_str()?)));
    let get =
        |wanted: &str| texts().find(|&(key, _)| key == wanted).map(|(_, text)| shortened(text));
    let hex = |text: &str| u64::from_str_radix(text, 16).ok();
    if let Some(id) = get(ORIGIN_ID).and_then(hex) {
        let name = get(ORIGIN_NAME).unwrap_or_default().to_owned();
        let origin = Origin { id, name, host: get(ORIGIN_HOST).map(str::to_owned) };
        let file = get(FILE).and_then(|file| file.split_once('.'));
        let file = file.and_then(|(series, number)| {
            Some(FileNumber { series: hex(series)?, number: number.parse().ok()? })
        });
        return run.sign(Sign::Known { origin, file, follows_gap: get(FOLLOWS_GAP).is_some() });
    }
    // Only the metadata that seals a file has this key.
    let is_closing = get("segment.complete").is_some();
    if opens_batch && !is_closing {
        run.sign(Sign::Opening)?;
    }
    get("boot_id").map_or(Ok(()), |id| run.sign(Sign::BootId(id)))?;
    let is_ctimer = get("cpu.profile.backend") == Some("ctimer");
    texts().try_for_each(|(key, text)| entry(shortened(key), text, is_ctimer, run))?;
    if is_closing { run.sign(Sign::Due) } else { Ok(()) }
}

fn entry(key: &str, text: &str, is_ctimer: bool, run: &mut Run<'_>) -> Result<(), Error> {
    let mut set = |setting: Setting<'_>| run.sign(Sign::Setting(setting));
    let (rate, short) = (text.parse::<u64>().ok().filter(|&rate| rate > 0), shortened(text));
    match (key, rate) {
        ("cpu.profile.frequency_hz", Some(hz)) => {
            if is_ctimer && hz > USUAL_TICK_HZ {
                let caveat = format!(
                    "ctimer was asked for {hz} Hz, but takes at most one sample in a kernel tick, \
                     often {USUAL_TICK_HZ} a second, so CPU times are likely to be too low"
                );
                set(Setting::Caveat(Some(SampleKind::Timer), &caveat))?;
            }
            set(Setting::Rate(SampleKind::Timer, hz))
        }
        ("sched.profile.sample_interval", Some(rate)) => {
            set(Setting::Rate(SampleKind::Switch, rate))
        }
        ("memory.sample_rate_bytes", Some(rate)) => {
            set(Setting::Rate(SampleKind::Allocation, rate))
        }
        // These three run only while a thread does, so at a fixed rate they measure CPU time.
        ("cpu.profile.event_source", _)
            if !matches!(text, "sw_cpu_clock" | "sw_task_clock" | "hw_cpu_cycles") =>
        {
            set(Setting::TimerEvent(short))
        }
        ("cpu.profile.machine_hostname", _) => set(Setting::Host(short)),
        _ if key.ends_with(".start_error")
            || key.starts_with("dial9.source.") && key.ends_with("_panicked") =>
        {
            set(Setting::Caveat(
                None,
                &format!("a source of events failed: the metadata has {key} = {short}"),
            ))
        }
        _ => match key.strip_prefix("runtime.") {
            Some(runtime) => {
                let group = format!("runtime {runtime}");
                let mut workers = text.split(',').filter_map(|id| id.trim().parse().ok());
                workers.try_for_each(|id| set(Setting::Worker(id, group.trim_end())))
            }
            None => Ok(()),
        },
    }
}

fn shortened(text: &str) -> &str {
    cut(text, MAX_TEXT_LEN)
}

/// Whether it is metadata that [`record`] made.
pub(super) fn is_record(event: &Event<'_>) -> bool {
    matches!(event.get("entries"), Some(Value::StringMap(entries)) if entries.iter().any(|(key, _)| key == ORIGIN_ID))
}

/// The metadata from which [`give`] learns of a segment what a path or other events once told.
pub(super) fn record(segment: Segment, origin: &Origin) -> Vec<[String; 2]> {
    let entries = [
        (ORIGIN_NAME, Some(origin.name.clone())),
        (ORIGIN_ID, Some(format!("{:016x}", origin.id))),
        (ORIGIN_HOST, origin.host.clone()),
        (FILE, segment.file.map(|file| format!("{:016x}.{}", file.series, file.number))),
        (FOLLOWS_GAP, segment.follows_gap.then(|| "true".to_owned())),
    ];
    entries.into_iter().filter_map(|(key, text)| Some([key.to_owned(), text?])).collect()
}
