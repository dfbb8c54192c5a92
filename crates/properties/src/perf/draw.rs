//! Draws a recording from a fuzzer's bytes.

use arbitrary::{Arbitrary, Unstructured};
use tracewire::perf::Attr;

use super::model::{
    Case, DECLARATION_WORDS, Declaration, EVENT, RECORD_KINDS, Record, SIGNED, Sample, Source,
};
use crate::draw;
use crate::eventheader::draw::{byte_order, overwrites};

impl<'a> Arbitrary<'a> for Case {
    fn arbitrary(noise: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let (order, is_pipe) = (byte_order(noise), draw(noise));
        let max_frame_len = 4096 - usize::from(draw::<u8>(noise)) * 16;
        let mut sources = Vec::from_iter((0..=draw::<u8>(noise) % 3).map(|_| source(noise)));
        sources.iter_mut().for_each(|source| describe(source, noise));
        let (clock, has_32_bit_long) = draw(noise);
        let owners = (0..draw::<u8>(noise) % 4).map(|_| noise.choose_index(sources.len()));
        let owners = owners.collect::<Result<Vec<_>, _>>()?;
        let samples = owners.into_iter().map(|index| sample(index, noise)).collect();
        let cut = draw(noise);
        let record_count = if is_pipe { draw::<u8>(noise) % 3 } else { 0 };
        let records = (0..record_count).map(|_| record(noise)).collect();
        let (repeats, overwrites) = (draw(noise), overwrites(noise));
        Ok(Self {
            samples,
            sources,
            order,
            is_pipe,
            max_frame_len,
            clock,
            has_32_bit_long,
            cut,
            records,
            repeats,
            overwrites,
        })
    }
}

fn source(noise: &mut Unstructured<'_>) -> Source {
    let (parts, read_format, quirk): (u16, u8, u8) = draw(noise);
    let odd_bits = match quirk {
        250.. => 0x1000,
        230.. => Attr::IDENTIFIER,
        _ => 0,
    };
    let sample_type = (u64::from(parts) & 0x7ff | Attr::IDENTIFIER) ^ Attr::RAW ^ odd_bits;
    Source { is_tracepoint: quirk % 4 != 3, sample_type, read_format, ..Source::default() }
}

/// Gives the source its ids and, if it is a tracepoint, its format.
fn describe(source: &mut Source, noise: &mut Unstructured<'_>) {
    (source.may_share_id, source.is_user_event) = (draw::<u8>(noise) == 255, draw(noise));
    if source.is_tracepoint {
        source.has_suffix = draw(noise);
        source.fields = (0..draw::<u8>(noise) % 4).map(|_| declaration(noise)).collect();
    }
}

fn declaration(noise: &mut Unstructured<'_>) -> Declaration {
    let [words, offset, size, signed]: [u8; 4] = draw(noise);
    Declaration {
        words: (0..words % 4).map(|_| *noise.choose(DECLARATION_WORDS).unwrap()).collect(),
        is_eventheader: words >= 224,
        offset: offset % 16,
        size: size % 10,
        signed: SIGNED[usize::from(signed) % SIGNED.len()],
    }
}

fn sample(source: usize, noise: &mut Unstructured<'_>) -> Sample {
    let (number, quirk): (u64, u8) = draw(noise);
    Sample {
        source,
        number,
        has_wrong_parts: quirk >= 250,
        has_second_id: quirk % 2 == 1,
        cpu: quirk,
        callchain_len: quirk % 3,
        raw: if quirk % 4 == 3 { EVENT } else { draw(noise) },
    }
}

fn record(noise: &mut Unstructured<'_>) -> Record {
    let kind = *noise.choose(&RECORD_KINDS).unwrap();
    Record { kind, words: (0..draw::<u8>(noise) % 4).map(|_| draw(noise)).collect() }
}
