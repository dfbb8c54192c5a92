//! Writes the records of a kernel that the encoder does not, by their layouts in `perf_event.h`.

use arbitrary::{Arbitrary, Unstructured};
use tracewire::perf::{Attr, Encoder, Recording, Source};

/// The markers of a call chain.
pub const KERNEL: u64 = (-128i64).cast_unsigned();
/// See [`KERNEL`].
pub const USER: u64 = (-512i64).cast_unsigned();
/// See [`KERNEL`].
pub const DEFERRED: u64 = (-640i64).cast_unsigned();

/// A recording in pipe mode. Its events are `cpu-clock`, with id 1, and `page-faults`, with id 2, whose
/// samples read both counters.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// All of it so far.
    pub bytes: Vec<u8>,
    /// The process and the thread of the next records.
    pub thread: [u32; 2],
    /// Their time.
    pub time: u64,
}

fn words(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn pair([first, second]: [u32; 2]) -> u64 {
    u64::from(first) | u64::from(second) << 32
}

fn padded(text: &[u8]) -> Vec<u8> {
    [text, &[0; 8][text.len() % 8..]].concat()
}

impl Kernel {
    /// One whose attrs have these flags too.
    pub fn new(flags: u64) -> Self {
        let parts = Attr::IDENTIFIER | Attr::IP | Attr::TID | Attr::TIME | Attr::CALLCHAIN;
        let (mut clock, mut faults) = (Attr::new(1, 0, parts), Attr::new(1, 2, parts | Attr::READ));
        (clock.flags, faults.flags) = (Attr::SAMPLE_ID_ALL | flags, Attr::SAMPLE_ID_ALL | flags);
        // A group, with ids.
        (clock.period, faults.read_format) = (1000, 8 | 4);
        let sources =
            [Source::new("cpu-clock", clock, &[1]), Source::new("page-faults", faults, &[2])];
        let mut encoder = Encoder::new(Vec::new());
        encoder.write_pipe_header(&Recording::new(&sources)).expect("the sources are sound");
        Self { bytes: encoder.into_sink(), thread: [1, 1], time: 0 }
    }

    /// Sets the time, the process and the thread.
    pub fn at(&mut self, time: u64, thread: [u32; 2]) -> &mut Self {
        (self.time, self.thread) = (time, thread);
        self
    }

    /// Any record, as it is.
    pub fn record(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        let size = u16::try_from(body.len() + 8).expect("a record is short");
        self.bytes.extend(
            [&kind.to_le_bytes()[..], &misc.to_le_bytes(), &size.to_le_bytes(), body].concat(),
        );
        self
    }

    /// A record that ends in the thread, the time and the id.
    pub fn sideband(&mut self, kind: u32, misc: u16, body: &[u8]) -> &mut Self {
        self.record(kind, misc, &[body, &words(&[pair(self.thread), self.time, 1])].concat())
    }

    /// Maps a file's code from `offset` on.
    pub fn map(
        &mut self,
        [start, len, offset]: [u64; 3],
        path: &str,
        build_id: &[u8],
    ) -> &mut Self {
        let mut file = [0; 32];
        file[0] = build_id.len() as u8;
        file[4..][..build_id.len()].copy_from_slice(build_id);
        let body =
            [words(&[pair(self.thread), start, len, offset]), file.into(), padded(path.as_bytes())];
        self.sideband(10, 2 | u16::from(!build_id.is_empty()) << 14, &body.concat())
    }

    /// Maps data.
    pub fn unmap(&mut self, start: u64, len: u64) -> &mut Self {
        self.sideband(
            1,
            2 | 1 << 13,
            &[words(&[pair(self.thread), start, len, 0]), padded(b"//anon")].concat(),
        )
    }

    /// Names the thread.
    pub fn name(&mut self, name: &str, is_exec: bool) -> &mut Self {
        self.sideband(
            3,
            u16::from(is_exec) << 13,
            &[words(&[pair(self.thread)]), padded(name.as_bytes())].concat(),
        )
    }

    /// Has the thread make another.
    pub fn fork(&mut self, [pid, tid]: [u32; 2]) -> &mut Self {
        self.sideband(
            7,
            0,
            &words(&[pair([pid, self.thread[0]]), pair([tid, self.thread[1]]), self.time]),
        )
    }

    /// Ends the thread.
    pub fn exit(&mut self) -> &mut Self {
        self.sideband(
            4,
            0,
            &words(&[pair([self.thread[0], 0]), pair([self.thread[1], 0]), self.time]),
        )
    }

    /// Gives the thread a CPU, or takes that away.
    pub fn switch(&mut self, is_out: bool) -> &mut Self {
        self.sideband(14, u16::from(is_out) << 13, &[])
    }

    /// Says that so many records were lost.
    pub fn lose(&mut self, count: u64) -> &mut Self {
        self.sideband(2, 0, &words(&[1, count]))
    }

    /// The user frames of the samples with this cookie.
    pub fn defer(&mut self, cookie: u64, frames: &[u64]) -> &mut Self {
        self.sideband(22, 2, &words(&[&[cookie, frames.len() as u64], frames].concat()))
    }

    /// A sample of `cpu-clock`.
    pub fn sample(&mut self, chain: &[u64]) -> &mut Self {
        self.record(
            9,
            2,
            &words(
                &[&[1, 0xabc, pair(self.thread), self.time, chain.len() as u64], chain].concat(),
            ),
        )
    }

    /// A sample of `page-faults`, with the ids and the totals of its group.
    pub fn read(&mut self, counters: &[[u64; 2]]) -> &mut Self {
        let values = counters.iter().flat_map(|&[id, total]| [total, id]);
        let head = [2, 0xabc, pair(self.thread), self.time, counters.len() as u64];
        self.record(9, 2, &words(&Vec::from_iter(head.into_iter().chain(values).chain([0]))))
    }
}

/// Numbers are small, so that processes, mappings and cookies meet.
#[derive(Arbitrary, Debug)]
enum Step {
    At(u8, u8, u8),
    Map(u8, u8, u8, Option<u8>),
    MapKernel(u8, u64, u64, bool),
    Unmap(u8, u8),
    Name(String, bool),
    Fork(u8, u8),
    Exit,
    Switch(bool),
    Lose(u64),
    Defer(u8, Vec<u8>),
    Sample(Vec<u8>, Option<u8>),
    Read(u64, u64, u8),
    Sideband(u8, u16, Vec<u8>),
}

/// A recording of whatever `noise` has processes do.
pub fn processes(noise: &[u8]) -> Vec<u8> {
    let (mut kernel, mut noise) =
        (Kernel::new(Attr::CONTEXT_SWITCHES | Attr::INHERIT), Unstructured::new(noise));
    let thread = |pid: u8, tid: u8| [pid % 4, pid % 4 + tid % 2 * 4].map(u32::from);
    let addresses = |frames: Vec<u8>| {
        Vec::from_iter(
            frames
                .into_iter()
                .take(2000)
                .map(|frame| i64::from(frame.cast_signed()).cast_unsigned()),
        )
    };
    while !noise.is_empty() {
        match crate::draw(&mut noise) {
            Step::At(time, pid, tid) => kernel.at(time.into(), thread(pid, tid)),
            Step::Map(start, len, file, id) => {
                let path = ["/a", "/b.so", "[vdso]", "//anon", ""][usize::from(file % 5)];
                kernel.map([start, len, file].map(u64::from), path, id.as_slice())
            }
            Step::MapKernel(below, len, symbol, is_module) => {
                let path = padded(if is_module { b"/a.ko" } else { b"[kernel.kallsyms]_text" });
                kernel.sideband(
                    1,
                    1,
                    &[words(&[u64::MAX, (!u64::from(below)) << 8, len, symbol]), path].concat(),
                )
            }
            Step::Unmap(start, len) => kernel.unmap(start.into(), len.into()),
            Step::Name(name, is_exec) => {
                kernel.name(&String::from_iter(name.chars().take(200)), is_exec)
            }
            Step::Fork(pid, tid) => kernel.fork(thread(pid, tid)),
            Step::Exit => kernel.exit(),
            Step::Switch(is_out) => kernel.switch(is_out),
            Step::Lose(count) => kernel.lose(count),
            Step::Defer(cookie, frames) => kernel.defer((cookie % 4).into(), &addresses(frames)),
            Step::Sample(frames, cookie) => {
                let deferred =
                    cookie.into_iter().flat_map(|cookie| [DEFERRED, (cookie % 4).into()]);
                let below_markers = addresses(frames)
                    .into_iter()
                    .map(|frame| if frame > 127 { frame << 8 } else { frame });
                kernel.sample(&Vec::from_iter(below_markers.chain(deferred)))
            }
            Step::Read(first, second, id) => kernel.read(&[[2, first], [(id % 4).into(), second]]),
            Step::Sideband(kind, misc, body) => {
                let kind = [1, 3, 4, 7, 10, 13, 14, 15, 22, 67, 76][usize::from(kind % 11)];
                kernel.sideband(kind, misc, &body[..body.len().min(2000)])
            }
        };
    }
    kernel.bytes
}
