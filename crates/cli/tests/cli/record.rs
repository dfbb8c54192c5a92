//! `tracewire record`

use std::io::Write;
use std::net::TcpListener;
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::support::{Scratch, data, gzip, json_lines};

fn with_stored(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    names.iter().for_each(|name| scratch.fetch(&format!("compat/link/{name}"), name));
    scratch
}

#[test]
fn it_writes_every_byte_of_a_connection() {
    let (scratch, server) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (address, sent) =
        (server.local_addr().unwrap(), [b"banner", &data("compat/link/embassy.bin")[..]].concat());
    thread::scope(|scope| {
        scope.spawn(|| server.accept().unwrap().0.write_all(&sent).unwrap());
        let summary = "5,262 events in 27.6 KiB, 0 missing, 6 bytes skipped, 0 restarts";
        scratch.expect(&format!("record tcp://{address} -o c.bin"), 0, summary);
    });
    assert_eq!(scratch.read("c.bin"), sent);
    drop(server);
    scratch.expect("record missing -o d.bin", 2, "missing: ");
    assert_eq!(scratch.names(), ["c.bin"]);
}

#[cfg(unix)]
fn wait_until(is_done: impl Fn() -> bool) {
    let mut tries = (0..6000).inspect(|_| thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| is_done()));
}

/// Sends a capture, waits until `record` has written it, sends what `then` does, interrupts `record`, and
/// gives its file.
#[cfg(unix)]
fn interrupt(
    source: &str,
    port: impl FnOnce() -> Box<dyn Write>,
    then: impl FnOnce(&mut dyn Write),
) -> Vec<u8> {
    let (scratch, first) = (Scratch::new(), data("compat/link/c.bin"));
    let child = scratch
        .command(&format!("record {source} -o c.bin"))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut port = port();
    port.write_all(&first).unwrap();
    let has_come =
        || scratch.path("c.bin").metadata().is_ok_and(|file| file.len() == first.len() as u64);
    wait_until(has_come);
    then(&mut port);
    crate::support::kill(&child, rustix::process::Signal::INT);
    let done = child.wait_with_output().unwrap();
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    scratch.read("c.bin")
}

#[cfg(unix)]
#[test]
fn ctrl_c_loses_nothing_that_has_been_sent() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (source, last) =
        (format!("tcp://{}", server.local_addr().unwrap()), data("compat/link/flight.bin"));
    let capture = interrupt(
        &source,
        || Box::new(server.accept().unwrap().0),
        |port| port.write_all(&last).unwrap(),
    );
    assert_eq!(capture, [data("compat/link/c.bin"), last].concat());
}

/// A terminal that was not made raw would change or keep some of the bytes.
#[cfg(target_os = "linux")]
#[test]
fn it_reads_a_serial_port() {
    use rustix::pty::{OpenptFlags, openpt, ptsname, unlockpt};
    use rustix::termios::{LocalModes, tcgetattr};

    let device = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap();
    unlockpt(&device).unwrap();
    let port = ptsname(&device, []).unwrap().into_string().unwrap();
    let when_raw = || {
        let is_raw = || !tcgetattr(&device).unwrap().local_modes.contains(LocalModes::ICANON);
        wait_until(is_raw);
        Box::new(std::fs::File::from(device.try_clone().unwrap())) as Box<dyn Write>
    };
    assert_eq!(
        interrupt(&format!("{port} --baud 921600"), when_raw, |_| {}),
        data("compat/link/c.bin")
    );
}

#[test]
fn force_replaces_only_a_capture_and_only_with_events() {
    let scratch = with_stored(&["c.bin", "embassy.bin"]);
    scratch.write("notes", "mine");
    scratch.expect("record c.bin -o notes --force", 2, "is not a capture");
    scratch.expect("record c.bin -o embassy.bin", 2, "--force replaces it");
    scratch.expect("record c.bin -o c.bin --force", 2, "this is also the source");
    scratch.expect("record notes -o embassy.bin --force", 2, "no event has come in 4 bytes");
    assert_eq!(scratch.read("embassy.bin"), data("compat/link/embassy.bin"));
    scratch.expect("record c.bin -o embassy.bin --force", 0, "");
    assert_eq!(
        (scratch.read("embassy.bin"), scratch.read("notes")),
        (data("compat/link/c.bin"), b"mine".into())
    );
}

#[test]
fn the_elf_supplies_definitions_and_names_unless_it_is_of_another_build() {
    let scratch = with_stored(&["c.bin", "c.elf", "flight.elf"]);
    let capture = scratch.read("c.bin");
    // A packet's first byte is behind the first code of COBS.
    let events = capture.split(|&byte| byte == 0).filter(|run| run.get(1) == Some(&0x11));
    scratch.write("bare.gz", gzip(&Vec::from_iter(events.flat_map(|run| [run, &[0]].concat()))));
    scratch.expect("check bare.gz", 0, "a definition was not received");

    scratch.expect("record bare.gz --elf c.elf -o full.gz", 0, "0 missing");
    let (mut names, events): (Vec<_>, _) =
        scratch.cat("full.gz").into_iter().partition(|it| it["event"] == "InterruptName");
    assert_eq!(events, scratch.cat("c.bin"));
    assert_eq!(
        (names.pop().unwrap()["fields"].take(), names.len()),
        (json!({"number": 15, "name": "SysTick_Handler"}), 0)
    );

    let other =
        scratch.expect("record c.bin --elf flight.elf -o -", 0, "another build has sent this");
    assert_eq!(other.stdout, capture);
    scratch.expect("record c.bin --elf c.bin -o -", 2, "this is not ELF");
}

#[test]
fn a_dump_gives_the_ring_unless_that_is_cut_or_written_over() {
    let scratch = with_stored(&["ram.bin", "flight.elf"]);
    scratch.expect("record --memory ram.bin --elf flight.elf -o c.bin", 0, "");
    let events = json_lines(&scratch.expect("cat c.bin", 0, "ring was full").stdout);
    let [gap, steps @ .., name] = &events[..] else { panic!() };
    assert_eq!((gap["fields"]["count"].as_u64(), steps.len()), (Some(5001 - 253), 253));
    assert!(
        steps.iter().map(|step| step["fields"]["serial"].as_u64().unwrap()).eq(5000 - 253..5000)
    );
    assert_eq!(name["fields"], json!({"task": 7, "name": "main"}));

    let mut ram = scratch.read("ram.bin");
    scratch.write("short", &ram[..2000]);
    scratch.expect(
        "record --memory short --elf flight.elf -o -",
        2,
        "the dump ends inside the ring",
    );
    ram[2000..2040].fill(0);
    scratch.write("cleared", ram);
    scratch.expect("record --memory cleared --elf flight.elf -o -", 1, "has been written over");
    scratch.expect("record --memory c.bin --elf flight.elf -o -", 1, "there is no recorder's ring");
}
