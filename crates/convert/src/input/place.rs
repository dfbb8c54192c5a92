//! What an input's path says of its origin.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use twox_hash::XxHash64;

use super::names::{self, Series};
use crate::model::{FileNumber, Place};

/// dial9 gives each process a directory. In S3 that is cut up by the minute, as in
/// `date=D/service=S/time=HHMM/instance=H/boot=B/EPOCH-N.bin.gz`.
pub(super) fn of_file(path: &Path) -> Place {
    // The file may have been removed since it was opened.
    let directory = match path.canonicalize() {
        Ok(file) => file.parent().map(Path::to_owned),
        Err(_) => path.parent().and_then(|parent| parent.join(".").canonicalize().ok()),
    };
    of(path, directory.unwrap_or_default())
}

pub(super) fn of(path: &Path, mut directory: PathBuf) -> Place {
    let value = |key: &str| {
        let value = directory.iter().rev().find_map(|part| part.to_str()?.strip_prefix(key))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    let (host, boot_id) = (value("instance="), value("boot="));
    let stem = names::stem(path);
    let mut file = Series::of(path).map(|Series { name, number }| {
        let series = XxHash64::oneshot(0, name.file_name().unwrap_or_default().as_encoded_bytes());
        FileNumber { series, number }
    });
    if let Some(number) = number_in_s3(&stem) {
        file = Some(FileNumber { series: 0, number });
    }
    if host.is_some() || boot_id.is_some() {
        let is_time = |part: &&std::ffi::OsStr| {
            [b"date=", b"time="].iter().any(|key| part.as_encoded_bytes().starts_with(*key))
        };
        directory = directory.iter().filter(|part| !is_time(part)).collect::<PathBuf>();
    }
    Place {
        directory: Some(directory),
        stem,
        host,
        boot_id,
        file,
        is_unsealed: names::is_active(path),
    }
}

/// The `N` of `EPOCH-N`, where the epoch is seconds since 1970.
fn number_in_s3(stem: &Path) -> Option<u64> {
    let (epoch, number) = stem.file_name()?.to_str()?.split_once('-')?;
    epoch.parse::<u32>().ok().filter(|_| epoch.len() == 10)?;
    number.parse().ok()
}
