//! Files, directories and streams, as the plain bytes that a format reads.

mod ahead;
mod buffer;
mod cap;
mod copies;
mod decompress;
mod directory;
mod file;
pub(crate) mod foreign;
mod names;
#[cfg(feature = "hdf5")]
mod on_disk;
mod place;
mod source;
mod trace_file;
mod tree;

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

pub(crate) use cap::Cap;
pub(crate) use copies::Copies;
pub use copies::{Found, NameOf};
pub use decompress::Compression;
pub use directory::Listing;
pub(crate) use directory::list;
pub use file::FileId;
pub(crate) use file::{FileCursor, Version};
pub use names::display_name;
pub(crate) use names::{Series, is_active, later_names};
pub use source::Source;
pub use trace_file::TraceFile;
pub use tree::Tree;
pub(crate) use tree::{StreamFile, is_metadata, metadata_beside};

use crate::model::{Budget, Error, Place};
use buffer::Buffer;
use cap::OnRead;
use source::Raw;
use tree::Reopening;

/// A [`Source`] that is being read: decompressed, capped and buffered.
pub(crate) struct Input<'a> {
    bytes: Buffer<Box<dyn Read + 'a>>,
    /// The regular file that the bytes come from, compressed or not.
    raw_file: Option<FileCursor>,
    /// A file that holds the bytes as they are.
    plain: Option<Seekable>,
    /// What ended the input early, once it has been copied to `plain`.
    cut: Option<Error>,
    pub(crate) cap: Cap,
    pub(crate) name: String,
    path: Option<PathBuf>,
    is_located: bool,
    on_read: OnRead,
    /// The files to read in place of its bytes.
    pub(crate) tree: Option<Tree>,
}

/// The bytes of an [`Input`] from the offset `start` on, in a file.
#[derive(Clone, Debug)]
pub(crate) struct Seekable {
    pub(crate) file: FileCursor,
    pub(crate) start: u64,
}

impl<'a> Input<'a> {
    /// Reads as much of `source` as tells whether it is compressed.
    pub(crate) fn new(source: Source<'a>, max_len: Option<u64>) -> Self {
        let Source { raw, name, path, is_located, on_read, tree } =
            source.begin(max_len, &Budget::new(0));
        let (bytes, cap, raw_file, is_plain): (Box<dyn Read + 'a>, _, _, _) = match raw {
            Raw::Begun { file, bytes, cap, is_plain } => (bytes, cap, Some(file), is_plain),
            Raw::Stream(stream) => {
                let cap = Cap::new(max_len);
                (
                    decompress::all_layers(cap.counting(stream, on_read.clone()), &cap).0,
                    cap,
                    None,
                    false,
                )
            }
            Raw::File(_) => unreachable!("a file has been begun"),
        };
        let plain = raw_file.clone().filter(|_| is_plain).map(|file| Seekable { file, start: 0 });
        Self {
            bytes: Buffer::new(bytes),
            raw_file,
            plain,
            cut: None,
            cap,
            name,
            path,
            is_located,
            on_read,
            tree,
        }
    }

    /// The same input from its start, if it is a regular file or has been copied to one.
    pub(crate) fn reopen(&self) -> Option<Input<'static>> {
        let file = self.plain_file().or_else(|| self.raw_file.clone())?;
        Some(Input::new(self.source_in(file), self.cap.max_len()))
    }

    /// This input as a source, given a `file` with its bytes. A format can still find the files that belong with it.
    pub(crate) fn source_in(&self, file: FileCursor) -> Source<'static> {
        Source { path: self.path.clone(), tree: self.tree.clone(), ..Source::of_file(file) }
    }

    /// One of the files of its tree, which counts towards the same cap.
    pub(crate) fn open_stream(&self, stream: &StreamFile) -> Input<'static> {
        let raw = self
            .cap
            .counting(Reopening { path: stream.path.clone(), offset: 0 }, self.on_read.clone());
        let bytes = decompress::all_layers(raw, &self.cap).0.take(stream.len.unwrap_or(u64::MAX));
        Input { bytes: Buffer::new(Box::new(bytes)), ..Input::new(Source::new(io::empty()), None) }
    }

    /// The next bytes: at least `len`, unless the input ends or fails first. [`fill`](Self::fill)
    /// reports a failure when the bytes before it have been consumed.
    #[inline]
    pub(crate) fn peek(&mut self, len: usize) -> &[u8] {
        self.bytes.peek(len)
    }

    /// The next bytes, as many as are at hand. An empty slice means a clean end.
    pub(crate) fn fill(&mut self) -> Result<&[u8], Error> {
        match self.bytes.fill()? {
            [] => self.cut.take().map_or(Ok(&[]), Err),
            bytes => Ok(bytes),
        }
    }

    #[inline]
    pub(crate) fn consume(&mut self, len: usize) {
        self.bytes.consume(len);
    }

    /// Gives `decode` the rest of the input as it comes, each chunk with the offset of its end.
    pub(crate) fn for_each_chunk(
        &mut self,
        mut decode: impl FnMut(&[u8], u64) -> Result<(), Error>,
    ) -> Result<(), Error> {
        loop {
            let (start, chunk) = (self.offset(), self.fill()?);
            let len = chunk.len();
            if len == 0 {
                return Ok(());
            }
            decode(chunk, start + len as u64)?;
            self.consume(len);
        }
    }

    /// How many bytes have been consumed.
    #[inline]
    pub(crate) fn offset(&self) -> u64 {
        self.bytes.offset()
    }

    /// Whether it is a regular file, which never keeps its reader waiting.
    pub(crate) fn is_file(&self) -> bool {
        self.raw_file.is_some()
    }

    /// Where it is, if it is a regular file.
    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// What its path says of its origin.
    pub(crate) fn place(&self) -> Place {
        let name = Path::new(&self.name);
        match &self.path {
            Some(path) => place::of_file(path),
            None if self.is_located => place::of(name, name.parent().unwrap_or(name).to_owned()),
            None => Place { stem: name.to_owned(), ..Place::default() },
        }
    }

    /// The file that the bytes come from, if it holds them as they are.
    pub(crate) fn plain_file(&self) -> Option<FileCursor> {
        self.plain.clone().filter(|plain| plain.start == 0).map(|plain| plain.file)
    }

    /// A file with at least the bytes that are not consumed yet. Unless the input is a plain file,
    /// this copies the rest of it to a temporary one, from which it can still be read as before.
    /// Of a tree, it has all the streams, end to end.
    pub(crate) fn seekable(&mut self) -> Result<Seekable, Error> {
        if let Some(plain) = &mut self.plain {
            if let Some(max_len) = self.cap.max_len().filter(|&max| plain.file.len() > max) {
                plain.file.truncate(max_len);
                self.cut = Some(self.cap.refusal(max_len));
            }
            return Ok(plain.clone());
        }
        let (start, mut copy) = (self.offset(), tempfile::tempfile().map_err(Error::temporary)?);
        let cut = self.copy_rest(&mut copy)?;
        if let Some(mut tree) = self.tree.take() {
            let mut end = 0;
            for stream in tree.traces.iter_mut().flat_map(|trace| &mut trace.streams) {
                let mut input = self.open_stream(stream);
                let damage = input.copy_rest(&mut copy)?;
                (stream.start, stream.len) = (end, damage.is_none().then(|| input.offset()));
                end += input.offset();
                self.cap.check(end)?;
            }
            self.tree = Some(tree);
        }
        let file = FileCursor::new(copy).map_err(Error::temporary)?;
        self.bytes = Buffer::starting_at(start, Box::new(file.clone()));
        self.cut = cut;
        Ok(self.plain.insert(Seekable { file, start }).clone())
    }

    /// Returns what has ended the input early, if anything has.
    fn copy_rest(&mut self, copy: &mut impl Write) -> Result<Option<Error>, Error> {
        loop {
            let len = match self.bytes.fill() {
                Ok([]) => return Ok(None),
                Ok(bytes) => copy.write(bytes).map_err(Error::temporary)?,
                Err(cut) => return Ok(Some(cut)),
            };
            self.consume(len);
        }
    }

    /// Why the file of [`seekable`](Self::seekable) holds less than the whole input, if it does.
    pub(crate) fn take_cut(&mut self) -> Option<Error> {
        self.cut.take()
    }
}

impl Source<'_> {
    /// Its bytes once decompressed, up to any error. More than `max_len` of them is one.
    pub fn read_all(self, max_len: u64) -> (Vec<u8>, Option<Error>) {
        let mut bytes = Vec::new();
        if self.tree.is_some() {
            return (
                bytes,
                Some(Error::Usage("this is a CTF trace, and not one stream of bytes".into())),
            );
        }
        // A source that has begun has a limit of its own.
        let end = Input::new(self, Some(max_len)).for_each_chunk(|chunk, end| {
            bytes.extend(&chunk[..chunk.len() - end.saturating_sub(max_len) as usize]);
            Cap::new(Some(max_len)).check(end)
        });
        (bytes, end.err())
    }
}

/// Lets an error of ours pass through readers that know only [`io::Error`].
fn tunnel(error: Error) -> io::Error {
    io::Error::other(error)
}
