//! Finds the field that a sequence or a variant refers to, and gives it a register.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::vec::Vec;
use core::ops::Range;

use super::builder::Builder;
use super::error::{Fault, UNSUPPORTED};
use super::types::{Labels, without_underscore};
use crate::ctf::table::Kind;
use crate::ctf::walk::REGISTERS;
use crate::wire::to_offset;

/// In the order of a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Scope {
    PacketHeader,
    PacketContext,
    EventHeader,
    StreamContext,
    EventContext,
    Payload,
}

/// Those that count down the elements of arrays, by their depth.
pub(super) const COUNTERS: Range<u8> = 48..REGISTERS;

impl Scope {
    /// How a path names each.
    const PREFIXES: [(&[&str], Self); 6] = [
        (&["trace", "packet", "header"], Self::PacketHeader),
        (&["stream", "packet", "context"], Self::PacketContext),
        (&["stream", "event", "header"], Self::EventHeader),
        (&["stream", "event", "context"], Self::StreamContext),
        (&["event", "context"], Self::EventContext),
        (&["event", "fields"], Self::Payload),
    ];

    /// Each has its own, as a later scope may come to need a field of any earlier one.
    fn registers(self) -> Range<u8> {
        match self {
            Self::PacketHeader => 1..4,
            Self::PacketContext => 4..8,
            Self::EventHeader => 8..12,
            Self::StreamContext => 12..18,
            Self::EventContext => 18..22,
            Self::Payload => 22..COUNTERS.start,
        }
    }
}

/// The op of a field, and its labels if it is an enumeration.
pub(super) type Target = (u32, Option<Rc<Labels>>);

/// A scope that is being laid out, or comes before that.
#[derive(Debug)]
struct Visible<'a> {
    scope: Scope,
    root: u32,
    /// By the op of what holds it, its name without an underscore, and whether it has one.
    fields: BTreeMap<(u32, &'a str, bool), Target>,
    free: Range<u8>,
}

#[derive(Debug, Default)]
pub(super) struct References<'a>(Vec<Visible<'a>>);

impl<'a> References<'a> {
    /// Forgets the scopes of the last event or stream that this one takes the place of.
    pub(super) fn begin(&mut self, scope: Scope, root: u32) {
        self.0.retain(|visible| visible.scope < scope);
        self.0.push(Visible { scope, root, fields: BTreeMap::new(), free: scope.registers() });
    }

    pub(super) fn add(&mut self, parent: u32, name: &'a str, target: Target) {
        let key = (parent, without_underscore(name), name.starts_with('_'));
        self.0.last_mut().map(|visible| visible.fields.insert(key, target));
    }

    /// The register of the integer that `path` names, and its labels. `open` are the ops that hold the
    /// one that refers to it, innermost first.
    pub(super) fn register(
        &mut self,
        (at, path): (&'a str, &[&'a str]),
        open: impl Iterator<Item = u32>,
        builder: &mut Builder,
    ) -> Result<(u8, Option<Rc<Labels>>), Fault<'a>> {
        path.iter().try_for_each(|name| builder.reserve::<u8>(at, to_offset(name.len())))?;
        let absolute = Scope::PREFIXES
            .iter()
            .find_map(|&(prefix, scope)| Some((scope, path.strip_prefix(prefix)?)));
        let mut open = Some(open);
        let found = self.0.iter_mut().rev().find_map(|visible| {
            let target = match absolute {
                Some((scope, path)) => {
                    visible.find(visible.root, path, builder).filter(|_| scope == visible.scope)
                }
                None => open
                    .take()
                    .into_iter()
                    .flatten()
                    .chain([visible.root])
                    .find_map(|parent| visible.find(parent, path, builder)),
            };
            Some((target?, &mut visible.free))
        });
        let ((index, labels), free) =
            found.ok_or(Fault::new(at, "no earlier field has the name of this length or tag"))?;
        let op = builder.op(index);
        if !matches!(op.kind, Kind::Unsigned | Kind::Signed) {
            return Err(Fault::new(at, "this length or tag is no integer"));
        }
        let register = Some(op.register).filter(|&register| register != 0).or_else(|| free.next());
        let register = register.ok_or(
            Fault::new(at, "this scope has more lengths and tags than are supported")
                .of_kind(UNSUPPORTED),
        )?;
        builder.change(index, |op| op.register = register);
        Ok((register, labels))
    }
}

impl<'a> Visible<'a> {
    fn find(&self, mut parent: u32, path: &[&'a str], builder: &Builder) -> Option<Target> {
        // An op has no end while what it holds is laid out. Only then is its element or its option sure to be there.
        let (is_open, mut found) = (|index| builder.op(index).end == 0, None);
        for name in path {
            while builder.op(parent).kind == Kind::Array && is_open(parent) {
                parent = parent.saturating_add(1);
            }
            let (short, has_underscore) = (without_underscore(name), name.starts_with('_'));
            let target = [has_underscore, !has_underscore]
                .iter()
                .find_map(|&flag| self.fields.get(&(parent, short, flag)))?;
            if builder.op(parent).kind != Kind::Struct && !is_open(target.0) {
                return None;
            }
            (parent, found) = (target.0, Some(target));
        }
        found.cloned()
    }
}
