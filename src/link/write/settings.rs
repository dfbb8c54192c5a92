//! What a boot chooses when it begins to record.

/// How a boot records.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub(super) ticks_per_second: u32,
    pub(super) boot_id: Option<u16>,
    pub(super) overwrites: bool,
}

impl Settings {
    /// For a clock of this rate. When the ring is full, new events are dropped and counted.
    pub const fn new(ticks_per_second: u32) -> Self {
        Self { ticks_per_second, boot_id: None, overwrites: false }
    }

    /// The same for a flight recorder: when the ring is full, the oldest events make way. What the
    /// ring holds from before a reset stays, if it is sound.
    #[must_use]
    pub const fn overwriting(self) -> Self {
        Self { overwrites: true, ..self }
    }

    /// The same with an id for this boot, such as a random number or a count of resets. Without
    /// one, it is one more than whatever the ring's memory holds of the last.
    #[must_use]
    pub const fn with_boot_id(self, id: u16) -> Self {
        Self { boot_id: Some(id), ..self }
    }
}
