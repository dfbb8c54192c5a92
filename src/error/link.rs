//! The causes that belong to the `link` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong on a recorder's link, or in a dump of its memory.
    pub enum LinkErrorKind {
        NotAPacket: Malformed, "not_a_packet", "this is a damaged packet, or no packet";
        BadPacket: Malformed, "bad_packet", "a packet has a right checksum, but breaks the format's rules";
        NoRing: Malformed, "no_ring", "there is no recorder's ring in this memory";
        DamagedRing: Malformed, "damaged_ring", "the recorder's ring has been written over";
    }
}
