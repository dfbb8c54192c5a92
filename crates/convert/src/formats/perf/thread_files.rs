//! The files `data.N` of `perf record --threads`, which hold the records that `data` describes.

use std::io;
use std::path::{Path, PathBuf};

use tracewire::ErrorKind;
use tracewire::perf::{Parser, Step};

use super::records::Records;
use super::unpack::Decompressor;
use crate::input::{Cap, Input, Source};
use crate::model::{Error, Status};

/// Reads the files that lie beside `header`. One that is cut short does not keep the others from being read.
pub(super) fn read(
    header: &Path,
    cap: &Cap,
    parser: &mut Parser<'_>,
    records: &mut Records<'_, '_>,
) -> Result<(), Error> {
    let files = list(header).map_err(Error::Read)?;
    let Some(&(last, _)) = files.last() else {
        let message =
            "this is the header of `perf record --threads`, and its files data.N are not beside it";
        return Err(Error::input(Status::Malformed, "perf_directory", message));
    };
    if let missing @ 1.. = (u64::from(last) + 1).saturating_sub(files.len() as u64) {
        records.run.gap(format_args!("{missing} of the files data.N are missing"))?;
    }
    let mut outcome = Ok(());
    for (number, path) in files {
        let mut input = Input::new(Source::open(path)?, cap.max_len());
        let end = read_file(&mut input, cap, parser, records);
        records.run.report.offset += input.offset();
        let Err(error) = end.and(cap.check(records.run.report.offset)) else { continue };
        let error = error
            .adding(format_args!("this is in data.{number}, near its byte {}", input.offset()));
        match error.is_truncation() {
            true if outcome.is_ok() => outcome = Err(error),
            true => records.run.warn(error),
            false => {
                outcome.err().into_iter().for_each(|cut| records.run.warn(cut));
                return Err(if number < last {
                    error.adding("the later files are not read")
                } else {
                    error
                });
            }
        }
    }
    outcome
}

fn list(header: &Path) -> io::Result<Vec<(u32, PathBuf)>> {
    let mut files = Vec::new();
    for entry in header.with_file_name(".").read_dir()? {
        let path = entry?.path();
        let number =
            path.file_name().and_then(|name| name.to_str()?.strip_prefix("data.")?.parse().ok());
        files.extend(number.filter(|_| path.is_file()).map(|number| (number, path)));
    }
    files.sort();
    Ok(files)
}

/// The parser is never told that a file has ended, as it would read no other after one that is cut.
fn read_file(
    input: &mut Input<'_>,
    cap: &Cap,
    parser: &mut Parser<'_>,
    records: &mut Records<'_, '_>,
) -> Result<(), Error> {
    let (mut decompressor, mut wanted) =
        (Decompressor::new(records.run.options.budget(), cap.clone()), 0);
    loop {
        let mut window = input.peek(wanted);
        let len = window.len();
        if len < wanted {
            input.consume(len);
            input.fill()?;
            if len == 0 && !decompressor.is_in_record() {
                return Ok(());
            }
            return Err(Error::of_kind(ErrorKind::Truncated, "a file ends inside a record"));
        }
        wanted = 0;
        match parser.step_thread_file(&mut window, false)? {
            Step::Need(more) => wanted = more,
            Step::Compressed(piece) => decompressor.feed(piece, parser, records)?,
            step => records.take(parser, step)?,
        }
        let used = len - window.len();
        input.consume(used);
    }
}
