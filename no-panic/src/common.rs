//! What all formats share: errors, limits, text and sinks.

use tracewire::heapless::{Vec, VecView};
use tracewire::sink::SliceSink;
use tracewire::{Error, ErrorKind, Limits, Sink, Text};

use crate::{any, keep};

pub const CHECKS: &[fn()] = &[
    errors,
    limits,
    text,
    slice_sink,
    sink::<SliceSink<'_>>,
    sink::<Vec<u8, 64>>,
    sink::<&mut VecView<u8>>,
];

fn errors() {
    keep((any::<Error>().needed(), any::<Error>().allowed()));
    let (error, kind) = (any::<Error>(), any::<ErrorKind>());
    keep((error.kind(), error.offset(), error.detail(), kind.class(), kind.name()));
}

fn limits() {
    let limits = any::<Limits>().with_max_frame_len(any()).with_max_depth(any());
    keep((Limits::new(), limits.with_max_storage(any()).with_max_expansion(any())));
}

fn text() {
    let text = any::<Text<'_>>();
    keep((Text::new(any()), text.as_str(), text.as_bytes()));
    keep((text == any::<Text<'_>>(), text == any::<&str>()));
}

fn slice_sink() {
    keep((SliceSink::new(any()), any::<&SliceSink<'_>>().written()));
    any::<&mut SliceSink<'_>>().clear();
}

pub fn sink<S: Sink>() {
    keep(any::<&mut S>().reserve(any()));
    any::<&mut S>().put(any());
    keep(any::<&mut S>().commit());
}
