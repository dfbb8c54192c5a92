//! `tracewire::cells`.

use tracewire::cells::*;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[decoder, encoder, query_decoder, query_encoder];

fn decoder() {
    keep(Layout::new(any(), any()));
    keep(Decoder::new(any()).with_layout(any()).with_limits(any()).resume(any()));
    let decoder = any::<&mut Decoder<'_>>;
    keep((decoder().next_chunk(), decoder().offset()));
    let stream = any::<&mut StreamDecoder<'_>>;
    keep(StreamDecoder::new(any()).with_layout(any()).with_limits(any()));
    keep(stream().next_chunk(any()));
    keep((stream().finish(), stream().offset(), stream().unfinished()));
    keep(any::<&Chunk<'_>>().len());
    drain(any::<Chunk<'_>>());
}

fn encoder() {
    keep(Encoder::new(any::<SliceSink<'_>>()).with_layout(any()).with_limits(any()).into_sink());
    let encoder = any::<&mut Encoder<SliceSink<'_>>>;
    keep((encoder().write_cells(any()), encoder().sink_mut()));
}

fn query_decoder() {
    keep(query::Decoder::new(any()).with_limits(any()).resume(any()));
    let decoder = any::<&mut query::Decoder<'_>>;
    keep((decoder().next_item(), decoder().offset()));
    let stream = any::<&mut query::StreamDecoder<'_>>;
    keep(query::StreamDecoder::new(any()).with_limits(any()));
    keep(stream().next_item(any()));
    keep((stream().finish(), stream().offset(), stream().unfinished()));
    let batch = any::<&query::Batch<'_>>;
    keep((batch().rows(), batch().columns(), batch().is_last(), batch().cells()));
    drain(any::<query::Cells<'_>>());
}

fn query_encoder() {
    keep(query::Encoder::new(any::<SliceSink<'_>>()).with_limits(any()).into_sink());
    let encoder = any::<&mut query::Encoder<SliceSink<'_>>>;
    keep(encoder().write_column(any::<&[u8]>()));
    keep(encoder().write_batch(any()));
    keep(encoder().write_last_batch(any()));
    keep((encoder().write_note(any()), encoder().sink_mut()));
}
