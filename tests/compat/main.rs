//! A user's program, written against 0.1.0, and the traces that 0.1.0 wrote.
//!
//! Every release must build it unchanged and pass it. Add to it, and never edit what is here or in
//! `tests/data/compat`. `--all-features` runs all of it.

#[cfg(feature = "cells")]
mod cells;
mod dial9;
#[cfg(feature = "eventheader")]
mod eventheader;
mod integrations;
#[cfg(feature = "perf")]
mod perf;
#[cfg(feature = "pprof")]
mod pprof;
#[cfg(feature = "protobuf")]
mod protobuf;

use tracewire::sink::{QueueSink, SinkError, SliceSink};
use tracewire::{Error, ErrorClass, ErrorKind, Limits, Resource, Sink, Text};

/// A sink of the user's own, which works with any features.
#[derive(Debug, Default)]
struct Bytes(Vec<u8>);

impl Sink for Bytes {
    fn reserve(&mut self, _: usize) -> Result<(), SinkError> {
        Ok(())
    }

    fn put(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }
}

/// What 0.1.0 wrote, and what the same calls write today. The two must read alike.
fn stored_and_fresh(name: &str, Bytes(fresh): Bytes) -> [Vec<u8>; 2] {
    let path = format!("{}/tests/data/compat/0.1.0/{name}", env!("CARGO_MANIFEST_DIR"));
    [std::fs::read(path).unwrap(), fresh]
}

#[test]
fn errors() {
    fn is_plain<T: std::error::Error + Copy + Eq + Send + Sync + 'static>(_: T) {}
    let mut storage = tracewire::dial9::FixedStorage::<0, 0, 0, 0, 0>::new();
    let mut decoder = tracewire::dial9::Decoder::new(b"TRC\0\x02", &mut storage);
    let error: Error = decoder.next_event().unwrap_err();
    assert_eq!(
        (error.kind(), error.kind().class(), error.offset(), error.detail()),
        (ErrorKind::UnsupportedVersion, ErrorClass::Unsupported, 0u64, Some(2u64))
    );
    is_plain(error);
    is_plain(SinkError::Failed);
}

#[test]
fn kinds_keep_their_names_and_classes() {
    use {ErrorClass as Class, ErrorKind::*, Resource::*};
    let full = [SchemaSlots, StringSlots, StackSlots, Text, Bytes, Buffer, IndexSlots, Heap];
    assert!(
        full.map(StorageFull)
            .iter()
            .all(|kind| (kind.name(), kind.class()) == ("storage_full", Class::Full))
    );

    #[rustfmt::skip]
    let classes: [(Class, &[ErrorKind]); 7] = [
        (Class::Truncated, &[Truncated, UnfinishedPerfFile]),
        (Class::Unsupported, &[
            UnsupportedVersion, ProfileTooLarge, UnknownEventFlags, NoMetadata, CompressedRecords, PerfDirectory,
        ]),
        (Class::Limit, &[FrameTooLarge, TooDeep, TooMuchWork]),
        (Class::Full, &[SinkFull]),
        (Class::Io, &[SinkFailed]),
        (Class::Refused, &[ValueMismatch, Unrepresentable]),
        (Class::Malformed, &[
            BadMagic, VarintOverflow, UnknownFieldType, UnknownWireType, WireTypeMismatch, LengthOverrun,
            NoStringTable, FirstStringNotEmpty, UnknownString, UnknownLocation, UnknownFunction, ZeroId,
            DuplicateId, ValueCount, JoinedProfiles, BadChunkLength, TooManyCells, UnknownCellTag,
            CellMismatch, PartialRow, LateColumn, BadRecord, BadTracepointName, LevelMismatch,
            BadEventHeader, BadMetadata, ValueOverrun, BadPerfHeader, BadPerfFeature, DuplicateSampleId,
            UnknownSampleId, UnknownFrameTag, UnknownTypeId, ConflictingSchema, TimestampOverflow,
        ]),
    ];
    for (class, kinds) in classes {
        for kind in kinds {
            let words = kind.name().split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
            assert_eq!((kind.class(), words.collect()), (class, format!("{kind:?}")));
        }
    }
    assert_eq!(ErrorKind::from(SinkError::Full), SinkFull);
}

#[test]
fn limits() {
    const SMALL: Limits = Limits::new()
        .with_max_frame_len(1)
        .with_max_depth(2)
        .with_max_storage(3)
        .with_max_expansion(4);
    let all = |l: Limits| [l.max_frame_len(), l.max_depth(), l.max_storage(), l.max_expansion()];
    assert_eq!(all(SMALL), [1usize, 2, 3, 4]);

    // What passes them today must pass them later.
    let least = [64 << 20, 32, 256 << 20, 256];
    assert!(all(Limits::default()).iter().zip(least).all(|(&limit, least)| limit >= least));
    const { assert!(Limits::DEPTH_CEILING >= 64 && Limits::FRAME_LEN_CEILING >= i32::MAX as usize) };
}

#[test]
fn text() {
    let (good, bad) = (Text::from("a"), Text::new(b"\xff"));
    assert_eq!((good.as_str(), bad.as_str(), bad.as_bytes()), (Some("a"), None, bad.as_ref()));
    assert!(good == "a" && Text::default() == *"");
    assert_eq!(bad.to_string(), "\u{fffd}");
    #[cfg(feature = "alloc")]
    assert_eq!(bad.to_string_lossy(), "\u{fffd}");
}

#[test]
fn sinks() {
    fn write(mut sink: impl Sink) -> Result<(), SinkError> {
        sink.reserve(2)?;
        sink.put(b"ab");
        sink.commit()
    }
    let (mut slice, mut queue) = ([0; 3], [0; 3]);
    let mut slice = SliceSink::new(&mut slice);
    assert_eq!([write(&mut slice), write(&mut slice)], [Ok(()), Err(SinkError::Full)]);
    assert_eq!(slice.written(), b"ab");
    slice.clear();

    let mut queue = QueueSink::new(&mut queue);
    write(&mut queue).unwrap();
    assert_eq!((queue.len(), queue.capacity(), queue.pending()), (2, 3, &b"ab"[..]));
    queue.consume(1);
    assert_eq!((queue.pop(), queue.is_empty()), (Some(b'b'), true));

    write(tracewire::heapless::Vec::<u8, 2>::new()).unwrap();
    #[cfg(feature = "alloc")]
    write(Vec::new()).unwrap();
    #[cfg(feature = "std")]
    {
        let mut sink = tracewire::sink::IoSink::new(Vec::new());
        write(&mut sink).unwrap();
        sink.get_mut().push(b'c');
        assert!(sink.take_error().is_none() && sink.into_inner() == b"abc");
    }
}
