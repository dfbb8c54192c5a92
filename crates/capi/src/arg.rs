//! Values to write, and their translation for the encoder.

use core::mem::MaybeUninit;

use tracewire::dial9::{self, FieldType, StackId, StringId};

use crate::memory::{Block, fill, room, total};
use crate::pointer::{self, Bytes};
use crate::status::Status::{self, TW_BAD_ARGUMENT, TW_REFUSED, TW_STORAGE_FULL};

/// What a value to write holds, by its type.
#[derive(Clone, Copy)]
#[repr(C)]
#[expect(missing_debug_implementations, reason = "only its owner knows which member is in use")]
pub union ArgData {
    /// An unsigned integer that fits its type, a flag or a pool id.
    pub u64: u64,
    /// A signed integer.
    pub i64: i64,
    /// A double.
    pub f64: f64,
    /// Bytes, or text in UTF-8.
    pub bytes: Bytes,
    /// The `count` addresses of a stack.
    pub addresses: *const u64,
    /// The `count` elements of a list, or the keys and values in turn of a map's `count` pairs.
    pub items: *const Arg,
}

/// A value to write.
#[derive(Clone, Copy)]
#[repr(C)]
#[expect(missing_debug_implementations, reason = "it holds a union")]
pub struct Arg {
    /// A `tw_type`.
    pub r#type: u8,
    /// What it holds.
    pub data: ArgData,
    /// The number of addresses, elements or pairs.
    pub count: usize,
}

impl Arg {
    /// The values that lie directly inside this one.
    ///
    /// # Safety
    ///
    /// The member of `data` that the type names is valid for `'a`.
    unsafe fn items<'a>(&self) -> Result<&'a [Self], Status> {
        let len = match FieldType::from_code(self.r#type) {
            Some(FieldType::List) => self.count,
            Some(FieldType::Map | FieldType::StringMap) => self.count.saturating_mul(2),
            _ => return Ok(&[]),
        };
        // SAFETY: these types name `items`.
        unsafe { pointer::slice(self.data.items, len) }
    }

    /// `items` are this value's own, translated. `strings` is as long.
    ///
    /// # Safety
    ///
    /// As for [`items`](Self::items).
    unsafe fn translate<'a>(
        &self,
        items: &'a [dial9::Arg<'a>],
        strings: &'a mut [&'a str],
    ) -> Result<dial9::Arg<'a>, Status> {
        use dial9::Arg as To;
        fn fit<T: TryFrom<u64>>(number: u64) -> Result<T, Status> {
            number.try_into().map_err(|_| TW_REFUSED)
        }
        let Some(field_type) = FieldType::from_code(self.r#type) else {
            return if self.r#type == 0 { Ok(To::Absent) } else { Err(TW_BAD_ARGUMENT) };
        };
        let data = &self.data;
        // SAFETY: each arm reads the member that its type names.
        Ok(unsafe {
            match field_type {
                FieldType::I64 => To::I64(data.i64),
                FieldType::F64 => To::F64(data.f64),
                FieldType::Bool => To::Bool(data.u64 != 0),
                FieldType::String => To::String(pointer::text(data.bytes)?),
                FieldType::Bytes => To::Bytes(pointer::slice(data.bytes.data, data.bytes.len)?),
                FieldType::PooledStack => To::PooledStack(StackId(fit(data.u64)?)),
                FieldType::PooledString => To::PooledString(StringId(fit(data.u64)?)),
                FieldType::Stack => To::Stack(pointer::slice(data.addresses, self.count)?),
                FieldType::Varint => To::Varint(data.u64),
                FieldType::StringMap => To::StringMap(string_pairs(items, strings)?),
                FieldType::U8 => To::U8(fit(data.u64)?),
                FieldType::U16 => To::U16(fit(data.u64)?),
                FieldType::U32 => To::U32(fit(data.u64)?),
                FieldType::List => To::List(items),
                FieldType::Map => To::Map(items.as_chunks().0),
                _ => return Err(TW_BAD_ARGUMENT),
            }
        })
    }
}

fn string_pairs<'a>(
    items: &[dial9::Arg<'a>],
    strings: &'a mut [&'a str],
) -> Result<&'a [[&'a str; 2]], Status> {
    for (string, item) in strings.iter_mut().zip(items) {
        let dial9::Arg::String(text) = item else { return Err(TW_REFUSED) };
        *string = text;
    }
    Ok(strings.as_chunks().0)
}

/// Room to translate one event's values. Nothing in it outlasts that event.
#[derive(Debug)]
pub(crate) struct Scratch {
    sources: &'static mut [*const Arg],
    args: &'static mut [MaybeUninit<dial9::Arg<'static>>],
    strings: &'static mut [MaybeUninit<&'static str>],
}

impl Scratch {
    pub(crate) fn room(values: usize) -> Result<usize, Status> {
        total(&[room::<*const Arg>(values), room::<dial9::Arg<'_>>(values), room::<&str>(values)])
    }

    pub(crate) fn place(values: usize, block: &mut Block) -> Result<Self, Status> {
        let sources = block.filled(values, core::ptr::null())?;
        Ok(Self { sources, args: block.uninit(values)?, strings: block.uninit(values)? })
    }

    /// Lists the values level by level, which puts each container's items together and behind it.
    /// Translating from the back then needs no recursion, and a list that holds itself runs out of
    /// room.
    ///
    /// # Safety
    ///
    /// The member of `data` that its type names is valid for `'a`, in every value at any depth.
    pub(crate) unsafe fn translate<'a>(
        &'a mut self,
        values: &[Arg],
    ) -> Result<&'a [dial9::Arg<'a>], Status> {
        let (mut len, mut next, mut items) = (0usize, 0usize, values);
        loop {
            let end = len.saturating_add(items.len());
            let room = self.sources.get_mut(len..end).ok_or(TW_STORAGE_FULL)?;
            room.iter_mut().zip(items).for_each(|(source, item)| *source = item);
            len = end;
            let Some(&source) = self.sources.get(next).filter(|_| next < len) else { break };
            // SAFETY: it was just made from a reference, and the caller promises its items.
            items = unsafe { (*source).items() }?;
            next = next.saturating_add(1);
        }

        let mut open = blank(self.args, len, dial9::Arg::Absent)?;
        let mut strings = blank(self.strings, len, "")?;
        for (position, &source) in self.sources.iter().take(len).enumerate().rev() {
            // SAFETY: as above.
            let (source, count) = unsafe { (&*source, (*source).items()?.len()) };
            let own = open.len().saturating_sub(count)..;
            let items = open.split_off_mut(own.clone()).ok_or(TW_BAD_ARGUMENT)?;
            let room = strings.split_off_mut(own).ok_or(TW_BAD_ARGUMENT)?;
            // SAFETY: the caller promises it.
            let translated = unsafe { source.translate(items, room) }?;
            *open.get_mut(position).ok_or(TW_BAD_ARGUMENT)? = translated;
        }
        Ok(open)
    }
}

/// The first `len` cells, as `T`s that are all `item`. `T` is `Cell` with a shorter lifetime.
fn blank<Cell, T: Copy>(
    cells: &mut [MaybeUninit<Cell>],
    len: usize,
    item: T,
) -> Result<&mut [T], Status> {
    const { assert!(size_of::<Cell>() == size_of::<T>() && align_of::<Cell>() == align_of::<T>()) };
    let cells = cells.get_mut(..len).ok_or(TW_STORAGE_FULL)?;
    // SAFETY: the layouts are equal, and cells that may be uninitialized can hold anything.
    Ok(fill(unsafe { &mut *(core::ptr::from_mut(cells) as *mut [MaybeUninit<T>]) }, item))
}
