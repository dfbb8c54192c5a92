//! Finds the frame of a stack that is nearest to the program's own code.
//!
//! The leaf is mostly in the kernel, the allocator or another library, and says little of what to
//! change. The paths of source files tell whose code a frame is.

use std::borrow::Cow;

use super::stacks::Stacks;
use super::symbols::SiteId;
use super::texts::{MAX_STACK_DEPTH, TextId};

/// Parts of the paths at which toolchains keep their own libraries, and package managers those of others.
const STANDARD: [&str; 6] =
    ["/rustc/", "/rust/deps/", "/rustlib/src/", "/usr/include/", "/usr/lib/", "/sysdeps/"];
const DEPENDENCIES: [&str; 3] = ["/registry/src/", "/git/checkouts/", "/pkg/mod/"];
/// How the paths of a system's shared libraries begin.
const SYSTEM: [&str; 2] = ["/lib", "/usr/lib"];
/// Parts of the names of the functions that `#[global_allocator]` puts between a program and its allocator.
const ALLOCATOR: [&str; 4] = ["__rust_alloc", "__rust_realloc", "__rust_dealloc", "GlobalAlloc>::"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Distance {
    Own,
    Dependency,
    /// This is the program itself, if that was built with no debugging information.
    NoSource,
    Standard,
    Kernel,
    NoName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    Function(TextId),
    /// A site that has none.
    Place(SiteId),
    /// The stack is empty.
    Unknown,
}

impl Name {
    pub(crate) fn text(self, stacks: &Stacks) -> Cow<'_, str> {
        match self {
            Self::Function(name) => stacks.texts.get(name).into(),
            Self::Place(site) => stacks.symbols.place(site, &stacks.texts).into(),
            Self::Unknown => "[unknown]".into(),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) name: Name,
    /// The file and the line.
    pub(crate) source: Option<(TextId, u64)>,
    distance: Distance,
    /// Whether it has no name but a number, as in `{closure#0}`.
    pub(crate) is_closure: bool,
    /// Whether it was inlined into the next frame.
    is_inlined: bool,
}

/// Leaf first, with the functions that were inlined. There is at least one.
pub(crate) struct Frames {
    pub(crate) all: Vec<Frame>,
    depth: usize,
}

impl Frames {
    pub(crate) fn of(stack: u32, Stacks { stacks, symbols, texts, .. }: &Stacks) -> Self {
        let mut all = Vec::new();
        for &id in &stacks[stack as usize] {
            let (site, start) = (symbols.site(id), all.len());
            let library = site.mapping.map_or("", |id| texts.get(symbols.mapping(id).path));
            for (level, line) in site.lines.iter().enumerate().rev().take(MAX_STACK_DEPTH - start) {
                let (name, file) = (texts.get(line.name), texts.get(line.file));
                let has_any =
                    |text: &str, parts: &[&str]| parts.iter().any(|part| text.contains(part));
                let distance = match file {
                    _ if line.is_stand_in || name.is_empty() => continue,
                    _ if site.is_in_kernel() => Distance::Kernel,
                    _ if SYSTEM.iter().any(|start| library.starts_with(start)) => {
                        Distance::Standard
                    }
                    _ if has_any(name, &ALLOCATOR) => Distance::Standard,
                    "" => Distance::NoSource,
                    _ if has_any(file, &DEPENDENCIES) => Distance::Dependency,
                    _ if has_any(file, &STANDARD) => Distance::Standard,
                    // Go's runtime, wherever Go is installed.
                    _ if file.contains("/src/runtime/")
                        && [".go", ".s"].iter().any(|end| file.ends_with(end)) =>
                    {
                        Distance::Standard
                    }
                    _ => Distance::Own,
                };
                let source = (!file.is_empty()).then_some((line.file, line.number));
                all.push(Frame {
                    name: Name::Function(line.name),
                    source,
                    distance,
                    is_closure: name.starts_with('{'),
                    is_inlined: level > 0,
                });
            }
            if all.len() == start {
                all.push(Frame::unnamed(Name::Place(id)));
            }
            if all.len() == MAX_STACK_DEPTH {
                break;
            }
        }
        if all.is_empty() {
            all.push(Frame::unnamed(Name::Unknown));
        }
        // What a program in Rust has in other languages is libraries, wherever they were built.
        let is_rust =
            |frame: &Frame| frame.source.is_some_and(|(file, _)| texts.get(file).ends_with(".rs"));
        if all.iter().any(is_rust) {
            all.iter_mut()
                .filter(|frame| !is_rust(frame))
                .for_each(|it| it.distance = it.distance.max(Distance::Standard));
        }
        let mut depth = (0..all.len()).min_by_key(|&depth| all[depth].distance).unwrap_or(0);
        // A closure counts for the function that it is written in, if it was inlined back into that.
        let is_alike = |frame: &Frame, other: &Frame| {
            frame.source.map(|it| it.0) == other.source.map(|it| it.0)
        };
        if all[depth].is_closure {
            let mut outer = (depth + 1..all.len()).take_while(|&outer| all[outer - 1].is_inlined);
            depth = outer
                .find(|&outer| !all[outer].is_closure && is_alike(&all[outer], &all[depth]))
                .unwrap_or(depth);
        }
        Self { depth, all }
    }

    pub(crate) fn nearest(&self) -> Frame {
        self.all[self.depth]
    }

    /// The function that the nearest frame calls, if that has a name. The kernel may only have broken in.
    pub(crate) fn callee(&self) -> Option<Name> {
        self.all[..self.depth]
            .last()
            .filter(|callee| callee.distance < Distance::Kernel)
            .map(|callee| callee.name)
    }
}

impl Frame {
    /// As `file:line`.
    pub(crate) fn location(&self, stacks: &Stacks) -> Option<String> {
        let (file, line) = self.source.map(|(file, line)| (stacks.texts.get(file), line))?;
        Some(if line == 0 { file.to_owned() } else { format!("{file}:{line}") })
    }

    fn unnamed(name: Name) -> Self {
        Self {
            name,
            source: None,
            distance: Distance::NoName,
            is_closure: false,
            is_inlined: false,
        }
    }
}
