//! What the operator lets callers do and see on a connection.

use schemars::JsonSchema;
use serde::Deserialize;

/// What the operator lets callers do on a connection. Each level includes those before it.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// Nothing is changed.
    #[default]
    Read,
    /// Rows may be inserted, updated and deleted.
    Write,
    /// Tables, indexes, views, types, sequences, schemas and comments may be changed too.
    Ddl,
}

impl Permission {
    /// The value of `access` that gives it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Ddl => "ddl",
        }
    }
}

/// Which schemas a connection may see. Names are held in lower case, and deny beats allow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchemaPolicy {
    /// `None` allows every schema; an empty list allows none.
    pub allowed: Option<Vec<String>>,
    /// Hidden, even if they are also allowed.
    pub denied: Vec<String>,
}

impl SchemaPolicy {
    /// Whether the operator set any rule.
    pub fn is_set(&self) -> bool {
        self.allowed.is_some() || !self.denied.is_empty()
    }

    /// Whether the rules allow this schema.
    pub fn allows(&self, schema: &str) -> bool {
        let schema = schema.to_lowercase();
        !self.denied.contains(&schema)
            && self.allowed.as_ref().is_none_or(|allowed| allowed.contains(&schema))
    }
}
