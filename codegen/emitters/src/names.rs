//! Turns the names of a spec into Rust identifiers that are valid and distinct.

use std::collections::HashSet;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span};

/// Words that cannot be identifiers even when raw.
const UNUSABLE: [&str; 4] = ["self", "Self", "super", "crate"];

/// The identifiers of one scope.
pub(super) struct Scope(HashSet<String>);

impl Scope {
    /// A scope in which these names are taken.
    pub fn new(taken: &[&str]) -> Self {
        Self(taken.iter().chain(&UNUSABLE).map(|name| (*name).to_owned()).collect())
    }

    /// The name of a module, function or field.
    pub fn snake(&mut self, name: &str) -> Ident {
        self.claim(ascii(name).to_snake_case(), "value_", "_")
    }

    /// The name of a type or variant.
    pub fn camel(&mut self, name: &str) -> Ident {
        self.claim(ascii(name).to_upper_camel_case(), "Value", "")
    }

    fn claim(&mut self, mut stem: String, prefix: &str, joint: &str) -> Ident {
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert_str(0, prefix);
        }
        let (mut name, mut number) = (stem.clone(), 1);
        while !self.0.insert(name.clone()) {
            number += 1;
            name = format!("{stem}{joint}{number}");
        }
        match syn::parse_str(&name) {
            Ok(ident) if name != "gen" => ident,
            _ => Ident::new_raw(&name, Span::call_site()),
        }
    }
}

fn ascii(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}
