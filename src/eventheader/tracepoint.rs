//! The tracepoint name, which alone holds an event's provider and keyword.

use core::fmt;

use super::Str;
use crate::invariant::Bounded;
use crate::{ErrorKind, Sink};

/// `<provider>_L<level>K<keyword><options>`, such as `Net_Stack_L4K2aGteam`.
///
/// ```
/// use tracewire::eventheader::TracepointName;
///
/// let name = TracepointName::parse(b"Net_Stack_L4K2aGteam").unwrap();
/// assert_eq!(name, TracepointName::new("Net_Stack", 4, 0x2a).with_options("Gteam"));
/// assert_eq!(name.group().unwrap(), "team");
/// assert_eq!(name.to_string(), "Net_Stack_L4K2aGteam");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TracepointName<'a> {
    provider: &'a [u8],
    options: &'a [u8],
    keyword: u64,
    level: u8,
}

impl<'a> TracepointName<'a> {
    /// The longest name, in bytes.
    pub const MAX_LEN: usize = 255;

    /// A name with no options. The encoder checks it.
    pub const fn new(provider: &'a str, level: u8, keyword: u64) -> Self {
        Self { provider: provider.as_bytes(), options: &[], keyword, level }
    }

    /// Sets the options: each a capital letter and then any run of `[0-9a-z]`, in sorted order.
    #[must_use]
    pub const fn with_options(self, options: &'a str) -> Self {
        Self { options: options.as_bytes(), ..self }
    }

    /// Takes a name apart, unless it is not an EventHeader name.
    #[inline(always)]
    pub fn parse(name: &'a [u8]) -> Option<Self> {
        if name.len() > Self::MAX_LEN {
            return None;
        }
        // Most names end in one digit for each number, and need no search.
        if let [provider @ .., b'_', b'L', level @ b'0'..=b'9', b'K', keyword @ b'0'..=b'9'] = name
        {
            let (level, keyword) = (level & 0xf, (keyword & 0xf).into());
            return Some(Self { provider, options: &[], keyword, level });
        }
        let (provider, suffix) = name.split_at_checked(name.iter().rposition(|&b| b == b'_')?)?;
        let [b'_', b'L', suffix @ ..] = suffix else { return None };
        let ([b'K', suffix @ ..], level) = hex(suffix)? else { return None };
        let (options, keyword) = hex(suffix)?;
        let level = u8::try_from(level).ok()?;
        are_options(options).then_some(Self { provider, options, keyword, level })
    }

    /// Who wrote the event.
    #[inline]
    pub const fn provider(&self) -> Str<'a> {
        Str::utf8(self.provider)
    }

    /// The severity: 1 critical, 2 error, 3 warning, 4 information, 5 verbose.
    #[inline]
    pub const fn level(&self) -> u8 {
        self.level
    }

    /// The provider's own category bits.
    #[inline]
    pub const fn keyword(&self) -> u64 {
        self.keyword
    }

    /// All that follows the keyword.
    pub const fn options(&self) -> Str<'a> {
        Str::utf8(self.options)
    }

    /// The value of option `G`, the provider's group.
    pub fn group(&self) -> Option<Str<'a>> {
        let (_, value) = crate::wire::c_string::split_once(self.options, b'G')?;
        value.split(u8::is_ascii_uppercase).next().map(Str::utf8)
    }

    /// Writes the name, if a writer may use it. There is no terminator.
    pub(super) fn write(&self, sink: &mut (impl Sink + ?Sized)) -> Result<(), ErrorKind> {
        let sound = self.level != 0
            && !self.provider.iter().any(|byte| matches!(byte, 0 | b' ' | b':'))
            && are_options(self.options)
            && self.options.iter().filter(|byte| byte.is_ascii_uppercase()).is_sorted();
        if !sound {
            return Err(ErrorKind::Unrepresentable);
        }
        sink.put(self.provider);
        sink.put(b"_L");
        put_hex(sink, self.level.into());
        sink.put(b"K");
        put_hex(sink, self.keyword);
        sink.put(self.options);
        Ok(())
    }
}

impl fmt::Display for TracepointName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_L{:x}K{:x}{}", self.provider(), self.level, self.keyword, self.options())
    }
}

#[inline]
fn are_options(options: &[u8]) -> bool {
    options.first().is_none_or(u8::is_ascii_uppercase)
        && options.iter().all(u8::is_ascii_alphanumeric)
}

/// One or more lowercase hex digits that fit 64 bits.
#[inline(always)]
fn hex(input: &[u8]) -> Option<(&[u8], u64)> {
    let digit = |byte: &u8| match byte {
        b'0'..=b'9' => Some(u64::from(byte & 0xf)),
        b'a'..=b'f' => Some(u64::from(byte & 0xf).plus(9)),
        _ => None,
    };
    let (first, mut rest) = input.split_first()?;
    let mut number = digit(first)?;
    while let [next, after @ ..] = rest
        && let Some(next) = digit(next)
    {
        number = number.checked_mul(16)? | next;
        rest = after;
    }
    Some((rest, number))
}

fn put_hex(sink: &mut (impl Sink + ?Sized), number: u64) {
    let places = (number | 1).ilog2() / 4;
    for place in (0..=places).rev() {
        let [digit, ..] = (number.wrapping_shr(place.wrapping_mul(4)) & 0xf).to_le_bytes();
        sink.put(&[if digit < 10 { b'0' | digit } else { digit.plus(b'a' - 10) }]);
    }
}
