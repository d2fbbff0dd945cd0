//! The checked form of a spec: what the front end produces, and the engine and emitters consume.
//!
//! A compiled spec carries this model as JSON, so compiled and loaded tools are the same value.

mod message;
mod param;
mod template;

pub use message::{Message, Part};
pub use param::{Param, RelationKind, Rules, Type};
pub use template::{Attribute, Comparison, Condition, Facts, Node, Piece, Server, Slot, Template};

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
    /// It reaches something beyond the configured databases.
    pub open_world: bool,
}

/// One query of a spec.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Section {
    /// Its heading in the result.
    pub title: Option<String>,
    /// Its one statement.
    pub sql: Template,
    /// Empty when the spec declares none.
    pub columns: Vec<Column>,
    /// Where its rows go.
    pub show: Show,
}

/// Where a section's rows go in the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Show {
    /// A table.
    #[default]
    Table,
    /// A table, left out when it has no rows.
    TableIfAny,
    /// The first column as a fenced block, a row to a line. Only the byte limit cuts its cells.
    Code,
    /// Each column of the first row becomes a key of the preamble, or of the JSON object.
    Facts,
    /// The first cell of each row becomes a notice.
    Notices,
}

/// A declared column of a section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    /// As the query returns it.
    pub name: String,
    /// A PostgreSQL type, as written in SQL.
    pub sql_type: String,
    /// Whether a typed row holds an `Option` here.
    pub nullable: bool,
    /// What it means.
    pub doc: Option<String>,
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
