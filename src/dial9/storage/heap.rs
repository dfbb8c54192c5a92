//! Storage that grows on the heap.

use alloc::string::String;
use alloc::vec::Vec;

use super::text::TextMemory;
use super::{Part, Room, Storage};
use crate::Resource;
use crate::memory::Memory;

impl Storage<'_> {
    /// Storage that grows on the heap. Each batch may fill all of
    /// [`Limits::max_storage`](crate::Limits::max_storage), and no more is ever allocated.
    pub fn heap() -> Self {
        let slots = [(); 3].map(|()| Memory::Heap(Vec::new()));
        Self::over(slots, TextMemory::Heap(String::new()), Memory::Heap(Vec::new()))
    }

    /// Empty storage that keeps whatever heap memory this has.
    pub(crate) fn into_heap(self) -> Storage<'static> {
        let slots = self.indexes.map(|index| index.slots.into_heap());
        let storage = Storage::over(slots, self.text.into_heap(), self.bytes.into_heap());
        Storage { keeps_pools: self.keeps_pools, ..storage }
    }

    /// Makes the `room` that there is not. Borrowed storage fails with `lack`.
    #[cold]
    #[inline(never)]
    pub(super) fn grow(&mut self, part: Part, room: Room, lack: Resource) -> Result<(), Resource> {
        let slots = |table| if table == part { room.slots } else { 0 };
        let [schemas, strings, stacks] = &mut self.indexes;
        self.budget.grow(
            [
                (&mut schemas.slots, slots(Part::Schemas)),
                (&mut strings.slots, slots(Part::Strings)),
                (&mut stacks.slots, slots(Part::Stacks)),
                (&mut self.text, room.text),
                (&mut self.bytes, room.bytes),
            ],
            lack,
        )?;
        self.check_room(part, &room)
    }
}
