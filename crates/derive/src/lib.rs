//! `#[derive(Event)]`. Use it through the `derive` feature of `tracewire`.

#![forbid(unsafe_code)]

mod parse;

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{DeriveInput, parse_macro_input};

use parse::{EventField, EventStruct};

/// Implements `Encode` for a struct with named fields. That trait lists the field types.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `#[event(name = "..")]` | the struct or a field | its name in the trace |
/// | `#[event(timestamp)]` | one `u64` | the event's timestamp in nanoseconds; without it, events have none |
/// | `#[event(pooled)]` | text or a stack | interns it, and writes its id |
/// | `#[event(unit = "..")]` | a field | `ns`, `us`, `ms`, `s` or `bytes` for dial9's viewer, or any other |
/// | `#[event(kind = "..")]` | a field | `gauge`, `counter` or `updown-counter` |
/// | `#[event(annotate("key", "value"))]` | a field | any other annotation |
/// | `#[event(skip)]` | a field | leaves it out |
#[proc_macro_derive(Event, attributes(event))]
pub fn derive_event(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    EventStruct::parse(&input)
        .map_or_else(syn::Error::into_compile_error, |event| expand(&input, &event))
        .into()
}

fn expand(
    input: &DeriveInput,
    EventStruct { name, timestamp, fields }: &EventStruct<'_>,
) -> TokenStream {
    let (dial9, ident) = (quote!(::tracewire::dial9), &input.ident);
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();

    let definitions = fields.iter().map(|EventField { ty, name, pooled, annotations, .. }| {
        let function = if *pooled { quote!(pooled_field) } else { quote!(field) };
        let given = annotations.iter().map(|(key, value)| quote!((#key, #value)));
        let has_unit = annotations.iter().any(|(key, _)| key == "unit");
        let annotations =
            quote!(#dial9::__derive::annotations::<#ty>(&[("unit", "ns"), #(#given),*], #has_unit));
        quote!(#dial9::__derive::#function::<#ty>(#name).annotated(#annotations))
    });
    let (timed, timestamp) = match timestamp {
        Some(field) => {
            // With the field's span, `self` would be another name inside a macro.
            let value = quote!(self.#field);
            (quote!(), quote_spanned!(field.span()=> ::core::option::Option::Some::<u64>(#value)))
        }
        None => (quote!(.without_timestamp()), quote!(::core::option::Option::None)),
    };

    let locals =
        Vec::from_iter((0..fields.len()).map(|position| format_ident!("__value{position}")));
    let values = fields.iter().map(|EventField { ident, pooled, .. }| {
        if *pooled {
            quote!(#dial9::__derive::Poolable::intern(&self.#ident, __encoder)?)
        } else {
            quote!(&self.#ident)
        }
    });
    let tree = tree(&locals);

    quote! {
        #[automatically_derived]
        impl #impl_generics #dial9::Encode for #ident #type_generics #where_clause {
            const SCHEMA: #dial9::SchemaDef<'static> = #dial9::SchemaDef::new(#name, &[#(#definitions),*]) #timed;

            #[inline]
            fn encode<__S: ::tracewire::Sink>(
                &self,
                __encoder: &mut #dial9::Encoder<'_, __S>,
            ) -> ::core::result::Result<(), ::tracewire::Error> {
                static SCHEMA: #dial9::SchemaDef<'static> = <#ident as #dial9::Encode>::SCHEMA;
                #(let #locals = #values;)*
                #dial9::__derive::write(__encoder, &SCHEMA, #timestamp, #tree)
            }
        }
    }
}

/// A balanced tree keeps a wide struct within the compiler's recursion limit.
fn tree(locals: &[syn::Ident]) -> TokenStream {
    match locals {
        [] => quote!(()),
        [local] => quote!((#local,)),
        _ => {
            let (left, right) = locals.split_at(locals.len() / 2);
            let (left, right) = (tree(left), tree(right));
            quote!((#left, #right))
        }
    }
}
