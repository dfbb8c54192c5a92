//! Names addresses from files on this machine. Their paths come from a trace, and cannot be trusted.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, iter};

use blazesym::MaybeDefault;
use blazesym::helper::read_elf_build_id;
use blazesym::symbolize::source::{self, Elf, Source};
use blazesym::symbolize::{CodeInfo, Input, Sym, Symbolizer};

use super::site::{Kernel, Line, Mapping, is_file};
use crate::analysis::texts::{TextId, Texts};
use crate::model::{Budget, Charge, Error, Map, Notes, Numbered};

const MAX_FILE_LEN: u64 = 4 << 30;
/// The symbolizer keeps each file open, so after this many it is made anew.
const MAX_OPEN_FILES: usize = 200;
/// Where distributions put debugging information.
const DEBUG_DIRECTORIES: [&str; 2] = ["/usr/lib/debug", "/lib/debug"];

/// What there is to say of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Trouble {
    OtherBuild,
    NotFound,
    Unreadable,
    Unchecked,
    OtherKernel,
}

impl Trouble {
    fn words(self) -> &'static str {
        match self {
            Self::OtherBuild => {
                "not used for names, as the build id is not the one that was recorded"
            }
            Self::NotFound => {
                "not found, so some addresses have no names; --symbols takes a directory to look in"
            }
            Self::Unreadable => {
                "not used for names, as only regular ELF files of up to 4 GiB are read"
            }
            Self::Unchecked => {
                "used for names, though the recording has no build id to check against"
            }
            Self::OtherKernel => {
                "not named, as the kernel that runs here hides its symbols, or is not known to be the one that was recorded"
            }
        }
    }
}

#[derive(Debug)]
pub(super) struct Binaries {
    directories: Vec<PathBuf>,
    symbolizer: Symbolizer,
    open: Numbered<PathBuf>,
    /// By path and build id.
    files: Map<(TextId, TextId), Option<Elf>>,
    kernels: Map<Kernel, bool>,
    troubles: Vec<(Trouble, TextId)>,
    charge: Charge,
}

impl Binaries {
    pub(super) fn new(directories: &[PathBuf], budget: &Budget) -> Self {
        Self {
            directories: directories.to_vec(),
            symbolizer: symbolizer(directories),
            open: Numbered::default(),
            files: Map::default(),
            kernels: Map::default(),
            troubles: Vec::new(),
            charge: budget.charge("the symbols"),
        }
    }

    /// The functions at an address of `mapping`, outermost first.
    pub(super) fn lines(
        &mut self,
        mapping: &Mapping,
        address: u64,
        texts: &mut Texts,
    ) -> Result<Vec<Line>, Error> {
        let symbol = match mapping.kernel {
            Some(kernel) => self.in_kernel(mapping.path, kernel, address, texts)?,
            None => self.in_file(mapping, address, texts)?,
        };
        let Some(symbol) = symbol else { return Ok(Vec::new()) };
        let inlined =
            symbol.inlined.iter().map(|function| (&function.name, function.code_info.as_ref()));
        let functions = iter::once((&symbol.name, symbol.code_info.as_deref())).chain(inlined);
        let line = |(name, source): (&Cow<'_, str>, Option<&CodeInfo<'_>>)| {
            let (file, number) = source.map(|it| (it.to_path(), it.line.unwrap_or(0))).unzip();
            let file =
                texts.id(&*file.as_deref().map(Path::to_string_lossy).unwrap_or_default())?;
            Ok(Line::new(texts.id(&*demangled(name))?, file, number.unwrap_or(0).into()))
        };
        functions.map(line).collect()
    }

    fn in_file(
        &mut self,
        mapping: &Mapping,
        address: u64,
        texts: &Texts,
    ) -> Result<Option<Sym<'_>>, Error> {
        let key = (mapping.path, mapping.build_id);
        if !self.files.contains_key(&key) {
            let (path, build_id) = (texts.get(mapping.path), texts.get(mapping.build_id));
            let found = is_file(path).then(|| self.find(Path::new(path), build_id));
            let trouble = match &found {
                Some(Ok(_)) if build_id.is_empty() => Some(Trouble::Unchecked),
                Some(Err(trouble)) => Some(*trouble),
                _ => None,
            };
            self.charge.add_item::<([TextId; 4], Elf)>(2 * path.len())?;
            self.troubles.extend(trouble.map(|trouble| (trouble, mapping.path)));
            self.files.insert(key, found.and_then(Result::ok).map(Elf::new));
        }
        let Some(Some(file)) = self.files.get_mut(&key) else { return Ok(None) };
        if !self.open.contains(&file.path) {
            if self.open.len() == MAX_OPEN_FILES {
                (self.symbolizer, self.open) = (symbolizer(&self.directories), Numbered::default());
            }
            self.open.insert(file.path.clone());
        }
        let offset = Input::FileOffset(mapping.file_offset(address));
        let look_up =
            |file: &Elf| self.symbolizer.symbolize_single(&Source::Elf(file.clone()), offset);
        // Debugging information that is damaged, or of another build, leaves the file's own symbols.
        let found = look_up(file).or_else(|_| look_up(&Elf { debug_syms: false, ..file.clone() }));
        Ok(found.ok().and_then(|found| found.into_sym()))
    }

    /// The first file that can stand for `path`. The last place in a directory is that of perf's cache.
    fn find(&self, path: &Path, build_id: &str) -> Result<PathBuf, Trouble> {
        let cached = build_id
            .split_at_checked(2)
            .filter(|_| build_id.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let cached =
            cached.map(|(first, rest)| PathBuf::from_iter([".build-id", first, rest, "elf"]));
        let places =
            [path.strip_prefix("/").ok(), path.file_name().map(Path::new), cached.as_deref()];
        let candidates = self
            .directories
            .iter()
            .flat_map(|directory| places.iter().flatten().map(|place| directory.join(place)));
        let mut trouble = Trouble::NotFound;
        for candidate in candidates.chain(path.is_absolute().then(|| path.to_owned())) {
            let Ok(found) = candidate.metadata() else { continue };
            let is_fit = found.is_file() && (1..=MAX_FILE_LEN).contains(&found.len());
            trouble = match is_fit.then(|| read_elf_build_id(&candidate)) {
                Some(Ok(own))
                    if build_id.is_empty()
                        || is_same_build(
                            build_id,
                            &hex::encode(own.as_deref().unwrap_or_default()),
                        ) =>
                {
                    return Ok(candidate);
                }
                Some(Ok(_)) => Trouble::OtherBuild,
                _ if trouble == Trouble::NotFound => Trouble::Unreadable,
                _ => trouble,
            };
        }
        Err(trouble)
    }

    /// Only the kernel that runs here is asked, and only if it is the same build at the same address.
    /// With no build id to go by, its code must begin and end where the recording's did.
    fn in_kernel(
        &mut self,
        path: TextId,
        kernel: Kernel,
        address: u64,
        texts: &Texts,
    ) -> Result<Option<Sym<'_>>, Error> {
        let source = Source::Kernel(source::Kernel {
            vmlinux: MaybeDefault::None,
            kaslr_offset: Some(0),
            ..Default::default()
        });
        let look_up = |address| {
            self.symbolizer.symbolize_single(&source, Input::AbsAddr(address)).ok()?.into_sym()
        };
        if !self.kernels.contains_key(&kernel) {
            let build_id = texts.get(kernel.build_id);
            let is_build = || {
                build_id.len() >= 32
                    && fs::read("/sys/kernel/notes")
                        .is_ok_and(|notes| hex::encode(notes).contains(build_id))
            };
            let is_as_long = || {
                look_up(kernel.end)
                    .is_some_and(|symbol| symbol.offset == 0 && symbol.name == "_etext")
            };
            let is_same = kernel.symbol != 0
                && look_up(kernel.symbol).is_some_and(|symbol| symbol.offset == 0)
                && if build_id.is_empty() { is_as_long() } else { is_build() };
            self.charge.add_item::<(Kernel, [TextId; 3])>(0)?;
            let trouble = if is_same {
                build_id.is_empty().then_some(Trouble::Unchecked)
            } else {
                Some(Trouble::OtherKernel)
            };
            self.troubles.extend(trouble.map(|trouble| (trouble, path)));
            self.kernels.insert(kernel, is_same);
        }
        Ok(self.kernels[&kernel].then(|| look_up(address)).flatten())
    }

    pub(super) fn warnings(&self, texts: &Texts) -> Vec<String> {
        let mut notes = Notes::default();
        self.troubles.iter().for_each(|&(what, path)| notes.add(texts.get(path), what.words()));
        notes.warnings().collect()
    }
}

fn symbolizer(directories: &[PathBuf]) -> Symbolizer {
    let debug_directories =
        directories.iter().map(PathBuf::as_path).chain(DEBUG_DIRECTORIES.map(Path::new));
    Symbolizer::builder().enable_auto_reload(false).set_debug_dirs(Some(debug_directories)).build()
}

/// perf cuts an id to 20 bytes, and used to fill a shorter one with zeros.
fn is_same_build(recorded: &str, own: &str) -> bool {
    let is_filled =
        || recorded.strip_prefix(own).is_some_and(|rest| rest.bytes().all(|digit| digit == b'0'));
    !own.is_empty() && (is_filled() || recorded.len() == 40 && own.starts_with(recorded))
}

/// blazesym's own demangling takes a C function such as `t` for the code of a C++ type.
fn demangled(name: &str) -> Cow<'_, str> {
    let rust = rustc_demangle::try_demangle(name).ok().map(|name| format!("{name:#}"));
    let cpp = || {
        cpp_demangle::Symbol::new(Some(name).filter(|name| name.starts_with("_Z"))?)
            .ok()?
            .demangle()
            .ok()
    };
    rust.or_else(cpp).map_or(name.into(), Cow::Owned)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_mangled_names_are_demangled() {
        let names = ["t", "Pi", "_Z1tv", "_ZN3app4main17h0123456789abcdefE"];
        assert_eq!(names.map(super::demangled), ["t", "Pi", "t()", "app::main"]);
    }
}
