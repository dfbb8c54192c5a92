//! From the model to facts: which origin, what time, which name, which interval. Each question has
//! one answer here, and every output asks it.

pub(crate) mod clock;
pub(crate) mod frames;
pub(crate) mod history;
pub(crate) mod intervals;
mod origins;
pub(crate) mod profile;
pub(crate) mod samples;
mod segments;
pub(crate) mod sorter;
pub(crate) mod stacks;
pub(crate) mod symbols;
pub(crate) mod texts;
mod window;

pub use origins::Origins;
pub(crate) use segments::Segments;
pub use symbols::SymbolFiles;
pub use window::Moment;
pub(crate) use window::select;
