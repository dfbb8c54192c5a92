//! The causes that belong to the `ctf` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in a CTF trace.
    pub enum CtfErrorKind {
        BadMetadata: Malformed, "bad_ctf_metadata", "the metadata breaks the rules of TSDL";
        UnsupportedMetadata: Unsupported, "unsupported_ctf_metadata", "the metadata uses a part of TSDL that is not supported";
        BadPacketMagic: Malformed, "bad_packet_magic", "a packet does not begin with CTF's magic";
        OtherTrace: Malformed, "other_trace", "a packet has the UUID of another trace than the metadata";
        UnknownStreamId: Malformed, "unknown_stream_id", "the metadata has no stream with the packet's id";
        OtherStream: Malformed, "other_stream", "a packet is of another stream than the one before it";
        BadPacketSize: Malformed, "bad_packet_size", "a packet's sizes do not fit what it holds";
        PacketInPadding: Malformed, "packet_in_padding", "a packet begins in the padding of another, whose size is damaged or whose end is missing";
        EncodedPacket: Unsupported, "encoded_packet", "a packet is compressed or encrypted";
        UnknownEventId: Malformed, "unknown_event_id", "the metadata has no event with this id";
        UnknownVariantTag: Malformed, "unknown_variant_tag", "a variant has no option for the value of its tag";
        EventOverrun: Malformed, "event_overrun", "an event runs past the end of its packet's content";
        EmptyEvent: Malformed, "empty_event", "an event takes no bits";
        TooMuchWork: Limit, "too_much_work", "an event or the metadata expands to more than the limit allows for its size";
    }
}
