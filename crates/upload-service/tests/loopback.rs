//! Drives the service over loopback, with all kinds of body at once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::thread;

use flate2::Compression;
use flate2::write::GzEncoder;

static PLAIN: &[u8] = include_bytes!("../../../tests/data/dial9/plain.bin");

struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn gzip(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// The status code and the verdict.
fn post(address: &str, body: &[u8]) -> (u16, serde_json::Value) {
    let mut socket = TcpStream::connect(address).unwrap();
    let head = format!(
        "POST /traces HTTP/1.1\r\nHost: test\r\nConnection: close\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    // The service may answer and hang up before it has taken all of a bad body.
    let mut answer = Vec::new();
    let _ = socket.write_all(&[head.as_bytes(), body].concat());
    let _ = socket.read_to_end(&mut answer);
    let answer = String::from_utf8(answer).unwrap();
    let (head, verdict) = answer.split_once("\r\n\r\n").expect("an answer");
    (head.split(' ').nth(1).unwrap().parse().unwrap(), serde_json::from_str(verdict).unwrap())
}

#[test]
fn each_upload_gets_its_own_verdict() {
    let child = Command::new(env!("CARGO_BIN_EXE_upload-service"))
        .arg("127.0.0.1:0")
        .stdout(Stdio::piped())
        .spawn();
    let (mut service, mut greeting) = (Service(child.unwrap()), String::new());
    BufReader::new(service.0.stdout.take().unwrap()).read_line(&mut greeting).unwrap();
    let address = greeting.trim().strip_prefix("listening on ").unwrap();

    let good = gzip(PLAIN, 1);
    // A batch of half a mebibyte, nearly all of it one pooled string.
    let bulk = [&b"TRC\0\x01\x03\x01\0\0\0\0\0\0\0\0\0\x08\0"[..], &vec![b'x'; 1 << 19]].concat();
    let cases = [
        ("good", good.clone(), 200, "ok", 22_407),
        ("two members", good.repeat(2), 200, "ok", 2 * 22_407),
        ("cut in a frame", gzip(&[PLAIN, b"\x02"].concat(), 1), 200, "truncated", 22_407),
        ("cut in the gzip trailer", good[..good.len() - 3].to_vec(), 200, "truncated", 22_407),
        ("a bad frame", gzip(&[PLAIN, b"\xff"].concat(), 1), 422, "malformed", 22_407),
        ("not gzip", PLAIN[..1000].to_vec(), 422, "malformed", 0),
        (
            "a frame of 2 MiB",
            gzip(b"TRC\0\x01\x03\x01\0\0\0\0\0\0\0\0\0\x20\0", 1),
            413,
            "limit",
            0,
        ),
        ("a bomb", gzip(&bulk, 6).repeat(70), 413, "limit", 0),
        ("a long body", gzip(&bulk, 0).repeat(16), 413, "limit", 0),
    ];
    thread::scope(|scope| {
        for (name, body, code, status, events) in &cases {
            scope.spawn(move || {
                let (found, verdict) = post(address, body);
                assert_eq!(
                    (found, verdict["status"].as_str()),
                    (*code, Some(*status)),
                    "{name}: {verdict}"
                );
                assert_eq!(verdict["events"], *events, "{name}: {verdict}");
            });
        }
    });
}
