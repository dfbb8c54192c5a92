//! `tracewire::pprof` and `tracewire::protobuf`.

use tracewire::pprof::*;
use tracewire::protobuf;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[wire_decoder, wire_encoder, decoder, profile, records, encoder];

fn wire_decoder() {
    let decoder = any::<&mut protobuf::Decoder<'_>>;
    keep(protobuf::Decoder::new(any()).with_limits(any()).resume(any()));
    keep((decoder().next_field(), decoder().offset()));
    let stream = any::<&mut protobuf::StreamDecoder<'_>>;
    keep(protobuf::StreamDecoder::new(any()).with_limits(any()));
    keep(stream().next_field(any()));
    keep((stream().finish(), stream().offset(), stream().unfinished()));
    let field = any::<&protobuf::Field<'_>>;
    keep((field().number(), field().value(), field().offset()));
    keep((field().uint64(), field().int64(), field().bool(), field().double()));
    keep((field().bytes(), field().message(), field().varints()));
    drain(any::<protobuf::Varints<'_>>());
}

fn wire_encoder() {
    let mut encoder = protobuf::Encoder::new(any::<SliceSink<'_>>()).with_limits(any());
    keep(encoder.write_fields(|fields| {
        fields.uint64(any(), any());
        fields.int64(any(), any());
        fields.bool(any(), any());
        fields.fixed64(any(), any());
        fields.fixed32(any(), any());
        fields.double(any(), any());
        fields.message(any(), |inner| inner.bytes(any(), any::<&[u8]>()));
        fields.uint64s(any(), any::<&[u64]>().iter().copied());
        fields.int64s(any(), any::<&[i64]>().iter().copied());
    }));
    keep(encoder.sink_mut());
    keep(encoder.into_sink());
}

fn decoder() {
    keep(slots_needed(any()));
    keep(Decoder::new(any(), any()));
    keep(Decoder::new_with_limits(any(), any(), any()));
    let decoder = any::<&mut Decoder<'_>>;
    keep((decoder().next_sample(), decoder().profile(), decoder().offset()));
    let sample = any::<&Sample<'_>>;
    keep(sample().offset());
    drain(sample().locations());
    drain(sample().values());
    drain(sample().labels());
}

fn profile() {
    let profile = any::<&Profile<'_>>;
    keep((profile().header(), profile().string(any()), profile().mapping(any())));
    keep((profile().location(any()), profile().function(any())));
    drain(profile().strings());
    drain(profile().sample_types());
    drain(profile().comments());
    drain(profile().mappings());
    drain(profile().locations());
    drain(profile().functions());
    drain(profile().frames(any()));
    drain(any::<Lines<'_>>());
}

fn records() {
    keep((ValueType::new(any(), any()), Location::new(any()), Function::new(any())));
    keep((Line::new(any(), any()), Label::text(any(), any()), Label::number(any(), any(), any())));
}

fn encoder() {
    let encoder = any::<&mut Encoder<SliceSink<'_>>>;
    keep(Encoder::new(any::<SliceSink<'_>>()).with_limits(any()).into_sink());
    keep(encoder().write_string(any::<&[u8]>()));
    keep(encoder().write_header(any()));
    keep(encoder().write_comment(any()));
    keep(encoder().write_sample_type(any()));
    keep(encoder().write_mapping(any()));
    keep(encoder().write_function(any()));
    keep(encoder().write_location(any(), any()));
    keep(encoder().write_sample(any(), any(), any()));
    keep(encoder().sink_mut());
}
