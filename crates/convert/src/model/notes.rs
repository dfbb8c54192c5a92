//! Warnings that can apply to many places, each of which is given once.

use std::fmt::Display;

use indexmap::{IndexMap, IndexSet};

/// Further places are only counted.
const MAX_PLACES_NAMED: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Notes(IndexMap<String, IndexSet<String>>);

impl Notes {
    pub(crate) fn add(&mut self, place: impl Display, what: impl Display) {
        self.0.entry(what.to_string()).or_default().insert(place.to_string());
    }

    /// Each is its first places, and what there is to say of them.
    pub(crate) fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(what, places)| {
            let named = Vec::from_iter(places.iter().take(MAX_PLACES_NAMED).map(String::as_str));
            match places.len() - named.len() {
                0 => format!("{}: {what}", named.join(", ")),
                more => format!("{} and {more} more: {what}", named.join(", ")),
            }
        })
    }
}
