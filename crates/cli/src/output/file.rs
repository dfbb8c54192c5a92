//! Output that is one file, or a stream.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};
use std::path::{self, Path};

use tracewire_convert::formats::Slice;
use tracewire_convert::input::{Compression, Source};
use tracewire_convert::model::{Error, Written};
use tracewire_convert::outputs::{FileOutput, Settings};

use super::draft::{Draft, keep_access};
use super::{EXISTS, behind, compress, conclude, fill, label, require_content, usage, warn_of};
use crate::job::Job;
use crate::outcome::Exit;
use crate::{args, files};

/// What the file holds.
#[derive(Clone, Copy)]
pub(crate) enum Kind<'a> {
    /// With the patterns for the fields to redact.
    Slice(&'a [String]),
    Converted(&'static FileOutput, &'a Settings),
    /// What `generate`, `mutate` or `shrink` makes, unless the run fails.
    TestTrace(&'a dyn Fn() -> Result<Option<Vec<u8>>, Error>),
}

impl Kind<'_> {
    fn write(
        self,
        job: &Job<'_>,
        out: &mut dyn Write,
        is_stream: bool,
    ) -> Result<Option<Written>, Error> {
        match self {
            Self::Slice(redacted) => {
                fill(job, Slice::new(out, redacted, job.options.budget()), is_stream)
            }
            Self::Converted(output, settings) => {
                fill(job, (output.create)(out, job.options.budget(), settings), is_stream)
            }
            Self::TestTrace(make) => {
                let Some(bytes) = make()? else { return Ok(None) };
                out.write_all(&bytes).map_err(Error::Write)?;
                Ok(Some(Written::default()))
            }
        }
    }

    /// What a message calls it.
    fn noun(self) -> &'static str {
        match self {
            Self::Slice(_) => "a slice",
            Self::Converted(output, _) => output.noun,
            Self::TestTrace(_) => "a test trace",
        }
    }

    fn is_ours(self, path: &Path, content: &mut dyn BufRead) -> bool {
        match self {
            Self::Slice(_) => Slice::is_ours(content),
            Self::Converted(output, _) => (output.is_ours)(content),
            Self::TestTrace(_) => label::is_on(path),
        }
    }
}

/// Writes the job's events to `output`, which gets its name only if the outcome is good.
pub(crate) fn write(output: &args::Output, job: &Job<'_>, kind: Kind<'_>) -> Exit {
    let path = &output.path;
    conclude(path, job, || {
        let is_gzipped = matches!(kind, Kind::Converted(output, _) if output.is_gzipped);
        let compression = compress::named_by(path)?.or(is_gzipped.then_some(Compression::Gzip));
        let write = |out: &mut (dyn Write + Send), is_stream| {
            let fill = |out: &mut dyn Write| kind.write(job, out, is_stream);
            let written = match job.options.budget().jobs() {
                1 => compress::through(compression, out, fill),
                _ => behind::pass_on(fill, |copy| compress::through(compression, out, copy)),
            };
            written.inspect(|written| written.iter().for_each(|written| warn_of(job, written)))
        };
        if let Some(mut stream) = stream(path)? {
            return write(&mut stream, true).map(drop);
        }
        // Through a symbolic link, it is the target that is replaced.
        let target = links(path).last().map_or(Ok(path.clone()), path::absolute);
        let destination = target.map_err(Error::Write)?;
        is_to_replace(&destination, output.force, kind)?;
        let draft = Draft::new(destination.parent().unwrap_or(&destination))?;
        let new = draft.path().join("new");
        let Some(written) = write(&mut File::create_new(&new).map_err(Error::Write)?, false)?
        else {
            return Ok(());
        };
        if let Kind::TestTrace(_) = kind {
            label::put_on(&new);
        }
        draft.publish(&[&new], |moves| {
            if is_to_replace(&destination, output.force, kind)? {
                require_content(&written)?;
            }
            keep_access(&destination, &new)?;
            moves.rename(&new, &destination)
        })
    })
}

/// What is written to as it is and never replaced: a pipe, a device, or a file that the shell opened.
pub(super) fn stream(path: &Path) -> Result<Option<Box<dyn Write + Send>>, Error> {
    if files::is_stream(path) {
        if io::stdout().is_terminal() {
            return Err(usage("this is a terminal; redirect it, or give -o a file"));
        }
        return Ok(Some(Box::new(io::stdout())));
    }
    if path.is_dir() {
        return Err(usage("this is a directory, and the output is one file"));
    }
    #[cfg(unix)]
    if let Some(descriptor) = descriptor(path)? {
        return Ok(Some(descriptor));
    }
    files::is_pipe(path).then(|| append_to(path)).transpose()
}

fn append_to(path: &Path) -> Result<Box<dyn Write + Send>, Error> {
    Ok(Box::new(File::options().append(true).open(path).map_err(Error::Write)?))
}

/// The descriptor that `path` names, such as `/dev/fd/3`, if it names one.
#[cfg(unix)]
fn descriptor(path: &Path) -> Result<Option<Box<dyn Write + Send>>, Error> {
    let named = links(path).find_map(|link| {
        let directory = link.parent()?.canonicalize().ok()?;
        let number: std::os::fd::RawFd = link.file_name()?.to_str()?.parse().ok()?;
        let lists_descriptors = directory == Path::new("/dev/fd") || directory.starts_with("/proc");
        lists_descriptors.then_some((link, directory, number))
    });
    let Some((link, directory, number)) = named else { return Ok(None) };
    // The link's own mode says how the descriptor was opened.
    if link.symlink_metadata().map_or(true, |found| found.permissions().readonly()) {
        return Err(usage("this descriptor is not open for writing"));
    }
    let is_own = Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == directory);
    if !is_own {
        return append_to(path).map(Some);
    }
    // Opened anew, the file would have an offset of its own, and the shell's next write would
    // land on ours.
    let copy = filedescriptor::FileDescriptor::dup(&number);
    Ok(Some(Box::new(copy.map_err(|error| Error::Write(io::Error::other(error)))?)))
}

/// The path, and then each that its links lead to. Linux follows 40.
fn links(path: &Path) -> impl Iterator<Item = path::PathBuf> {
    let next = |link: &path::PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(Some(path.to_owned()), next).take(41)
}

/// Whether there is content at `path` to replace. Fails if it may not be replaced.
fn is_to_replace(path: &Path, force: bool, kind: Kind<'_>) -> Result<bool, Error> {
    if path.symlink_metadata().is_err() {
        return Ok(false);
    }
    let mut content = Source::open(path)?.decompressed();
    let is_empty = content.fill_buf().is_ok_and(<[u8]>::is_empty);
    if !is_empty && !kind.is_ours(path, &mut content) {
        return Err(usage(format!(
            "this exists already, and is not {} that tracewire wrote; remove it, or choose another \
             name",
            kind.noun()
        )));
    }
    if force { Ok(!is_empty) } else { Err(usage(EXISTS)) }
}
