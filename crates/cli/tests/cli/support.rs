//! Runs the binary, and writes traces for it.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;
use tracewire::dial9::{Arg, FieldDef, FieldType, FrameEncoder, SchemaDef, TypeId};

pub(crate) fn recorded(name: &str) -> String {
    format!("{}/../../tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A directory to run in.
pub(crate) struct Scratch(TempDir);

pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Ran {
    pub(crate) fn of(command: &mut Command, input: &[u8]) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let done = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(done.stderr).unwrap();
        Self { code: done.status.code().unwrap(), stdout: done.stdout, stderr }
    }

    pub(crate) fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }

    pub(crate) fn lines(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }
}

pub(crate) fn json_lines(text: &[u8]) -> Vec<Value> {
    str::from_utf8(text).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs in `tests/data`.
pub(crate) fn run(args: &[&str], input: &[u8]) -> Ran {
    Ran::of(
        Command::new(env!("CARGO_BIN_EXE_tracewire")).args(args).current_dir(recorded("")),
        input,
    )
}

/// The same for a line that must succeed.
pub(crate) fn ran(line: &str, input: &[u8]) -> Ran {
    let ran = run(&Vec::from_iter(line.split(' ')), input);
    assert_eq!(ran.code, 0, "{line}: {}", ran.stderr);
    ran
}

#[cfg(unix)]
pub(crate) fn kill(child: &std::process::Child, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_child(child), signal).unwrap();
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn data(name: &str) -> Vec<u8> {
    std::fs::read(recorded(name)).unwrap()
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names =
            Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
        names.sort();
        names
    }

    /// Those at and below `path`.
    pub(crate) fn files(&self, path: &str) -> Vec<PathBuf> {
        let entries =
            walkdir::WalkDir::new(self.path(path)).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
    }

    /// Those of the Arrow files at and below `path`.
    #[cfg(feature = "tables")]
    pub(crate) fn batches(&self, path: &str) -> Vec<arrow_array::RecordBatch> {
        let open = |file| {
            arrow_ipc::reader::FileReader::try_new(std::fs::File::open(file).unwrap(), None)
                .unwrap()
        };
        self.files(path).into_iter().flat_map(open).map(Result::unwrap).collect()
    }

    /// Copies a file of `tests/data`.
    pub(crate) fn fetch(&self, source: &str, name: &str) {
        self.write(name, data(source));
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracewire"));
        command.args(line.split(' ')).current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line), b"")
    }

    #[track_caller]
    pub(crate) fn expect(&self, line: &str, code: i32, message: &str) -> Ran {
        let ran = self.run(line);
        assert!(ran.code == code && ran.stderr.contains(message), "{}: {}", ran.code, ran.stderr);
        ran
    }

    /// The standard output of a run that has nothing to warn of, but for the addresses with no name
    /// that every recorded trace has.
    pub(crate) fn ok(&self, line: &str) -> Vec<u8> {
        let ran = self.run(line);
        let warning = ran.stderr.lines().find(|line| !line.ends_with("in stacks have no name"));
        assert_eq!((ran.code, warning), (0, None), "{line}");
        ran.stdout
    }

    pub(crate) fn cat(&self, arguments: &str) -> Vec<Value> {
        without_origins(json_lines(&self.ok(&format!("cat {arguments}"))))
    }
}

/// Leaves out the metadata in which a slice records its origins.
pub(crate) fn without_origins(mut events: Vec<Value>) -> Vec<Value> {
    events.retain(|event| event["fields"]["entries"].get("tracewire.origin.id").is_none());
    events
}

/// A dial9 trace in which each event brings its own schema.
pub(crate) struct Trace {
    encoder: FrameEncoder<Vec<u8>>,
    types: u16,
}

impl Trace {
    pub(crate) fn new() -> Self {
        Self { encoder: FrameEncoder::new(Vec::new()), types: 0 }
    }

    pub(crate) fn event(
        self,
        name: &str,
        time: impl Into<Option<u64>>,
        fields: &[(&str, Arg<'_>)],
    ) -> Self {
        self.annotated(name, time, fields, &[])
    }

    /// The annotations are the first field's.
    pub(crate) fn annotated(
        mut self,
        name: &str,
        time: impl Into<Option<u64>>,
        fields: &[(&str, Arg<'_>)],
        annotations: &[(&str, &str)],
    ) -> Self {
        let define = |&(name, value): &(_, Arg<'_>)| {
            let field_type = match value {
                Arg::Varint(_) => FieldType::Varint,
                Arg::F64(_) => FieldType::F64,
                Arg::String(_) => FieldType::String,
                Arg::Stack(_) => FieldType::Stack,
                _ => FieldType::StringMap,
            };
            FieldDef::new(name, field_type)
        };
        let mut definitions = Vec::from_iter(fields.iter().map(define));
        if let Some(first) = definitions.first_mut() {
            *first = first.annotated(annotations);
        }
        let (time, schema) = (time.into(), SchemaDef::new(name, &definitions));
        let schema = if time.is_some() { schema } else { schema.without_timestamp() };
        let values = Vec::from_iter(fields.iter().map(|(_, value)| *value));
        self.types += 1;
        self.encoder.write_schema(TypeId(self.types), &schema).unwrap();
        self.encoder.write_event(TypeId(self.types), &schema, time, &values).unwrap();
        self
    }

    pub(crate) fn numbers(self, name: &str, time: u64, fields: &[(&str, u64)]) -> Self {
        self.event(
            name,
            time,
            &Vec::from_iter(fields.iter().map(|&(name, n)| (name, Arg::Varint(n)))),
        )
    }

    pub(crate) fn metadata(self, key: &str, value: &str) -> Self {
        self.event("SegmentMetadataEvent", 1, &[("entries", Arg::StringMap(&[[key, value]]))])
    }

    pub(crate) fn sample(self, time: u64, stack: &[u64]) -> Self {
        self.event(
            "CpuSampleEvent",
            time,
            &[("source", Arg::Varint(0)), ("callchain", Arg::Stack(stack))],
        )
    }

    pub(crate) fn symbol(self, address: u64, depth: u64, name: &str) -> Self {
        let (address, depth) = (Arg::Varint(address), Arg::Varint(depth));
        let fields =
            [("addr", address), ("inline_depth", depth), ("symbol_name", Arg::String(name))];
        self.event("SymbolTableEntry", 0, &fields)
    }

    pub(crate) fn begin_poll(self, time: u64, worker: u64, task: u64) -> Self {
        let fields = [
            ("worker_id", Arg::Varint(worker)),
            ("task_id", Arg::Varint(task)),
            ("spawn_loc", Arg::String("a.rs:1")),
        ];
        self.event("PollStartEvent", time, &fields)
    }

    pub(crate) fn end_poll(self, time: u64, worker: u64) -> Self {
        self.numbers("PollEndEvent", time, &[("worker_id", worker)])
    }

    pub(crate) fn poll(self, [start, end]: [u64; 2], worker: u64, task: u64) -> Self {
        self.begin_poll(start, worker, task).end_poll(end, worker)
    }

    pub(crate) fn bytes(self) -> Vec<u8> {
        self.encoder.into_sink()
    }
}

/// One `Tick` for each timestamp.
pub(crate) fn ticks(times: impl IntoIterator<Item = u64>) -> Vec<u8> {
    times.into_iter().fold(Trace::new(), |trace, time| trace.event("Tick", time, &[])).bytes()
}

pub(crate) fn times(events: &[Value]) -> Vec<u64> {
    events.iter().filter_map(|event| event["timestamp_ns"].as_u64()).collect()
}
