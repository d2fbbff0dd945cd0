//! The checked form of a spec: what the front end produces, and the engine and emitters consume.
//!
//! A compiled spec carries this model as JSON, so compiled and loaded tools are the same value.

mod message;
mod param;
mod section;
mod template;
mod uses;

pub use message::{Message, Part};
pub use param::{Param, RelationKind, Rules, Type};
pub use section::{
    Column, ERROR_FIELDS, Expect, MayFail, Paging, Section, Show, Survivable, Unmet,
};
pub use template::{Attribute, Comparison, Condition, Facts, Node, Piece, Server, Slot, Template};
pub use uses::{Action, Case, Expr, Use};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The longest name of a spec.
pub const MAX_NAME_CHARS: usize = 48;

/// A call's arguments, by parameter name.
pub type Arguments = Map<String, Value>;

/// One tool, resource, prompt or note.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// What a client calls it.
    pub name: String,
    /// What a client shows to a person.
    pub title: Option<String>,
    /// What it does, for an agent to read.
    pub description: String,
    /// Whether it is a tool, a resource, a prompt or a note.
    pub kind: Kind,
    /// Where a resource is read.
    pub uri: Option<String>,
    /// In the order in which they were written.
    pub params: Vec<Param>,
    /// The queries, run on one snapshot. A plain `sql` is one section without a title.
    pub sections: Vec<Section>,
    /// The queries of `values_from` and `nearest`, which give values in their first column.
    pub lookups: Vec<Section>,
    /// The section that the argument `offset` pages through, where the spec's SQL does not use it.
    pub paging: Option<Paging>,
    /// The tools that answer in its place.
    pub cases: Vec<Case>,
    /// Whether only other specs can use it.
    pub internal: bool,
    /// What the server must have for it to be listed. It can be called without.
    pub listed_with: Option<Facility>,
    /// A minijinja template: the whole reply, when a call names no format.
    pub reply: Option<String>,
    /// What the server's instructions say while it is listed.
    pub instructions: Option<String>,
    /// What it shows, its chief topic first, so that an error's hint can name it.
    pub shows: Vec<Topic>,
    /// Whether it may change rows.
    pub access: Access,
    /// A minijinja template: a tool's markdown, a resource's body or a prompt's text.
    pub render: Option<String>,
    /// What a note says.
    pub text: String,
    /// The tables that a note is about, each as `[schema.]table`.
    pub tables: Vec<String>,
    /// The scopes that a caller must all have, to see it and to use it.
    pub scopes: Vec<String>,
    /// What a person is asked before the tool writes.
    pub confirm: Option<Message>,
    /// The protected columns that its own SQL may read, each as `[schema.]table.column`.
    pub reveals: Vec<String>,
    /// The groups that `--toolset` selects it by.
    pub toolsets: Vec<String>,
    /// The one connection that the tool uses. It then takes no `connection` argument.
    pub connection: Option<String>,
    /// Whether the tool works on the server's own state, and so needs no connection.
    pub offline: bool,
    /// Replaces the connection's statement timeout.
    pub timeout_ms: Option<u32>,
    /// The extensions that must be installed.
    pub requires: Vec<String>,
    /// PostgreSQL settings that hold for the tool's transaction.
    pub settings: Vec<(String, String)>,
    /// The format of a call that names none.
    pub format: Format,
    /// Its MCP annotations.
    pub hints: Hints,
    /// Whether Rust code answers the call.
    pub hook: bool,
    /// Calls with their outcomes.
    pub examples: Vec<Example>,
}

impl Spec {
    /// The parameter with this name.
    pub fn param(&self, name: &str) -> Option<&Param> {
        self.params.iter().find(|param| param.name == name)
    }

    /// Its sections, and then its lookups.
    pub fn queries(&self) -> impl Iterator<Item = &Section> {
        self.sections.iter().chain(&self.lookups)
    }

    /// Each call of another tool that it may make.
    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.cases.iter().filter_map(|case| match &case.action {
            Action::Use(used) => Some(used),
            Action::Refuse { .. } => None,
        })
    }

    /// Whether the caller may choose the connection.
    pub fn takes_connection(&self) -> bool {
        self.kind == Kind::Tool && !self.offline && self.connection.is_none()
    }
}

/// What a spec declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    /// Called with arguments.
    Tool,
    /// Read at a URI, without arguments.
    Resource,
    /// Text for a conversation, which needs no database.
    Prompt,
    /// What the operator knows of some tables, which is shown beside them.
    Note,
    /// Parameters that other specs share.
    Params,
}

/// Whether a tool changes rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    #[default]
    /// It runs in a read-only transaction.
    Read,
    /// It may change rows, and is listed only where writes are allowed.
    Write,
}

/// The form of a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    /// A preamble, and then tables.
    Markdown,
    /// One object, with `columns` and `rows`.
    Json,
}

/// A tool's MCP annotations. The front end derives them from `access` where a spec is silent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hints {
    /// It changes nothing.
    pub read_only: bool,
    /// It may delete or overwrite.
    pub destructive: bool,
    /// A second call with the same arguments changes nothing more.
    pub idempotent: Option<bool>,
    /// It reaches something beyond the configured databases.
    pub open_world: bool,
}

/// What a server may be set up with, and some tools are of little use without.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Facility {
    /// A model that turns text into vectors.
    EmbeddingModel,
    /// More than one database for the caller to choose from.
    SeveralConnections,
}

/// What an error can send a caller to look up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    /// Which databases there are.
    Connections,
    /// Which schemas there are.
    Schemas,
    /// Which tables there are.
    Tables,
    /// A table's columns.
    Columns,
    /// All about one table.
    Table,
    /// All about one view.
    View,
    /// A table's statistics.
    Statistics,
    /// How a statement is planned.
    Plan,
    /// How a change can be made in safer steps.
    Change,
    /// The rows of any query.
    Rows,
    /// A file with all the rows of a query.
    File,
    /// The handle of a database that the caller names.
    Handle,
}

/// A call with its expected outcome: both documentation and a test.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    /// What it shows.
    pub doc: Option<String>,
    /// The arguments, and the values of `from_claim` parameters.
    pub args: Arguments,
    /// The JSON cells of the first table.
    pub rows: Option<Vec<Vec<Value>>>,
    /// The rows returned, or changed by a write that returns none.
    pub row_count: Option<u64>,
    /// The code of the error that the call must give.
    pub error: Option<String>,
    /// Text that the result must hold, in the tool's default format.
    pub contains: Vec<String>,
}
