//! Holds events against conditions, and finds out which of their fields no event has.

use std::convert::Infallible;
use std::ops::ControlFlow;

use super::{Condition, Event, PoolCache, Value, cut};

/// How many names are offered in place of one that no event has, and how like it they must be.
const MAX_SUGGESTIONS: usize = 3;
const MIN_LIKENESS: f64 = 0.75;
/// A name is offered only if its likeness is within this of the best.
const MAX_LAG: f64 = 0.1;
/// Only so much of two names is compared.
const MAX_NAME_LEN: usize = 100;

#[derive(Debug, Default)]
pub(crate) struct Matcher {
    tests: Vec<Test>,
    /// By type index, whether its names have been looked through for suggestions.
    is_searched: Vec<bool>,
}

#[derive(Debug)]
struct Test {
    condition: Condition,
    /// By whether the value is a stack.
    pooled: PoolCache<bool, bool>,
    is_found: bool,
    /// The likest names first.
    suggestions: Vec<(f64, String)>,
}

impl Matcher {
    pub(crate) fn new(conditions: &[Condition]) -> Self {
        let test = |condition: &Condition| Test {
            condition: condition.clone(),
            pooled: PoolCache::default(),
            is_found: false,
            suggestions: Vec::new(),
        };
        Self { tests: conditions.iter().map(test).collect(), is_searched: Vec::new() }
    }

    #[inline]
    pub(crate) fn has_conditions(&self) -> bool {
        !self.tests.is_empty()
    }

    /// Whether more events can tell it nothing.
    pub(crate) fn has_found_all(&self) -> bool {
        self.tests.iter().all(|test| test.is_found)
    }

    /// Whether the event has every field, with a value that passes.
    pub(crate) fn matches(&mut self, event: &Event<'_>) -> bool {
        if !self.has_conditions() {
            return true;
        }
        let is_new_type = !std::mem::replace(event.event_type.slot(&mut self.is_searched), true);
        let mut matches = true;
        for test in &mut self.tests {
            if matches || !test.is_found {
                matches &= members(event).any(|(name, value)| test.passes_member(0, name, value))
                    || test.passes_member(0, "meta", &Value::Object(&event.meta));
            }
            if is_new_type && !test.is_found {
                members(event).for_each(|(name, value)| test.consider(name, value));
            }
        }
        matches
    }

    /// Names a field that none of the events so far has had, if there were any.
    pub(crate) fn unknown_field(&self) -> Option<String> {
        let test = self.tests.iter().find(|test| !test.is_found && !self.is_searched.is_empty())?;
        let best = test.suggestions.first().map_or(0.0, |best| best.0);
        let names = Vec::from_iter(
            test.suggestions
                .iter()
                .filter(|it| it.0 > best - MAX_LAG)
                .map(|(_, name)| format!("{name:?}")),
        );
        let advice = match &names[..] {
            [] => "`cat` shows the fields".to_owned(),
            names => format!("did you mean {}?", names.join(" or ")),
        };
        Some(format!("no selected event has a field {:?}; {advice}", test.condition.field))
    }
}

/// An event's fields, and then what its container says of it.
fn members<'a>(event: &Event<'a>) -> impl Iterator<Item = (&'a str, &'a Value<'a>)> {
    let names = event.event_type.fields.iter().map(|field| field.name.as_str());
    names.zip(event.values).chain(event.meta.iter().map(|(name, value)| (*name, value)))
}

impl Test {
    /// The field's name may be a path with dots, of which the first `taken` bytes have led here.
    #[inline]
    fn passes_member(&mut self, taken: usize, name: &str, value: &Value<'_>) -> bool {
        match self.condition.field[taken..].strip_prefix(name) {
            Some("") => self.passes(None, value),
            Some(rest) if rest.starts_with('.') => self.passes(Some(taken + name.len() + 1), value),
            _ => false,
        }
    }

    /// `path` is where the rest of the field's name begins, if it has more. This recurses as deep as
    /// values nest, which the decoders bound.
    fn passes(&mut self, path: Option<usize>, value: &Value<'_>) -> bool {
        self.is_found |= path.is_none();
        let key = match (value, path) {
            (Value::List(items), _) => {
                return items.walk(&mut |_, item| stop_if(self.passes(path, &item))).is_break();
            }
            (Value::Object(items) | Value::Map(items), Some(taken)) => {
                let len = self.condition.field.len() + char::MAX.len_utf8();
                let mut visit = |key: Value<'_>, item: Value<'_>| {
                    let name = key.as_text().map(|name| name.prefix(len));
                    stop_if(name.is_some_and(|name| self.passes_member(taken, &name, &item)))
                };
                return items.walk(&mut visit).is_break();
            }
            (_, Some(_)) => return false,
            (Value::Text(text), _) => text.key,
            (Value::Stack(stack), _) => stack.key,
            _ => None,
        };
        let passes = || Ok::<_, Infallible>(self.condition.passes(value));
        let Ok(passes) = self.pooled.get_or_make(key, matches!(value, Value::Stack(_)), passes);
        passes
    }

    /// Keeps a member's name, and those of its own members, if they are among the likest.
    fn consider(&mut self, name: &str, value: &Value<'_>) {
        let name = cut(name, MAX_NAME_LEN);
        self.suggest(name, name.to_owned());
        if let Value::Object(items) | Value::Map(items) = value {
            _ = items.walk(&mut |key, _| {
                if let Some(key) = key.as_text().map(|key| key.prefix(MAX_NAME_LEN)) {
                    self.suggest(&key, format!("{name}.{key}"));
                }
                ControlFlow::Continue(())
            });
        }
    }

    fn suggest(&mut self, last_part: &str, name: String) {
        let wanted = cut(&self.condition.field, MAX_NAME_LEN);
        let likeness =
            strsim::jaro_winkler(wanted, &name).max(strsim::jaro_winkler(wanted, last_part));
        let likeness = if name.contains(wanted) { likeness.max(MIN_LIKENESS) } else { likeness };
        if likeness >= MIN_LIKENESS && self.suggestions.iter().all(|known| known.1 != name) {
            let place = self.suggestions.partition_point(|known| known.0 >= likeness);
            self.suggestions.insert(place, (likeness, name));
            self.suggestions.truncate(MAX_SUGGESTIONS);
        }
    }
}

fn stop_if(is_done: bool) -> ControlFlow<()> {
    if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}
