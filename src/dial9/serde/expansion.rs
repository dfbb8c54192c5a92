//! The bound on what pooled values hand to serde, which may copy each of them.

use crate::dial9::storage::{Expansion, Storage};
use crate::dial9::{Event, Value};
use crate::{Error, ErrorKind};

/// A pooled value is an id of this many bytes.
const ID_LEN: usize = size_of::<u32>();

#[inline(always)]
pub(super) fn check_event(event: &Event<'_>) -> Result<(), Error> {
    if is_surely_within(event.bytes, event.pools) { Ok(()) } else { measure_event(event) }
}

#[cold]
#[inline(never)]
fn measure_event(event: &Event<'_>) -> Result<(), Error> {
    within(event.pooled_len(), event.pools, event.offset)
}

/// A value that is not a list or a map names one pool entry at most, and that came in a frame.
pub(super) fn check_value(value: &Value<'_>) -> Result<(), ErrorKind> {
    match value.elements() {
        Some(elements) if !is_surely_within(elements.bytes, elements.storage) => {
            within(value.pooled_len(), elements.storage, 0).map_err(|error| error.kind())
        }
        _ => Ok(()),
    }
}

/// Whether `bytes` would pass even if they were all ids of the longest entry.
#[inline(always)]
fn is_surely_within(bytes: &[u8], pools: &Storage<'_>) -> bool {
    let Expansion { allowed, longest } = pools.expansion;
    (bytes.len() / ID_LEN).checked_mul(longest).is_some_and(|most| most <= allowed)
}

fn within(len: usize, pools: &Storage<'_>, offset: u64) -> Result<(), Error> {
    let allowed = pools.expansion.allowed;
    if len > allowed {
        return Err(Error::new(ErrorKind::EventTooLarge, offset).with_excess(len, allowed));
    }
    Ok(())
}
