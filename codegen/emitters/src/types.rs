//! Emits the Rust types of one spec: its arguments and its rows.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::names::Scope;
use pgwright_language::model::{Column, Param, Rules, Type};

/// What a tool's module declares or takes from the prelude, and no parameter may hide.
const TAKEN: [&str; 12] = [
    "Args", "Row", "Rows", "Hook", "Option", "String", "Vec", "Result", "Future", "Send", "Sync",
    "Box",
];

/// The types of a module, as they are declared.
pub(super) struct Types {
    pub scope: Scope,
    pub items: TokenStream,
}

impl Default for Types {
    fn default() -> Self {
        Self { scope: Scope::new(&TAKEN), items: TokenStream::new() }
    }
}

impl Types {
    /// Declares a struct with a field for each parameter.
    pub fn arguments(&mut self, name: &Ident, summary: &str, params: &[Param]) {
        let mut scope = Scope::new(&[]);
        let field = |param: &Param| {
            let (key, ident) = (&param.name, scope.snake(&param.name));
            let doc = doc_or_name(param.doc.as_deref(), key);
            let ty = self.value(key, &param.rules);
            let ty = if param.optional { quote!(Option<#ty>) } else { ty };
            quote!(#doc #[serde(rename = #key)] pub #ident: #ty)
        };
        let fields: Vec<_> = params.iter().map(field).collect();
        let (doc, derives) = (doc(summary), derives());
        self.items.extend(
            quote!(#doc #derives #[serde(deny_unknown_fields)] pub struct #name { #(#fields),* }),
        );
    }

    /// Declares the struct of a section's rows.
    pub fn row(&mut self, name: &Ident, columns: &[Column]) {
        let mut scope = Scope::new(&[]);
        let idents: Vec<_> = columns.iter().map(|column| scope.snake(&column.name)).collect();
        let docs = columns.iter().map(|column| doc_or_name(column.doc.as_deref(), &column.name));
        let types = columns.iter().map(|column| {
            let ty = cell(&column.sql_type.to_lowercase());
            if column.nullable { quote!(Option<#ty>) } else { ty }
        });
        let positions = (0..columns.len()).map(syn::Index::from);
        self.items.extend(quote! {
            /// One row, as `columns` declares it.
            #[derive(Clone, Debug, PartialEq)]
            pub struct #name { #(#docs pub #idents: #types),* }

            impl runtime::FromRow for #name {
                fn from_row(row: runtime::Row<'_>) -> runtime::Result<Self> {
                    Ok(Self { #(#idents: row.get(#positions)?),* })
                }
            }
        });
    }

    fn value(&mut self, name: &str, rules: &Rules) -> TokenStream {
        match &rules.ty {
            Type::Integer => quote!(i64),
            Type::Number => quote!(runtime::serde_json::Number),
            Type::Boolean => quote!(bool),
            Type::Json | Type::Scalar => quote!(runtime::serde_json::Value),
            Type::Object { fields } if fields.is_empty() => quote!(runtime::Arguments),
            Type::Object { fields } => {
                let ident = self.scope.camel(name);
                self.arguments(&ident, &format!("The fields of `{name}`."), fields);
                quote!(#ident)
            }
            Type::Enum { values } => {
                let ident = self.scope.camel(name);
                self.choice(&ident, name, values);
                quote!(#ident)
            }
            Type::List { items } => {
                let item = self.value(&format!("{name}_item"), items);
                quote!(Vec<#item>)
            }
            _ => quote!(String),
        }
    }

    fn choice(&mut self, ident: &Ident, name: &str, values: &[String]) {
        let mut scope = Scope::new(&[]);
        let variants: Vec<_> = values.iter().map(|value| scope.camel(value)).collect();
        let docs = values.iter().map(|value| doc_or_name(None, value));
        let (doc, derives) = (doc(&format!("The values of `{name}`.")), derives());
        self.items.extend(quote! {
            #doc #derives #[derive(Copy, Eq, Hash)]
            pub enum #ident { #(#docs #[serde(rename = #values)] #variants),* }

            impl #ident {
                /// The value as a caller writes it.
                pub fn as_str(self) -> &'static str {
                    match self { #(Self::#variants => #values),* }
                }
            }
        });
    }
}

fn derives() -> TokenStream {
    quote! {
        #[derive(Clone, Debug, PartialEq, runtime::serde::Serialize, runtime::serde::Deserialize)]
        #[serde(crate = "runtime::serde")]
    }
}

/// On one line, since rustdoc would run an indented or fenced block as a test.
pub(super) fn doc(text: &str) -> TokenStream {
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = format!(" {}", words.trim_start_matches("```").trim_start_matches("~~~"));
    quote!(#[doc = #line])
}

/// What the spec says of an item, or else the name that it has there.
pub(super) fn doc_or_name(text: Option<&str>, name: &str) -> TokenStream {
    text.map_or_else(|| doc(&format!("`{name}` in the spec.")), doc)
}

/// A type with no exact counterpart, `numeric` among them, stays PostgreSQL's own text.
fn cell(sql_type: &str) -> TokenStream {
    if let Some((element, _)) = sql_type.split_once('[') {
        let element = cell(element.trim());
        return quote!(Vec<#element>);
    }
    match sql_type {
        "smallint" | "int2" => quote!(i16),
        "integer" | "int" | "int4" => quote!(i32),
        "bigint" | "int8" => quote!(i64),
        "oid" => quote!(u32),
        "real" | "float4" => quote!(f32),
        "double precision" | "float8" | "float" => quote!(f64),
        "boolean" | "bool" => quote!(bool),
        "json" | "jsonb" => quote!(runtime::serde_json::Value),
        _ => quote!(String),
    }
}
