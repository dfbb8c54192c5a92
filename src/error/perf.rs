//! The causes that belong to the `perf` feature.

use super::class::error_kinds;

error_kinds! {
    /// What can be wrong in a perf.data file.
    pub enum PerfErrorKind {
        BadPerfHeader: Malformed, "bad_perf_header", "the perf.data header has an impossible size or section";
        BadPerfFeature: Malformed, "bad_perf_feature", "the tracing data, event names or clock of the perf.data file are damaged";
        BadRecord: Malformed, "bad_record", "a record's size does not fit what it holds";
        DuplicateSampleId: Malformed, "duplicate_sample_id", "a sample id is listed twice";
        UnknownSampleId: Malformed, "unknown_sample_id", "the sample cannot be matched to any event attr";
        UnfinishedPerfFile: Truncated, "unfinished_perf_file", "perf record is still running or was killed, so the file has no event names or formats";
        CompressedRecords: Unsupported, "compressed_records", "the records are compressed with zstd (perf record -z)";
        FileMode: Unsupported, "file_mode", "perf.data in file mode cannot be read as a stream; record with -o -, or read it from a file";
        PerfDirectory: Unsupported, "perf_directory", "the samples are in other files (perf record --threads); perf inject -i DIR -o - joins them";
    }
}
