//! A tool's whole answer: its tables, and what is said about them.

use pgwright_postgres::result::Table;
use serde_json::{Map, Value};

use super::attachment::Attachment;

/// What a tool returns. The engine renders it in either format, within the limits.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// Its tables, in order.
    pub groups: Vec<Group>,
    /// Keys of the markdown preamble, and of the JSON object.
    pub facts: Map<String, Value>,
    /// Keys of the JSON object alone, for what would only crowd the preamble.
    pub details: Map<String, Value>,
    /// Sentences for the caller, from the server or the tool.
    pub notices: Vec<String>,
    /// Markdown that stands in place of the tables. A hook escapes what it writes here.
    pub markdown: Option<String>,
    /// Markdown that follows the tables.
    pub epilogue: Option<String>,
    /// Whether JSON uses `groups` even for one table, so that a tool's shape never varies.
    pub grouped: bool,
    /// Whether the hook itself left something out. A notice should say what.
    pub truncated: bool,
    /// Where the rest may be fetched from, if the tool takes an `offset` and the result is cut.
    pub next_page: NextPage,
    /// Which of several groups `offset` pages through.
    pub paged_group: Option<usize>,
    /// The tool that can write the same rows to a file, should they be cut.
    pub export_tool: Option<String>,
    /// For the audit log: how many rows went into a file or a picture, in place of the text.
    pub rows_delivered: Option<usize>,
    /// Pictures and links that follow the text.
    pub attachments: Vec<Attachment>,
}

/// The `offset` with which a cut result goes on.
#[derive(Clone, Debug, Default)]
pub enum NextPage {
    /// That of the first row not shown, since the order can be repeated.
    #[default]
    AfterLastRow,
    /// The highest of these that was shown, or else 0. The order is only sure at these places.
    AfterOneOf(Vec<usize>),
    /// There is none, because this gives other rows each time.
    None(String),
}

/// One table of an answer.
#[derive(Clone, Debug, Default)]
pub struct Group {
    /// Its heading.
    pub title: Option<String>,
    /// Its rows.
    pub table: Table,
    /// Whether markdown shows the first column as a fenced block, which no cell limit cuts.
    pub code: bool,
    /// Keys of the group's own JSON object.
    pub details: Map<String, Value>,
}

impl From<Table> for Output {
    fn from(table: Table) -> Self {
        Self { groups: vec![Group { table, ..Group::default() }], ..Self::default() }
    }
}

impl Output {
    /// Adds a key to the preamble.
    #[must_use]
    pub fn with_fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.facts.insert(name.to_owned(), value.into());
        self
    }
}
