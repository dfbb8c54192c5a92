//! perf.data: properties over our encoder's output, literal bytes, and agreement with Microsoft's crates.

mod formats;
mod generate;
mod peer;
mod properties;
mod rules;

use tracewire::perf::{Decoder, Sample, Storage};
use tracewire::{Error, Limits};

/// What `view` makes of each sample, and how the file ended.
fn read_with<T>(
    file: &[u8],
    limits: Limits,
    mut view: impl FnMut(&Sample<'_>) -> T,
) -> (Vec<T>, Result<(), Error>) {
    let mut decoder = Decoder::new(file, Storage::heap()).with_limits(limits);
    let mut views = Vec::new();
    loop {
        match decoder.next_sample() {
            Ok(Some(sample)) => views.push(view(&sample)),
            Ok(None) => return (views, Ok(())),
            Err(error) => {
                assert_eq!(decoder.next_sample().err(), Some(error), "an error repeats");
                return (views, Err(error));
            }
        }
    }
}

fn read<T>(file: &[u8], view: impl FnMut(&Sample<'_>) -> T) -> (Vec<T>, Result<(), Error>) {
    read_with(file, Limits::new(), view)
}

/// A format text with one common field and these lines.
fn format_text(name: &str, id: u64, lines: &str) -> String {
    let common = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n";
    format!("name: {name}\nID: {id}\nformat:\n{common}\n{lines}\nprint fmt: \"\"\n")
}
