//! The files `data.N` of `perf record --threads`, which hold the records that `data` describes.

use std::io;
use std::path::{Path, PathBuf};

use tracewire::perf::{Parser, Step};

use super::records::Records;
use super::unpack::Unpacker;
use crate::input::{Cap, Input, Source};
use crate::model::{Error, Status};

/// Reads the parts that lie beside `header`. One that is cut short does not keep the others from being read.
pub(super) fn read(
    header: &Path,
    cap: &Cap,
    parser: &mut Parser<'_>,
    records: &mut Records<'_, '_>,
) -> Result<(), Error> {
    let parts = list(header).map_err(Error::Read)?;
    let Some(&(last, _)) = parts.last() else {
        let message =
            "this is the header of `perf record --threads`, and its files data.N are not beside it";
        return Err(Error::input(Status::Malformed, "perf_directory", message));
    };
    if let missing @ 1.. = (u64::from(last) + 1).saturating_sub(parts.len() as u64) {
        records.run.gap(format_args!("{missing} of the files data.N are missing"))?;
    }
    let mut outcome = Ok(());
    for (number, path) in parts {
        let mut input = Input::new(Source::open(path)?, cap.max_len());
        if let Err(error) = read_part(&mut input, parser, records) {
            let error = error
                .adding(format_args!("this is in data.{number}, near its byte {}", input.offset()));
            if !error.is_truncation() {
                return Err(error);
            }
            outcome = outcome.and(Err(error));
        }
    }
    outcome
}

fn list(header: &Path) -> io::Result<Vec<(u32, PathBuf)>> {
    let mut parts = Vec::new();
    for entry in header.with_file_name(".").read_dir()? {
        let path = entry?.path();
        let number =
            path.file_name().and_then(|name| name.to_str()?.strip_prefix("data.")?.parse().ok());
        parts.extend(number.filter(|_| path.is_file()).map(|number| (number, path)));
    }
    parts.sort();
    Ok(parts)
}

/// The parser is never told that a part has ended, as it would read no other after one that is cut.
fn read_part(
    input: &mut Input<'_>,
    parser: &mut Parser<'_>,
    records: &mut Records<'_, '_>,
) -> Result<(), Error> {
    let (mut unpacker, mut wanted) =
        (Unpacker::new(records.run.options.budget(), input.cap.clone()), 0);
    loop {
        let mut window = input.peek(wanted);
        let len = window.len();
        if len < wanted {
            input.consume(len);
            input.fill()?;
            if len == 0 && !unpacker.is_in_record() {
                return Ok(());
            }
            return Err(Error::input(
                Status::Truncated,
                "truncated",
                "a file ends inside a record",
            ));
        }
        wanted = 0;
        match parser.step_part(&mut window, false)? {
            Step::Need(more) => wanted = more,
            Step::Compressed(piece) => unpacker.feed(piece, parser, records)?,
            step => records.take(parser, step)?,
        }
        let used = len - window.len();
        input.consume(used);
    }
}
