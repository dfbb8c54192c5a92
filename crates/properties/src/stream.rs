//! Holds the stream decoder of a format to its slice decoder.

use tracewire::{Error, ErrorKind, Resource};

/// The items before any error, and how the decoder ends.
pub(crate) type Outcome = (Vec<String>, Result<(), Error>);

/// Calls `next` until it gives nothing or fails.
pub(crate) fn drain(mut next: impl FnMut() -> Result<Option<String>, Error>) -> Outcome {
    let mut items = Vec::new();
    loop {
        match next() {
            Ok(Some(item)) => items.push(item),
            end => return (items, end.map(drop)),
        }
    }
}

/// The [`Outcome`] of feeding `$chunks` to a stream decoder's method `$next`.
macro_rules! feed {
    ($decoder:expr, $next:ident, $chunks:expr, $describe:expr) => {{
        let (mut decoder, mut items, mut failure) = ($decoder, Vec::new(), Ok(()));
        for mut chunk in $chunks {
            let (more, end) =
                $crate::stream::drain(|| Ok(decoder.$next(&mut chunk)?.map($describe)));
            assert!(end.is_err() || chunk.is_empty());
            assert!(failure.is_ok() || (more.is_empty() && end == failure), "a fault stays");
            items.extend(more);
            failure = end;
        }
        assert!(failure.is_ok() || decoder.finish() == failure);
        (items, decoder.finish())
    }};
}

pub(crate) use feed;

/// Checks that `stream` gives what is `expected` of `input`, however that is split. It is given a
/// buffer, or none for one on the heap. A buffer that is too short may end it early.
pub(crate) fn check(
    input: &[u8],
    expected: &Outcome,
    stream: impl Fn(Option<&mut [u8]>, std::slice::Chunks<'_, u8>) -> Outcome,
) {
    // The input's own length is as good a choice as any.
    let (whole, piece) = (input.len().max(1), 1 + input.len() % 23);
    for len in [piece, whole] {
        assert_eq!(stream(None, input.chunks(len)), *expected);
    }
    let mut buffer = vec![0; 1 + input.len() % 199];
    let fixed = stream(Some(&mut buffer), input.chunks(piece));
    assert_eq!(stream(Some(&mut buffer), input.chunks(whole)), fixed);
    let is_full =
        fixed.1.is_err_and(|error| error.kind() == ErrorKind::StorageFull(Resource::Buffer));
    assert!(if is_full { expected.0.starts_with(&fixed.0) } else { fixed == *expected });
}

/// [`check`] for a `$stream` decoder with no storage, against the `$slice` decoder of `$input`. Both
/// are set up by the same `$options`.
macro_rules! check_against {
    ($input:expr, $slice:ty, $stream:ty, $next:ident $(, $option:ident($value:expr))*) => {{
        let mut slice = <$slice>::new($input)$(.$option($value))*;
        let expected = $crate::stream::drain(|| Ok(slice.$next()?.map(|item| format!("{item:?}"))));
        $crate::stream::check($input, &expected, |buffer, chunks| {
            let decoder = buffer.map_or_else(<$stream>::heap, <$stream>::new)$(.$option($value))*;
            $crate::stream::feed!(decoder, $next, chunks, |item| format!("{item:?}"))
        });
    }};
}

pub(crate) use check_against;
