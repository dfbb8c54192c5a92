//! Drives the service over loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Barrier;
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::Value;
use tempfile::TempDir;
use tracewire::dial9::{Arg, Decoder, Encoder, FieldDef, FieldType, HEADER, SchemaDef, Storage};
use tracewire::{Limits, pprof};

static PLAIN: &[u8] = include_bytes!("../../../tests/data/dial9/plain.bin");
const PLAIN_EVENTS: u64 = 22_407;

struct Service {
    process: Child,
    address: String,
    directory: TempDir,
}

impl Service {
    fn start() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_upload-service"));
        command.arg("127.0.0.1:0").arg(directory.path()).stdout(Stdio::piped());
        let (mut process, mut greeting) = (command.spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut greeting).unwrap();
        let address = greeting.trim().strip_prefix("listening on ").unwrap().to_owned();
        Self { process, address, directory }
    }

    /// Sends the head of a request for a body of `len` bytes.
    fn begin(&self, path: &str, len: usize) -> TcpStream {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        let head = format!("POST {path} HTTP/1.1\r\nHost: test\r\nContent-Length: {len}\r\n\r\n");
        socket.write_all(head.as_bytes()).unwrap();
        socket
    }

    fn post(&self, path: &str, body: &[u8]) -> (u16, Value) {
        let mut socket = self.begin(path, body.len());
        // The service may answer and hang up before it has taken all of a bad body.
        _ = socket.write_all(body);
        answer(socket)
    }

    fn stored(&self, verdict: &Value) -> Vec<u8> {
        fs::read(self.directory.path().join(verdict["file"].as_str().unwrap())).unwrap()
    }

    fn stored_count(&self) -> usize {
        self.directory.path().read_dir().unwrap().count()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The status code and the verdict.
fn answer(mut socket: TcpStream) -> (u16, Value) {
    let mut answer = Vec::new();
    // A reset after the answer is the service hanging up on the rest of a body.
    _ = socket.read_to_end(&mut answer);
    let answer = String::from_utf8(answer).unwrap();
    let (head, verdict) = answer.split_once("\r\n\r\n").expect("an answer");
    (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(verdict).unwrap())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

/// A pool frame with half a mebibyte under `id`.
fn large_string(id: u8) -> Vec<u8> {
    [&[3, 1, 0, 0, 0, id, 0, 0, 0, 0, 0, 8, 0][..], &vec![b'x'; 1 << 19]].concat()
}

/// One batch whose stacks hold more addresses than a rewriter may remember.
fn many_addresses() -> Vec<u8> {
    static SAMPLE: SchemaDef = SchemaDef::new("S", &[FieldDef::new("stack", FieldType::Stack)]);
    let mut encoder = Encoder::new(Vec::new(), Storage::heap());
    let stack = Vec::from_iter(0..100_000);
    encoder.write_event(&SAMPLE, Some(0), &[Arg::Stack(&stack)]).unwrap();
    encoder.into_sink()
}

/// Each with its path, the code that refuses it, and words of the cause.
fn hostile_uploads() -> Vec<(&'static str, Vec<u8>, u16, &'static str)> {
    let large_pool = (0..17).flat_map(|id| gzip(&large_string(id)));
    let large_batch = gzip(&[&HEADER[..], &large_string(0)].concat());
    let bad_length = [&HEADER[..], b"\x03\x01\0\0\0\0\0\0\0\0\x10\0\0", &HEADER].concat();
    vec![
        ("/traces", Vec::new(), 400, "empty"),
        ("/traces", gzip(b""), 422, "cut short"),
        ("/traces", b"<html>".to_vec(), 422, "magic"),
        ("/traces", b"\x1f\x8b is not gzip".to_vec(), 422, "gzip"),
        ("/traces", [&HEADER[..], b"\xff"].concat(), 422, "at byte 5: unknown frame tag"),
        ("/traces", bad_length, 422, "at byte 5"),
        ("/traces", b"TRC\0\x01\x03\x01\0\0\0\0\0\0\0\0\0\x20\0".to_vec(), 413, "frame"),
        ("/traces", gzip(&HEADER).into_iter().chain(large_pool).collect(), 413, "storage limit"),
        ("/traces", large_batch.repeat(70), 413, "decompressed"),
        ("/traces", gzip(&many_addresses()), 413, "storage limit"),
        ("/profiles", gzip(&b"\x32\0".repeat(700_000)), 413, "storage limit"),
        ("/profiles", gzip(&[0; 1 << 20]).repeat(17), 413, "decompressed"),
        ("/profiles", PLAIN[..100].to_vec(), 422, "at byte"),
        ("/other", Vec::new(), 404, "/traces"),
    ]
}

#[test]
fn a_trace_is_stored_without_its_secrets_even_if_it_is_cut() {
    let (service, good) = (Service::start(), gzip(PLAIN));
    assert!(contains(PLAIN, ".rs:"));
    for (body, status, events) in [
        (PLAIN.to_vec(), "ok", PLAIN_EVENTS),
        (good.repeat(2), "ok", 2 * PLAIN_EVENTS),
        ([PLAIN, b"\x02"].concat(), "truncated", PLAIN_EVENTS),
        (good[..good.len() - 3].to_vec(), "truncated", PLAIN_EVENTS),
    ] {
        let (code, verdict) = service.post("/traces", &body);
        assert!(
            code == 200 && verdict["status"] == status && verdict["events"] == events,
            "{verdict}"
        );
        let stored = service.stored(&verdict);
        let mut decoder = Decoder::new(&stored, Storage::heap());
        let read = std::iter::from_fn(|| decoder.next_event().unwrap().map(drop)).count();
        assert!(read as u64 == events && !contains(&stored, ".rs:"));
    }
}

#[test]
fn a_profile_is_stored_without_the_text_of_its_secret_labels() {
    let mut encoder = pprof::Encoder::new(Vec::new());
    let [count, user, name, route, path] = ["count", "user", "alice", "route", "/home"]
        .map(|text| encoder.write_string(text).unwrap());
    encoder.write_sample_type(pprof::ValueType::new(count, count)).unwrap();
    let labels = [pprof::Label::text(user, name), pprof::Label::text(route, path)];
    encoder.write_sample(&[], &[1], &labels).unwrap();

    let service = Service::start();
    let (code, verdict) = service.post("/profiles", &gzip(encoder.sink()));
    assert!(code == 200 && verdict["events"] == 1, "{verdict}");
    let stored = service.stored(&verdict);
    let mut slots = pprof::heap_slots(&stored, Limits::new()).unwrap();
    let mut decoder = pprof::Decoder::new(&stored, &mut slots).unwrap();
    assert!(decoder.next_sample().unwrap().unwrap().labels().eq(labels));
    assert!(decoder.profile().strings().eq(["", "count", "user", "[redacted]", "route", "/home"]));
}

#[test]
fn a_long_body_is_refused() {
    let service = Service::start();
    let (code, verdict) = service.post("/traces", &vec![0; (8 << 20) + 1]);
    assert_eq!((code, service.stored_count()), (413, 0), "{verdict}");
}

/// 200 clients fall silent, 150 are slow, and 150 are hostile.
#[test]
fn good_uploads_get_through_among_500_bad_ones_in_bounded_memory() {
    const GOOD: usize = 20;
    let (service, hostile, good) = (&Service::start(), hostile_uploads(), &gzip(PLAIN));
    let all_connected = &Barrier::new(200 + 150 + 150 + GOOD);
    thread::scope(|scope| {
        for _ in 0..100 {
            scope.spawn(move || {
                let mut socket = TcpStream::connect(&service.address).unwrap();
                all_connected.wait();
                socket.read_to_end(&mut Vec::new()).expect("the service hangs up");
            });
            scope.spawn(move || {
                let socket = service.begin("/traces", 1000);
                all_connected.wait();
                assert_eq!(answer(socket).0, 408);
            });
        }
        for _ in 0..150 {
            scope.spawn(move || {
                let mut socket = service.begin("/traces", HEADER.len());
                all_connected.wait();
                for byte in HEADER {
                    socket.write_all(&[byte]).unwrap();
                    thread::sleep(Duration::from_secs(2));
                }
                assert_eq!(answer(socket).1["status"], "ok");
            });
        }
        for (path, body, code, cause) in hostile.iter().cycle().take(150) {
            scope.spawn(move || {
                all_connected.wait();
                let (found, verdict) = service.post(path, body);
                assert!(
                    found == *code && verdict["cause"].as_str().unwrap().contains(cause),
                    "{verdict}"
                );
            });
        }
        for _ in 0..GOOD {
            scope.spawn(move || {
                all_connected.wait();
                let (code, verdict) = service.post("/traces", good);
                assert!(code == 200 && verdict["events"] == PLAIN_EVENTS, "{verdict}");
            });
        }
    });
    assert_eq!(service.stored_count(), 150 + GOOD);

    #[cfg(target_os = "linux")]
    {
        let status = fs::read_to_string(format!("/proc/{}/status", service.process.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        let peak_mib = peak.unwrap().trim().parse::<u64>().unwrap() >> 10;
        println!("the service took {peak_mib} MiB");
        assert!(peak_mib <= 352, "docs/services.md states 352 MiB");
    }
}
