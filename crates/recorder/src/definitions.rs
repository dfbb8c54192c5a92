//! The table of definitions. Each use of a macro puts an entry in one section, which the linker
//! gathers, and an entry's place there is its id.

use tracewire::link::FIRST_DEFINED_ID;
use tracewire::link::write::RecordHead;

/// Where a definition lies in flash. C and `tracewire record --elf` know this layout.
#[derive(Debug)]
#[repr(C)]
pub struct Entry {
    bytes: *const u8,
    len: usize,
}

// SAFETY: it stands for a `&'static [u8]`.
unsafe impl Sync for Entry {}

// A linker defines these two for any section whose name is an identifier.
unsafe extern "C" {
    #[link_name = "__start_tracewire_definitions"]
    static START: [Entry; 0];
    #[link_name = "__stop_tracewire_definitions"]
    static STOP: [Entry; 0];
}

impl Entry {
    /// An entry for this definition.
    pub const fn new(definition: &'static [u8]) -> Self {
        Self { bytes: definition.as_ptr(), len: definition.len() }
    }

    /// Its id, if it lies in the section.
    #[inline(always)]
    pub fn id(&'static self) -> u16 {
        // `start` refuses a table that is too long for 16 bits.
        (position(self) as u16).wrapping_add(FIRST_DEFINED_ID)
    }

    /// `head`, whose id is 0, with the id of this entry. It is `id` in half the instructions, as the
    /// compiler cannot know that the offset has no remainder.
    #[inline(always)]
    pub fn identify(&'static self, head: RecordHead) -> RecordHead {
        const SCALE: u32 = (1 << RecordHead::ID_SHIFT) / size_of::<Entry>() as u32;
        let first = head.0 | u32::from(FIRST_DEFINED_ID) << RecordHead::ID_SHIFT;
        RecordHead((offset(self) as u32).wrapping_mul(SCALE).wrapping_add(first))
    }
}

/// Exposing the address tells the compiler that the entry may be read by way of the section.
#[inline(always)]
fn offset(entry: *const Entry) -> usize {
    entry.expose_provenance().wrapping_sub((&raw const START).addr())
}

#[inline(always)]
fn position(entry: *const Entry) -> usize {
    offset(entry).checked_div(size_of::<Entry>()).unwrap_or(0)
}

/// How many there are.
pub(crate) fn count() -> usize {
    position((&raw const STOP).cast())
}

pub(crate) fn get(position: usize) -> Option<&'static [u8]> {
    let address = (&raw const START).addr().wrapping_add(position.wrapping_mul(size_of::<Entry>()));
    // SAFETY: the section has nothing but entries, with no padding as all have one size and
    // alignment, and this one lies before its end. Each points to a constant of its length.
    (position < count()).then(|| unsafe {
        let entry = &*core::ptr::with_exposed_provenance::<Entry>(address);
        core::slice::from_raw_parts(entry.bytes, entry.len)
    })
}
