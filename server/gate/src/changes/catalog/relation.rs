//! A table or other relation, with its columns, constraints and indexes.

use serde::Deserialize;

use super::objects::{Oid, Typed};
use crate::changes::facts::{Fact, Test};
use crate::changes::locks::Holder;
use crate::changes::syntax::Name;

/// The longest name that PostgreSQL keeps.
const NAME_BYTES: usize = 63;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub(crate) enum Kind {
    #[default]
    #[serde(rename = "r")]
    Table,
    #[serde(rename = "p")]
    Partitioned,
    #[serde(rename = "m")]
    Materialized,
    #[serde(rename = "f")]
    Foreign,
    #[serde(rename = "c")]
    Composite,
    #[serde(rename = "v")]
    View,
    /// A sequence.
    #[serde(other)]
    Other,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Relation {
    pub schema: String,
    pub name: String,
    /// Its name in the database now. `None` for one that the script creates.
    #[serde(skip)]
    pub stored: Option<Name>,
    pub kind: Kind,
    /// By its statistics, without those of its children.
    pub rows: Option<u64>,
    /// Whether its rows are in shards, of which the statistics here say nothing.
    pub is_distributed: bool,
    pub parents: Vec<Oid>,
    pub children: Vec<Oid>,
    /// Whether the script has taken it from its parent or its schema.
    pub is_moved: bool,
    pub is_default_partition: bool,
    /// The column by which it is partitioned, if one column does that.
    pub partition_key: Option<String>,
    pub is_unlogged: bool,
    pub is_unpopulated: bool,
    pub tablespace: String,
    pub access_method: Option<String>,
    /// Whether the role may lock it, and sees all of its rows.
    pub is_countable: bool,
    /// What a view's query reads.
    pub reads: Vec<Oid>,
    /// All, if the script names the relation. Otherwise those that the script may mean.
    pub columns: Vec<Column>,
    pub constraints: Vec<Constraint>,
    pub indexes: Vec<Index>,
    /// Whether its partitions have copies of a trigger of its own.
    pub has_row_triggers: bool,
    /// The other sessions that have locked it, or wait to.
    pub holders: Vec<Holder>,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Column {
    pub name: String,
    /// Its number, name and type in the database now. `None` for one that the script adds.
    pub stored: Option<(i32, String, Oid)>,
    pub typed: Typed,
    /// `None` for its type's own.
    pub collation: Option<String>,
    pub is_not_null: bool,
    pub is_virtual: bool,
    pub is_composite: bool,
    /// Whether it stays when a parent's column of its name is dropped.
    pub is_local: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Constraint {
    /// 0 for one that the script adds.
    pub oid: Oid,
    pub name: String,
    /// As `contype`.
    pub kind: char,
    pub columns: Vec<String>,
    pub is_valid: bool,
    pub is_inheritable: bool,
    /// The table of a foreign key.
    pub references: Option<Oid>,
    pub referenced_columns: Vec<String>,
    /// A check's SQL, unless its table is locked.
    pub check: Option<String>,
    #[serde(skip)]
    pub facts: Vec<Fact>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Index {
    pub oid: Oid,
    pub name: String,
    /// The columns of its key, in order.
    pub keys: Vec<String>,
    /// Every column that it depends on.
    pub columns: Vec<String>,
    /// The keys whose operator class is named, and so does not follow their type.
    pub classed: Vec<String>,
    pub method: String,
    /// `None` for the database's own.
    pub tablespace: Option<String>,
    /// Whether it is part of an index of the table above.
    pub is_attached: bool,
    pub is_unique: bool,
    /// Whether it has neither an expression nor a predicate.
    pub is_plain: bool,
    /// What follows the table's name, for an index that the script creates.
    pub definition: Option<String>,
    pub holders: Vec<Holder>,
}

impl Index {
    /// Whether a partition with this index need not build its table's.
    pub fn serves_for(&self, other: &Self) -> bool {
        let is_same = match (&self.definition, &other.definition) {
            (Some(own), Some(others)) => own == others,
            _ => self.is_plain && other.is_plain && self.keys == other.keys,
        };
        let is_same =
            is_same && self.classed == other.classed && self.columns.len() == other.columns.len();
        is_same && (self.is_unique, &self.method) == (other.is_unique, &other.method)
    }
}

impl Relation {
    /// Whether it has a file of rows, to scan or rewrite.
    pub fn has_storage(&self) -> bool {
        matches!(self.kind, Kind::Table | Kind::Materialized)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    pub fn column_mut(&mut self, name: &str) -> Option<&mut Column> {
        self.columns.iter_mut().find(|column| column.name == name)
    }

    pub fn constraint(&self, name: &str) -> Option<&Constraint> {
        self.constraints.iter().find(|constraint| constraint.name == name)
    }

    /// Whether PostgreSQL knows without a scan that every value of a column passes a test.
    pub fn proves(&self, column: &str, test: &Test) -> bool {
        let own = self.column(column).filter(|_| *test == Test::NotNull);
        let test = if own.is_some_and(|own| own.is_composite) { &Test::Present } else { test };
        own.is_some_and(|own| own.is_not_null) || self.tests(column).any(|own| own.implies(test))
    }

    /// The tests that its valid checks put on a column.
    pub fn tests(&self, column: &str) -> impl Iterator<Item = &Test> {
        let valid = self.constraints.iter().filter(|constraint| constraint.is_valid);
        let facts = valid.flat_map(|constraint| &constraint.facts);
        facts.filter(move |fact| fact.column == column).map(|fact| &fact.test)
    }

    pub fn rename_column(&mut self, old: &str, new: &str) {
        let constraints = self.constraints.iter_mut().flat_map(|constraint| {
            let facts = constraint.facts.iter_mut().map(|fact| &mut fact.column);
            constraint.columns.iter_mut().chain(facts)
        });
        let indexes = self.indexes.iter_mut().flat_map(|index| {
            index.keys.iter_mut().chain(&mut index.columns).chain(&mut index.classed)
        });
        let own = self.columns.iter_mut().map(|column| &mut column.name);
        let names = own.chain(constraints).chain(indexes).chain(&mut self.partition_key);
        names.filter(|name| *name == old).for_each(|name| new.clone_into(name));
    }

    /// The name that PostgreSQL would give a new constraint or index on these columns.
    pub fn choose_name(&self, columns: &[String], label: &str) -> String {
        let is_taken = |name: &String| {
            self.constraint(name).is_some() || self.indexes.iter().any(|index| index.name == *name)
        };
        let labels = std::iter::once(label.to_owned()).chain((1..).map(|n| format!("{label}{n}")));
        let mut names = labels.map(|label| object_name(&self.name, &columns.join("_"), &label));
        names.find(|name| !is_taken(name)).expect("the numbers do not run out")
    }
}

/// `table_columns_label`, with the longer of the first two parts shortened until it fits.
fn object_name(table: &str, columns: &str, label: &str) -> String {
    let room = NAME_BYTES - label.len() - 1 - usize::from(!columns.is_empty());
    let (mut first, mut second) = (table.len(), columns.len());
    while first + second > room {
        *(if first > second { &mut first } else { &mut second }) -= 1;
    }
    let parts = [
        &table[..table.floor_char_boundary(first)],
        &columns[..columns.floor_char_boundary(second)],
        label,
    ];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_")
}
