//! The records that `perf record -z` packs into one zstd stream.

use tracewire::perf::{Parser, Step};
use tracewire::{ErrorKind, PerfErrorKind};

use super::records::Records;
use crate::input::Cap;
use crate::model::{Budget, Charge, Error, Status};

/// Unpacks a little at a time, so that memory does not depend on the ratio.
pub(super) struct Decompressor {
    #[cfg(feature = "zstd")]
    zstd: Option<zstd::stream::raw::Decoder<'static>>,
    /// zstd's window may be as large as what is left of this.
    charge: Charge,
    cap: Cap,
    /// How many bytes it has given.
    len: u64,
    /// The start of a record that a later piece ends.
    unread: Vec<u8>,
}

impl Decompressor {
    pub(super) fn new(budget: &Budget, cap: Cap) -> Self {
        Self {
            #[cfg(feature = "zstd")]
            zstd: None,
            charge: budget.charge("the compressed records"),
            cap,
            len: 0,
            unread: Vec::new(),
        }
    }

    /// Hands on each record that `piece` completes.
    pub(super) fn feed(
        &mut self,
        mut piece: &[u8],
        parser: &mut Parser<'_>,
        records: &mut Records<'_, '_>,
    ) -> Result<(), Error> {
        loop {
            let offset = parser.record_offset();
            let len = self.unpack(&mut piece, offset)?;
            if len == 0 && piece.is_empty() {
                return Ok(());
            }
            self.len += len as u64;
            if !self.cap.count_decompressed(len)
                || self.cap.max_len().is_some_and(|max| self.len > max)
            {
                return Err(self.cap.refusal(offset));
            }
            let mut unread = &self.unread[..];
            loop {
                match parser.step_unpacked(&mut unread, false)? {
                    Step::Need(_) => break,
                    step => records.take(parser, step)?,
                }
            }
            self.unread.drain(..self.unread.len() - unread.len());
        }
    }

    pub(super) fn is_in_record(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Ends one file's stream, which perf leaves open.
    pub(super) fn finish(&mut self, parser: &mut Parser<'_>) -> Result<(), Error> {
        #[cfg(feature = "zstd")]
        self.zstd.take();
        parser.step_unpacked(&mut &self.unread[..], true)?;
        Ok(())
    }

    /// Adds some bytes to `unread`, and says how many.
    #[cfg(feature = "zstd")]
    fn unpack(&mut self, piece: &mut &[u8], offset: u64) -> Result<usize, Error> {
        use zstd::stream::raw::{DParameter, Decoder, InBuffer, Operation, OutBuffer};

        let start = self.unread.len();
        let mut run = || {
            let zstd = match &mut self.zstd {
                Some(zstd) => zstd,
                none => {
                    let window = self.charge.ceiling().clamp(1 << 10, 1 << 30).ilog2();
                    let zstd = none.insert(Decoder::new()?);
                    zstd.set_parameter(DParameter::WindowLogMax(window))?;
                    zstd
                }
            };
            self.unread.reserve(64 << 10);
            let mut input = InBuffer::around(piece);
            zstd.run(&mut input, &mut OutBuffer::around_pos(&mut self.unread, start))?;
            *piece = &piece[input.pos()..];
            Ok(self.unread.len() - start)
        };
        run().map_err(|error: std::io::Error| {
            if error.to_string().contains("too much memory") {
                let message = format!("at byte {offset}: the window of the compressed records takes more than the storage limit");
                return Error::input(Status::Limit, "storage_full", message);
            }
            let message = format!(
                "at byte {offset}: {}, and: {error}",
                ErrorKind::Perf(PerfErrorKind::CompressedRecords)
            );
            Error::input(Status::Malformed, "bad_zstd", message)
        })
    }

    #[cfg(not(feature = "zstd"))]
    fn unpack(&mut self, _: &mut &[u8], offset: u64) -> Result<usize, Error> {
        let (kind, _) = (ErrorKind::Perf(PerfErrorKind::CompressedRecords), &self.charge);
        let message = format!("at byte {offset}: {kind}, and this build lacks the feature `zstd`");
        Err(Error::input(Status::Malformed, kind.name(), message))
    }
}
