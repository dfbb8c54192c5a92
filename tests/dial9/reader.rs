//! A source that fails, and one that is always ready.

use std::error::Error;
use std::io::{self, Read};
use std::task::{Context, Waker};

use tracewire::dial9::{AsyncReader, HEADER, ReadError, Reader};

#[derive(Debug)]
struct Unplugged(std::fmt::Error);

impl std::fmt::Display for Unplugged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("unplugged")
    }
}

impl Error for Unplugged {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(&self.0)
    }
}

/// Gives its error, and then ends.
struct FailsOnce(Option<io::Error>);

impl Read for FailsOnce {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

#[test]
fn an_error_of_the_source_is_passed_on_whole_and_loses_nothing() {
    let failure = FailsOnce(Some(io::Error::other(Unplugged(std::fmt::Error))));
    let mut reader = Reader::new(HEADER[..2].chain(failure).chain(&HEADER[2..]));
    let error = reader.next_frame().unwrap_err();
    assert!(matches!(error, ReadError::Io(_)) && error.to_string() == "unplugged");
    assert!(error.source().is_some_and(|cause| cause.is::<std::fmt::Error>()));
    assert_eq!(reader.next_frame().unwrap().unwrap().bytes(), HEADER);
}

#[test]
fn an_async_reader_yields_after_every_32_kib_though_no_event_comes() {
    let headers = HEADER.repeat((256 << 10) / HEADER.len());
    let mut reader = AsyncReader::new(&headers[..]);
    let (mut next, mut polls) = (std::pin::pin!(reader.next_event()), 1);
    while next.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending() {
        polls += 1;
    }
    assert_eq!(polls, 256 / 32);
}
