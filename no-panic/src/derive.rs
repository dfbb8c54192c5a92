//! Derived events, short ones and long ones, with every kind of field.

use tracewire::dial9::{Encoder, Event, StackId, StringId};
use tracewire::sink::SliceSink;

use crate::{any, keep};

pub(crate) const CHECKS: &[fn()] = &[
    || keep(any::<&mut Encoder<'_, SliceSink<'_>>>().write(any::<&Short>())),
    || keep(any::<&mut Encoder<'_, SliceSink<'_>>>().write(any::<&Long<'_>>())),
];

#[derive(Event)]
struct Short {
    #[event(timestamp)]
    at: u64,
    flag: bool,
    small: u8,
    medium: Option<u16>,
    large: u32,
    any: u64,
    signed: i32,
    float: f32,
    string: StringId,
    stack: StackId,
}

#[derive(Event)]
struct Long<'a> {
    text: &'a str,
    bytes: &'a [u8],
    stack: &'a [u64],
    pairs: &'a [(&'a str, &'a str)],
    strings: &'a [&'a str],
    duration: core::time::Duration,
    address: core::net::IpAddr,
    #[event(pooled)]
    pooled_text: Option<&'a str>,
    #[event(pooled)]
    pooled_stack: &'a [u64],
}
