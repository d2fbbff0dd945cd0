//! What the operator lets callers do and see on a connection.

use postgres_protocol::escape::escape_literal;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rules::Rules;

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

/// All that a connection hides and masks. Schemas' names are held in lower case, and deny beats allow.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// `None` allows every schema; an empty list allows none.
    pub allowed: Option<Vec<String>>,
    /// Hidden, even if they are also allowed.
    pub denied: Vec<String>,
    /// The rules on tables and columns.
    pub rules: Rules,
    /// Whether callers are kept from each other, so that none may see another session's SQL.
    pub has_tenants: bool,
}

impl Policy {
    /// Whether the operator set any rule on schemas.
    pub fn is_set(&self) -> bool {
        self.allowed.is_some() || !self.denied.is_empty()
    }

    /// Whether the rules allow this schema.
    pub fn allows(&self, schema: &str) -> bool {
        let schema = schema.to_lowercase();
        !self.denied.contains(&schema)
            && self.allowed.as_ref().is_none_or(|allowed| allowed.contains(&schema))
    }

    /// [`Self::allows`] as a condition in parentheses, on the SQL for a schema's name.
    pub fn allows_in_sql(&self, name: &str) -> String {
        let test = |comparison, names: &[String]| {
            let names: Vec<_> = names.iter().map(|name| escape_literal(name)).collect();
            // A name's own collation would lower only ASCII.
            let lowered = format!("pg_catalog.lower(({name})::text COLLATE \"default\")");
            format!(" AND {lowered} {comparison} (ARRAY[{}]::text[])", names.join(", "))
        };
        let allowed = self.allowed.as_ref().map(|names| test("= ANY", names));
        let denied = (!self.denied.is_empty()).then(|| test("<> ALL", &self.denied));
        format!("(true{}{})", allowed.unwrap_or_default(), denied.unwrap_or_default())
    }

    /// Whether a table of this very name may be seen.
    pub fn shows(&self, schema: &str, table: &str) -> bool {
        self.allows(schema) && !self.rules.denies_table(schema, table)
    }
}
