use std::future::poll_fn;
use std::pin::pin;
use std::task::{Context, Poll, Waker};

use embedded_io::ErrorKind::TimedOut;
use tracewire::dial9::{
    AsyncEmbeddedReader, EmbeddedReader, FrameEncoder, FrameKind, HEADER, ReadError, Recovered,
    StreamDecoder,
};
use tracewire::sink::{AsyncEmbeddedSink, EmbeddedSink};
use tracewire::{ErrorKind, Resource};

use crate::{Ample, events};

const PLAIN: &[u8] = include_bytes!("../data/dial9/plain.bin");

/// Moves three bytes at a time and fails every fifth call. Awaited, it also stalls every other time.
#[derive(Default)]
struct Port {
    incoming: &'static [u8],
    sent: Vec<u8>,
    calls: usize,
    stalled: bool,
}

impl Port {
    fn next_len(&mut self, wanted: usize) -> Result<usize, embedded_io::ErrorKind> {
        self.calls += 1;
        if self.calls.is_multiple_of(5) { Err(TimedOut) } else { Ok(wanted.min(3)) }
    }

    async fn stall(&mut self) {
        self.stalled = !self.stalled;
        poll_fn(|_| if self.stalled { Poll::Pending } else { Poll::Ready(()) }).await;
    }
}

impl embedded_io::ErrorType for Port {
    type Error = embedded_io::ErrorKind;
}

impl embedded_io::Read for Port {
    fn read(&mut self, chunk: &mut [u8]) -> Result<usize, Self::Error> {
        let len = self.next_len(chunk.len().min(self.incoming.len()))?;
        chunk[..len].copy_from_slice(self.incoming.split_off(..len).unwrap());
        Ok(len)
    }
}

impl embedded_io::Write for Port {
    fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        let len = self.next_len(bytes.len())?;
        self.sent.extend(&bytes[..len]);
        Ok(len)
    }

    fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

impl embedded_io_async::Read for Port {
    async fn read(&mut self, chunk: &mut [u8]) -> Result<usize, Self::Error> {
        self.stall().await;
        embedded_io::Read::read(self, chunk)
    }
}

impl embedded_io_async::Write for Port {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Self::Error> {
        self.stall().await;
        embedded_io::Write::write(self, bytes)
    }

    async fn flush(&mut self) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// Polls once, and cancels the future if it has to wait.
fn now_or_never<F: Future>(future: F) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

type Next = Result<Option<String>, ReadError<embedded_io::ErrorKind>>;

/// Calls `next` until the trace ends, whatever the port does.
fn persist(mut next: impl FnMut() -> Poll<Next>) -> (Vec<String>, Option<ErrorKind>) {
    let mut events = Vec::new();
    loop {
        match next() {
            Poll::Ready(Ok(Some(event))) => events.push(event),
            Poll::Ready(Ok(None)) => return (events, None),
            Poll::Ready(Err(ReadError::Decode(error))) => return (events, Some(error.kind())),
            Poll::Ready(Err(ReadError::Io(_))) | Poll::Pending => {}
        }
    }
}

#[test]
fn readers_lose_nothing_to_errors_or_cancellation() {
    let all = events(PLAIN);
    let no_room = ErrorKind::StorageFull(Resource::Buffer);
    for (incoming, chunk_len, count, end) in [
        (PLAIN, 8, all.len(), None),
        (&PLAIN[..PLAIN.len() - 1], 2, all.len() - 1, Some(ErrorKind::Truncated)),
        (PLAIN, 0, 0, Some(no_room)),
    ] {
        let expected = (all[..count].to_vec(), end);
        let (mut chunk, mut buffer, mut storage) = (vec![0; chunk_len], [0; 512], Ample::new());
        let port = || Port { incoming, ..Port::default() };

        let decoder = StreamDecoder::new(&mut buffer, &mut storage);
        let mut reader = EmbeddedReader::new(port(), &mut chunk, decoder);
        let mut next = || Ok(reader.next_event()?.map(|event| event.to_string()));
        assert!(persist(|| Poll::Ready(next())) == expected);

        let decoder = StreamDecoder::new(&mut buffer, &mut storage);
        let mut reader = AsyncEmbeddedReader::new(port(), &mut chunk, decoder);
        let mut next = async || Ok(reader.next_event().await?.map(|event| event.to_string()));
        assert!(persist(|| now_or_never(next())) == expected);
    }
}

#[test]
fn recovering_readers_join_a_stream_late() {
    // The end of one trace, and then a whole one that lacks its last byte.
    let incoming =
        [&PLAIN[PLAIN.len() - 100..], &PLAIN[..PLAIN.len() - 1]].concat().leak() as &[u8];
    let mut expected = events(PLAIN);
    expected.insert(0, "bad_magic".to_owned());
    *expected.last_mut().unwrap() = "truncated".to_owned();

    let describe = |found: Recovered<'_>| match found {
        Recovered::Gap(gap) => gap.cause().kind().name().to_owned(),
        Recovered::Frame(frame) => match frame.kind() {
            FrameKind::Event(event) => event.to_string(),
            _ => String::new(),
        },
    };
    let check = |(mut found, end): (Vec<String>, Option<ErrorKind>)| {
        found.retain(|text| !text.is_empty());
        assert!(found == expected && end.is_none());
    };
    let (mut chunk, mut buffer, mut storage) = ([0; 8], [0; 512], Ample::new());
    let port = || Port { incoming, ..Port::default() };

    let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    let mut reader = EmbeddedReader::new(port(), &mut chunk, decoder).recovering();
    check(persist(|| Poll::Ready(reader.next_frame().map(|found| found.map(describe)))));

    let decoder = StreamDecoder::new(&mut buffer, &mut storage);
    let mut reader = AsyncEmbeddedReader::new(port(), &mut chunk, decoder).recovering();
    let mut next = async || Ok(reader.next_frame().await?.map(describe));
    check(persist(|| now_or_never(next())));
}

#[test]
fn a_failed_write_stops_the_sink_until_its_error_is_taken() {
    let mut encoder = FrameEncoder::new(EmbeddedSink::new(Port::default()));
    let mut write = || encoder.write_header().map_err(|error| error.kind());
    let failed = Err(ErrorKind::SinkFailed);
    assert_eq!([write(), write(), write(), write()], [Ok(()), Ok(()), failed, failed]);
    assert_eq!(encoder.sink_mut().take_error(), Some(TimedOut));
    encoder.write_header().unwrap();
    assert_eq!(encoder.into_sink().into_inner().sent, HEADER.repeat(3));
}

#[test]
fn an_async_sink_loses_nothing_to_errors_or_cancellation() {
    let mut queue = [0; 13];
    let mut encoder = FrameEncoder::new(AsyncEmbeddedSink::new(Port::default(), &mut queue));
    for _ in 0..20 {
        while let Err(error) = encoder.write_header() {
            assert_eq!(error.kind(), ErrorKind::SinkFull);
            let _ = now_or_never(encoder.sink_mut().flush());
        }
    }
    while now_or_never(encoder.sink_mut().flush()) != Poll::Ready(Ok(())) {}
    assert_eq!(encoder.into_sink().into_inner().sent, HEADER.repeat(20));
}
