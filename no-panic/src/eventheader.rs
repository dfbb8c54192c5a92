//! `tracewire::eventheader`.

use tracewire::eventheader::*;
use tracewire::sink::SliceSink;

use crate::{any, drain, keep};

pub const CHECKS: &[fn()] = &[decoder, events, names, fields, values, encoder];

fn decoder() {
    let (decoder, record) = (any::<&mut Decoder<'_>>, any::<Record<'_>>());
    keep(Decoder::new(any()).with_limits(any()).resume(any()).offset());
    keep(decoder().next_event());
    keep(decoder().next_record());
    let stream = any::<&mut StreamDecoder<'_>>;
    keep(StreamDecoder::new(any()).with_limits(any()));
    keep(stream().next_event(any()));
    keep(stream().next_record(any()));
    keep((stream().finish(), stream().offset(), stream().unfinished()));
    keep((record.offset(), record.size(), record.tracepoint_bytes(), record.event_bytes()));
    keep(record.event());
}

fn events() {
    let event = any::<Event<'_>>();
    keep(Event::parse(any(), any(), any()));
    keep((event.tracepoint(), event.header(), event.name(), event.payload()));
    keep((event.activity_id(), event.related_activity_id()));
    keep((event.fields(), event.items(), event.check()));
    keep(any::<&mut Items<'_>>().next_item());
    keep(any::<&mut Fields<'_>>().next_field());
}

fn names() {
    let (tracepoint, name) = (any::<TracepointName<'_>>(), any::<Name<'_>>());
    keep(TracepointName::new(any(), any(), any()).with_options(any()));
    keep(TracepointName::parse(any()));
    keep((tracepoint.provider(), tracepoint.level(), tracepoint.keyword()));
    keep((tracepoint.options(), tracepoint.group()));
    keep((Name::new(any()), name.full(), name.base(), any::<Attribute<'_>>().key()));
    drain(name.attributes());
    drain(any::<Attribute<'_>>().value());
}

fn fields() {
    let field = any::<Field<'_>>();
    keep(Field::new(any(), any()).with_format(any()).with_tag(any()).with_arity(any()));
    keep(Field::structure(any(), any()));
    keep((field.name(), field.encoding().code(), field.format().code()));
    keep((field.members(), field.tag(), field.arity()));
    keep((Encoding::from_code(any()), Format::from_code(any())));
}

fn values() {
    let (datum, text) = (Datum::new(any(), any(), any()), any::<Str<'_>>());
    keep((datum.bytes(), datum.value(), text.as_bytes(), text.as_str()));
    keep((text == any::<Str<'_>>(), text == any::<&str>()));
    drain(text.chars());
}

fn encoder() {
    let encoder = any::<&mut Encoder<SliceSink<'_>>>;
    let draft = Draft::new(any(), any(), any());
    keep(draft.with_name(any()).with_header(any()).with_activity(any(), any()));
    keep(Encoder::new(any::<SliceSink<'_>>()).with_limits(any()).into_sink());
    keep(encoder().write_record(any(), any()));
    keep(encoder().write_event(any(), any()));
    keep(encoder().sink_mut());
}
