//! Both of Perfetto's cell formats.

mod raw;
mod structured;
mod view;

pub use raw::raw;
pub use structured::{Case, structured, structured_with};
