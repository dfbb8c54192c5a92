//! Lays the type of a scope out as ops.

use alloc::collections::BTreeMap;
use alloc::rc::Rc;
use alloc::string::String;
use alloc::vec::Vec;
use core::slice;

use super::attributes::BYTE_ALIGNMENT;
use super::builder::{Builder, low_bits};
use super::error::{Fault, UNSUPPORTED};
use super::grammar::{Expression, Located};
use super::references::{COUNTERS, References, Scope};
use super::types::{Labels, Member, Number, Shape, Type, without_underscore};
use crate::ctf::table::{Kind, Op, Range, Role};
use crate::ctf::walk::align;
use crate::memory::to_u32;
use crate::wire::{to_len, to_offset};
use crate::{CtfErrorKind, ErrorKind, Limits};

pub(super) struct Layout<'a, 'm> {
    pub(super) builder: Builder,
    pub(super) references: References<'a>,
    pub(super) limits: &'m Limits,
    pub(super) is_big_endian: bool,
    pub(super) env: &'m BTreeMap<String, Expression<'a>>,
    /// The fields that have a role, since this was last emptied, each with the clock that it is mapped to.
    pub(super) roles: Vec<(Role, Located<'a, Option<&'a str>>)>,
}

/// A container whose ops are being added.
struct Open<'t, 'a> {
    index: u32,
    at: &'a str,
    /// What is left of its members, or of its one element.
    members: slice::Iter<'t, Member<'a>>,
    element: Option<&'t Type<'a>>,
    /// For a variant: the labels of its tag, and each option's name and first op.
    labels: Option<Rc<Labels>>,
    options: BTreeMap<&'a str, u32>,
}

impl<'a> Layout<'a, '_> {
    /// Gives its first op.
    pub(super) fn scope(
        &mut self,
        scope: Scope,
        declared: Option<&Located<'a, Type<'a>>>,
    ) -> Result<u32, Fault<'a>> {
        let root = declared.map_or(0, |_| self.builder.next_op());
        self.references.begin(scope, root);
        let Some((at, root_type)) = declared else { return Ok(root) };
        if !matches!(root_type.shape, Shape::Struct(_)) {
            return Err(Fault::new(at, "a scope must be a struct"));
        }
        if root_type.min_bits / 8 > to_offset(self.limits.max_frame_len()) {
            return Err(Fault::new(at, "this is larger than the limit on a frame")
                .of_kind(ErrorKind::FrameTooLarge));
        }
        self.builder.reserve::<Op>(at, root_type.ops)?;
        let mut stack = Vec::new();
        self.add(scope, at, None, root_type, &mut stack)?;
        while let Some(open) = stack.last_mut() {
            let (parent, is_variant) =
                (open.index, self.builder.op(open.index).kind == Kind::Variant);
            if is_variant && !open.options.is_empty() {
                self.builder.ops.push(Op { kind: Kind::Close, ..Op::default() });
            }
            match (open.members.next(), open.element.take()) {
                (Some(member), _) => {
                    open.options.extend(
                        is_variant.then_some((member.declared_name, self.builder.next_op())),
                    );
                    self.add(
                        scope,
                        member.at,
                        Some((parent, member)),
                        &member.member_type,
                        &mut stack,
                    )?;
                }
                (_, Some(element)) => self.add(scope, open.at, None, element, &mut stack)?,
                _ => stack.pop().map_or(Ok(()), |open| self.close(&open, stack.is_empty()))?,
            }
        }
        Ok(root)
    }

    /// Adds the op of a field, and opens it if it is a container. A member comes with the op that holds it.
    fn add<'t>(
        &mut self,
        scope: Scope,
        at: &'a str,
        member: Option<(u32, &Member<'a>)>,
        field_type: &'t Type<'a>,
        stack: &mut Vec<Open<'t, 'a>>,
    ) -> Result<(), Fault<'a>> {
        let (index, name) = (self.builder.next_op(), member.map_or("", |(_, member)| member.name));
        let mut op = Op {
            alignment: field_type.alignment,
            name: self.builder.text(at, name)?,
            ..Op::default()
        };
        let mut open = Open {
            index,
            at,
            members: [].iter(),
            element: None,
            labels: None,
            options: BTreeMap::new(),
        };
        let (holders, mut own_labels) = (stack.iter().rev().map(|open| open.index), None);
        match &field_type.shape {
            Shape::Number(number) => {
                (op.kind, op.bits, op.role) =
                    (number.kind, number.bits, role(scope, name, stack.len(), number));
                op.is_big_endian = number.is_big_endian.unwrap_or(self.is_big_endian);
                self.roles.extend((op.role != Role::None).then_some((op.role, (at, number.clock))));
                if let Some(labels) = &number.labels {
                    (op.first, op.count) =
                        (self.builder.labels(at, labels)?, to_u32(labels.all.len()));
                    own_labels = Some(Rc::clone(labels));
                }
            }
            Shape::String => op.kind = Kind::String,
            Shape::Struct(members) => (op.kind, open.members) = (Kind::Struct, members.iter()),
            Shape::Variant(options, tag) => {
                let (at, path) = tag.as_deref().ok_or(Fault::new(at, "this variant has no tag"))?;
                (op.source, open.labels) =
                    self.references.register((at, path), holders, &mut self.builder)?;
                (op.kind, open.members) = (Kind::Variant, options.iter());
            }
            Shape::Array(element, length) => {
                (op.source, op.count) = self.length(length, element, holders)?;
                (op.kind, op.bits) = array_of(element);
                if op.kind == Kind::Array {
                    let depth = stack
                        .iter()
                        .filter(|open| self.builder.op(open.index).kind == Kind::Array)
                        .count();
                    let fault =
                        Fault::new(at, "arrays nest deeper than is supported").of_kind(UNSUPPORTED);
                    (op.register, open.element) =
                        (COUNTERS.clone().nth(depth).ok_or(fault)?, Some(&**element));
                } else if (scope, name, stack.len(), op.count, op.kind)
                    == (Scope::PacketHeader, "uuid", 1, 16, Kind::Bytes)
                {
                    op.role = Role::Uuid;
                }
            }
        }
        match op.kind {
            Kind::Struct | Kind::Variant | Kind::Array => stack.push(open),
            _ => op.end = index.saturating_add(1),
        }
        self.builder.ops.push(op);
        member.into_iter().for_each(|(parent, member)| {
            self.references.add(parent, member.declared_name, (index, own_labels.take()))
        });
        Ok(())
    }

    /// The register that has an array's length, or else 0 and the length.
    fn length(
        &mut self,
        (at, length): &Located<'a, Expression<'a>>,
        element: &Type<'a>,
        holders: impl Iterator<Item = u32>,
    ) -> Result<(u8, u32), Fault<'a>> {
        let fixed = match length {
            Expression::Path(path) => match path.as_slice() {
                ["env", name] => self.env.get(*name),
                _ => {
                    return Ok((
                        self.references.register((at, path), holders, &mut self.builder)?.0,
                        0,
                    ));
                }
            },
            fixed => Some(fixed),
        };
        let fixed = fixed
            .and_then(Expression::as_number)
            .ok_or(Fault::new(at, "the environment has no number of this name"))?;
        let fixed = u32::try_from(fixed).map_err(|_| {
            Fault::new(at, "this array is too long").of_kind(ErrorKind::FrameTooLarge)
        })?;
        if element.min_bits == 0 && to_len(fixed) > self.limits.max_expansion() {
            let fault = Fault::new(
                at,
                "this array has more elements that may take no bits than the limit allows",
            );
            return Err(fault.of_kind(ErrorKind::Ctf(CtfErrorKind::TooMuchWork)));
        }
        Ok((0, fixed))
    }

    fn close(&mut self, open: &Open<'_, 'a>, is_scope: bool) -> Result<(), Fault<'a>> {
        let (own, end) = (self.builder.op(open.index), self.builder.next_op().saturating_add(1));
        match own.kind {
            Kind::Variant => self.close_variant(open)?,
            Kind::Array => {
                let first = open.index.saturating_add(1);
                self.builder.ops.push(Op {
                    kind: Kind::Repeat,
                    register: own.register,
                    first,
                    ..Op::default()
                });
            }
            _ if is_scope => self.builder.ops.push(Op::default()),
            _ => self.builder.ops.push(Op { kind: Kind::Close, end, ..Op::default() }),
        }
        let end = self.builder.next_op();
        self.builder.change(open.index, |op| op.end = end);
        Ok(())
    }

    fn close_variant(
        &mut self,
        Open { index, at, labels, options, .. }: &Open<'_, 'a>,
    ) -> Result<(), Fault<'a>> {
        let end = self.builder.next_op();
        for &option in options.values() {
            self.builder.change(self.builder.op(option).end, |close| close.end = end);
        }
        let labels =
            labels.as_ref().ok_or(Fault::new(at, "the tag of this variant is no enumeration"))?;
        let mut ranges = Vec::new();
        for (label, low, high) in &labels.all {
            self.builder.reserve::<Range>(at, 2)?;
            self.builder.reserve::<u8>(at, to_offset(label.len()))?;
            let names = [label, without_underscore(label), &["_", label].concat()];
            let Some(&option) = names.iter().find_map(|name| options.get(name)) else { continue };
            // As a register has them, the negative values come after the others.
            let halves = [(*low, (*high).min(-1)), ((*low).max(0), *high)]
                .into_iter()
                .filter(|(low, high)| low <= high);
            ranges.extend(halves.map(|(low, high)| Range {
                low: low_bits(low),
                high: low_bits(high),
                option,
                ..Range::default()
            }));
        }
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|later, kept| {
            let is_merged = later.low <= kept.high && later.option == kept.option;
            kept.high = if is_merged { kept.high.max(later.high) } else { kept.high };
            is_merged
        });
        if ranges
            .iter()
            .zip(ranges.iter().skip(1))
            .any(|(earlier, later)| later.low <= earlier.high)
        {
            return Err(Fault::new(at, "one value of its tag chooses two options of this variant"));
        }
        let choices = (to_u32(self.builder.ranges.len()), to_u32(ranges.len()));
        self.builder.change(*index, |op| (op.first, op.count) = choices);
        self.builder.ranges.extend(ranges);
        Ok(())
    }
}

/// The kind of op for an array, and the bits of its elements if it can be stepped over at once.
fn array_of(element: &Type<'_>) -> (Kind, u8) {
    match (&element.shape, element.alignment) {
        (
            Shape::Number(Number { bits: 8, is_character: true, labels: None, .. }),
            BYTE_ALIGNMENT,
        ) => (Kind::Text, 0),
        (
            Shape::Number(Number { bits: 8, kind: Kind::Unsigned, labels: None, .. }),
            BYTE_ALIGNMENT,
        ) => (Kind::Bytes, 0),
        (&Shape::Number(Number { bits, .. }), alignment)
            if align(bits.into(), alignment) == bits.into() =>
        {
            (Kind::Array, bits)
        }
        _ => (Kind::Array, 0),
    }
}

/// `depth` is 1 for a scope's own members. An element has no name, and no role.
fn role(scope: Scope, name: &str, depth: usize, number: &Number<'_>) -> Role {
    let is_time = |ending| number.clock.is_some() && name.ends_with(ending);
    match (scope, name) {
        _ if number.kind == Kind::Float || name.is_empty() => Role::None,
        (Scope::EventHeader, "id") => Role::EventId,
        (Scope::EventHeader, _) if name == "timestamp" || is_time("") => Role::Timestamp,
        _ if depth > 1 => Role::None,
        (Scope::PacketHeader, "magic") if (number.kind, number.bits) == (Kind::Unsigned, 32) => {
            Role::Magic
        }
        (Scope::PacketHeader, "stream_id") => Role::StreamId,
        (Scope::PacketHeader, "stream_instance_id") => Role::InstanceId,
        (Scope::PacketContext, "packet_size") => Role::PacketSize,
        (Scope::PacketContext, "content_size") => Role::ContentSize,
        (Scope::PacketContext, "packet_seq_num" | "stream_packet_count") => Role::SequenceNumber,
        (Scope::PacketContext, "events_discarded") => Role::EventsDiscarded,
        (Scope::PacketContext, "compression_scheme" | "encryption_scheme") => Role::Scheme,
        (Scope::PacketContext, _) if name == "timestamp_begin" || is_time("_begin") => {
            Role::BeginTime
        }
        (Scope::PacketContext, _) if name == "timestamp_end" || is_time("_end") => Role::EndTime,
        _ => Role::None,
    }
}
