//! Undoes gzip and zstd, which are known by their magic and never by a file's name.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

use super::buffer::Buffer;
use super::{Cap, Input, Source, tunnel};
use crate::model::{Error, Status};

/// A file can decompress to itself, so layers have an end. Two are what a server makes when it
/// compresses what was compressed already.
const MAX_LAYERS: usize = 4;
const MAGIC_LEN: usize = 4;

/// A kind of compression that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// gzip.
    Gzip,
    /// Zstandard.
    Zstd,
}

impl Compression {
    /// What `start` is compressed with. It has [`MAGIC_LEN`] bytes, unless the input is cut short.
    pub(crate) fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, 0x08, ..] | [0x1f, 0x8b] | [0x1f] => Some(Self::Gzip),
            // The second is a frame to skip, with which `pzstd` begins.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [0x28, 0xb5, 0x2f] | [0x28, 0xb5] | [0x28] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zstd => "zstd",
        }
    }
}

impl<'a> Source<'a> {
    /// Its bytes once decompressed, under the default limit on their ratio.
    pub fn decompressed(self) -> impl BufRead + 'a {
        Input::new(self, None).bytes
    }
}

/// The plain bytes of `raw`, and its outermost compression.
pub(super) fn all_layers<'a>(
    raw: impl Read + Send + 'a,
    cap: &Cap,
) -> (Box<dyn Read + Send + 'a>, Option<Compression>) {
    let (mut bytes, mut outermost) = (Buffer::new(Box::new(raw) as Box<dyn Read + Send>), None);
    for _ in 0..MAX_LAYERS {
        let Some(compression) = Compression::of(bytes.peek(MAGIC_LEN)) else { break };
        outermost.get_or_insert(compression);
        let members =
            Members { member: Some(Member::Between(bytes)), compression, cap: cap.clone(), len: 0 };
        bytes = Buffer::new(Box::new(cap.limiting(members)));
    }
    (Box::new(cap.limiting(bytes)), outermost)
}

/// Reads compressed files that are joined end to end, each by its own magic.
struct Members<R> {
    /// None after the end.
    member: Option<Member<R>>,
    compression: Compression,
    cap: Cap,
    /// How many bytes it has given.
    len: u64,
}

enum Member<R> {
    Between(Buffer<R>),
    Gzip(Box<GzDecoder<Buffer<R>>>),
    #[cfg(feature = "zstd")]
    Zstd(zstd::Decoder<'static, Buffer<R>>),
}

impl<R: Read> Read for Members<R> {
    fn read(&mut self, room: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = match &mut self.member {
                None => return Ok(0),
                Some(Member::Between(_)) => Ok(0),
                Some(Member::Gzip(gzip)) => gzip.read(room),
                #[cfg(feature = "zstd")]
                Some(Member::Zstd(zstd)) => zstd.read(room),
            };
            match read.map_err(|error| tunnel(self.explain(error)))? {
                0 => self.member = self.next_member().map_err(tunnel)?,
                len if self.cap.count_decompressed(len) => {
                    self.len += len as u64;
                    return Ok(len);
                }
                _ => return Err(tunnel(self.cap.refusal(self.len))),
            }
        }
    }
}

impl<R: Read> Members<R> {
    fn next_member(&mut self) -> Result<Option<Member<R>>, Error> {
        let mut rest = match self.member.take() {
            None => return Ok(None),
            Some(Member::Between(rest)) => rest,
            Some(Member::Gzip(gzip)) => gzip.into_inner(),
            #[cfg(feature = "zstd")]
            Some(Member::Zstd(zstd)) => zstd.finish(),
        };
        // Tapes and block devices pad a file with zeros.
        while let zeros @ 1.. = rest.fill()?.iter().take_while(|&&byte| byte == 0).count() {
            rest.consume(zeros);
        }
        let start = rest.peek(MAGIC_LEN);
        let Some(compression) = Compression::of(start) else {
            let garbage = start[..start.len().min(8)].escape_ascii();
            let cause = format!("followed by garbage that begins \"{garbage}\"");
            let fault = self.fault(Status::Malformed, "trailing_garbage", &cause);
            return if start.is_empty() { Ok(None) } else { Err(fault) };
        };
        self.compression = compression;
        Ok(Some(match compression {
            Compression::Gzip => Member::Gzip(Box::new(GzDecoder::new(rest))),
            #[cfg(feature = "zstd")]
            Compression::Zstd => {
                Member::Zstd(zstd::Decoder::with_buffer(rest).map_err(Error::Read)?.single_frame())
            }
            #[cfg(not(feature = "zstd"))]
            Compression::Zstd => {
                let cause = "not read by this build, which lacks the feature `zstd`";
                return Err(self.fault(Status::Malformed, "bad_zstd", cause));
            }
        }))
    }

    /// An error from below comes through as it is, and any other is the decompressor's verdict.
    fn explain(&self, error: io::Error) -> Error {
        error.downcast().unwrap_or_else(|error: io::Error| {
            let name = if self.compression == Compression::Gzip { "bad_gzip" } else { "bad_zstd" };
            match error.kind() {
                io::ErrorKind::UnexpectedEof => {
                    self.fault(Status::Truncated, "truncated", "cut short")
                }
                // The library tells this from damage only by its words.
                _ if error.to_string().contains("too much memory") => {
                    let cause =
                        "made with a window of over 128 MiB; pipe it through `zstd -dc --long=31`";
                    self.fault(Status::Limit, "window_too_large", cause).cured()
                }
                _ => self.fault(Status::Malformed, name, &format!("damaged: {error}")),
            }
        })
    }

    fn fault(&self, status: Status, name: &'static str, cause: &str) -> Error {
        let (offset, compression) = (self.len, self.compression.name());
        Error::input(status, name, format!("at byte {offset}: the {compression} data is {cause}"))
    }
}
