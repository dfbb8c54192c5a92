//! The places in a planned frame that can be made smaller.

use alloc::vec::Vec;
use core::ops::Range;

use super::plan::{Frame, Time, Type, Value};
use crate::dial9::FieldType;

pub(super) enum Site<'a> {
    List(&'a mut dyn List),
    Number(&'a mut u64),
    /// A flag, or how much padding there is.
    Byte(&'a mut u8),
    Time(&'a mut Time),
    Type(&'a mut Type),
    /// The elements of a list or a map, which can give way to those of one among them.
    Elements(&'a mut Vec<(Type, Value)>),
}

pub(super) trait List {
    fn len(&self) -> usize;
    fn remove_run(&mut self, run: Range<usize>);
}

impl<T> List for Vec<T> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn remove_run(&mut self, run: Range<usize>) {
        self.drain(run);
    }
}

impl Site<'_> {
    /// How many ways there are to [`simplify`](Self::simplify) any site.
    pub(super) const WAYS: usize = 5;

    /// Makes it simpler in one of several ways, the boldest first. A list loses runs instead.
    pub(super) fn simplify(self, way: usize) {
        match (self, way) {
            (Self::Number(number), 0 | 1) => *number = (*number).min(way as u64),
            (Self::Number(number), 2) => *number >>= 32,
            (Self::Number(number), 3) => *number >>= 8,
            (Self::Number(number), 4) => *number >>= 1,
            (Self::Byte(byte), 0..=2) => *byte = (*byte).min(way as u8),
            (Self::Time(time), 0) => *time = Time::After(0),
            (Self::Time(Time::At(time)), 1) => *time >>= 32,
            (Self::Time(Time::At(time)), 2) => *time >>= 8,
            (Self::Type(of), 0) => of.field_type = FieldType::U8,
            (Self::Type(of), 1) => of.optional = false,
            (Self::Type(of), 2) if of.field_type == FieldType::Map => {
                of.field_type = FieldType::List
            }
            (Self::Elements(elements), _) => {
                if let Some((_, inner)) = elements.get_mut(way) {
                    *elements = core::mem::take(&mut inner.elements);
                }
            }
            _ => {}
        }
    }
}

/// Runs `action` on the frame's site at `position`, if it has that many. A container comes before
/// what it holds.
pub(super) fn at_site<T>(
    frame: &mut Frame,
    position: usize,
    action: impl FnOnce(Site<'_>) -> T,
) -> Option<T> {
    let (mut action, mut outcome, mut positions) = (Some(action), None, 0..);
    for_each_site(frame, &mut |site| {
        if let Some(action) = action.take_if(|_| positions.next() == Some(position)) {
            outcome = Some(action(site));
        }
    });
    outcome
}

fn for_each_site(frame: &mut Frame, visit: &mut dyn FnMut(Site<'_>)) {
    match frame {
        Frame::Header => {}
        Frame::Schema(schema) => {
            visit(Site::List(&mut schema.name));
            visit(Site::Byte(&mut schema.timestamp_flag));
            for (name, of) in &mut schema.fields {
                visit(Site::List(name));
                visit(Site::Type(of));
            }
        }
        Frame::Annotations(annotations) => {
            visit(Site::List(&mut annotations.entries));
            visit(Site::Byte(&mut annotations.padding));
            visit(Site::Number(&mut annotations.type_id));
            for (_, key, value) in &mut annotations.entries {
                visit(Site::List(key));
                visit(Site::List(value));
            }
        }
        Frame::StringPool(entries) => {
            visit(Site::List(entries));
            entries.iter_mut().for_each(|(_, text)| visit(Site::List(text)));
        }
        Frame::StackPool(entries) => {
            visit(Site::List(entries));
            entries.iter_mut().for_each(|(_, stack)| visit_stack(stack, visit));
        }
        Frame::TimestampReset(time) => visit(Site::Number(time)),
        Frame::Event(event) => {
            visit(Site::Time(&mut event.time));
            let mut pending = Vec::from_iter(event.values.iter_mut().rev());
            while let Some(value) = pending.pop() {
                visit_value(value, visit);
                for (of, element) in value.elements.iter_mut().rev() {
                    visit(Site::Type(of));
                    pending.push(element);
                }
            }
        }
    }
}

fn visit_value(value: &mut Value, visit: &mut dyn FnMut(Site<'_>)) {
    visit(Site::Byte(&mut value.presence));
    visit(Site::Byte(&mut value.padding));
    visit(Site::Number(&mut value.number));
    visit(Site::List(&mut value.bytes));
    visit_stack(&mut value.stack, visit);
    visit(Site::List(&mut value.pairs));
    value.pairs.iter_mut().flatten().for_each(|text| visit(Site::List(text)));
    visit(Site::Elements(&mut value.elements));
    visit(Site::List(&mut value.elements));
}

fn visit_stack(stack: &mut Vec<u64>, visit: &mut dyn FnMut(Site<'_>)) {
    visit(Site::List(stack));
    stack.iter_mut().for_each(|address| visit(Site::Number(address)));
}
