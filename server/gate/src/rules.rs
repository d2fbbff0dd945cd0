//! The operator's rules on tables and columns, and which of them holds for a name.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

/// What a caller sees in place of a value. Each shows no more than those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mask {
    /// Nothing: the column seems not to exist.
    #[serde(skip)]
    Denied,
    /// `[masked]`
    Redact,
    /// A keyed hash, which is equal where the values are.
    Hash,
    /// The domain of an address: `***@example.com`.
    Email,
    /// The last four characters: `****1234`.
    Last4,
    /// `[masked]`, for a credential. Nobody asked for it, so no answer may depend on it.
    #[serde(skip)]
    Credential,
    /// Another session's SQL, up to where a protected value may stand.
    #[serde(skip)]
    Sql,
}

impl Mask {
    /// As the config and the notices spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Denied => "denied",
            Self::Redact => "redact",
            Self::Hash => "hash",
            Self::Email => "email",
            Self::Last4 => "last4",
            Self::Credential => "credential",
            Self::Sql => "sql",
        }
    }

    /// The key of the config that holds a rule with this mask.
    pub fn key(mask: Option<Self>) -> &'static str {
        match mask {
            None => "revealed_columns",
            Some(Self::Denied) => "denied_columns",
            Some(_) => "masked_columns",
        }
    }
}

impl FromStr for Mask {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let masks = [Self::Redact, Self::Hash, Self::Email, Self::Last4];
        let found = masks.into_iter().find(|mask| mask.name() == name);
        found.ok_or_else(|| format!("there is no mask `{name}`; use redact, hash, email or last4"))
    }
}

/// `[schema.]table[.column]`. A `*` stands for any characters, and ASCII case does not count.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    written: String,
    pub(crate) schema: String,
    pub(crate) table: String,
    pub(crate) column: String,
}

impl Pattern {
    /// Reads `[schema.]table`.
    pub fn table(written: &str) -> Result<Self, String> {
        match parts(written).as_deref() {
            Some([table]) => Ok(Self::new(written, "*", table, "*")),
            Some([schema, table]) => Ok(Self::new(written, schema, table, "*")),
            _ => Err(format!("`{written}` is not `table` or `schema.table`")),
        }
    }

    /// Reads `[schema.]table.column`.
    pub fn column(written: &str) -> Result<Self, String> {
        match parts(written).as_deref() {
            Some([table, column]) => Ok(Self::new(written, "*", table, column)),
            Some([schema, table, column]) => Ok(Self::new(written, schema, table, column)),
            Some([_]) => Err(format!("`{written}` names no table; `*.{written}` is every table's")),
            _ => Err(format!("`{written}` is not `table.column` or `schema.table.column`")),
        }
    }

    fn new(written: &str, schema: &str, table: &str, column: &str) -> Self {
        let [schema, table, column] = [schema, table, column].map(str::to_ascii_lowercase);
        Self { written: written.to_owned(), schema, table, column }
    }

    /// Whether it names this table, or columns of it.
    pub fn has_table(&self, schema: &str, table: &str) -> bool {
        matches(&self.table, table) && matches(&self.schema, schema)
    }

    /// Whether it names a table of this name, in some schema.
    pub fn has_name(&self, table: &str) -> bool {
        matches(&self.table, table)
    }

    /// Whether it names a column of this name, in some table.
    pub fn has_column(&self, column: &str) -> bool {
        matches(&self.column, column)
    }

    /// Whether it spells out its table's name.
    pub(crate) fn spells_table(&self) -> bool {
        !self.table.contains('*')
    }

    fn is_exact(&self) -> bool {
        self.spells_table() && !self.column.contains('*')
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.written)
    }
}

/// The parts of a dotted name. A part that holds a dot is written in double quotes.
fn parts(written: &str) -> Option<Vec<String>> {
    let (mut parts, mut is_quoted, mut previous) = (vec![String::new()], false, '.');
    for character in written.trim().chars() {
        match character {
            '"' => {
                is_quoted = !is_quoted;
                parts.last_mut()?.extend((is_quoted && previous == '"').then_some('"'));
            }
            '.' if !is_quoted => parts.push(String::new()),
            '\0' => return None,
            _ => parts.last_mut()?.push(character),
        }
        previous = character;
    }
    (!is_quoted && !parts.iter().any(String::is_empty)).then_some(parts)
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, more)) = pattern.split_once('*') else {
        return pattern.eq_ignore_ascii_case(name);
    };
    let name = name.to_ascii_lowercase();
    let (middle, end) = more.rsplit_once('*').unwrap_or(("", more));
    let inner = name.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    let after = |rest, part| str::split_once(rest, part).map(|(_, after)| after);
    inner.is_some_and(|inner| middle.split('*').try_fold(inner, after).is_some())
}

/// One rule on columns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The columns that it is about.
    pub pattern: Pattern,
    /// `None` reveals them.
    pub mask: Option<Mask>,
}

/// Every rule of a connection.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules {
    tables: Vec<Pattern>,
    columns: Vec<Rule>,
}

impl Rules {
    /// Hides tables.
    pub fn deny_table(&mut self, pattern: Pattern) {
        self.tables.push(pattern);
    }

    /// Hides, masks or reveals columns.
    ///
    /// A denial beats all else. Then an exact name beats one with a `*`, and a mask beats a
    /// reveal or a mask that shows more.
    pub fn add(&mut self, pattern: Pattern, mask: Option<Mask>) {
        self.columns.push(Rule { pattern, mask });
        self.columns.sort_by_key(|Rule { pattern, mask }| {
            (*mask != Some(Mask::Denied), !pattern.is_exact(), mask.is_none(), *mask)
        });
    }

    /// Adds all of another set.
    pub fn extend(&mut self, other: &Self) {
        self.tables.extend_from_slice(&other.tables);
        other.columns.iter().for_each(|rule| self.add(rule.pattern.clone(), rule.mask));
    }

    /// The tables that are hidden.
    pub fn tables(&self) -> &[Pattern] {
        &self.tables
    }

    /// The rules on columns. The first that matches a column holds.
    pub fn columns(&self) -> &[Rule] {
        &self.columns
    }

    /// Whether a rule hides the table of this very name.
    pub fn denies_table(&self, schema: &str, table: &str) -> bool {
        self.tables.iter().any(|pattern| pattern.has_table(schema, table))
    }

    /// Whether anything is hidden or masked by the operator's choice.
    pub fn protects(&self) -> bool {
        !self.tables.is_empty() || self.columns.iter().any(|rule| rule.mask.is_some())
    }

    /// Whether anything seems not to exist.
    pub fn denies(&self) -> bool {
        !self.tables.is_empty() || self.with_mask(Mask::Denied).next().is_some()
    }

    /// The patterns of the rules of one kind.
    pub(crate) fn with_mask(&self, mask: Mask) -> impl Iterator<Item = &Pattern> {
        self.columns.iter().filter(move |rule| rule.mask == Some(mask)).map(|rule| &rule.pattern)
    }
}
