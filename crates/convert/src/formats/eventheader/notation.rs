//! How Microsoft's C++ decoder writes values as text.

use std::fmt::{self, Display, LowerExp};
use std::net::IpAddr;

use bumpalo::Bump;
use chrono::{DateTime, Datelike, Timelike};
use tracewire::eventheader::Str;

use crate::model::Value;

/// Linux's names from 0 up, with `ERRNO` where a number has none.
const ERRNO_NAMES: &str = "\
    ERRNO EPERM ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES \
    EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY ETXTBSY \
    EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG ENOLCK ENOSYS \
    ENOTEMPTY ELOOP ERRNO ENOMSG EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG EUNATCH ENOCSI \
    EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT ERRNO EBFONT ENOSTR ENODATA ETIME ENOSR \
    ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP EDOTDOT EBADMSG EOVERFLOW \
    ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX ELIBEXEC EILSEQ ERESTART ESTRPIPE \
    EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT \
    EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET \
    ECONNABORTED ECONNRESET ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT \
    ECONNREFUSED EHOSTDOWN EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL \
    EISNAM EREMOTEIO EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED \
    EKEYREJECTED EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON";

pub(super) fn errno_name(number: i32) -> &'static str {
    usize::try_from(number)
        .ok()
        .and_then(|index| ERRNO_NAMES.split(' ').nth(index))
        .unwrap_or("ERRNO")
}

pub(super) fn errno_names() -> Vec<(i64, String)> {
    let names = (0..).zip(ERRNO_NAMES.split(' ')).filter(|&(_, name)| name != "ERRNO");
    names.map(|(number, name)| (number, name.to_owned())).collect()
}

/// Anything as a text, in `arena`.
pub(in crate::formats) fn text_in(arena: &Bump, text: impl Display) -> Value<'_> {
    bumpalo::format!(in arena, "{}", text).into_bump_str().into()
}

/// The string as UTF-8, in `arena` unless it is that already.
pub(super) fn str_in<'a>(arena: &'a Bump, text: Str<'a>) -> &'a str {
    text.as_str().unwrap_or_else(|| {
        bumpalo::collections::String::from_iter_in(text.chars(), arena).into_bump_str()
    })
}

/// UTC with no `Z`, or `TIME(n)` if the year passes 32 bits.
pub(super) fn time(seconds: i64) -> String {
    // The calendar repeats every 400 years, and chrono's years are fewer than 32 bits hold.
    const CYCLE: i64 = 146_097 * 86_400;
    let text = DateTime::from_timestamp(seconds.rem_euclid(CYCLE), 0).and_then(|at| {
        let year = i32::try_from(i64::from(at.year()) + seconds.div_euclid(CYCLE) * 400).ok()?;
        let (month, day, hour, minute) = (at.month(), at.day(), at.hour(), at.minute());
        Some(format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{:02}", at.second()))
    });
    text.unwrap_or_else(|| format!("TIME({seconds})"))
}

pub(in crate::formats) fn wall_time(ns: u64) -> String {
    format!("{}.{:09}Z", time((ns / 1_000_000_000).cast_signed()), ns % 1_000_000_000)
}

/// JSON text with the fewest digits that round-trip, plain unless an exponent makes it shorter.
pub(super) fn float<F: Copy + Display + LowerExp + Into<f64>>(number: F) -> String {
    let (wide, scientific) = (number.into(), format!("{number:e}"));
    let Some((digits, exponent)) = scientific.split_once('e') else {
        let sign = if f64::is_sign_negative(wide) { "-" } else { "" };
        return format!("\"{sign}{}\"", if wide.is_nan() { "nan" } else { "inf" });
    };
    let scientific = match exponent.strip_prefix('-') {
        Some(exponent) => format!("{digits}e-{exponent:0>2}"),
        None => format!("{digits}e+{exponent:0>2}"),
    };
    let plain = if wide.fract() == 0.0 { format!("{number:.0}") } else { number.to_string() };
    if plain.len() <= scientific.len() { plain } else { scientific }
}

pub(super) struct Uuid(pub(super) [u8; 16]);

impl Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = u128::from_be_bytes(self.0);
        let part = |shift: u32, bits: u32| all >> shift & ((1 << bits) - 1);
        let (a, b, c, d, e) = (part(96, 32), part(80, 16), part(64, 16), part(48, 16), part(0, 48));
        write!(f, "{a:08x}-{b:04x}-{c:04x}-{d:04x}-{e:012x}")
    }
}

/// As `inet_ntop` prints it, which differs from Rust only for IPv4-compatible addresses.
pub(super) fn ip_address(address: IpAddr) -> String {
    if let IpAddr::V6(v6) = address
        && let ([0, 0, 0, 0, 0, 0, 1..=0xffff, _], Some(v4)) = (v6.segments(), v6.to_ipv4())
    {
        return format!("::{v4}");
    }
    address.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errno_names() {
        let names = [-5, 0, 1, 2, 41, 42, 58, 110, 133, 134].map(errno_name).join(" ");
        assert_eq!(names, "ERRNO ERRNO EPERM ENOENT ERRNO ENOMSG ERRNO ETIMEDOUT EHWPOISON ERRNO");
    }

    #[test]
    fn times() {
        assert_eq!(time(-11_644_473_601), "1600-12-31T23:59:59");
        assert_eq!(time(951_782_400), "2000-02-29T00:00:00");
        assert_eq!(time(67_767_976_233_532_799), "2147483647-12-31T23:59:59");
        assert_eq!(time(67_767_976_233_532_800), "TIME(67767976233532800)");
        assert_eq!(time(i64::MIN), "TIME(-9223372036854775808)");
        assert_eq!(wall_time(1_000_000_007), "1970-01-01T00:00:01.000000007Z");
    }

    #[test]
    fn floats() {
        let singles = [0.1f32, 1e4, 1e5, 1e-45, -0.0, 123_456_790.0, f32::INFINITY].map(float);
        assert_eq!(singles.join(" "), r#"0.1 10000 1e+05 1e-45 -0 123456792 "inf""#);
        let doubles = [0.001, 0.0001, 1.5e300, f64::NAN.copysign(-1.0)].map(float);
        assert_eq!(doubles.join(" "), r#"0.001 1e-04 1.5e+300 "-nan""#);
    }

    #[test]
    fn addresses() {
        for text in ["::", "::1", "::1.2.3.4", "::ffff:1.2.3.4", "1:0:2::", "1.2.3.4"] {
            assert_eq!(ip_address(text.parse().unwrap()), text);
        }
    }
}
