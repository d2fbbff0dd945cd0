//! What the gate found in a text, which travels with it until the catalog has confirmed it.

use std::sync::Arc;

use serde::Serialize;

use crate::result::{Origin, Table};

/// A caller's expression that passed the gate.
#[derive(Clone, Debug)]
pub struct Predicate {
    pub(crate) text: String,
    pub(crate) checks: Checks,
}

/// What is still to be checked about a statement.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    /// What it may call.
    pub invocations: Vec<Invocation>,
    /// What it reads or writes.
    pub relations: Vec<Mention>,
    /// Whether the gate has read the whole text, so that `relations` and `is_ddl` are complete.
    pub is_whole: bool,
    /// Each name by which a query reads a column, unless it may read one unnamed, as `*` does.
    /// An edit of the text takes this away.
    pub named_columns: Option<Arc<[String]>>,
    /// Whether it changes a definition.
    pub is_ddl: bool,
    /// Whether it uses only everyday operators, types and functions, which leave nothing in a session.
    pub is_everyday: bool,
    /// Whether a caller wrote any of it.
    pub is_callers: bool,
    /// Whether it is refused where a mask would change its outcome.
    pub is_exact: bool,
    /// Whether it is sent as it is, with no mask and no catalog filtered.
    pub(crate) is_unfiltered: bool,
    /// The batch fails unless PostgreSQL describes the statement in this way.
    pub expected: Option<Arc<Description>>,
}

/// The columns of one relation, as PostgreSQL describes `TABLE name`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Description {
    /// The relation, and its last column.
    pub origin: Origin,
    /// The name of each, and its type beneath any domain.
    pub columns: Vec<(String, u32)>,
}

impl Description {
    /// That of a described statement.
    pub fn of(table: &Table) -> Self {
        let columns = table.columns.iter().map(|column| (column.name.clone(), column.type_oid));
        Self { origin: table.origin, columns: columns.collect() }
    }

    /// Whether a statement was described in this way. Only a column tells which table it is of.
    pub(crate) fn fits(&self, table: &Table) -> bool {
        let own = self.columns.iter().map(|(name, type_oid)| (name, *type_oid));
        own.eq(table.columns.iter().map(|column| (&column.name, column.type_oid)))
            && (self.origin == table.origin || self.columns.is_empty())
    }
}

impl Checks {
    /// Adds those of another text.
    pub fn extend(&mut self, other: &Self) {
        self.invocations.extend_from_slice(&other.invocations);
        self.relations.extend_from_slice(&other.relations);
        self.is_callers |= other.is_callers;
    }

    /// Whether it is sent as it is, with no mask and no catalog filtered.
    pub fn is_unfiltered(&self) -> bool {
        self.is_unfiltered
    }
}

/// A table or view, as the statement names it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Mention {
    /// `None` follows the search path.
    pub schema: Option<String>,
    /// Without quotes.
    pub name: String,
    /// Whether the statement changes it, or could make it changeable through a view.
    pub written: bool,
    /// The byte at which it starts.
    #[serde(skip)]
    pub offset: usize,
    /// Whether an alias follows it.
    #[serde(skip)]
    pub aliased: bool,
}

/// Syntax that calls a function, or may.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Invocation {
    /// How it is written.
    pub form: Form,
    /// `None` follows the search path.
    pub schema: Option<String>,
    /// Of the function, operator or type.
    pub name: String,
    /// How many it has.
    pub arguments: usize,
    /// What stands before the dot of a `RowField`.
    #[serde(skip)]
    pub qualifier: Option<String>,
    /// Whether the name is on the deny list, so that it matters only if the call is real.
    pub denied: bool,
    /// The type of each argument that has a known one, once a probe has asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub types: Option<Vec<Option<u32>>>,
}

impl Invocation {
    /// One of which no more is known.
    pub fn new(form: Form, schema: Option<String>, name: String, arguments: usize) -> Self {
        Self { form, schema, name, arguments, qualifier: None, denied: false, types: None }
    }
}

/// The ways in which SQL reaches a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// `name(…)`
    Call,
    /// `value.name`, which calls `name(value)` when there is no such field.
    Field,
    /// The same, where the value is known to be a table's row.
    RowField,
    /// An operator, by its symbol.
    Operator,
    /// A cast, by the name of its type.
    Cast,
}
