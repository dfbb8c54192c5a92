//! The queue, and the readers and sinks for ports.
//!
//! The `async fn`s stay out: every such future panics if it is polled after it has finished.

use tracewire::dial9::{EmbeddedReader, RecoveringDecoder};
use tracewire::sink::{AsyncEmbeddedSink, EmbeddedSink, QueueSink};

use crate::common::sink;
use crate::{any, keep};

pub const CHECKS: &[fn()] = &[
    queue,
    reader,
    sink::<QueueSink<'_>>,
    sink::<EmbeddedSink<Port>>,
    sink::<AsyncEmbeddedSink<'_, Port>>,
];

/// It may claim any length, even an impossible one.
pub struct Port;

impl embedded_io::ErrorType for Port {
    type Error = embedded_io::ErrorKind;
}

impl embedded_io::Read for Port {
    fn read(&mut self, chunk: &mut [u8]) -> Result<usize, Self::Error> {
        keep(chunk);
        any()
    }
}

impl embedded_io::Write for Port {
    fn write(&mut self, _: &[u8]) -> Result<usize, Self::Error> {
        any()
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        any()
    }
}

fn queue() {
    let queue = any::<&mut QueueSink<'_>>;
    keep((QueueSink::new(any()), queue().len(), queue().is_empty(), queue().capacity()));
    keep((queue().pending(), queue().pop()));
    queue().consume(any());
}

fn reader() {
    let reader = any::<&mut EmbeddedReader<'_, Port>>;
    keep(EmbeddedReader::new(Port, any(), any()));
    keep(reader().next_event());
    keep(reader().next_frame());
    keep(any::<EmbeddedReader<'_, Port>>().recovering());
    keep(any::<&mut EmbeddedReader<'_, Port, RecoveringDecoder<'_>>>().next_frame());
}
