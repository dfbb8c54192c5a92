//! `tracewire::perf`.

use tracewire::perf::*;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[decoder, parser, samples, encoder];

fn decoder() {
    keep(has_magic(any()));
    keep(Decoder::new(any(), Storage::new(any(), any())).with_limits(any()).parser());
    keep(any::<&mut Decoder<'_, '_>>().next_sample());
    let stream = any::<&mut StreamDecoder<'_>>;
    keep(StreamDecoder::new(any(), any()).with_limits(any()).parser());
    keep((stream().next_sample(any()), stream().finish()));
}

fn parser() {
    let parser = any::<&mut Parser<'_>>;
    keep(Parser::new(any()).with_limits(any()).with_dialect(any()).with_thread_files());
    keep(parser().step(any(), any()));
    keep(parser().step_unpacked(any(), any()));
    keep(parser().step_thread_file(any(), any()));
    keep(parser().sample(any()));
    keep(parser().sideband(any()));
    keep((parser().is_directory(), parser().has_flags(any()), parser().stat_records()));
    drain(any::<BuildIds<'_>>());
    keep((parser().offset(), parser().record_offset(), parser().seeks(), parser().usage()));
    keep((parser().clock(), parser().lost_samples(), parser().aux_bytes()));
}

fn samples() {
    let record = any::<SampleRecord<'_>>();
    keep((record.body(), record.with_body(any()), any::<Sample<'_>>().attr_index()));
    let (sample, tracepoint) = (any::<Sample<'_>>(), any::<Tracepoint<'_>>());
    keep((sample.offset(), sample.size(), sample.attr(), sample.parts()));
    keep((sample.name(), sample.wall_ns(), sample.tracepoint()));
    keep((tracepoint.system(), tracepoint.name(), tracepoint.event(), tracepoint.items()));
    keep(any::<&mut Items<'_>>().next_item());
    keep((any::<Clock>().to_wall_ns(any()), any::<Words<'_>>().is_empty()));
    keep(any::<Parts<'_>>() == any());
    keep((sample.period(), sample.cpu_mode(), sample.of_counter(any(), any())));
    drain(sample.counters());
    keep(any::<Words<'_>>().deferred_cookie());
    drain(any::<Words<'_>>().frames());
    drain(any::<Words<'_>>().iter());
}

fn encoder() {
    let encoder = any::<&mut Encoder<SliceSink<'_>>>;
    keep(Source::new(any(), Attr::new(any(), any(), any()), any()).with_format(any(), any()));
    keep(Recording::new(any()).with_byte_order(any()).with_clock(any()).with_32_bit_long());
    keep(Encoder::new(any::<SliceSink<'_>>()).with_limits(any()).into_sink());
    keep(encoder().write_pipe_header(any()));
    keep(encoder().write_sample(any(), any()));
    keep(encoder().write_file(any(), any()));
    keep(encoder().sink_mut());
}
