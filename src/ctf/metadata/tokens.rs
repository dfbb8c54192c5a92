//! TSDL's lexical grammar, appendix C.1 of the specification. Each token takes the space behind it.

use alloc::string::String;
use alloc::vec::Vec;

use nom::branch::alt;
use nom::bytes::complete::{
    tag, tag_no_case, take_till, take_until, take_while, take_while_m_n, take_while1,
};
use nom::character::complete::{anychar, char, one_of, satisfy};
use nom::combinator::{opt, peek, recognize, success, value, verify};
use nom::multi::{fold_many0, many0_count};
use nom::sequence::{delimited, preceded, terminated};
use nom::{IResult, Parser};

use super::error::{Fault, UNSUPPORTED};

/// A name is compared wherever it is used, which aliases can multiply.
const MAX_NAME_LEN: usize = 1024;

pub(super) type Parsed<'a, T> = IResult<&'a str, T, Fault<'a>>;

/// A parser of TSDL that gives a `T`.
pub(super) trait Rule<'a, T>: Parser<&'a str, Output = T, Error = Fault<'a>> {}

impl<'a, T, P: Parser<&'a str, Output = T, Error = Fault<'a>>> Rule<'a, T> for P {}

/// Where `rule` does not match, nothing else can, and `message` says why.
pub(super) fn expect<'a, T>(message: &'static str, mut rule: impl Rule<'a, T>) -> impl Rule<'a, T> {
    move |input| match rule.parse(input) {
        Err(nom::Err::Error(_)) => Err(nom::Err::Failure(Fault::new(input, message))),
        parsed => parsed,
    }
}

/// Any number of them.
pub(super) fn all<'a, T>(rule: impl Rule<'a, T>) -> impl Rule<'a, Vec<T>> {
    fold_many0(rule, Vec::new, |mut all, item| {
        all.push(item);
        all
    })
}

/// One or more, with a `separator` between.
pub(super) fn separated<'a, T, S>(
    separator: impl Rule<'a, S>,
    rule: fn(&'a str) -> Parsed<'a, T>,
) -> impl Rule<'a, Vec<T>> {
    (rule, all(preceded(separator, rule)))
        .map(|(first, rest)| [first].into_iter().chain(rest).collect())
}

/// White space and comments. Editors and tracers add byte-order marks, NULs and Ctrl-Z.
pub(super) fn space(input: &str) -> Parsed<'_, ()> {
    let blank = take_while1(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0' | '\x1a'));
    let line_comment = preceded(tag("//"), take_till(|c| matches!(c, '\n' | '\r')));
    let comment = preceded(
        peek(tag("/*")),
        expect("this comment has no end", delimited(tag("/*"), take_until("*/"), tag("*/"))),
    );
    value((), many0_count(alt((blank, line_comment, comment)))).parse(input)
}

pub(super) fn symbol<'a>(text: &'static str) -> impl Rule<'a, ()> {
    preceded(tag(text), space)
}

pub(super) fn keyword<'a>(word: &'static str) -> impl Rule<'a, ()> {
    value((), verify(identifier, move |found: &str| found == word))
}

pub(super) fn identifier(input: &str) -> Parsed<'_, &str> {
    let first = satisfy(|c| c.is_alphabetic() || c == '_');
    let word = recognize((first, take_while(|c: char| c.is_alphanumeric() || c == '_')));
    let (rest, name) = terminated(word, space).parse(input)?;
    if name.len() > MAX_NAME_LEN {
        return Err(nom::Err::Failure(
            Fault::new(input, "names of over 1,024 bytes are not supported").of_kind(UNSUPPORTED),
        ));
    }
    Ok((rest, name))
}

pub(super) fn integer_constant(input: &str) -> Parsed<'_, u64> {
    let radix = alt((value(16, tag_no_case("0x")), value(8, peek(char('0'))), success(10)));
    let (rest, radix) = preceded(peek(satisfy(|c| c.is_ascii_digit())), radix).parse(input)?;
    let (rest, digits) = terminated(
        take_while(|c: char| c.is_ascii_hexdigit()),
        (many0_count(one_of("uUlL")), space),
    )
    .parse(rest)?;
    let number = u64::from_str_radix(digits, radix);
    Ok((
        rest,
        number.map_err(|_| {
            nom::Err::Failure(Fault::new(input, "this is no number, or has over 64 bits"))
        })?,
    ))
}

/// A string literal or a character constant.
pub(super) fn literal(input: &str) -> Parsed<'_, String> {
    let (rest, quote) = preceded(opt(char('L')), one_of("\"'")).parse(input)?;
    let character = alt((escape_sequence, satisfy(|c| c != quote && !matches!(c, '\\' | '\n'))));
    let part = alt((
        escaped_byte.map(|byte| alloc::vec![byte]),
        character.map(|c| String::from(c).into_bytes()),
    ));
    let characters = fold_many0(part, Vec::new, |mut bytes, part| {
        bytes.extend(part);
        bytes
    });
    let characters = characters.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    terminated(characters, (expect("this string has no end", char(quote)), space)).parse(rest)
}

/// The number in so many digits.
fn code<'a>(
    radix: u32,
    least: usize,
    most: usize,
) -> impl Parser<&'a str, Output = u32, Error = Fault<'a>> {
    let digits = take_while_m_n(least, most, move |c: char| c.is_digit(radix));
    digits.map(move |digits| u32::from_str_radix(digits, radix).unwrap_or(u32::MAX))
}

/// As in C, several of these may spell one character.
fn escaped_byte(input: &str) -> Parsed<'_, u8> {
    let number = preceded(char('\\'), alt((code(8, 1, 3), preceded(char('x'), code(16, 1, 2)))));
    number.map(|number| u8::try_from(number).unwrap_or(u8::MAX)).parse(input)
}

fn escape_sequence(input: &str) -> Parsed<'_, char> {
    let simple = anychar.map(|letter| match letter {
        'a' => '\x07',
        'b' => '\x08',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    });
    let universal = alt((preceded(char('u'), code(16, 4, 4)), preceded(char('U'), code(16, 8, 8))));
    let universal = universal.map(|number| char::from_u32(number).unwrap_or('\u{fffd}'));
    preceded(char('\\'), alt((universal, simple))).parse(input)
}
