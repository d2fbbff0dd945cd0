//! The spec language as it is written. Its doc comments are what editors show.
//!
//! A key whose value was refused arrives here as absent, so that checking can go on. The schema,
//! not the types, therefore says which keys are required.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::{Number, Value};

use crate::model::{
    Access, Arguments, Facility, Format, Kind, MAX_NAME_CHARS, RelationKind, Show, Survivable,
    Topic, Unmet,
};

/// A pgwright tool, resource, prompt or note.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "pgwright spec", extend("required" = ["name"],
    "if" = { "required": ["kind"], "properties": { "kind": { "enum": ["note", "params"] } } },
    "else" = { "required": ["description"] }, "x-mistaken" = {
    "parameters": "params", "arguments": "params", "args": "params", "statement": "sql",
    "query": "sql", "doc": "description", "template": "render", "type": "kind",
    "tests": "examples", "source": "connection", "extensions": "requires", "annotations": "hints",
    "use": "uses", "tool": "uses", "include": "shares", "extends": "uses", "expects": "expect",
}))]
pub struct Spec {
    /// What a client calls: up to 48 letters, digits, `_` and `-`.
    #[schemars(length(min = 1, max = MAX_NAME_CHARS))]
    pub name: Option<String>,
    /// What a client shows to a person.
    #[schemars(length(min = 1, max = 200))]
    pub title: Option<String>,
    /// What it does and when to use it, for an agent to read.
    #[schemars(length(min = 1, max = 2000))]
    pub description: Option<String>,
    /// `tool` unless given.
    pub kind: Option<Kind>,
    /// Where a resource is read; `pgwright://NAME` unless given.
    pub uri: Option<String>,
    /// The parameters, by name.
    pub params: Option<Named<Either<TypeName, Param>>>,
    /// The specs of `kind: params` whose parameters it has too.
    pub shares: Option<Words>,
    /// Other names for parameters, by parameter.
    pub aliases: Option<IndexMap<String, Words>>,
    /// One statement. `{{ p }}` is a parameter, and `{% if p %}` chooses a branch.
    pub sql: Option<String>,
    /// The columns that `sql` returns, with their PostgreSQL types.
    pub columns: Option<Columns>,
    /// Where the rows of `sql` go; `table` unless given.
    pub show: Option<Show>,
    /// How many rows `sql` must return or change.
    pub expect: Option<Expect>,
    /// Gives it the parameters `limit` and `offset`, for the rows of its table.
    pub paged: Option<bool>,
    /// The tool that answers in its place, built in or another spec.
    pub uses: Option<String>,
    /// The arguments of the tool that it uses. `"{{ p }}"` is the whole value of a parameter.
    pub with: Option<Arguments>,
    /// Several ways to answer, of which the first whose `if` holds is taken.
    #[schemars(length(max = 100))]
    pub cases: Option<Vec<Case>>,
    /// Only other specs can use it.
    pub internal: Option<bool>,
    /// What the server must have for it to be listed, unless a toolset other than `default` names it.
    pub listed_with: Option<Facility>,
    /// A template over `rows` that is the whole reply, as plain text, when a call names no format.
    pub reply: Option<String>,
    /// What the server's instructions say while it is listed.
    #[schemars(length(min = 1, max = 2000))]
    pub instructions: Option<String>,
    /// What it shows, so that the hint of an error can name it.
    pub shows: Option<Either<Topic, Vec<Topic>>>,
    /// Several titled queries on one snapshot, in place of `sql`.
    pub sections: Option<Named<Either<String, Section>>>,
    /// `read` unless given.
    pub access: Option<Access>,
    /// A markdown template over `rows`, or the text of a prompt.
    pub render: Option<String>,
    /// What a note says about its `tables`.
    #[schemars(length(min = 1, max = 4000))]
    pub text: Option<String>,
    /// The tables that a note is about, each as `[schema.]table`.
    pub tables: Option<Words>,
    /// The scopes that a caller must all have, to see it and to use it.
    pub scopes: Option<Words>,
    /// What a person is asked before the tool writes. `{{ p }}` shows a parameter.
    #[schemars(length(max = 2000))]
    pub confirm: Option<String>,
    /// The masked or denied columns that its SQL may read, each as `[schema.]table.column`.
    pub reveals: Option<Words>,
    /// The format of a call that names none; `markdown` unless given.
    pub format: Option<Format>,
    /// The groups that `--toolset` selects it by.
    pub toolsets: Option<Words>,
    /// The one connection that it uses.
    pub connection: Option<String>,
    /// For a hook that needs no connection.
    pub offline: Option<bool>,
    /// The statement timeout, in milliseconds.
    #[schemars(range(min = 1, max = 86_400_000))]
    pub timeout_ms: Option<u32>,
    /// The extensions that must be installed.
    pub requires: Option<Words>,
    /// PostgreSQL settings that hold for its transaction.
    pub settings: Option<IndexMap<String, String>>,
    /// MCP annotations, where those that follow from `access` are not right.
    pub hints: Option<Hints>,
    /// Whether Rust code answers the call. Compiled specs only.
    pub hook: Option<bool>,
    /// Calls with their outcomes: both documentation and tests.
    pub examples: Option<Vec<Example>>,
}

/// A parameter, a field of an `object` or the items of a `list`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["type"], "x-mistaken" = {
    "description": "doc", "nullable": "optional", "minimum": "min",
    "maximum": "max", "enum": "values", "options": "values", "choices": "values",
    "regex": "pattern", "properties": "fields", "table": "of", "schema": "of",
}, "x-opposite" = { "required": "optional" }))]
pub struct Param {
    /// Its name, where parameters are written as a list.
    pub name: Option<String>,
    /// What it holds, such as `string` or `integer`.
    #[serde(rename = "type")]
    pub ty: Option<TypeName>,
    /// What it means, for an agent to read.
    pub doc: Option<String>,
    /// Whether a call may leave it out, with no default in its place.
    pub optional: Option<bool>,
    /// Its value when a call leaves it out.
    pub default: Option<Value>,
    /// The lowest number.
    pub min: Option<Number>,
    /// The highest number.
    pub max: Option<Number>,
    /// The fewest characters of text, or items of a list.
    pub min_length: Option<u32>,
    /// The most characters of text, or items of a list.
    pub max_length: Option<u32>,
    /// The same as `min_length`, for a list.
    pub min_items: Option<u32>,
    /// The same as `max_length`, for a list.
    pub max_items: Option<u32>,
    /// A regular expression that text must hold a match of; anchor it with `^` and `$`.
    pub pattern: Option<String>,
    /// The values of an `enum`.
    #[schemars(length(max = 1000))]
    pub values: Option<Vec<String>>,
    /// A query whose first column gives the values that it may have.
    pub values_from: Option<String>,
    /// Whether an `embedding` is a query's or a document's. A tool that writes embeds documents.
    #[serde(rename = "as")]
    pub purpose: Option<Purpose>,
    /// For a `statement`, the list parameter with the values of its `$1`, `$2`…
    pub binds: Option<String>,
    /// With false, a `statement` is only planned, and may be a write.
    pub run: Option<bool>,
    /// For a list of tables: an unknown one is left out with a notice, as long as one is known.
    pub skip_unknown: Option<bool>,
    /// What a `list` holds.
    pub items: Option<Box<Either<TypeName, Param>>>,
    /// The keys of an `object`.
    pub fields: Option<Named<Either<TypeName, Param>>>,
    /// For a `column`, its table parameter or table; for a `table`, its schema parameter; for an
    /// `embedding`, the parameter with its text.
    pub of: Option<String>,
    /// The relations that a `table` may name.
    pub kinds: Option<Either<RelationKind, Vec<RelationKind>>>,
    /// Its other names.
    pub aliases: Option<Words>,
    /// The claim of the caller's verified token that supplies it.
    pub from_claim: Option<String>,
}

/// The type of a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-mistaken" = {
    "text": "string", "varchar": "string", "bigint": "integer", "float": "number",
    "numeric": "number", "decimal": "number", "double": "number", "array": "list", "map": "object",
    "datetime": "timestamp", "vector": "embedding",
}))]
pub enum TypeName {
    String,
    Integer,
    Number,
    Boolean,
    Date,
    Timestamp,
    Uuid,
    Json,
    Enum,
    List,
    Object,
    Scalar,
    Embedding,
    Schema,
    Table,
    Column,
    Predicate,
    Statement,
}

/// What a text is embedded as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Purpose {
    Query,
    Document,
}

/// One way to answer a call.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = { "when": "if", "error": "refuse" }))]
pub struct Case {
    /// A test of the arguments, such as `limit > 100`. The last case has none.
    #[serde(rename = "if")]
    pub condition: Option<String>,
    /// The tool that answers; the spec's own `uses` unless given.
    pub uses: Option<String>,
    /// Its arguments, besides those of the spec's own `with`.
    pub with: Option<Arguments>,
    /// `write` lets this one case use a tool that writes, in a tool that is listed as a read.
    pub access: Option<Access>,
    /// The call fails with `invalid_parameter` and this text.
    pub refuse: Option<String>,
    /// What the caller should do about the refusal.
    pub hint: Option<String>,
}

/// The rows that a statement must return or change. If it does not, everything is rolled back.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {
    "row_count": "rows", "count": "rows", "message": "else", "otherwise": "else", "code": "error",
}))]
pub struct Expect {
    /// Exactly so many.
    pub rows: Option<u32>,
    /// At least so many.
    pub min: Option<u32>,
    /// At most so many.
    pub max: Option<u32>,
    /// What the error says. `{{ p }}` shows a parameter, and `{{ section.column }}` an earlier cell.
    #[serde(rename = "else")]
    pub otherwise: Option<String>,
    /// What the caller should do about it.
    pub hint: Option<String>,
    /// The error's code; `expectation_failed` unless given.
    pub error: Option<Unmet>,
    /// For a parameter, a query of the values that it may have meant. The error names the nearest.
    #[schemars(extend("maxProperties" = 1))]
    pub nearest: Option<IndexMap<String, String>>,
}

/// What becomes of a section's error.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MayFail {
    /// The codes that the call survives; PostgreSQL's errors and the timeouts unless given.
    pub with: Option<Either<Survivable, Vec<Survivable>>>,
    /// What the caller is told. `{{ section.error }}` shows the message.
    pub notice: Option<String>,
}

/// One of several queries.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["sql"], "x-mistaken" = { "name": "title", "query": "sql" }))]
pub struct Section {
    /// Its heading.
    pub title: Option<String>,
    /// One statement.
    pub sql: Option<String>,
    /// The columns that it returns, with their PostgreSQL types.
    pub columns: Option<Columns>,
    /// Where its rows go; `table` unless given.
    pub show: Option<Show>,
    /// How many rows it must return or change.
    pub expect: Option<Expect>,
    /// Lets a tool that only reads go on, with a notice, if this query fails.
    pub may_fail: Option<Either<bool, MayFail>>,
    /// Gives the tool the parameters `limit` and `offset`, for the rows of this section.
    pub paged: Option<bool>,
}

pub type Params = Named<Either<TypeName, Param>>;
pub type Columns = Named<Either<String, Column>>;

/// A column of a result.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("required" = ["type"], "x-mistaken" = { "description": "doc", "optional": "nullable" }))]
pub struct Column {
    /// Its name, where columns are written as a list.
    pub name: Option<String>,
    /// A PostgreSQL type, such as `text` or `numeric`.
    #[serde(rename = "type")]
    pub ty: Option<String>,
    /// What it means.
    pub doc: Option<String>,
    /// Whether it can be null. A typed row then holds an `Option`.
    pub nullable: Option<bool>,
}

/// MCP annotations.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hints {
    /// It changes nothing.
    pub read_only: Option<bool>,
    /// It may delete or overwrite.
    pub destructive: Option<bool>,
    /// A second call with the same arguments changes nothing more.
    pub idempotent: Option<bool>,
    /// It reaches something beyond the configured databases.
    pub open_world: Option<bool>,
}

/// A call and its outcome. With no outcome given, the call must succeed.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("x-mistaken" = {
    "params": "args", "arguments": "args", "description": "doc", "name": "doc", "result": "rows",
    "expect": "rows",
}))]
pub struct Example {
    /// What it shows.
    pub doc: Option<String>,
    /// The arguments of the call.
    pub args: Option<Arguments>,
    /// Every row of the first table, each a list of JSON cells.
    pub rows: Option<Vec<Vec<Value>>>,
    /// How many rows come back.
    pub row_count: Option<u32>,
    /// The code of the error that the call gives.
    pub error: Option<String>,
    /// Text that the result holds, in the tool's default format.
    pub contains: Option<Words>,
}

/// Two ways to write one thing.
#[derive(Debug, JsonSchema)]
#[schemars(untagged, inline)]
pub enum Either<A, B> {
    Short(A),
    Long(B),
}

/// One word, or a list of them.
pub type Words = Either<String, Vec<String>>;

/// A map from names, or a list whose items carry their names.
pub type Named<T> = Either<IndexMap<String, T>, Vec<T>>;

// serde's own `untagged` loses numbers that keep their digits, and JSON values do not.
impl<'de, A: DeserializeOwned, B: DeserializeOwned> Deserialize<'de> for Either<A, B> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        A::deserialize(&value)
            .map(Self::Short)
            .or_else(|_| B::deserialize(value).map(Self::Long))
            .map_err(D::Error::custom)
    }
}

impl<A, B> Either<A, B> {
    /// The long form, made from the short one if need be.
    pub fn long(self, lengthen: impl FnOnce(A) -> B) -> B {
        match self {
            Self::Short(short) => lengthen(short),
            Self::Long(long) => long,
        }
    }
}

impl Either<TypeName, Param> {
    pub fn type_name(&self) -> Option<TypeName> {
        match self {
            Self::Short(name) => Some(*name),
            Self::Long(param) => param.ty,
        }
    }

    pub fn param(self) -> Param {
        self.long(|ty| Param { ty: Some(ty), ..Param::default() })
    }
}

/// One value or several, as a list.
pub fn list<T>(values: Option<Either<T, Vec<T>>>) -> Vec<T> {
    values.map(|values| values.long(|one| vec![one])).unwrap_or_default()
}

/// Each item with the step that leads to it, and its name if it came from a map.
pub fn entries<T>(named: Option<Named<T>>) -> Vec<(String, Option<String>, T)> {
    match named {
        None => Vec::new(),
        Some(Either::Short(map)) => {
            map.into_iter().map(|(name, item)| (name.clone(), Some(name), item)).collect()
        }
        Some(Either::Long(items)) => {
            items.into_iter().enumerate().map(|(at, item)| (at.to_string(), None, item)).collect()
        }
    }
}
