//! The public API as programs use it. Add to this file, but never change it: what breaks it breaks them.

use std::error::Error as StdError;
use std::fs::File;

use tracewire_convert::tracewire::{Limits, cells};
use tracewire_convert::{
    Consumer, DataType, Error, Event, EventType, Export, Fault, Field, Filter, Format, Input,
    Interest, JsonLines, Options, Profile, ProfileKind, Reader, Report, Slice, Stack, Stats,
    Status, Timeline, TypeStats, Value, Warning, Written,
};

use crate::{data, data_path};

type Outcome = Result<(), Box<dyn StdError + Send + Sync>>;

pub(crate) const TRACE: &str = "compat/outputs/trace.bin";

fn sound(report: Report) -> Result<Report, Error> {
    match report.error {
        Some(error) => Err(error),
        None => Ok(report),
    }
}

/// A consumer of one's own, which finds the leaf of each sample.
#[derive(Default)]
struct Leaves {
    leaves: Vec<u64>,
    flushed: bool,
}

impl Consumer for Leaves {
    fn interest(&mut self, event_type: &EventType) -> Interest {
        let EventType { index: _, name, has_timestamp, fields, .. } = event_type;
        match event_type.position("callchain").map(|position| &fields[position]) {
            Some(Field { data_type: DataType::Stack, name: _, annotations: _, .. })
                if name == "CpuSampleEvent" && *has_timestamp =>
            {
                Interest::Values
            }
            _ => Interest::Nothing,
        }
    }

    fn event(&mut self, event: &Event<'_>) -> Result<(), Error> {
        let Event { event_type, timestamp_ns, values, meta, len, .. } = *event;
        assert!(timestamp_ns.is_some() && values.len() == event_type.fields.len());
        assert!(meta.is_empty() && len > 0 && event.get("tid").and_then(Value::as_u64).is_some());
        match event.get("callchain") {
            Some(Value::Stack(stack)) => self.leaves.extend(stack.iter().next()),
            other => return Err(Error::Usage(format!("{other:?} is no stack"))),
        }
        Ok(())
    }

    fn clock(&mut self, _timestamp_ns: u64, _unix_ns: u64) {}

    fn flush(&mut self) -> Result<(), Error> {
        self.flushed = true;
        Ok(())
    }
}

#[test]
fn consumers() -> Outcome {
    let mut options = Options::default();
    options.format = Some("dial9".parse()?);
    options.limits = Limits::new().with_max_depth(8);
    options.max_input_len = Some(1 << 20);
    (options.recover, options.field_tags) = (false, false);
    options.cell_layout = cells::Layout::default();
    options.filter = Filter::default();
    options.filter.events = vec!["Cpu*".to_owned()];
    (options.filter.since_ns, options.filter.until_ns) = (Some(0), Some(u64::MAX));

    let (path, mut reader) = (data_path(TRACE), Reader::new(options));
    let (mut leaves, mut stats, mut lines) = (Leaves::default(), Stats::new(), Vec::new());
    let report = sound(reader.read(Input::open(&path)?, &mut leaves))?;
    let _ = sound(reader.read(Input::threaded(File::open(&path)?)?.with_path(&path), &mut stats))?;
    let _ = sound(reader.read(Input::new(&data(TRACE)[..]), &mut JsonLines::new(&mut lines)))?;

    let TypeStats { events, bytes, .. } = stats.types()["CpuSampleEvent"];
    assert!(leaves.flushed && bytes > events && stats.time_span_ns().is_some());
    assert_eq!(
        [leaves.leaves.len(), str::from_utf8(&lines)?.lines().count()],
        [events as usize; 2]
    );
    assert_eq!((report.format, report.offset), (Some(Format::Dial9), path.metadata()?.len()));
    assert!(report.events > events && report.batches > 0 && report.warnings == 0);
    assert!(report.dial9_usage.is_some() && report.perf_usage.is_none());
    assert_eq!((report.buffer_len, report.index_slots), (None, None));

    let mut dump = Vec::new();
    let _ = sound(reader.dump(Input::open(path)?, &mut dump))?;
    assert!(serde_json::from_slice::<serde_json::Value>(&dump)?["frames"].is_array());
    Ok(())
}

#[test]
fn faults_and_warnings() {
    let (trace, mut options, mut warnings) = (data(TRACE), Options::default(), Vec::new());
    let damaged = [&trace[..], b"\x77", &trace].concat();
    let report = Reader::new(options.clone()).read(Input::new(&damaged[..]), &mut Stats::default());
    let fault: &Fault = report.error.as_ref().and_then(Error::fault).unwrap();
    assert_eq!((fault.status(), fault.name()), (Status::Malformed, "unknown_frame_tag"));
    assert_eq!([Status::Truncated.name(), &Status::Limit.to_string()], ["truncated", "limit"]);
    assert!(matches!(Input::open("no such file"), Err(Error::Read(_))));

    options.recover = true;
    let report = Reader::new(options)
        .on_warning(|warning: &Warning<'_>| warnings.push(warning.to_string()))
        .read(Input::new(&damaged[..]), &mut Stats::default());
    assert_eq!((report.error.is_none(), warnings.len()), (true, 1));
}

#[test]
fn formats_and_values() {
    use Format::*;
    let formats = [Dial9, Pprof, Cells, QueryResult, EventHeader, Perf];
    let names = ["dial9", "pprof", "cells", "query-result", "eventheader", "perf"];
    assert_eq!((formats.map(Format::name), Perf.to_string()), (names, "perf".to_owned()));
    assert!(formats.iter().all(|format| Format::ALL.contains(format)));

    let stack = Stack::from_iter([0x10, 0xff]);
    assert_eq!((stack.len(), stack.is_empty(), Value::from("a").as_str()), (2, false, Some("a")));
    let list = Value::List(vec![
        None::<u64>.into(),
        7.into(),
        Value::Bool(true),
        Value::Int(-1),
        Value::Float(0.5),
        Value::Bytes(b"\x01"),
        Value::Stack(stack),
        Value::Object(vec![("key".into(), Value::Text("\u{1b}".into()))]),
    ]);
    assert_eq!(list.to_string(), r#"[null,7,true,-1,0.5,"01",["0x10","0xff"],{"key":"\u001b"}]"#);
}

pub(crate) fn export(mut export: impl Export, name: &str) -> Result<Written, Error> {
    let input = Input::open(data_path(name))?.with_name(name);
    let _ = sound(export.add(&mut Reader::new(Options::default()), input))?;
    export.finish()
}

#[test]
fn exports() -> Outcome {
    let (mut slice, mut profile, mut timeline) = (Vec::new(), Vec::new(), Vec::new());
    assert_eq!(export(Slice::new(&mut slice), TRACE)?, Written::default());
    assert!(export(Timeline::new(&mut timeline), TRACE)?.files.is_empty() && !timeline.is_empty());
    assert!(export(Profile::new(&mut profile, ProfileKind::Cpu), TRACE)?.warnings.is_empty());
    for (bytes, format) in [(slice, Format::Dial9), (profile, Format::Pprof)] {
        let report = Reader::new(Options::default()).read(Input::new(&*bytes), &mut Stats::new());
        assert_eq!(sound(report)?.format, Some(format));
    }
    assert!(!export(Profile::new(Vec::new(), ProfileKind::Alloc), TRACE)?.warnings.is_empty());
    assert!(matches!(
        export(Profile::new(&mut [0; 9][..], ProfileKind::Switches), TRACE),
        Err(Error::Write(_))
    ));
    Ok(())
}
