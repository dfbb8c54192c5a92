//! From events to intervals. Events become [`Mark`]s, which are sorted by time and then paired.

mod mark;
mod pairing;
mod runners;

pub(crate) use mark::{Action, Form, Mark, Marked, Marker, id_text, unnamed};
pub(crate) use pairing::{Paired, Pairing};
pub(crate) use runners::RunnerNames;
