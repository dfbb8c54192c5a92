//! Takes the text out of a metadata file, which may be made of packets.

use alloc::borrow::Cow;
use alloc::vec::Vec;

use nom::Parser;

use super::error::{MALFORMED, MetadataError, UNSUPPORTED};
use crate::ErrorKind;
use crate::wire::read::{Parsed, array, byte};
use crate::wire::{offset_in, to_len};

const MAGIC: u32 = 0x75d1_1d57;
const HEADER_LEN: usize = 37;

/// CTF 2's metadata is a sequence of JSON texts, each behind this.
const RECORD_SEPARATOR: u8 = 0x1e;

pub(super) const CTF_2: &str = "this is CTF 2, and only CTF 1.8 is read; LTTng writes that after `lttng create --trace-format=ctf-1.8`";

pub(super) fn has_magic(file: &[u8]) -> bool {
    file.starts_with(&MAGIC.to_le_bytes()) || file.starts_with(&MAGIC.to_be_bytes())
}

pub(super) fn text(file: &[u8]) -> Result<Cow<'_, [u8]>, MetadataError> {
    let text = if has_magic(file) { Cow::Owned(unpack(file)?) } else { Cow::Borrowed(file) };
    match *text {
        [RECORD_SEPARATOR, ..] => {
            Err(MetadataError::at_byte(0, ErrorKind::UnsupportedVersion, CTF_2))
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'/', 0, ..] | [0, b'/', ..] => {
            Err(MetadataError::at_byte(
                0,
                UNSUPPORTED,
                "the text is in UTF-16 or UTF-32; save it as UTF-8",
            ))
        }
        _ => Ok(text),
    }
}

struct Header {
    is_magic: bool,
    /// In bits.
    content_size: u32,
    packet_size: u32,
    is_encoded: bool,
    major: u8,
}

fn header(input: &[u8], number: fn([u8; 4]) -> u32) -> Parsed<'_, Header> {
    let (uuid, checksum, checksum_scheme, minor) = (array::<16>, array::<4>, byte, byte);
    let size = || array.map(number);
    (size(), uuid, checksum, size(), size(), array::<2>, checksum_scheme, byte, minor)
        .map(|(magic, _, _, content_size, packet_size, schemes, _, major, _)| Header {
            is_magic: magic == MAGIC,
            content_size,
            packet_size,
            is_encoded: schemes != [0, 0],
            major,
        })
        .parse(input)
}

fn unpack(file: &[u8]) -> Result<Vec<u8>, MetadataError> {
    let number = if file.starts_with(&MAGIC.to_le_bytes()) {
        u32::from_le_bytes
    } else {
        u32::from_be_bytes
    };
    let (mut text, mut rest) = (Vec::new(), file);
    while !rest.is_empty() {
        let fail = |kind, message| MetadataError::at_byte(offset_in(file, rest), kind, message);
        let cut = || fail(MALFORMED, "the metadata is cut short inside a packet");
        let (_, Header { is_magic, content_size, packet_size, is_encoded, major }) =
            header(rest, number).map_err(|_| cut())?;
        let (content_len, packet_len) = (to_len(content_size / 8), to_len(packet_size / 8));
        match major {
            _ if !is_magic => {
                return Err(fail(MALFORMED, "a packet does not begin with the magic of metadata"));
            }
            2 => return Err(fail(ErrorKind::UnsupportedVersion, CTF_2)),
            0 | 3.. => {
                return Err(fail(
                    ErrorKind::UnsupportedVersion,
                    "a packet is of another version than CTF 1.8",
                ));
            }
            _ if is_encoded => {
                return Err(fail(UNSUPPORTED, "a packet is compressed or encrypted"));
            }
            _ if (content_size | packet_size) % 8 != 0
                || !(HEADER_LEN..=packet_len).contains(&content_len) =>
            {
                return Err(fail(MALFORMED, "a packet's sizes do not fit what it holds"));
            }
            _ => text.extend(rest.get(HEADER_LEN..content_len).ok_or_else(cut)?),
        }
        // Nothing is lost with the last packet's padding.
        rest = rest.get(packet_len..).unwrap_or_default();
    }
    Ok(text)
}
