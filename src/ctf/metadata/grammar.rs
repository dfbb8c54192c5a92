//! TSDL's phrase grammar, appendix C.2 of the specification.
//!
//! No rule here recurses. The body of a struct, a variant or a block is left to the
//! [parser](super::parser), which keeps a stack: a rule ends at its `{`, and another begins at its `}`.

use alloc::string::String;
use alloc::vec::Vec;

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{not, opt, peek, rest, success, value, verify};
use nom::multi::many0_count;
use nom::sequence::{delimited, preceded, terminated};

use super::tokens::{
    Parsed, Rule, all, expect, identifier, integer_constant, keyword, literal, separated, symbol,
};

/// The words of which the name of a type can have several.
const C_TYPES: [&str; 12] = [
    "void",
    "char",
    "short",
    "int",
    "long",
    "float",
    "double",
    "signed",
    "unsigned",
    "_Bool",
    "_Complex",
    "_Imaginary",
];

/// Names with dots between.
pub(super) type Path<'a> = Vec<&'a str>;

#[derive(Clone, Debug)]
pub(super) enum Expression<'a> {
    Number(i128),
    Text(String),
    Path(Path<'a>),
}

/// Something with the text from its start on, which places a fault.
pub(super) type Located<'a, T> = (&'a str, T);

pub(super) fn located<'a, T>(rule: impl Rule<'a, T>) -> impl Rule<'a, Located<'a, T>> {
    (peek(rest), rule)
}

fn path(input: &str) -> Parsed<'_, Path<'_>> {
    separated(alt((symbol("."), symbol("->"))), identifier).parse(input)
}

fn number(input: &str) -> Parsed<'_, i128> {
    let sign = alt((value(-1, symbol("-")), value(1, opt(symbol("+")))));
    (sign, integer_constant)
        .map(|(sign, number)| i128::from(number).wrapping_mul(sign))
        .parse(input)
}

fn unary_expression(input: &str) -> Parsed<'_, Expression<'_>> {
    let primary = alt((
        number.map(Expression::Number),
        literal.map(Expression::Text),
        path.map(Expression::Path),
    ));
    let parenthesized = (many0_count(symbol("(")), primary, many0_count(symbol(")")));
    let balanced = verify(parenthesized, |(opened, _, closed)| opened == closed)
        .map(|(_, expression, _)| expression);
    expect("expected a number, a string or a name", balanced).parse(input)
}

/// `name = value;`
#[derive(Clone, Debug)]
pub(super) struct Attribute<'a> {
    pub(super) name: Path<'a>,
    pub(super) value: Located<'a, Expression<'a>>,
}

fn attribute(input: &str) -> Parsed<'_, Attribute<'_>> {
    (terminated(path, symbol("=")), terminated(located(unary_expression), semicolon))
        .map(|(name, value)| Attribute { name, value })
        .parse(input)
}

fn attributes(input: &str) -> Parsed<'_, Vec<Attribute<'_>>> {
    delimited(symbol("{"), all(attribute), expect("expected `NAME = VALUE;` or `}`", symbol("}")))
        .parse(input)
}

pub(super) fn semicolon(input: &str) -> Parsed<'_, ()> {
    expect("expected `;`", symbol(";")).parse(input)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum BlockKind {
    Trace,
    Env,
    Clock,
    Stream,
    Event,
    Callsite,
}

/// What a type is specified for.
#[derive(Clone, Debug)]
pub(super) enum Purpose<'a> {
    /// Declarators follow it, if any.
    Declaration,
    Typedef,
    Typealias,
    /// It comes after `path :=`.
    Assignment(Path<'a>),
}

/// How a statement begins.
#[derive(Clone, Debug)]
pub(super) enum Statement<'a> {
    /// Up to its `{`.
    Block(BlockKind),
    Attribute(Attribute<'a>),
    /// Up to the end of its specifier, or to the `{` in that.
    Type(Purpose<'a>, Specifier<'a>),
    /// The `}` of a body.
    Close,
}

pub(super) fn statement(input: &str) -> Parsed<'_, Statement<'_>> {
    let block = alt((
        value(BlockKind::Trace, keyword("trace")),
        value(BlockKind::Env, keyword("env")),
        value(BlockKind::Clock, keyword("clock")),
        value(BlockKind::Stream, keyword("stream")),
        value(BlockKind::Event, keyword("event")),
        value(BlockKind::Callsite, keyword("callsite")),
    ));
    let purpose = alt((
        terminated(path, symbol(":=")).map(Purpose::Assignment),
        value(Purpose::Typealias, keyword("typealias")),
        value(Purpose::Typedef, (qualifiers, keyword("typedef"))),
        success(Purpose::Declaration),
    ));
    alt((
        value(Statement::Close, symbol("}")),
        terminated(block, symbol("{")).map(Statement::Block),
        attribute.map(Statement::Attribute),
        (purpose, expect("expected a type, a block or `}`", type_specifier))
            .map(|(purpose, specifier)| Statement::Type(purpose, specifier)),
    ))
    .parse(input)
}

#[derive(Clone, Debug)]
pub(super) enum Specifier<'a> {
    /// Its words, with one space between, as in `unsigned long` or `struct page`.
    Named(String),
    Integer(Vec<Attribute<'a>>),
    Float(Vec<Attribute<'a>>),
    String,
    Enum {
        name: Option<&'a str>,
        container: Container<'a>,
        enumerators: Vec<Enumerator<'a>>,
    },
    /// A struct that has been declared, with another alignment.
    AlignedStruct(&'a str, Located<'a, i128>),
    /// A variant that has been declared, with its tag.
    TaggedVariant(&'a str, Path<'a>),
    /// These two end at the `{` of their body.
    Struct {
        name: Option<&'a str>,
    },
    Variant {
        name: Option<&'a str>,
        tag: Option<Path<'a>>,
    },
}

fn type_specifier(input: &str) -> Parsed<'_, Specifier<'_>> {
    let specifier = alt((
        integer_specifier.map(Specifier::Integer),
        preceded(keyword("floating_point"), attributes).map(Specifier::Float),
        value(Specifier::String, (keyword("string"), opt(attributes))),
        preceded(keyword("struct"), struct_specifier),
        preceded(keyword("variant"), variant_specifier),
        preceded(keyword("enum"), enum_specifier),
        type_name.map(Specifier::Named),
    ));
    preceded(qualifiers, specifier).parse(input)
}

fn qualifiers(input: &str) -> Parsed<'_, usize> {
    many0_count(keyword("const")).parse(input)
}

fn integer_specifier(input: &str) -> Parsed<'_, Vec<Attribute<'_>>> {
    preceded(keyword("integer"), attributes).parse(input)
}

fn type_name(input: &str) -> Parsed<'_, String> {
    fn c_type(input: &str) -> Parsed<'_, &str> {
        verify(identifier, |word: &str| C_TYPES.contains(&word)).parse(input)
    }
    let tagged = (
        verify(identifier, |word: &str| matches!(word, "struct" | "variant" | "enum")),
        identifier,
    );
    alt((
        verify(separated(qualifiers, c_type), |words: &[_]| words.len() <= C_TYPES.len())
            .map(|words| words.join(" ")),
        tagged.map(|(keyword, name)| [keyword, name].join(" ")),
        identifier.map(String::from),
    ))
    .parse(input)
}

fn struct_specifier(input: &str) -> Parsed<'_, Specifier<'_>> {
    alt((
        terminated(opt(identifier), symbol("{")).map(|name| Specifier::Struct { name }),
        (identifier, align_attribute)
            .map(|(name, alignment)| Specifier::AlignedStruct(name, alignment)),
    ))
    .parse(input)
}

pub(super) fn align_attribute(input: &str) -> Parsed<'_, Located<'_, i128>> {
    delimited(
        (keyword("align"), symbol("(")),
        expect("expected a number", located(number)),
        expect("expected `)`", symbol(")")),
    )
    .parse(input)
}

fn variant_specifier(input: &str) -> Parsed<'_, Specifier<'_>> {
    let tag = || {
        delimited(
            symbol("<"),
            expect("expected the name of a field", path),
            expect("expected `>`", symbol(">")),
        )
    };
    alt((
        terminated((opt(identifier), opt(tag())), symbol("{"))
            .map(|(name, tag)| Specifier::Variant { name, tag }),
        (identifier, tag()).map(|(name, tag)| Specifier::TaggedVariant(name, tag)),
    ))
    .parse(input)
}

/// The integers of an enumeration.
#[derive(Clone, Debug)]
pub(super) enum Container<'a> {
    Named(String),
    Integer(Vec<Attribute<'a>>),
}

/// A label, and its first and last value if it has any.
pub(super) type Enumerator<'a> = Located<'a, (String, Option<(i128, Option<i128>)>)>;

fn enum_specifier(input: &str) -> Parsed<'_, Specifier<'_>> {
    let container =
        alt((integer_specifier.map(Container::Integer), type_name.map(Container::Named)));
    let container = opt(preceded((symbol(":"), qualifiers), container));
    let enumerators = terminated(
        expect("expected a label", separated(symbol(","), enumerator)),
        opt(symbol(",")),
    );
    (
        opt(identifier),
        container,
        delimited(symbol("{"), enumerators, expect("expected `,` or `}`", symbol("}"))),
    )
        .map(|(name, container, enumerators)| Specifier::Enum {
            name,
            container: container.unwrap_or(Container::Named("int".into())),
            enumerators,
        })
        .parse(input)
}

fn enumerator(input: &str) -> Parsed<'_, Enumerator<'_>> {
    let value = || expect("expected a number", number);
    let range = preceded(symbol("="), (value(), opt(preceded(symbol("..."), value()))));
    located((alt((literal, identifier.map(String::from))), opt(range))).parse(input)
}

/// What follows a type: `*name[4][length]`.
#[derive(Clone, Debug)]
pub(super) struct Declarator<'a> {
    pub(super) at: &'a str,
    pub(super) pointers: usize,
    pub(super) name: &'a str,
    pub(super) lengths: Vec<Located<'a, Expression<'a>>>,
}

fn pointer(input: &str) -> Parsed<'_, usize> {
    preceded(qualifiers, many0_count((symbol("*"), qualifiers))).parse(input)
}

fn declarator_of<'a>(name: impl Rule<'a, &'a str>) -> impl Rule<'a, Declarator<'a>> {
    let length =
        delimited(symbol("["), located(unary_expression), expect("expected `]`", symbol("]")));
    located((pointer, name, all(length))).map(|(at, (pointers, name, lengths))| Declarator {
        at,
        pointers,
        name,
        lengths,
    })
}

fn declarator(input: &str) -> Parsed<'_, Declarator<'_>> {
    let name = alt((identifier, delimited(symbol("("), identifier, symbol(")"))));
    let no_width = expect(
        "bit-fields in the manner of C are not supported; give the integer its size",
        not(symbol(":")),
    );
    terminated(declarator_of(name), no_width).parse(input)
}

pub(super) fn declarators(input: &str) -> Parsed<'_, Vec<Declarator<'_>>> {
    opt(separated(symbol(","), declarator)).map(Option::unwrap_or_default).parse(input)
}

/// What follows the type in a `typealias`: its declarator, and the new name with its count of pointers.
pub(super) fn alias(input: &str) -> Parsed<'_, (Declarator<'_>, String, usize)> {
    let name = preceded(
        (expect("expected `:=`", symbol(":=")), qualifiers),
        expect("expected a name", type_name),
    );
    (declarator_of(success("")), name, pointer).parse(input)
}
