//! The measured effect of a write.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::sql::Statement;

/// A write of more rows than this counts as destructive.
const MANY_ROWS: u64 = 1_000;

/// What a write does. An approval is bound to the parts of it that are serialised.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Effect {
    /// What is run.
    #[serde(skip)]
    pub statements: Vec<Statement>,
    /// By the table's qualified name.
    pub tables: BTreeMap<String, TableEffect>,
    /// The rows in all, with those of foreign tables.
    pub rows: u64,
    /// The objects that go.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<String>,
    /// For DDL, its locks and its work, a line for each statement and table.
    #[serde(skip)]
    pub plan: Vec<String>,
    /// Whether it changes the schema.
    #[serde(skip)]
    pub is_ddl: bool,
    /// Whether DDL destroys or overwrites values.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loses_data: bool,
}

/// The rows of one table that a write changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TableEffect {
    /// By INSERT.
    #[serde(skip_serializing_if = "is_zero")]
    pub inserted: u64,
    /// By UPDATE.
    #[serde(skip_serializing_if = "is_zero")]
    pub updated: u64,
    /// By DELETE.
    #[serde(skip_serializing_if = "is_zero")]
    pub deleted: u64,
    /// Removed or overwritten by DDL.
    #[serde(skip_serializing_if = "is_zero")]
    pub destroyed: u64,
}

/// Why a write may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Consent {
    /// Nobody had to be asked.
    NotAsked,
    /// A person approved this effect, or a greater one.
    Approved,
}

impl Effect {
    pub(in crate::engine) fn is_destructive(&self) -> bool {
        self.loses_data || self.rows > MANY_ROWS
    }

    /// The first respect in which this is greater than what a person was shown.
    pub(in crate::engine) fn excess_over(&self, shown: &Self) -> Option<String> {
        let of_table = |(name, table): (&String, &TableEffect)| {
            let shown = shown.tables.get(name).copied().unwrap_or_default().counts();
            let mut pairs = table.counts().into_iter().zip(shown);
            let ((verb, now), (_, before)) = pairs.find(|(now, before)| now.1 > before.1)?;
            Some(format!("{now} rows of {name} would be {verb}, and {before} were shown"))
        };
        let in_all = || {
            let (now, before) = (self.rows, shown.rows);
            (now > before).then(|| format!("{now} rows would change, and {before} were shown"))
        };
        let dropped = || {
            let object = self.dropped.iter().find(|object| !shown.dropped.contains(object))?;
            Some(format!("{object} would be dropped too"))
        };
        let lost = || (self.loses_data && !shown.loses_data).then(|| "data would be lost".into());
        self.tables.iter().find_map(of_table).or_else(in_all).or_else(dropped).or_else(lost)
    }
}

impl TableEffect {
    /// Each count with its verb, the gravest first.
    pub(super) fn counts(self) -> [(&'static str, u64); 4] {
        let Self { inserted, updated, deleted, destroyed } = self;
        [
            ("destroyed", destroyed),
            ("deleted", deleted),
            ("updated", updated),
            ("inserted", inserted),
        ]
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
