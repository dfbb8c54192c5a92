//! A table by type id that a header clears.

use tracewire::dial9::TypeId;

/// Something for each type of the batch. Clearing takes as long as filling did, not longer.
#[derive(Debug)]
pub(crate) struct ByType<T> {
    /// By type id, one more than the place in `items`, or 0.
    places: Vec<u32>,
    items: Vec<(TypeId, T)>,
}

impl<T> Default for ByType<T> {
    fn default() -> Self {
        Self { places: Vec::new(), items: Vec::new() }
    }
}

impl<T> ByType<T> {
    #[inline]
    pub(crate) fn get_mut(&mut self, id: TypeId) -> Option<&mut T> {
        let place = self.places.get(usize::from(id.0))?.checked_sub(1)?;
        Some(&mut self.items[place as usize].1)
    }

    #[inline(always)]
    pub(crate) fn get_or_make<E>(
        &mut self,
        id: TypeId,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<&mut T, E> {
        if self.places.len() <= usize::from(id.0) {
            self.places.resize(usize::from(id.0) + 1, 0);
        }
        let place = &mut self.places[usize::from(id.0)];
        if *place == 0 {
            self.items.push((id, make()?));
            *place = self.items.len() as u32;
        }
        Ok(&mut self.items[*place as usize - 1].1)
    }

    pub(crate) fn clear(&mut self) {
        self.items.drain(..).for_each(|(id, _)| self.places[usize::from(id.0)] = 0);
    }
}
