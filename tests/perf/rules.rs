//! Literal records, and files that are damaged or that perf left in an odd state.

use tracewire::ErrorKind::Perf;
use tracewire::PerfErrorKind::*;
use tracewire::eventheader::ByteOrder;
use tracewire::perf::{
    Attr, Clock, Decoder, Encoder, Parser, Parts, Recording, Sample, Source, Step, Storage,
};
use tracewire::{ErrorKind, Limits, Resource};

use crate::generate::encode;
use crate::{read, read_with};

const PIPE: &[u8] = b"PERFILE2\x10\0\0\0\0\0\0\0";

fn record(kind: u32, words: &[u64]) -> Vec<u8> {
    let header = u64::from(kind) | (8 + 8 * words.len() as u64) << 48;
    [&[header], words].concat().iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn attr(sample_type: u64, ids: &[u64]) -> Vec<u8> {
    record(64, &[&[1 | 64 << 32, 0, 0, sample_type, 0, 0, 0, 0], ids].concat())
}

/// A stream that has one attr, whose samples have only a time, and then these records.
fn stream(records: &[&[u8]]) -> Vec<u8> {
    [&[PIPE, &attr(Attr::TIME, &[])], records].concat().concat()
}

const FIRST_RECORD: u64 = 16 + 72;

fn time(sample: &Sample<'_>) -> u64 {
    sample.parts().time.unwrap()
}

fn failure(file: &[u8]) -> (ErrorKind, u64) {
    let error = read(file, |_| ()).1.unwrap_err();
    (error.kind(), error.offset())
}

/// A file in file mode whose two samples have the times 1 and 2.
fn two_samples() -> Vec<u8> {
    let sources = [Source::new("e", Attr::new(1, 0, Attr::TIME), &[5])];
    let samples = [1, 2].map(|time| {
        let mut parts = Parts::default();
        parts.time = Some(time);
        parts
    });
    encode(&Recording::new(&sources), &samples, false)
}

const DATA: u64 = 104 + 80 + 8;

fn patched(at: usize, word: u64) -> Vec<u8> {
    let mut file = two_samples();
    file[at..at + 8].copy_from_slice(&word.to_le_bytes());
    file
}

#[test]
fn parts_come_in_the_kernels_order() {
    let body = [1, 2, 3 | 4 << 32, 5, 6, 1, 8, 9, 10, 11, 1, 12, 4 | 0x6463_6261 << 32, 99];
    let unread_registers = 0x1000;
    let file = [PIPE, &attr(0x107ff | unread_registers, &[]), &record(9, &body)].concat();
    let mut want = Parts::default();
    (want.id, want.ip, want.pid, want.tid) = (Some(1), Some(2), Some(3), Some(4));
    (want.time, want.addr, want.stream_id) = (Some(5), Some(6), Some(8));
    (want.cpu, want.period, want.raw) = (Some(9), Some(10), Some(&b"abcd"[..]));
    (want.read, want.callchain) = (Some([11][..].into()), Some([12][..].into()));
    assert_eq!(read(&file, |sample| *sample.parts() == want), (vec![true], Ok(())));
}

#[test]
fn other_records_are_passed_over_and_losses_are_counted() {
    let aux = [record(71, &[3, 0]), b"aux".to_vec()].concat();
    let last_feature = record(80, &[29]);
    let lost = [record(2, &[0, 4]), record(2, &[0, 3]), record(13, &[7])].concat();
    let file = stream(&[&record(200, &[9]), &aux, &last_feature, &lost, &record(9, &[1])]);
    let mut decoder = Decoder::new(&file, Storage::heap());
    assert_eq!(time(&decoder.next_sample().unwrap().unwrap()), 1);
    assert_eq!((decoder.parser().lost_samples(), decoder.parser().aux_bytes()), (7, 3));
    assert_eq!(failure(&stream(&[&aux[..aux.len() - 1]])), (ErrorKind::Truncated, FIRST_RECORD));
}

#[test]
fn the_clock_gives_wall_time_unless_it_is_unknown() {
    let wall = |version: u64, id: u64| {
        let clock = record(80, &[29, version | id << 32, 1000, 5000]);
        let samples = [3999, 4000, 5001].map(|time| record(9, &[time])).concat();
        read(&stream(&[&clock, &samples]), |sample| sample.wall_ns()).0
    };
    assert_eq!(wall(1, 1), [None, Some(0), Some(1001)]);
    assert_eq!([wall(2, 1), wall(1, 0xffff_ffff)], [[None; 3]; 2]);
    assert_eq!(Clock::new(1, u64::MAX, 0).to_wall_ns(1), None);
}

#[test]
fn bad_records_are_named() {
    use ErrorKind::FrameTooLarge;
    for (bytes, want) in [
        (vec![0; 8], Perf(BadRecord)),
        (record(9, &[]), Perf(BadRecord)),
        (record(64, &[0; 7]), Perf(BadRecord)),
        (record(71, &[u64::MAX]), Perf(BadRecord)),
        (record(83, &[9, 0]), Perf(BadRecord)),
        (record(66, &[1 << 30]), FrameTooLarge),
        ([record(66, &[16]), vec![0; 16]].concat(), Perf(BadPerfFeature)),
        (record(80, &[12, 1]), Perf(BadPerfFeature)),
        (record(80, &[24, 1]), Perf(PerfDirectory)),
        (record(81, &[0]), Perf(CompressedRecords)),
        (record(83, &[8, 0]), Perf(CompressedRecords)),
    ] {
        assert_eq!(failure(&stream(&[&bytes])), (want, FIRST_RECORD), "{bytes:x?}");
    }
}

#[test]
fn a_sample_that_matches_no_attr_is_never_skipped() {
    let kind =
        |attrs: &[Vec<u8>]| failure(&[PIPE, &attrs.concat(), &record(9, &[3, 3])].concat()).0;
    let (by_id, by_later_id) = (Attr::ID, Attr::TIME | Attr::ID);
    assert_eq!(kind(&[]), Perf(UnknownSampleId));
    assert_eq!(kind(&[attr(by_id, &[1]), attr(by_id, &[2])]), Perf(UnknownSampleId));
    assert_eq!(kind(&[attr(by_id, &[1]), attr(by_later_id, &[3])]), Perf(UnknownSampleId));
    assert_eq!(kind(&[attr(0, &[1]), attr(0, &[3])]), Perf(UnknownSampleId));
    assert_eq!(kind(&[attr(by_id, &[3]), attr(by_id, &[3])]), Perf(DuplicateSampleId));
}

#[test]
fn bad_headers_are_named() {
    use ErrorKind::{BadMagic, FrameTooLarge};
    assert_eq!(failure(b"PERFFILE"), (BadMagic, 0));
    assert_eq!(failure(&patched(8, 72)), (Perf(BadPerfHeader), 0));
    assert_eq!(failure(&patched(16, 40)), (Perf(BadPerfHeader), 0));
    assert_eq!(failure(&patched(32, 81)), (Perf(BadPerfHeader), 0));
    assert_eq!(failure(&patched(40, u64::MAX)), (Perf(BadPerfHeader), 0));
    assert_eq!(failure(&patched(104 + 72, 1 << 40)), (FrameTooLarge, 104 + 80));
    // The last record of the data claims 16 bytes, of which 8 are the table of features.
    assert_eq!(failure(&patched(DATA as usize + 32, 68 | 16 << 48)), (Perf(BadRecord), DATA + 32));
}

#[test]
fn the_feature_mask_of_a_32_bit_big_endian_machine_is_understood() {
    let sources = [Source::new("named", Attr::new(1, 0, 0), &[])];
    let recording = Recording::new(&sources).with_byte_order(ByteOrder::Big);
    let mut file = encode(&recording, &[Parts::default()], false);
    file[72..80].rotate_left(4);
    assert_eq!(read(&file, |sample| sample.name().unwrap() == "named"), (vec![true], Ok(())));
}

#[test]
fn a_file_that_perf_did_not_finish_gives_its_samples_and_the_cause() {
    for len in [32, 35] {
        let (times, end) = read(&patched(48, 0)[..DATA as usize + len], time);
        let end = end.map_err(|error| (error.kind(), error.offset()));
        assert_eq!((times, end), (vec![1, 2], Err((Perf(UnfinishedPerfFile), DATA + 32))));
    }
}

#[test]
fn bytes_after_a_file_are_left_unless_they_begin_another() {
    assert_eq!(read(&[&two_samples()[..], b"leftover"].concat(), time), (vec![1, 2], Ok(())));
    let end = two_samples().len() as u64;
    assert_eq!(failure(&[&two_samples()[..], b"PERF"].concat()), (ErrorKind::Truncated, end));
}

#[test]
fn unpacked_records_may_span_pieces() {
    let file = stream(&[&record(81, &[7])]);
    let at_piece = || {
        let mut parser = Parser::new(Storage::heap());
        loop {
            if let Step::Compressed(piece) =
                parser.step(&file[parser.offset() as usize..], true).unwrap()
            {
                assert_eq!(piece, 7u64.to_le_bytes());
                return parser;
            }
        }
    };
    let (mut parser, sample) = (at_piece(), record(9, &[4]));
    assert!(matches!(parser.step_unpacked(&mut &sample[..9], false), Ok(Step::Need(16))));
    let mut unpacked = &sample[..];
    let Ok(Step::Sample(found)) = parser.step_unpacked(&mut unpacked, false) else { panic!() };
    assert_eq!(parser.sample(found).map(|s| (time(&s), s.offset())), Ok((4, FIRST_RECORD)));
    assert!(matches!(parser.step_unpacked(&mut unpacked, true), Ok(Step::End)));

    let kind = |mut bytes: &[u8]| at_piece().step_unpacked(&mut bytes, true).unwrap_err().kind();
    assert_eq!(kind(&sample[..9]), ErrorKind::Truncated);
    assert_eq!(kind(&record(81, &[7])), Perf(BadRecord));
}

#[test]
fn ids_chosen_to_collide_stay_cheap_and_storage_has_a_ceiling() {
    let ids: Vec<u64> = (0..64_000).map(|id| id << 48).collect();
    let attrs: Vec<_> = ids.chunks(8000).flat_map(|ids| attr(Attr::ID, ids)).collect();
    let samples: Vec<_> = ids.iter().flat_map(|&id| record(9, &[id])).collect();
    let file = [PIPE, &attrs, &samples].concat();
    assert_eq!(read(&file, |sample| sample.parts().id.unwrap()), (ids, Ok(())));
    let (_, end) = read_with(&file, Limits::new().with_max_storage(1 << 20), |_| ());
    assert_eq!(end.unwrap_err().kind(), ErrorKind::StorageFull(Resource::Heap));
}

#[test]
fn the_encoder_refuses_what_could_not_be_read_back() {
    use ErrorKind::{FrameTooLarge, Unrepresentable, ValueMismatch};
    let refusal = |sources: &[Source<'_>], parts: Parts<'_>, max_len| {
        let mut encoder =
            Encoder::new(Vec::new()).with_limits(Limits::new().with_max_frame_len(max_len));
        let error = encoder.write_file(&Recording::new(sources), &[parts]).unwrap_err();
        assert!(encoder.into_sink().is_empty());
        error.kind()
    };
    let source = |sample_type, ids| Source::new("e", Attr::new(1, 0, sample_type), ids);
    let (none, mut id, mut raw, mut read) = <(Parts, Parts, Parts, Parts)>::default();
    (id.id, raw.raw, read.read) = (Some(3), Some(&[0; 0xfff8][..]), Some([1, 2][..].into()));
    let any = usize::MAX;
    assert_eq!(refusal(&[source(Attr::TIME, &[])], none, any), ValueMismatch);
    assert_eq!(refusal(&[source(Attr::READ, &[])], read, any), ValueMismatch);
    assert_eq!(refusal(&[source(Attr::ID, &[1]), source(Attr::ID, &[2])], id, any), ValueMismatch);
    assert_eq!(
        refusal(&[source(Attr::ID, &[3]), source(Attr::ID, &[3])], id, any),
        Unrepresentable
    );
    assert_eq!(refusal(&[source(0, &[1]), source(0, &[2])], none, any), Unrepresentable);
    assert_eq!(refusal(&[source(0x1000, &[])], none, any), Unrepresentable);
    assert_eq!(refusal(&[source(Attr::RAW, &[])], raw, any), Unrepresentable);
    assert_eq!(refusal(&[source(0, &[])], none, 80), FrameTooLarge);
}
