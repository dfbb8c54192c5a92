//! What a file has said so far about its samples.

use super::format::FormatText;
use super::layout::{Dialect, Machine};
use super::storage::{Description, Entry, Span, Storage, Tree};
use super::{Attr, Clock, Words};
use crate::wire::order::ByteOrder;
use crate::{Error, ErrorKind, PerfErrorKind, wire};

/// How a sample's attr is found.
#[derive(Clone, Copy, Debug, Default)]
enum Choice {
    #[default]
    NoAttr,
    /// The slot of the only one.
    Only(u32),
    /// By the id after this many words.
    ById(u32),
    /// The attrs do not all keep an id in one place.
    Ambiguous,
}

#[derive(Debug)]
pub(super) struct Catalog<'s> {
    pub(super) storage: Storage<'s>,
    pub(super) order: ByteOrder,
    pub(super) clock: Option<Clock>,
    pub(super) dialect: Dialect,
    pub(super) index: Index,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    /// Those that any attr has.
    pub(super) flags: u64,
    pub(super) is_directory: bool,
    /// The slot of the first attr.
    first: Option<u32>,
    attr_count: u32,
    choice: Choice,
    by_sample_id: Tree,
    names_by_attr: Tree,
    tracepoints_by_id: Tree,
}

impl<'s> Catalog<'s> {
    pub(super) fn new(storage: Storage<'s>) -> Self {
        Self {
            storage,
            order: ByteOrder::Little,
            clock: None,
            dialect: Dialect::Kernel,
            index: Index::default(),
        }
    }

    /// Forgets all, as a new file begins.
    pub(super) fn restart(&mut self, order: ByteOrder) {
        self.storage.clear();
        (self.order, self.clock, self.index) = (order, None, Index::default());
    }

    pub(super) fn add_attr(&mut self, attr: Attr, ids: Words<'_>) -> Result<(), ErrorKind> {
        let slot = self.storage.push(Entry::Attr(attr, self.index.attr_count))?.start;
        self.index.attr_count = self.index.attr_count.saturating_add(1);
        self.index.flags |= attr.flags;
        self.index.first.get_or_insert(slot);
        let agreed = |words| match attr.words_before_id() {
            Some(own) if Some(own) == words => Choice::ById(own),
            _ => Choice::Ambiguous,
        };
        self.index.choice = match self.index.choice {
            Choice::NoAttr => Choice::Only(slot),
            Choice::Only(first) => agreed(self.attr(first).and_then(|(a, _)| a.words_before_id())),
            Choice::ById(words) => agreed(Some(words)),
            Choice::Ambiguous => Choice::Ambiguous,
        };
        ids.iter().try_for_each(|id| {
            // This also keeps many attrs from sharing one long list, which would be quadratic.
            if self.storage.get(self.index.by_sample_id, id).is_some() {
                return Err(ErrorKind::Perf(PerfErrorKind::DuplicateSampleId));
            }
            self.storage.set(&mut self.index.by_sample_id, id, Entry::Id(slot))
        })
    }

    pub(super) fn add_text(&mut self, text: &[u8]) -> Result<Span, ErrorKind> {
        self.storage.add_text(text)
    }

    pub(super) fn add_name(&mut self, attr_index: u32, name: &[u8]) -> Result<(), ErrorKind> {
        let name = Entry::Name(self.add_text(name)?);
        self.storage.set(&mut self.index.names_by_attr, attr_index.into(), name)
    }

    /// A text that makes no sense costs only its own samples their fields, so it is left out.
    pub(super) fn add_format(
        &mut self,
        system: Span,
        text: &[u8],
        machine: Machine,
    ) -> Result<(), ErrorKind> {
        let Some(mut format) = FormatText::parse(text) else { return Ok(()) };
        let (mut fields, mut event_at) = (None::<Span>, None);
        loop {
            let Ok(next) = format.next_field(machine) else { return Ok(()) };
            let Some((name, layout)) = next else { break };
            if fields.is_none() && name == b"eventheader_flags" {
                event_at = Some(layout.offset);
            }
            let name = self.add_text(name)?;
            let slot = self.storage.push(Entry::Field(layout, name))?;
            fields.get_or_insert(slot).end = slot.end;
        }
        // The kernel tells apart the formats of one name in this system by a suffix.
        let mut dots = (0..format.name.len()).filter(|&at| format.name.get(at) == Some(&b'.'));
        let suffix_at =
            if machine.dialect == Dialect::Kernel { dots.next_back() } else { dots.next() };
        let suffix_at = suffix_at.filter(|_| self.storage.text(system) == b"user_events_multi");
        let name = self.add_text(wire::clip(format.name, suffix_at.unwrap_or(usize::MAX)))?;
        let fields = fields.unwrap_or(Span { start: 0, end: 0 });
        let description = Description { system, name, fields, event_at, order: machine.order };
        self.storage.set(
            &mut self.index.tracepoints_by_id,
            format.id,
            Entry::Tracepoint(description),
        )
    }

    #[inline]
    fn attr(&self, slot: u32) -> Option<(Attr, u32)> {
        match self.storage.entry(slot)? {
            &Entry::Attr(attr, index) => Some((attr, index)),
            _ => None,
        }
    }

    /// The attr of the sample with this body, and its index.
    #[inline]
    pub(super) fn attr_of(&self, body: &[u8], offset: u64) -> Result<(Attr, u32), Error> {
        let unknown = Error::new(ErrorKind::Perf(PerfErrorKind::UnknownSampleId), offset);
        let slot = match self.index.choice {
            Choice::NoAttr | Choice::Ambiguous => return Err(unknown),
            Choice::Only(slot) => slot,
            Choice::ById(words) => {
                let id = Words::new(body, self.order).iter().nth(wire::to_len(words));
                let id = id.ok_or(Error::new(ErrorKind::Perf(PerfErrorKind::BadRecord), offset))?;
                return self.attr_with_id(id).ok_or(unknown.with_detail(id));
            }
        };
        self.attr(slot).ok_or(unknown)
    }

    /// No event has the id 0. perf gives it to the records that it makes up, and takes them for the first's.
    #[inline]
    pub(super) fn attr_with_id(&self, id: u64) -> Option<(Attr, u32)> {
        match self.storage.get(self.index.by_sample_id, id) {
            Some(&Entry::Id(slot)) => self.attr(slot),
            _ => self.attr(self.index.first.filter(|_| id == 0)?),
        }
    }

    /// The attr that says what ends a record that is no sample. Attrs differ in that only if they
    /// have the record's last word tell them apart.
    pub(super) fn attr_of_sideband(&self, body: &[u8]) -> Option<Attr> {
        let (first, _) = self.attr(self.index.first?)?;
        let id = self.order.u64(wire::tail(body, 8)).ok().filter(|_| first.has(Attr::IDENTIFIER));
        Some(id.and_then(|(_, id)| self.attr_with_id(id)).map_or(first, |(attr, _)| attr))
    }

    #[inline]
    pub(super) fn name(&self, attr_index: u32) -> Option<&[u8]> {
        match self.storage.get(self.index.names_by_attr, attr_index.into())? {
            &Entry::Name(name) => Some(self.storage.text(name)),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn tracepoint(&self, attr: &Attr) -> Option<&Description> {
        match self.storage.get(self.index.tracepoints_by_id, attr.config)? {
            Entry::Tracepoint(description) if attr.kind == Attr::TRACEPOINT => Some(description),
            _ => None,
        }
    }
}
