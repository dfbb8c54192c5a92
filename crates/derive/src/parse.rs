//! Reads a struct and its `#[event(..)]` attributes, and names whatever is wrong with them.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{
    Attribute, Data, DataStruct, DeriveInput, Error, Fields, GenericParam, Ident, LitStr, Result,
    Token, Type,
};

pub(crate) struct EventStruct<'a> {
    pub(crate) name: String,
    pub(crate) timestamp: Option<&'a Ident>,
    pub(crate) fields: Vec<EventField<'a>>,
}

pub(crate) struct EventField<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) ty: &'a Type,
    pub(crate) name: String,
    pub(crate) pooled: bool,
    pub(crate) annotations: Vec<(String, String)>,
}

const KINDS: [&str; 3] = ["gauge", "counter", "updown-counter"];

impl<'a> EventStruct<'a> {
    pub(crate) fn parse(input: &'a DeriveInput) -> Result<Self> {
        let Data::Struct(DataStruct { fields: fields @ (Fields::Named(_) | Fields::Unit), .. }) =
            &input.data
        else {
            return Err(Error::new_spanned(
                &input.ident,
                "an event must be a struct with named fields",
            ));
        };
        if let Some(generic) = input
            .generics
            .params
            .iter()
            .find(|generic| !matches!(generic, GenericParam::Lifetime(_)))
        {
            return Err(Error::new_spanned(
                generic,
                "an event has one schema, so it can be generic only over lifetimes",
            ));
        }
        let mut event =
            Self { name: input.ident.unraw().to_string(), timestamp: None, fields: Vec::new() };
        for_each_option(&input.attrs, |option, meta| match option {
            "name" => text(meta).map(|name| event.name = name),
            _ => Err(meta.error("the only option on the struct is `name`")),
        })?;
        for field in fields {
            if let Some(ident) = &field.ident {
                event.add(ident, &field.ty, &field.attrs)?;
            }
        }
        Ok(event)
    }

    fn add(&mut self, ident: &'a Ident, ty: &'a Type, attributes: &[Attribute]) -> Result<()> {
        let mut field = EventField {
            ident,
            ty,
            name: ident.unraw().to_string(),
            pooled: false,
            annotations: Vec::new(),
        };
        let (mut is_timestamp, mut is_skipped) = (false, false);
        let options = for_each_option(attributes, |option, meta| {
            match option {
                "timestamp" => is_timestamp = true,
                "skip" => is_skipped = true,
                "pooled" => field.pooled = true,
                "name" => field.name = text(meta)?,
                "unit" => field.annotations.push((option.to_owned(), text(meta)?)),
                "kind" => match text(meta)? {
                    kind if KINDS.contains(&kind.as_str()) => {
                        field.annotations.push((option.to_owned(), kind))
                    }
                    _ => {
                        return Err(
                            meta.error(format!("`kind` must be one of: {}", KINDS.join(", ")))
                        );
                    }
                },
                "annotate" => {
                    let pair;
                    syn::parenthesized!(pair in meta.input);
                    let (key, _, value): (LitStr, Token![,], LitStr) =
                        (pair.parse()?, pair.parse()?, pair.parse()?);
                    field.annotations.push((key.value(), value.value()));
                }
                _ => return Err(meta.error(
                    "expected `timestamp`, `pooled`, `name`, `unit`, `kind`, `annotate` or `skip`",
                )),
            }
            Ok(())
        })?;

        let refuse = |message| Err(Error::new_spanned(ident, message));
        if (is_timestamp || is_skipped) && options > 1 {
            return refuse(
                "`timestamp` and `skip` make no field in the trace, and take no other option",
            );
        } else if is_timestamp && self.timestamp.replace(ident).is_some() {
            return refuse("an event has only one timestamp");
        } else if is_timestamp || is_skipped {
            return Ok(());
        } else if self.fields.iter().any(|earlier| earlier.name == field.name) {
            return refuse("another field has the same name in the trace");
        }
        self.fields.push(field);
        Ok(())
    }
}

/// Returns how many options there were.
fn for_each_option(
    attributes: &[Attribute],
    mut each: impl FnMut(&str, &ParseNestedMeta<'_>) -> Result<()>,
) -> Result<usize> {
    let mut seen = Vec::new();
    for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("event")) {
        attribute.parse_nested_meta(|meta| {
            let option = meta.path.require_ident()?.to_string();
            if option != "annotate" && seen.contains(&option) {
                return Err(meta.error(format!("`{option}` is given twice")));
            }
            each(&option, &meta).map(|()| seen.push(option))
        })?;
    }
    Ok(seen.len())
}

fn text(meta: &ParseNestedMeta<'_>) -> Result<String> {
    Ok(meta.value()?.parse::<LitStr>()?.value())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn misuse_is_named() {
        for (source, message) in [
            ("enum E { A }", "an event must be a struct with named fields"),
            ("struct E(u8);", "an event must be a struct with named fields"),
            ("struct E<T> { a: T }", "generic only over lifetimes"),
            ("#[event(pooled)] struct E;", "the only option on the struct is `name`"),
            ("struct E { #[event(units = \"ns\")] a: u8 }", "expected `timestamp`, `pooled`"),
            ("struct E { #[event(unit = 1)] a: u8 }", "expected string literal"),
            (
                "struct E { #[event(kind = \"gage\")] a: u8 }",
                "`kind` must be one of: gauge, counter, updown-counter",
            ),
            ("struct E { #[event(pooled, pooled)] a: u8 }", "`pooled` is given twice"),
            ("struct E { #[event(timestamp, unit = \"ms\")] a: u64 }", "take no other option"),
            (
                "struct E { #[event(timestamp)] a: u64, #[event(timestamp)] b: u64 }",
                "only one timestamp",
            ),
            ("struct E { a: u8, #[event(name = \"a\")] b: u8 }", "another field has the same name"),
        ] {
            let error = EventStruct::parse(&syn::parse_str(source).unwrap())
                .err()
                .expect(source)
                .to_string();
            assert!(error.contains(message), "{source}: {error}");
        }
    }
}
