//! The causes that belong to the `protobuf` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in a protobuf message, and so in pprof and query results.
    pub enum ProtobufErrorKind {
        UnknownWireType: Malformed, "unknown_wire_type", "a protobuf field is a group, or of no known wire type";
        WireTypeMismatch: Malformed, "wire_type_mismatch", "the protobuf field with this number has the wrong wire type";
        LengthOverrun: Malformed, "length_overrun", "a protobuf value runs past the message that holds it";
    }
}
