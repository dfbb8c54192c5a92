//! The causes that belong to the `pprof` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in a pprof profile.
    pub enum PprofErrorKind {
        NoStringTable: Malformed, "no_string_table", "the profile has no string table, and may be cut short";
        FirstStringNotEmpty: Malformed, "first_string_not_empty", "the string table does not begin with the empty string";
        UnknownString: Malformed, "unknown_string", "the string table has no such index";
        UnknownLocation: Malformed, "unknown_location", "a sample names a location that the profile lacks";
        UnknownFunction: Malformed, "unknown_function", "a line names a function that the profile lacks";
        ZeroId: Malformed, "zero_id", "a mapping, location or function has the reserved id 0";
        DuplicateId: Malformed, "duplicate_id", "two mappings, locations or functions share an id, as when profiles are joined";
        ValueCount: Malformed, "value_count", "a sample's number of values is zero, or not the number of sample types";
        JoinedProfiles: Malformed, "joined_profiles", "several profiles are joined end to end; read each from its own file";
        ProfileTooLarge: Unsupported, "profile_too_large", "the profile is over 4 GiB";
    }
}
