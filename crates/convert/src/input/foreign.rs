//! Names what users hand over by mistake for a trace, and what to do about it.

use super::Compression;
use crate::model::Error;

/// The error for an input that begins with `start`, if that is known to be no trace.
pub(crate) fn error(start: &[u8]) -> Option<Error> {
    let text = as_text(start);
    let cause = match (start, text) {
        ([0xfd, b'7', b'z', b'X', b'Z', 0, ..], _) => {
            "compressed with xz; pipe it through `xz -dc`"
        }
        ([b'B', b'Z', b'h', b'1'..=b'9', ..], _) => {
            "compressed with bzip2; pipe it through `bzip2 -dc`"
        }
        ([0x04, 0x22, 0x4d, 0x18, ..], _) => "compressed with lz4; pipe it through `lz4 -dc`",
        ([b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..], _) => {
            "a zip archive; unpack it with `unzip`, and give the directory"
        }
        ([b'7', b'z', 0xbc, 0xaf, ..], _) => {
            "a 7z archive; unpack it with `7z x`, and give the directory"
        }
        _ if start.get(257..262) == Some(b"ustar") => {
            "a tar archive; unpack it with `tar -xf`, and give the directory"
        }
        _ if text.starts_with(b"version https://git-lfs") => {
            "a Git LFS pointer; fetch the file itself with `git lfs pull`"
        }
        _ if is_markup(start) => {
            "a web page (HTML or XML), such as a server's error; download the raw file again"
        }
        _ if Compression::of(start).is_some() => {
            "compressed too many times over; decompress it first"
        }
        _ => return None,
    };
    let message = format!("at byte 0: the input is {cause}");
    Some(Error::of_kind(tracewire::ErrorKind::BadMagic, message).cured())
}

fn as_text(start: &[u8]) -> &[u8] {
    start.strip_prefix("\u{feff}".as_bytes()).unwrap_or(start).trim_ascii_start()
}

pub(super) fn is_markup(start: &[u8]) -> bool {
    let text = as_text(start);
    ["<!doctype", "<!--", "<?xml", "<html", "<head", "<body", "<error>"].iter().any(|tag| {
        text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag.as_bytes()))
    })
}
