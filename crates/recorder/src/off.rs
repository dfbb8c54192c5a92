//! What stands in for `global.rs` where there is no recorder.

use tracewire::link::write::{Name, RecordHead, Settings};

/// Stands for a definition that is not kept.
#[derive(Debug)]
pub struct Entry;

impl Entry {
    /// Is always 0.
    #[inline(always)]
    pub fn id(&self) -> u16 {
        0
    }

    /// Changes nothing.
    #[inline(always)]
    pub fn identify(&self, head: RecordHead) -> RecordHead {
        head
    }
}

/// Does nothing.
#[inline(always)]
pub fn record(_: RecordHead, _: &[u32]) {}

/// Does nothing, as the recorder is off.
#[inline(always)]
pub fn task_name(_task: u32, _name: Name) {}

/// Is always 0.
#[inline(always)]
pub fn next_span_id() -> u32 {
    0
}

/// Gives a drain that has nothing to send, as the recorder is off.
#[inline(always)]
pub fn start(_: Settings) -> Option<Drain> {
    Some(Drain(()))
}

/// Has nothing to send, as the recorder is off.
#[derive(Debug)]
pub struct Drain(());

#[allow(missing_docs, reason = "they are those of `tracewire::link::write::Drain`")]
impl Drain {
    #[inline(always)]
    pub fn describe(&mut self) {}

    #[inline(always)]
    pub fn next_packet(&mut self) -> Option<&[u8]> {
        None
    }

    #[inline(always)]
    pub fn send_with(&mut self, _: impl FnMut(&[u8]) -> usize) -> bool {
        true
    }

    #[cfg(feature = "embedded-io")]
    #[inline(always)]
    pub fn send<W: embedded_io::Write>(&mut self, _: &mut W) -> Result<(), W::Error> {
        Ok(())
    }

    #[cfg(feature = "embedded-io-async")]
    #[inline(always)]
    pub async fn send_async<W: embedded_io_async::Write>(
        &mut self,
        _: &mut W,
    ) -> Result<(), W::Error> {
        Ok(())
    }
}
