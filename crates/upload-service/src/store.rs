//! What a worker does with an upload of either format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use tracewire::{Limits, Text};

use crate::verdict::{Refusal, Stored, Summary};

pub(crate) const LIMITS: Limits =
    Limits::new().with_max_frame_len(1 << 20).with_max_storage(8 << 20);

/// Whether a field of a trace, or a label of a profile, holds what must not be stored.
pub(crate) fn is_secret(name: Text<'_>) -> bool {
    matches!(name.as_str(), Some("user" | "token" | "spawn_loc"))
}

/// How to check and redact one format.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub(crate) suffix: &'static str,
    /// The most bytes after decompression. It bounds the time that a worker spends.
    pub(crate) max_len: u64,
    pub(crate) rewrite: fn(&mut dyn Read, &mut dyn Write) -> Result<Summary, Refusal>,
}

/// Rewrites `body` into a new file in `directory`, which is removed again if it is refused.
pub(crate) fn store(job: Job, body: File, directory: &Path) -> Result<Stored, Refusal> {
    let mut body = BufReader::new(body);
    let is_gzip = body.fill_buf()?.starts_with(b"\x1f\x8b");
    let content: Box<dyn Read> =
        if is_gzip { Box::new(MultiGzDecoder::new(body)) } else { Box::new(body) };
    // One byte more than is allowed tells an input that is too long from one that just fits.
    let mut content = content.take(job.max_len + 1);

    let mut out = BufWriter::new(tempfile::Builder::new().prefix(".").tempfile_in(directory)?);
    let summary = (job.rewrite)(&mut content, &mut out);
    if content.limit() == 0 {
        return Err(Refusal::too_long("the decompressed upload", job.max_len));
    }
    let summary = summary?;

    // The file was hidden until it was whole.
    let file = out.into_inner().map_err(io::Error::from)?;
    let hidden = file.path().file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{}{}", hidden.trim_start_matches('.'), job.suffix);
    file.persist_noclobber(directory.join(&name)).map_err(io::Error::from)?;
    Ok(Stored { name, summary })
}
