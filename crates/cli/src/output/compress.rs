//! Compresses a file as its name says.

use std::io::Write;
use std::path::Path;

use flate2::write::GzEncoder;
use tracewire_convert::input::Compression;
use tracewire_convert::model::Error;

use super::usage;

/// What the name asks for. One that asks for what we cannot write is refused.
pub(super) fn named_by(path: &Path) -> Result<Option<Compression>, Error> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match &*extension {
        "gz" | "gzip" => Ok(Some(Compression::Gzip)),
        "zst" | "zstd" if cfg!(feature = "zstd") => Ok(Some(Compression::Zstd)),
        "zst" | "zstd" | "xz" | "lzma" | "bz2" | "lz4" | "br" | "zip" | "7z" | "tar" | "tgz" => {
            Err(usage(format!(
                "a .{extension} file cannot be written; end the name in .gz, or pipe -o -"
            )))
        }
        _ => Ok(None),
    }
}

/// Has `write` fill `out` through the compressor.
pub(super) fn through<T>(
    compression: Option<Compression>,
    out: &mut dyn Write,
    write: impl FnOnce(&mut dyn Write) -> Result<T, Error>,
) -> Result<T, Error> {
    let (written, ended) = match compression {
        Some(Compression::Gzip) => {
            let mut gzip = GzEncoder::new(&mut *out, flate2::Compression::default());
            (write(&mut gzip)?, gzip.try_finish())
        }
        #[cfg(feature = "zstd")]
        Some(Compression::Zstd) => {
            let mut zstd = zstd::Encoder::new(&mut *out, 0).map_err(Error::Write)?;
            zstd.include_checksum(true).map_err(Error::Write)?;
            (write(&mut zstd)?, zstd.do_finish())
        }
        _ => (write(out)?, Ok(())),
    };
    ended.and_then(|()| out.flush()).map_err(Error::Write)?;
    Ok(written)
}
