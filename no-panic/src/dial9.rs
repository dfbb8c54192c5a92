//! `tracewire::dial9`.

use tracewire::dial9::*;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[
    storage,
    slice_decoder,
    stream_decoder,
    recovering_decoder,
    frames,
    schemas,
    events,
    values,
    containers,
    encoder,
    frame_encoder,
];

fn storage() {
    keep(Storage::new(any(), any(), any(), any(), any()).without_pools());
    keep(Storage::from(any::<&mut FixedStorage<8, 8, 8, 64, 64>>()));
}

fn slice_decoder() {
    let decoder = any::<&mut Decoder<'_>>;
    keep(Decoder::new(any(), any::<Storage<'_>>()).with_limits(any()));
    keep(decoder().next_event());
    keep(decoder().next_frame());
    keep(decoder().grow_storage(any::<Storage<'_>>()));
    keep((decoder().offset(), decoder().usage()));
    decoder().set_limits(any());
}

fn stream_decoder() {
    keep(any::<&mut StreamDecoder<'_>>().next_quick_event(any()));
    keep(any::<&StreamDecoder<'_>>().unfinished());
    any::<&mut StreamDecoder<'_>>().restart(any());
    let decoder = any::<&mut StreamDecoder<'_>>;
    keep(StreamDecoder::new(any(), any::<Storage<'_>>()).with_limits(any()));
    keep(decoder().next_event(any()));
    keep(decoder().next_frame(any()));
    keep(decoder().grow_storage(any::<Storage<'_>>()));
    keep(decoder().grow_buffer(any()));
    keep((decoder().finish(), decoder().offset(), decoder().usage()));
    decoder().set_limits(any());
}

fn recovering_decoder() {
    let decoder = any::<&mut RecoveringDecoder<'_>>;
    keep(RecoveringDecoder::new(any()));
    keep(decoder().next_frame(any()));
    keep(decoder().finish());
    keep((decoder().offset(), decoder().usage(), any::<Gap>().range(), any::<Gap>().cause()));
    decoder().set_limits(any());
}

fn frames() {
    let frame = any::<Frame<'_>>();
    keep((frame.kind(), frame.bytes(), frame.offset(), any::<Annotations<'_>>().type_id()));
    drain(any::<StringPool<'_>>().iter());
    drain(any::<StackPool<'_>>().iter());
    drain(any::<Annotations<'_>>().iter());
}

fn schemas() {
    let (schema, field) = (any::<Schema<'_>>(), any::<Field<'_>>());
    keep((schema.type_id(), schema.name(), schema.has_timestamp()));
    keep((schema.field(any()), schema.position(any())));
    drain(schema.fields());
    keep((field.name(), field.field_type().code(), field.is_optional()));
    keep((field.annotation(any()), field.unit(), field.kind(), FieldType::from_code(any())));
    drain(field.annotations());
}

fn events() {
    keep(any::<Event<'_>>().pooled_len());
    let event = any::<Event<'_>>();
    keep((event.schema(), event.name(), event.timestamp_ns(), event.offset()));
    keep((event.value(any()), event.get(any())));
    drain(event.values());
    drain(event.fields());
}

fn values() {
    let value = any::<Value<'_>>();
    keep((value.as_u64(), value.as_i64(), value.as_f64(), value.as_bool()));
    keep((value.as_text(), value.as_str(), value.as_stack(), value == any()));
    drain(value.walk());
}

fn containers() {
    let (stack, strings) = (any::<Stack<'_>>(), any::<StringMap<'_>>());
    let (list, map) = (any::<List<'_>>(), any::<Map<'_>>());
    keep((stack.len(), stack.is_empty(), stack.get(any()), stack.as_bytes()));
    keep((strings.len(), strings.is_empty(), strings.split_first()));
    keep((list.len(), list.is_empty(), list.split_first()));
    keep((map.len(), map.is_empty(), map.split_first()));
    drain(stack.iter());
    drain(stack.iter().rev());
    drain(strings.iter());
    drain(list.iter());
    drain(map.iter());
}

fn encoder() {
    let encoder = any::<&mut Encoder<'_, SliceSink<'_>>>;
    keep(SchemaDef::new(any(), any()).without_timestamp());
    keep(FieldDef::new(any(), any()).optional().annotated(any()));
    keep(Encoder::new(any::<SliceSink<'_>>(), any::<Storage<'_>>()).with_limits(any()));
    keep(Encoder::appending(any(), any::<SliceSink<'_>>(), any::<Storage<'_>>()));
    keep(encoder().start_batch());
    keep(encoder().write_event(any(), any(), any()));
    keep(encoder().intern_string(any()));
    keep(encoder().intern_stack(any()));
    keep((encoder().offset(), encoder().usage(), encoder().sink(), encoder().sink_mut()));
    keep(any::<Encoder<'_, SliceSink<'_>>>().into_sink());
}

fn frame_encoder() {
    let encoder = any::<&mut FrameEncoder<SliceSink<'_>>>;
    keep(FrameEncoder::new(any::<SliceSink<'_>>()).with_limits(any()));
    keep(encoder().write_header());
    keep(encoder().write_schema(any(), any()));
    keep(encoder().write_event(any(), any(), any(), any()));
    keep(encoder().write_string_pool(any()));
    keep(encoder().write_stack_pool(any()));
    keep(encoder().write_annotations(any(), any()));
    keep(encoder().write_timestamp_reset(any()));
    keep(encoder().copy_schema(any()));
    keep(encoder().copy_stack(any(), any()));
    keep(encoder().copy_event(any()));
    keep((encoder().offset(), encoder().sink(), encoder().sink_mut()));
    keep(any::<FrameEncoder<SliceSink<'_>>>().into_sink());
}
