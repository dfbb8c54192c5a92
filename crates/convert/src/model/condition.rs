//! Tests of the value of one field.

use std::cmp::Ordering;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::Value;

/// A longer text is no number.
const MAX_NUMBER_LEN: usize = 64;

/// A test of one field, made from text such as `task_id=9`, `size>=0x1000` or `spawn_loc~*main.rs*`.
///
/// A null passes no test, and a list or a stack passes if one of its items does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    pub(super) field: String,
    operator: Operator,
    operand: String,
    /// The operand as a number, and as a pattern.
    number: Option<Number>,
    pattern: WildMatch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Matches,
}

/// One that begins with another comes before it.
const OPERATORS: [(&str, Operator); 8] = [
    ("==", Operator::Equal),
    ("=", Operator::Equal),
    ("!=", Operator::NotEqual),
    ("<=", Operator::AtMost),
    ("<", Operator::Less),
    (">=", Operator::AtLeast),
    (">", Operator::Greater),
    ("~", Operator::Matches),
];

#[derive(Clone, Copy, Debug)]
enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        let integer = match text.strip_prefix("0x") {
            Some(digits) => i128::from_str_radix(digits, 16),
            None => text.parse(),
        };
        integer.map(Self::Integer).or_else(|_| text.parse().map(Self::Float)).ok()
    }

    fn as_f64(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
        }
    }

    fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(own), Self::Integer(other)) => Some(own.cmp(&other)),
            _ => self.as_f64().partial_cmp(&other.as_f64()),
        }
    }
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str =
            "expected a field, one of = != < <= > >= ~, and a value, as in task_id=9";
        let (field, rest) = text.split_at(text.find(['=', '!', '<', '>', '~']).ok_or(FORM)?);
        let (operand, operator) = OPERATORS
            .into_iter()
            .find_map(|(sign, operator)| Some((rest.strip_prefix(sign)?.trim(), operator)))
            .filter(|_| !field.trim().is_empty())
            .ok_or(FORM)?;
        let unquoted = |quote| operand.strip_prefix(quote)?.strip_suffix(quote);
        let operand = unquoted('"').or(unquoted('\'')).unwrap_or(operand);
        Ok(Self {
            field: field.trim().to_owned(),
            operator,
            operand: operand.to_owned(),
            number: Number::parse(operand),
            pattern: WildMatch::new(operand),
        })
    }
}

impl TryFrom<String> for Condition {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

/// The text parses to the same condition.
impl From<Condition> for String {
    fn from(Condition { field, operator, operand, .. }: Condition) -> Self {
        let sign = OPERATORS.iter().rfind(|sign| sign.1 == operator).map_or("", |sign| sign.0);
        format!("{field}{sign}\"{operand}\"")
    }
}

impl Condition {
    /// Whether a value that is no list passes.
    #[inline]
    pub(super) fn passes(&self, value: &Value<'_>) -> bool {
        let with_operand = |number: Number| number.compare(self.number?);
        let ordering = match *value {
            Value::Text(text) if self.operator == Operator::Matches => {
                return self.pattern.matches(&text.to_str());
            }
            Value::Text(text) => self.compare_text(&text.to_str()),
            Value::UInt(number) => with_operand(Number::Integer(number.into())),
            Value::Int(number) => with_operand(Number::Integer(number.into())),
            Value::F64(number) => with_operand(Number::Float(number)),
            // What is printed as 0.1 must equal 0.1.
            Value::F32(number) => {
                self.number.and_then(|it| number.partial_cmp(&(it.as_f64() as f32)))
            }
            Value::Bool(flag) => self.operand.parse().ok().map(|operand| flag.cmp(&operand)),
            Value::Bytes(bytes) => return self.passes(&hex::encode(bytes).as_str().into()),
            Value::Stack(stack) => {
                return stack.iter().any(|address| self.passes(&Value::UInt(address)));
            }
            Value::Null | Value::List(_) | Value::Object(_) | Value::Map(_) => return false,
        };
        match self.operator {
            Operator::Equal | Operator::Matches => ordering.is_some_and(Ordering::is_eq),
            Operator::NotEqual => ordering.is_none_or(Ordering::is_ne),
            Operator::Less => ordering.is_some_and(Ordering::is_lt),
            Operator::AtMost => ordering.is_some_and(Ordering::is_le),
            Operator::Greater => ordering.is_some_and(Ordering::is_gt),
            Operator::AtLeast => ordering.is_some_and(Ordering::is_ge),
        }
    }

    /// `tracing` records numbers as text, so text is greater or less than a number as the number that it spells.
    fn compare_text(&self, text: &str) -> Option<Ordering> {
        match self.number {
            Some(operand) if !matches!(self.operator, Operator::Equal | Operator::NotEqual) => {
                Number::parse(Some(text).filter(|text| text.len() <= MAX_NUMBER_LEN)?)?
                    .compare(operand)
            }
            _ => Some(text.cmp(&self.operand)),
        }
    }
}
