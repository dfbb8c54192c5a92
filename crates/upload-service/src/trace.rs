//! Checks and redacts a dial9 trace as it streams by.

use std::io::{self, Read, Write};

use tracewire::ErrorKind;
use tracewire::dial9::{Edit, HEADER, ReadError, Reader, Rewriter};
use tracewire::sink::IoSink;

use crate::store::{Job, LIMITS, is_secret};
use crate::verdict::{Refusal, Summary};

pub(crate) const JOB: Job = Job { suffix: ".bin", max_len: 32 << 20, rewrite };

fn rewrite(content: &mut dyn Read, out: &mut dyn Write) -> Result<Summary, Refusal> {
    let mut reader = Reader::new(content).with_limits(LIMITS);
    let mut rewriter = Rewriter::new(IoSink::new(out)).with_limits(LIMITS);
    let mut events = 0;
    let end = loop {
        let frame = match reader.next_frame() {
            Ok(Some(frame)) => frame,
            end => break end.map(drop),
        };
        if let Some(event) = rewriter.observe(&frame)? {
            rewriter.change(&event, |field, _| {
                if is_secret(field.name()) { Edit::Redact } else { Edit::Keep }
            })?;
            events += 1;
        }
    };
    // A process that was killed leaves a trace that is cut short, and its events are worth keeping.
    // A header in the unfinished frame shows that it is no such cut, but a damaged length.
    let has_header =
        reader.decoder().unfinished().windows(HEADER.len()).any(|bytes| bytes == HEADER);
    let may_be_cut = reader.decoder().offset() > 0 && !has_header;
    let cut = match end {
        Ok(()) => None,
        Err(ReadError::Decode(error)) if may_be_cut && error.kind() == ErrorKind::Truncated => {
            Some(error.to_string())
        }
        Err(ReadError::Io(error)) if may_be_cut && error.kind() == io::ErrorKind::UnexpectedEof => {
            Some(format!("gzip: {error}"))
        }
        Err(ReadError::Decode(error)) => return Err(error.into()),
        Err(ReadError::Io(error)) => return Err(Refusal::bad_gzip(&error)),
    };
    rewriter.finish()?;
    Ok(Summary { events, cut })
}
