//! A spec's parameters and the values that each accepts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

/// One parameter of a spec, or one field of an `object`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    /// What callers and templates call it.
    pub name: String,
    /// What it means, for an agent to read.
    pub doc: Option<String>,
    /// The values that it accepts.
    pub rules: Rules,
    /// Whether the parameter can be absent once defaults are applied.
    pub optional: bool,
    /// Its value when a call leaves it out.
    pub default: Option<Value>,
    /// Other names that a caller may use.
    pub aliases: Vec<String>,
    /// The claim of the caller's verified token that supplies the value.
    pub from_claim: Option<String>,
    /// For an `embedding`, the parameter that supplies its text.
    pub text_of: Option<String>,
    /// Whether an `embedding` is that of a document, to be stored, rather than that of a query.
    pub is_document: bool,
    /// The index of the spec's lookup that gives the values that it may have.
    pub values_from: Option<usize>,
    /// For a list of tables, whether an unknown one is left out with a notice, while one is known.
    pub skips_unknown: bool,
}

impl Param {
    /// A required parameter, with no more said about it.
    pub fn new(name: impl Into<String>, rules: Rules) -> Self {
        Self {
            name: name.into(),
            doc: None,
            rules,
            optional: false,
            default: None,
            aliases: Vec::new(),
            from_claim: None,
            text_of: None,
            is_document: false,
            values_from: None,
            skips_unknown: false,
        }
    }

    /// The `offset` of a tool that pages.
    pub fn offset() -> Self {
        Self::count("offset", 0, "Rows to skip; use with ORDER BY.")
    }

    /// The `limit` of a tool that pages.
    pub fn limit() -> Self {
        Self::count("limit", 1, "Most rows to return.")
    }

    fn count(name: &str, min: u8, doc: &str) -> Self {
        let rules = Rules { min: Some(min.into()), ..Type::Integer.into() };
        Self { doc: Some(doc.to_owned()), optional: true, ..Self::new(name, rules) }
    }

    /// Whether callers can see it and give it.
    pub fn is_open(&self) -> bool {
        self.from_claim.is_none() && self.text_of.is_none()
    }

    /// Whether this is its name or one of its aliases.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || self.aliases.iter().any(|alias| alias == name)
    }

    /// Whether a caller must give it, under its name or an alias.
    pub fn is_required(&self) -> bool {
        !self.optional && self.default.is_none() && self.is_open()
    }
}

/// A type with its bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    /// What the value is.
    pub ty: Type,
    /// The lowest number.
    pub min: Option<Number>,
    /// The highest number.
    pub max: Option<Number>,
    /// In characters for text, in items for a list.
    pub min_length: Option<usize>,
    /// In the unit of `min_length`.
    pub max_length: Option<usize>,
    /// A regular expression that text must hold a match of.
    pub pattern: Option<String>,
}

impl Rules {
    /// Whether the value is a list.
    pub fn is_list(&self) -> bool {
        matches!(self.ty, Type::List { .. })
    }

    /// The rules of a list's items, or else these rules.
    pub fn item(&self) -> &Self {
        if let Type::List { items } = &self.ty { items } else { self }
    }

    /// The type of a list's items, or else the type itself.
    pub fn item_type(&self) -> &Type {
        &self.item().ty
    }

    /// [`Self::item_type`], to be changed.
    pub fn item_type_mut(&mut self) -> &mut Type {
        match &mut self.ty {
            Type::List { items } => &mut items.ty,
            ty => ty,
        }
    }
}

impl From<Type> for Rules {
    fn from(ty: Type) -> Self {
        Self { ty, min: None, max: None, min_length: None, max_length: None, pattern: None }
    }
}

/// What a parameter holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Type {
    /// Text, which takes its SQL type from where it stands.
    String,
    /// A whole number of up to 64 bits.
    Integer,
    /// Any number, with its digits kept.
    Number,
    /// True or false.
    Boolean,
    /// A day, as in `2024-03-09`.
    Date,
    /// A moment in ISO 8601, with or without an offset.
    Timestamp,
    /// A UUID with its hyphens.
    Uuid,
    /// Any JSON.
    Json,
    /// One of some words.
    Enum {
        /// The words, each once.
        values: Vec<String>,
    },
    /// Several values of one type.
    List {
        /// What each item must be.
        items: Box<Rules>,
    },
    /// A JSON object. With no `fields` it takes any keys.
    Object {
        /// Its keys.
        fields: Vec<Param>,
    },
    /// A string, number or boolean; in a list, also null.
    Scalar,
    /// Text that the engine turns into a vector.
    Embedding,
    /// The name of a schema.
    Schema,
    /// `of` names the `schema` parameter. With no `kinds`, any table or view is found.
    Table {
        /// The parameter that holds its schema.
        of: Option<String>,
        /// The relations that it may name.
        kinds: Vec<RelationKind>,
    },
    /// `of` names a `table` parameter, or else is a table's name as written in SQL.
    Column {
        /// Its table.
        of: String,
    },
    /// One SQL expression, which the gate checks.
    Predicate,
    /// One SQL statement, which the gate checks.
    Statement {
        /// The list parameter that holds the values of its `$1`, `$2`…
        binds: Option<String>,
        /// Whether it is only planned, with nulls for values. It may then be a write.
        is_only_planned: bool,
    },
}

impl Type {
    /// The word for the type in a spec.
    pub fn name(&self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Uuid => "uuid",
            Self::Json => "json",
            Self::Enum { .. } => "enum",
            Self::List { .. } => "list",
            Self::Object { .. } => "object",
            Self::Scalar => "scalar",
            Self::Embedding => "embedding",
            Self::Schema => "schema",
            Self::Table { .. } => "table",
            Self::Column { .. } => "column",
            Self::Predicate => "predicate",
            Self::Statement { .. } => "statement",
        }
    }

    /// Whether it is a name that the catalog must know.
    pub fn is_name(&self) -> bool {
        matches!(self, Self::Schema | Self::Table { .. } | Self::Column { .. })
    }

    /// Whether it reaches PostgreSQL as a bind, rather than in the statement's text.
    pub fn is_value(&self) -> bool {
        !self.is_name() && !self.is_sql()
    }

    /// Whether it is a caller's own SQL.
    pub fn is_sql(&self) -> bool {
        matches!(self, Self::Predicate | Self::Statement { .. })
    }

    /// Whether it is a caller's own SQL, or has that among its items or fields.
    pub fn holds_sql(&self) -> bool {
        match self {
            Self::List { items } => items.ty.holds_sql(),
            Self::Object { fields } => fields.iter().any(|field| field.rules.ty.holds_sql()),
            ty => ty.is_sql(),
        }
    }

    /// Whether a caller passes it as a JSON string.
    pub fn is_text(&self) -> bool {
        use Type::{Boolean, Integer, Json, List, Number, Object, Scalar};
        !matches!(self, Integer | Number | Boolean | Json | Scalar | List { .. } | Object { .. })
    }

    /// Orders parameters so that each name is looked up after the one that it is `of`.
    pub fn lookup_order(&self) -> u8 {
        match self {
            Self::Schema => 0,
            Self::Table { .. } => 1,
            _ => 2,
        }
    }

    /// A declared field of an object.
    pub fn field(&self, name: &str) -> Option<&Param> {
        let Self::Object { fields } = self else { return None };
        fields.iter().find(|field| field.name == name)
    }

    /// What `of` names: the schema of a table, or the table of a column.
    pub fn owner(&self) -> Option<&str> {
        match self {
            Self::Table { of, .. } => of.as_deref(),
            Self::Column { of } => Some(of),
            _ => None,
        }
    }
}

/// The relations that a `table` parameter may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RelationKind {
    /// An ordinary, partitioned or foreign table.
    Table,
    /// A view that is not materialized.
    View,
    /// A view whose rows are stored.
    MaterializedView,
}
