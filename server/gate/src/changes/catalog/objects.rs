//! The catalog's types, functions and other objects that are not relations.

use serde::{Deserialize, Serialize};

pub(crate) type Oid = u32;

/// A type with its modifiers, as a column has it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) struct Typed {
    /// Of an array, the type of its elements.
    pub oid: Oid,
    pub is_array: bool,
    /// What stands in its parentheses, in lower case.
    pub modifiers: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Type {
    pub schema: String,
    pub name: String,
    /// Of an array type, which has a name of its own such as `_text`.
    pub element: Option<Oid>,
    /// What a domain is made from.
    pub base: Option<Typed>,
    /// The names of a domain's own constraints. `NOT NULL` has the empty name.
    pub constraints: Vec<String>,
    pub has_default: bool,
    pub has_volatile_default: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Function {
    pub oid: Oid,
    pub schema: String,
    pub name: String,
    /// The type of each, or of its elements.
    pub arguments: Vec<Oid>,
    pub fewest_arguments: usize,
    /// `None` if it is variadic.
    pub most_arguments: Option<usize>,
    pub is_volatile: bool,
    pub is_aggregate: bool,
    /// The SQL of a volatile function that PostgreSQL may put in the place of its call.
    pub body: Option<String>,
}

/// The catalog that holds an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) enum Class {
    #[serde(rename = "pg_class")]
    Relation,
    #[serde(rename = "pg_type")]
    Type,
    #[serde(rename = "pg_proc")]
    Function,
    #[serde(rename = "pg_constraint")]
    Constraint,
    #[serde(rename = "pg_namespace")]
    Schema,
    #[serde(rename = "pg_extension")]
    Extension,
    #[serde(rename = "pg_trigger")]
    Trigger,
    #[serde(rename = "pg_policy")]
    Policy,
    #[serde(rename = "pg_rewrite")]
    Rule,
    #[serde(rename = "pg_statistic_ext")]
    Statistics,
    #[serde(other)]
    Other,
}

/// An object, as `pg_depend` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub(crate) struct Address {
    pub class: Class,
    pub oid: Oid,
    /// A column's number, or 0 for a whole object.
    pub part: i32,
}

impl Address {
    pub fn whole(class: Class, oid: Oid) -> Self {
        Self { class, oid, part: 0 }
    }
}

/// An object that a statement can name only to drop it.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Named {
    pub address: Address,
    pub name: String,
    /// The table that it is on.
    pub table: Option<Oid>,
}

/// An object that goes when another is dropped.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Going {
    /// The one that is dropped.
    pub seed: Address,
    pub address: Address,
    /// Whether it goes only with `CASCADE`.
    pub needs_cascade: bool,
    /// `None` for what is only a part of another object, such as a table's row type.
    pub description: Option<String>,
    pub schema: Option<String>,
    /// The relation that it is, or is on.
    pub table: Option<Oid>,
}
