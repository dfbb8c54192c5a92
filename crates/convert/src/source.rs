//! Undoes gzip, member by member, if that is what an input begins with.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use flate2::{Decompress, FlushDecompress};

use crate::{Error, Status};

pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

pub(crate) struct Source<R> {
    /// Bytes that were taken from `raw` to see what comes next, and are still to be used.
    peeked: VecDeque<u8>,
    raw: BufReader<R>,
    state: State,
}

enum State {
    Unread,
    Plain,
    /// flate2's readers drop what they have just decoded when they meet damage, so this is used.
    InMember(Decompress),
    AfterMember,
    Damaged(flate2::DecompressError),
}

impl<R: Read> Source<R> {
    pub(crate) fn new(raw: R) -> Self {
        let raw = BufReader::with_capacity(32 << 10, raw);
        Self { peeked: VecDeque::new(), raw, state: State::Unread }
    }

    /// Whether it has turned out not to be compressed.
    pub(crate) fn is_plain(&self) -> bool {
        matches!(self.state, State::Plain)
    }

    /// Reads some bytes, or none at a clean end. `at` is how many came before, for messages.
    pub(crate) fn read(&mut self, room: &mut [u8], at: u64) -> Result<usize, Error> {
        loop {
            match self.try_read(room, at) {
                Ok(None) => {}
                Ok(Some(len)) => return Ok(len),
                Err(Error::Read(error)) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// `None` asks for another try.
    fn try_read(&mut self, room: &mut [u8], at: u64) -> Result<Option<usize>, Error> {
        let fault = |status, name, cause: &str| {
            Error::input(status, name, format!("at byte {at}: the gzip data is {cause}"))
        };
        let mut raw = (&mut self.peeked).chain(&mut self.raw);
        match &mut self.state {
            State::Plain => return raw.read(room).map(Some).map_err(Error::Read),
            State::Damaged(error) => {
                return Err(fault(Status::Malformed, "bad_gzip", &format!("damaged: {error}")));
            }
            State::InMember(member) => {
                let input = raw.fill_buf().map_err(Error::Read)?;
                let (ended, before) = (input.is_empty(), (member.total_in(), member.total_out()));
                let outcome = member.decompress(input, room, FlushDecompress::None);
                let len = (member.total_out() - before.1) as usize;
                raw.consume((member.total_in() - before.0) as usize);
                match outcome {
                    Ok(flate2::Status::StreamEnd) => self.state = State::AfterMember,
                    Ok(_) if ended && len == 0 => {
                        return Err(fault(Status::Truncated, "truncated", "cut short"));
                    }
                    Ok(_) => {}
                    Err(error) => self.state = State::Damaged(error),
                }
                return Ok(Some(len).filter(|&len| len > 0));
            }
            State::Unread | State::AfterMember => {}
        }

        let mut next = Vec::new();
        self.raw
            .by_ref()
            .take(GZIP_MAGIC.len() as u64)
            .read_to_end(&mut next)
            .map_err(Error::Read)?;
        self.state = match self.state {
            _ if !next.is_empty() && GZIP_MAGIC.starts_with(&next) => {
                State::InMember(Decompress::new_gzip(15))
            }
            State::Unread => State::Plain,
            _ if next.is_empty() => return Ok(Some(0)),
            _ => {
                next.extend(self.raw.fill_buf().unwrap_or_default().iter().take(6));
                let cause = format!("followed by garbage that begins \"{}\"", next.escape_ascii());
                return Err(fault(Status::Malformed, "trailing_garbage", &cause));
            }
        };
        self.peeked = next.into();
        Ok(None)
    }
}
