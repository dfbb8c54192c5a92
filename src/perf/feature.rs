//! The features that say something about samples: their formats, their names and their clock.

use nom::Parser;

use super::catalog::Catalog;
use super::format::long_size_of;
use super::layout::{Dialect, Machine};
use super::{Clock, Words};
use crate::wire::c_string::until_nul;
use crate::wire::order::ByteOrder;
use crate::wire::read::{Parsed, Stop, array, cause, fail, take};
use crate::{ErrorKind, PerfErrorKind, wire};

pub(super) const TRACING_DATA: u8 = 1;
pub(super) const BUILD_IDS: u8 = 2;
/// perf always writes this one, so its bit tells how the mask of a foreign file is laid out.
pub(super) const HOSTNAME: u8 = 3;
pub(super) const EVENT_NAMES: u8 = 12;
const DIRECTORY: u8 = 24;
pub(super) const CLOCK: u8 = 29;

/// In the order of their sections.
pub(super) const READ: [u8; 5] = [TRACING_DATA, BUILD_IDS, EVENT_NAMES, DIRECTORY, CLOCK];

pub(super) const TRACING_MAGIC: [u8; 10] = *b"\x17\x08Dtracing";

/// Adds what a feature says to the catalog.
pub(super) fn read(catalog: &mut Catalog<'_>, number: u64, data: &[u8]) -> Result<(), ErrorKind> {
    let order = catalog.order;
    let read = match u8::try_from(number) {
        // Pipe mode ends its features with an empty one, under the first number that its perf lacks.
        _ if data.is_empty() => Ok(()),
        Ok(TRACING_DATA) => tracing_data(catalog, data),
        Ok(EVENT_NAMES) => event_names(catalog, data, order),
        // Version 0 keeps its samples in this file after all.
        Ok(DIRECTORY) => {
            catalog.index.is_directory = data.iter().any(|&byte| byte != 0);
            Ok(())
        }
        Ok(CLOCK) => Clock::parse(data, order).map(|(_, clock)| catalog.clock = clock),
        _ => Ok(()),
    };
    read.map_err(|stop| cause(stop, ErrorKind::Perf(PerfErrorKind::BadPerfFeature)))
}

/// One name for each attr, in their order.
fn event_names(catalog: &mut Catalog<'_>, input: &[u8], order: ByteOrder) -> Result<(), Stop> {
    let half = |input| order.u32(input);
    let (mut input, (count, attr_len)) = (half, half).parse(input)?;
    for index in 0..count {
        let attr = |input| take(input, wire::to_len(attr_len));
        let (rest, (_, id_count, name_len)) = (attr, half, half).parse(input)?;
        let (rest, padded) = take(rest, wire::to_len(name_len))?;
        (input, _) = Words::parse(rest, id_count.into(), order)?;
        let name = until_nul(padded).map_or(padded, |(_, name)| name);
        catalog.add_name(index, name).map_err(fail)?;
    }
    Ok(())
}

/// The format text of each tracepoint. The symbols and command lines after them are not needed.
fn tracing_data(catalog: &mut Catalog<'_>, input: &[u8]) -> Result<(), Stop> {
    let (input, (TRACING_MAGIC, _version, [big_endian, long_size], _page_size)) =
        (array, until_nul, array, array::<4>).parse(input)?
    else {
        return Err(fail(ErrorKind::Perf(PerfErrorKind::BadPerfFeature)));
    };
    let order = if big_endian == 0 { ByteOrder::Little } else { ByteOrder::Big };
    let text = |input| text(input, order);
    let (input, (_, page_header, ..)) = (until_nul, text, until_nul, text).parse(input)?;
    // The size that the file states is that of perf itself, which may be a 32-bit program on a 64-bit kernel.
    let of_kernel = long_size_of(page_header).filter(|_| catalog.dialect == Dialect::Kernel);
    let has_64_bit_long = of_kernel.unwrap_or(long_size.into()) != 4;
    let machine = Machine { order, has_64_bit_long, dialect: catalog.dialect };
    let (input, ()) = system(catalog, input, b"ftrace", machine)?;
    let (mut input, systems) = order.u32(input)?;
    for _ in 0..systems {
        let (formats, name) = until_nul(input)?;
        (input, ()) = system(catalog, formats, name, machine)?;
    }
    Ok(())
}

fn system<'a>(
    catalog: &mut Catalog<'_>,
    input: &'a [u8],
    name: &[u8],
    machine: Machine,
) -> Parsed<'a, ()> {
    let (mut input, count) = machine.order.u32(input)?;
    if count != 0 {
        let system = catalog.add_text(name).map_err(fail)?;
        for _ in 0..count {
            let format;
            (input, format) = text(input, machine.order)?;
            catalog.add_format(system, format, machine).map_err(fail)?;
        }
    }
    Ok((input, ()))
}

fn text(input: &[u8], order: ByteOrder) -> Parsed<'_, &[u8]> {
    let (input, len) = order.u64(input)?;
    take(input, wire::to_len(len))
}
