use std::io::{self, Read};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

use arbitrary::Arbitrary;
use tokio::io::{AsyncRead, ReadBuf};
use tracewire::dial9::generate::ModelEvent;
use tracewire::dial9::{AsyncReader, ReadError, Reader, Storage, StreamDecoder};
use tracewire::{ErrorKind, Limits, Resource};

use super::input::{Input, Splits, draw_limits};
use super::outcome::Outcome;
use super::strategy;

/// What [`chunking`] is given.
#[derive(Arbitrary, Debug, proptest_derive::Arbitrary)]
pub struct Case {
    splits: Splits,
    #[proptest(strategy = "0..512u16")]
    buffer_len: u16,
    #[arbitrary(with = draw_limits)]
    #[proptest(strategy = "strategy::limits()")]
    limits: Limits,
    input: Input,
}

/// Any split and any buffer size agree with the slice decoder, down to the error's detail. A buffer
/// that is too small acts as a limit on frames, under its own name.
pub fn chunking(Case { splits, buffer_len, limits, input }: Case) {
    let input = input.bytes();
    let expected = Outcome::of(&input, limits);

    let mut decoder = StreamDecoder::heap(Storage::heap()).with_limits(limits);
    assert_eq!(feed(&mut decoder, splits, &input), expected);
    assert_eq!(
        decoder.offset(),
        expected.frames.iter().map(|(_, bytes)| bytes.len() as u64).sum::<u64>()
    );

    let mut buffer = vec![0; usize::from(buffer_len % 512)];
    let tighter =
        Outcome::of(&input, limits.with_max_frame_len(buffer.len().min(limits.max_frame_len())));
    let found = feed(
        &mut StreamDecoder::new(&mut buffer, Storage::heap()).with_limits(limits),
        splits,
        &input,
    );
    assert_eq!((&found.frames, &found.events), (&tighter.frames, &tighter.events));
    match found.verdict(0) {
        Some((ErrorKind::StorageFull(Resource::Buffer), at)) => {
            assert_eq!(tighter.verdict(0), Some((ErrorKind::FrameTooLarge, at)))
        }
        _ => assert_eq!(found.error, expected.error),
    }

    assert_eq!(events_only(splits, &input, limits), expected.events);
    read(splits, &input, limits, &expected);
}

fn feed(decoder: &mut StreamDecoder<'_>, splits: Splits, input: &[u8]) -> Outcome {
    let mut outcome = Outcome::default();
    for mut chunk in splits.chunks(input) {
        let before = outcome.error;
        while outcome.take(decoder.next_frame(&mut chunk)) {}
        assert!(
            chunk.is_empty() || outcome.error.is_some(),
            "more is asked for before the chunk is used up"
        );
        assert!(before.is_none() || before == outcome.error, "an error is forgotten");
    }
    Outcome { error: decoder.finish().err(), ..outcome }
}

fn events_only(splits: Splits, input: &[u8], limits: Limits) -> Vec<ModelEvent> {
    let (mut decoder, mut events) =
        (StreamDecoder::heap(Storage::heap()).with_limits(limits), Vec::new());
    for mut chunk in splits.chunks(input) {
        while let Ok(Some(event)) = decoder.next_event(&mut chunk) {
            events.push(event.into());
        }
    }
    events
}

/// Gives a chunk for each read, and fails in passing for an empty one.
struct Flaky<'a> {
    chunks: std::vec::IntoIter<&'a [u8]>,
}

impl Read for Flaky<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.chunks.next() {
            Some([]) if self.chunks.len().is_multiple_of(2) => {
                Err(io::ErrorKind::Interrupted.into())
            }
            Some([]) => Err(io::ErrorKind::WouldBlock.into()),
            chunk => chunk.unwrap_or_default().read(buffer),
        }
    }
}

impl AsyncRead for Flaky<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        match self.chunks.next() {
            Some([]) => Poll::Pending,
            chunk => Poll::Ready(Ok(())).map_ok(|()| buffer.put_slice(chunk.unwrap_or_default())),
        }
    }
}

/// Polls once, and cancels a future that is not ready.
fn now_or_never<T>(future: impl Future<Output = T>) -> Option<T> {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(answer) => Some(answer),
        Poll::Pending => None,
    }
}

fn read(splits: Splits, input: &[u8], limits: Limits, expected: &Outcome) {
    let source = || Flaky { chunks: Vec::from_iter(splits.chunks(input)).into_iter() };
    let (mut reader, mut outcome) = (Reader::new(source()).with_limits(limits), Outcome::default());
    while unless_would_block(reader.next_frame()).is_none_or(|answer| outcome.take(answer)) {}
    assert_eq!(&outcome, expected);

    let (mut reader, mut outcome) =
        (AsyncReader::new(source()).with_limits(limits), Outcome::default());
    while now_or_never(reader.next_frame())
        .and_then(unless_would_block)
        .is_none_or(|answer| outcome.take(answer))
    {}
    assert_eq!(&outcome, expected);

    let (mut reader, mut events) = (Reader::new(source()), Vec::new());
    reader.decoder_mut().set_limits(limits);
    loop {
        match unless_would_block(reader.next_event()) {
            Some(Ok(Some(event))) => events.push(ModelEvent::from(event)),
            Some(end) => {
                break assert_eq!((&events, end.err()), (&expected.events, expected.error));
            }
            None => {}
        }
    }
    assert_eq!(reader.decoder().finish().err(), expected.error);
    assert!(expected.error.is_some() || reader.into_inner().chunks.next().is_none());
}

/// The decoder's answer, or `None` to ask again.
fn unless_would_block<T>(
    answer: Result<T, ReadError<io::Error>>,
) -> Option<Result<T, tracewire::Error>> {
    let message = answer.as_ref().err().map(ReadError::to_string);
    match answer {
        Ok(item) => Some(Ok(item)),
        Err(ReadError::Decode(error)) => {
            assert_eq!(message, Some(error.to_string()));
            Some(Err(error))
        }
        Err(ReadError::Io(error)) => {
            assert_eq!(
                (error.kind(), message),
                (io::ErrorKind::WouldBlock, Some(error.to_string()))
            );
            None
        }
    }
}
