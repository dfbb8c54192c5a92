//! Run-time bounds on what an input may ask for.

/// Bounds on what a decoder accepts and an encoder writes.
///
/// The defaults are far above what real traces need.
///
/// ```
/// let limits = tracewire::Limits::new().with_max_frame_len(1 << 20).with_max_depth(4);
/// assert_eq!(limits.max_depth(), 4);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    max_frame_len: usize,
    max_storage: usize,
    max_depth: usize,
    max_expansion: usize,
}

impl Limits {
    /// The most that [`max_depth`](Self::max_depth) can be: nesting is followed on a fixed stack.
    pub const DEPTH_CEILING: usize = 64;

    /// The most that [`max_frame_len`](Self::max_frame_len) can be: 2 GiB less a byte, or the
    /// largest slice on a 16-bit target.
    pub const FRAME_LEN_CEILING: usize =
        if usize::BITS < 32 { 0x7fff } else { usize::MAX >> (usize::BITS - 31) };

    /// The defaults: frames of 64 MiB, 32 nested containers, 256 MiB of heap storage, and
    /// 256-fold expansion.
    pub const fn new() -> Self {
        const KIB: usize = 1024;
        Self {
            max_frame_len: lesser(
                KIB.saturating_mul(KIB).saturating_mul(64),
                Self::FRAME_LEN_CEILING,
            ),
            max_storage: KIB.saturating_mul(KIB).saturating_mul(256),
            max_depth: 32,
            max_expansion: 256,
        }
    }

    /// The longest frame or record, in bytes. A length that promises more is refused at once.
    /// The pooled values that one event hands to serde may come to as many bytes.
    pub const fn max_frame_len(&self) -> usize {
        self.max_frame_len
    }

    /// How many containers may lie inside one another.
    pub const fn max_depth(&self) -> usize {
        self.max_depth
    }

    /// The most bytes that heap storage allocates, all of which each batch may fill. Fixed storage
    /// is its own limit, but for the slots of pprof, which are sized by the input.
    pub const fn max_storage(&self) -> usize {
        self.max_storage
    }

    /// How many bytes an EventHeader or tracepoint event may have read again, for each byte of its
    /// own. Arrays of structs repeat their definitions, and could otherwise multiply without end. In
    /// CTF it bounds the steps for each byte of an event, and the table for each byte of metadata.
    pub const fn max_expansion(&self) -> usize {
        self.max_expansion
    }

    /// What [`max_expansion`](Self::max_expansion) allows an event of `len` bytes.
    #[cfg(any(feature = "eventheader", feature = "ctf"))]
    #[inline]
    pub(crate) const fn work_for(&self, len: usize) -> usize {
        self.max_expansion.saturating_mul(len)
    }

    /// Sets [`max_frame_len`](Self::max_frame_len), up to [`FRAME_LEN_CEILING`](Self::FRAME_LEN_CEILING).
    #[must_use]
    pub const fn with_max_frame_len(self, bytes: usize) -> Self {
        Self { max_frame_len: lesser(bytes, Self::FRAME_LEN_CEILING), ..self }
    }

    /// Sets [`max_depth`](Self::max_depth), up to [`DEPTH_CEILING`](Self::DEPTH_CEILING).
    #[must_use]
    pub const fn with_max_depth(self, containers: usize) -> Self {
        Self { max_depth: lesser(containers, Self::DEPTH_CEILING), ..self }
    }

    /// Sets [`max_expansion`](Self::max_expansion).
    #[must_use]
    pub const fn with_max_expansion(self, times: usize) -> Self {
        Self { max_expansion: times, ..self }
    }

    /// Sets [`max_storage`](Self::max_storage).
    #[must_use]
    pub const fn with_max_storage(self, bytes: usize) -> Self {
        Self { max_storage: bytes, ..self }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::new()
    }
}

const fn lesser(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
