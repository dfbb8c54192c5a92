//! Microsoft's `tracepoint_perf` reads what we write, and `tracepoint_decode` finds the same fields.

use proptest::prelude::*;
use tracepoint_decode::{PerfByteReader, PerfFieldFormat};
use tracepoint_perf::{PerfDataFileEventOrder, PerfDataFileReader};
use tracewire::eventheader::Item;
use tracewire::perf::{Decoder, Dialect, Storage};

use crate::generate::{config, recording};
use crate::{format_text, formats};

const TYPES: &[&str] = &[
    "u8",
    "__s8",
    "int8_t",
    "unsigned char",
    "signed char",
    "u16",
    "short",
    "unsigned short",
    "__u32",
    "int",
    "unsigned",
    "uint32_t",
    "s64",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long int",
    "void *",
    "const char *",
];

proptest! {
    #![proptest_config(config())]

    #[test]
    fn the_peer_reads_our_files(recording in recording()) {
        let recording = recording.for_peer();
        let file = tempfile::NamedTempFile::new()?;
        std::fs::write(&file, recording.file())?;
        let mut reader = PerfDataFileReader::new();
        reader.open_file(file.path().to_str().unwrap(), PerfDataFileEventOrder::File).unwrap();
        let mut want = recording.all_parts().into_iter().zip(recording.views());
        while reader.move_next_event().unwrap() {
            let event = reader.current_event();
            if event.header.ty.0 != 9 {
                continue;
            }
            let (theirs, (parts, view)) = (reader.get_sample_event_info(&event).unwrap(), want.next().unwrap());
            let words = [parts.id, parts.ip, parts.time, parts.addr, parts.stream_id, parts.period];
            prop_assert_eq!(
                [theirs.id, theirs.ip, theirs.time, theirs.addr, theirs.stream_id, theirs.period],
                words.map(Option::unwrap_or_default)
            );
            let halves = [parts.pid, parts.tid, parts.cpu];
            prop_assert_eq!([theirs.pid, theirs.tid, theirs.cpu], halves.map(Option::unwrap_or_default));
            prop_assert_eq!(theirs.raw_data(), parts.raw.unwrap_or_default());
            prop_assert_eq!(Some(theirs.name()), view.name.as_deref());
        }
        prop_assert!(want.next().is_none());
    }

    #[test]
    fn both_find_the_same_numbers(
        type_name in proptest::sample::select(TYPES),
        shape in 0..4usize,
        signed in "(\tsigned:[01];)?",
        mut raw in any::<[u8; 28]>(),
    ) {
        // `__rel_loc` is left out: at size 4 the peer reads it as `__data_loc`.
        let (declaration, size) = [
            (format!("{type_name} x"), 4),
            (format!("{type_name} x[N]"), 16),
            (format!("{type_name} x[]"), 0),
            (format!("__data_loc {type_name}[] x"), 4),
        ][shape].clone();
        if shape == 3 {
            let location = [raw[0] % 4, 0, raw[1] % 3 * 8, 0];
            raw[4..8].copy_from_slice(&location);
        }
        let line = format!("\tfield:{declaration};\toffset:4;\tsize:{size};{signed}\n");
        let peer = PerfFieldFormat::parse(true, line.trim_end()).unwrap();
        let file = formats::file("s", &format_text("e", 7, &line), &raw, |s| s);
        let mut decoder = Decoder::new(&file, Storage::heap()).with_dialect(Dialect::Microsoft);
        let sample = decoder.next_sample().unwrap().unwrap();
        let (mut items, mut bytes) = (sample.tracepoint().unwrap().items(), Vec::new());
        while let Some(item) = items.next_item().unwrap() {
            let (Item::Value(field, _) | Item::ArrayStart(field, _)) = item else { continue };
            assert_eq!(field.name().full(), peer.name());
            assert_eq!(field.encoding().code(), peer.deduced_encoding().without_flags().as_int());
            assert_eq!(field.format().code(), peer.deduced_format().as_int());
            if let Item::Value(_, datum) = item {
                bytes.extend(datum.bytes());
            }
        }
        assert_eq!(Some(&bytes[..]), peer.get_field_bytes(&raw, PerfByteReader::new(false)));
    }
}
