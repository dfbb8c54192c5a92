//! `tracewire record`

mod firmware;
mod port;
mod tally;

use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;

use tracewire::link::write::Dump;
use tracewire::link::{Decoder, PacketSlot, Storage};
use tracewire_convert::model::Error;

use crate::files;
use crate::outcome::{Exit, Outcome};
use crate::output::capture;
use crate::progress::Progress;
use firmware::{Firmware, Supplier};
use port::Port;
use tally::Tally;

/// No microcontroller has more.
const MAX_MEMORY_LEN: u64 = 256 << 20;

#[derive(Debug, clap::Args)]
pub(crate) struct Record {
    /// A serial port, tcp://HOST:PORT, a file, or - for standard input
    source: PathBuf,
    /// Where to write, or - for standard output. Each byte is written as it comes
    #[arg(short = 'o', long = "output", value_name = "OUT")]
    output: PathBuf,
    /// Replace OUT if it is a capture, once an event has come
    #[arg(long)]
    force: bool,
    /// The serial port's rate, with 8 data bits, no parity and no flow control
    #[arg(long, value_name = "RATE", default_value_t = 115_200)]
    baud: u32,
    /// The firmware, from which to add its definitions and the names of its tasks and interrupts
    #[arg(long, value_name = "FILE")]
    elf: Option<PathBuf>,
    /// SOURCE is a dump of the device's RAM. Take the events that its ring holds
    #[arg(long, requires = "elf", conflicts_with = "baud")]
    memory: bool,
}

pub(crate) fn record(args: &Record) -> Exit {
    let mut outcome = Outcome::new();
    outcome.progress = Progress::shown();
    outcome.set_output(&args.output);
    run(args, &outcome).err().iter().for_each(|error| outcome.fail(error));
    outcome.exit()
}

fn run(args: &Record, outcome: &Outcome) -> Result<(), Error> {
    let firmware =
        args.elf.as_deref().inspect(|path| outcome.begin(path)).map(Firmware::read).transpose()?;
    outcome.begin_output();
    let source = files::id(&args.source, "/dev/stdin");
    if source.is_some() && source == files::id(&args.output, "/dev/stdout") {
        return Err(Error::Usage("this is also the source; write to another file".into()));
    }
    let (mut index, mut bytes, mut packets) =
        (vec![0; 1 << 16], vec![0; 4 << 20], vec![PacketSlot::EMPTY; 4096]);
    let has_events = Cell::new(false);
    capture::write(&args.output, args.force, &has_events, |out| {
        outcome.begin(&args.source);
        let mut recording = Recording {
            out,
            decoder: Decoder::new(Storage::new(&mut index, &mut bytes, &mut packets)),
            supplier: firmware.map(Supplier::new),
            tally: Tally::new(outcome, &has_events),
        };
        let received = if args.memory {
            recording.add(&unload(args)?)
        } else {
            Port::open(&args.source, args.baud)?.for_each_chunk(|chunk| recording.add(chunk))
        };
        let ended = recording.end();
        received.and(ended)
    })
}

/// The packets that the device would have sent of its ring.
fn unload(args: &Record) -> Result<Vec<u8>, Error> {
    let (memory, cut) = files::source(&args.source)?.read_all(MAX_MEMORY_LEN);
    let dump = Dump::find(&memory).map_err(|error| cut.unwrap_or_else(|| refusal(error)))?;
    let mut packets = Vec::new();
    dump.unload(&mut vec![0; dump.words()], |packet| packets.extend(packet)).map_err(refusal)?;
    Ok(packets)
}

/// A trace that is cut short is only warned of, but a ring that is gives nothing.
fn refusal(error: tracewire::Error) -> Error {
    match error.kind() {
        tracewire::ErrorKind::Truncated => Error::Usage(format!(
            "the dump ends inside the ring that begins at byte {}",
            error.offset()
        )),
        _ => error.into(),
    }
}

/// Writes every byte that comes, and decodes them only to count and to name.
struct Recording<'a> {
    out: &'a mut dyn Write,
    decoder: Decoder<'a>,
    supplier: Option<Supplier>,
    tally: Tally<'a>,
}

impl Recording<'_> {
    fn add(&mut self, chunk: &[u8]) -> Result<(), Error> {
        self.tally.add_bytes(chunk.len());
        let mut bytes = Vec::with_capacity(chunk.len());
        // What the firmware's file adds must go between two packets.
        for piece in chunk.split_inclusive(|&byte| byte == 0) {
            let mut decoded = bytes.len();
            bytes.extend(piece);
            while decoded < bytes.len() {
                let mut rest = &bytes[decoded..];
                while let Some(found) = self.decoder.next_item(&mut rest) {
                    self.tally.add(&found);
                    self.supplier
                        .iter_mut()
                        .for_each(|it| it.observe(&found.item, self.tally.outcome));
                }
                decoded = bytes.len();
                self.supplier.iter_mut().for_each(|supplier| supplier.supply(&mut bytes));
            }
        }
        self.tally.show();
        self.out.write_all(&bytes).and_then(|()| self.out.flush()).map_err(Error::Write)
    }

    fn end(mut self) -> Result<(), Error> {
        while let Some(found) = self.decoder.finish() {
            self.tally.add(&found);
        }
        self.tally.conclude()
    }
}
