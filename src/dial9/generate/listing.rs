//! Any bytes as frames that a person can read.

use alloc::format;
use alloc::string::String;
use core::fmt;

use super::meaning::Definitions;
use super::model::Quoted;
use super::pieces::next_header;
use super::plan::Frame;
use super::read::Reader;

/// Prints any bytes with a line for each frame: a byte string to paste into a test, its offset, and
/// what it means. It does not use the decoder, so it can show bytes that break that.
///
/// ```
/// use tracewire::dial9::generate::Listing;
///
/// let listing = Listing(b"TRC\0\x01\x01\x07\0\x01\0E\x00\x01\0\x01\0n\x0b\x02\x07\0*\x02").to_string();
/// assert_eq!(listing, r#"[
///     b"TRC\x00\x01", // 0: header
///     b"\x01\x07\x00\x01\x00E\x00\x01\x00\x01\x00n\x0b", // 5: schema 7, "E"
///     b"\x02\x07\x00*", // 18: "E" "n"=U8(42)
///     b"\x02", // 22: no sound frame
/// ]"#);
/// ```
#[derive(Clone, Copy)]
pub struct Listing<'a>(pub &'a [u8]);

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[\n")?;
        let mut line = |start: usize, end: usize, meaning: &str| {
            let bytes = self.0.get(start..end).ok_or(fmt::Error)?;
            writeln!(f, "    b{:?}, // {start}: {meaning}", Quoted(bytes))
        };
        let (mut base, mut definitions) = (0, Definitions::default());
        while let Some(rest @ [_, ..]) = self.0.get(base..) {
            let mut reader = Reader::new(rest);
            while let Some((offset, frame)) = reader.next() {
                let meaning = describe(frame, &mut definitions);
                line(base + offset, base + reader.offset(), &meaning)?;
            }
            let end = next_header(rest, reader.offset() + 1);
            if reader.offset() < end {
                line(base + reader.offset(), base + end, "no sound frame")?;
            }
            base += end;
        }
        f.write_str("]")
    }
}

impl fmt::Debug for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

fn describe(frame: Frame, definitions: &mut Definitions) -> String {
    let kind = match &frame {
        Frame::Header => "header".into(),
        Frame::Schema(schema) => format!("schema {}, {:?}", schema.type_id, Quoted(&schema.name)),
        Frame::Annotations(annotations) => format!("annotations of type {}", annotations.type_id),
        Frame::StringPool(_) => "string pool".into(),
        Frame::StackPool(_) => "stack pool".into(),
        Frame::TimestampReset(time) => format!("time base {time}"),
        Frame::Event(_) => String::new(),
    };
    definitions.apply(0, frame).map_or(kind, |event| format!("{event}"))
}
