//! The state of a trace, and how a name finds its column.

use pgwright_postgres::sql::checks::Mention;
use pgwright_postgres::{Error, Reason, Result};

use crate::masks::names::{Reference, SYSTEM_COLUMNS};
use crate::masks::shape::{Protection, Shapes};
use crate::rules::Mask;

/// Recursive CTEs are traced again until they settle, and nest. This bounds the work.
const MAX_STEPS: usize = 2_000_000;

/// Whether a function passes its arguments on, so that a mask in them shows as a mask.
pub(super) fn is_carrier(function: &str) -> bool {
    const OTHERS: [&str; 9] = [
        "to_json",
        "to_jsonb",
        "row_to_json",
        "array_to_json",
        "array_agg",
        "string_agg",
        "concat",
        "concat_ws",
        "format",
    ];
    let tests = ["jsonb_path", "contain", "exists"].iter().any(|part| function.contains(part));
    OTHERS.contains(&function) || function.starts_with("json") && !tests
}

/// What protected columns an expression is made of.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value<'n> {
    pub sources: Vec<&'n Protection>,
    /// Whether it is more than one of them, or a null, unchanged.
    pub is_computed: bool,
    /// The table's column that it is, within the query that names the table.
    pub origin: Option<Origin>,
}

/// A column of a mention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    pub mention: usize,
    pub column: usize,
}

impl<'n> Value<'n> {
    /// A value that is either of two.
    pub fn or(mut self, other: &Self) -> Self {
        for source in &other.sources {
            if !self.sources.contains(source) {
                self.sources.push(source);
            }
        }
        Self { is_computed: self.is_computed || other.is_computed, origin: None, ..self }
    }

    pub fn computed(self) -> Self {
        Self { is_computed: !self.sources.is_empty(), origin: None, ..self }
    }

    /// The mask that it can have, being a plain copy of columns with that mask.
    pub fn mask(&self) -> Option<Mask> {
        let mask = self.sources.first()?.mask;
        let is_copy = self.sources.iter().all(|source| source.mask == mask && !source.is_derived);
        (is_copy && !self.is_computed).then_some(mask)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field<'n> {
    pub qualifier: Option<&'n str>,
    pub name: &'n str,
    pub value: Value<'n>,
}

/// The columns of a query or of a part of `FROM`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row<'n> {
    pub fields: Vec<Field<'n>>,
    /// What any further columns hold, where their names are not known.
    pub rest: Option<Value<'n>>,
    /// How many of the fields come after those, at places that are not known.
    pub unplaced: usize,
}

impl<'n> Row<'n> {
    pub fn open(value: Value<'n>) -> Self {
        Self { rest: Some(value), ..Self::default() }
    }

    pub fn closed(fields: Vec<Field<'n>>) -> Self {
        Self { fields, ..Self::default() }
    }

    pub fn values(&self) -> impl Iterator<Item = &Value<'n>> {
        self.fields.iter().map(|field| &field.value).chain(&self.rest)
    }

    pub fn whole(&self) -> Value<'n> {
        self.values().fold(Value::default(), Value::or).computed()
    }

    pub fn append(&mut self, mut other: Self) {
        // After columns of unknown number, places mean nothing. So each may hold what any does.
        if let Some(rest) = self.rest.take() {
            self.rest = Some(other.rest.take().iter().fold(rest, Value::or));
            self.unplaced += other.fields.len();
        } else {
            (self.rest, self.unplaced) = (other.rest, other.unplaced);
        }
        self.fields.append(&mut other.fields);
    }

    pub fn find(&self, name: &str) -> Option<Value<'n>> {
        let mut found =
            self.fields.iter().filter(|field| field.name == name).map(|field| &field.value);
        let first = found.next()?.clone();
        Some(found.fold(first, Value::or))
    }
}

/// The names that a `FROM` gives.
#[derive(Clone, Debug, Default)]
pub struct Scope<'n> {
    /// What a qualified name can reach.
    pub ranges: Vec<(&'n str, Row<'n>)>,
    /// What a bare name or `*` can reach.
    pub row: Row<'n>,
}

impl Scope<'_> {
    pub fn append(&mut self, other: Self) {
        self.ranges.extend(other.ranges);
        self.row.append(other.row);
    }
}

/// What a protected value is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// It is tested for null, which every mask shows.
    Tested,
    /// It is compared for equality with its like, which a hash shows.
    Matched,
    /// It chooses, joins, groups or sorts rows.
    Decides,
    /// Something is worked out from it.
    Computed,
    /// It is written.
    Stored,
}

/// An item of a select list or `RETURNING` that is only a column or a star.
pub struct Output<'n> {
    pub reference: Reference<'n>,
    pub is_named: bool,
    pub is_returned: bool,
    /// `None` if they are not all known.
    pub fields: Option<Vec<Field<'n>>>,
}

/// A `GROUP BY` that holds a table's primary key, and so may show that table's other columns.
pub struct Grouping {
    pub mention: usize,
    /// The byte at which one of the key's columns is named.
    pub offset: usize,
    /// The other columns that the query shows, each with the byte at which it does. `None` is the whole row.
    pub shown: Vec<(Option<usize>, usize)>,
}

pub struct Tracer<'n> {
    pub(super) mentions: &'n [Mention],
    pub(super) shapes: &'n Shapes,
    /// A view reads real values, and so also the denied columns.
    pub(super) is_view: bool,
    /// Whether a write has been met.
    pub(super) writes: bool,
    /// Whether a call in a select list may return rows.
    pub(super) makes_sets: bool,
    pub(super) scopes: Vec<Scope<'n>>,
    pub(super) ctes: Vec<(&'n str, Row<'n>)>,
    /// Each table's column that has been named, and where. `None` is the whole row.
    pub(super) seen: Vec<(usize, Option<usize>, usize)>,
    steps: usize,
    pub uses: Vec<(&'n Protection, Purpose)>,
    /// Every protected column that is named, by a star too.
    pub touched: Value<'n>,
    pub outputs: Vec<Output<'n>>,
    pub groupings: Vec<Grouping>,
}

impl<'n> Tracer<'n> {
    pub fn new(mentions: &'n [Mention], shapes: &'n Shapes) -> Self {
        Self {
            mentions,
            shapes,
            is_view: false,
            writes: false,
            makes_sets: false,
            scopes: Vec::new(),
            ctes: Vec::new(),
            seen: Vec::new(),
            steps: 0,
            uses: Vec::new(),
            touched: Value::default(),
            outputs: Vec::new(),
            groupings: Vec::new(),
        }
    }

    /// Whether a mention's columns are read together, in a way that cannot be spelt out.
    pub fn reads_whole(&self, mention: usize, alias: &str) -> bool {
        let is_open_star = |output: &Output<'_>| {
            output.fields.is_none()
                && output.reference.qualifiers.last().is_none_or(|table| *table == alias)
        };
        self.seen.iter().any(|(own, column, _)| *own == mention && column.is_none())
            || self.outputs.iter().any(is_open_star)
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        if self.steps > MAX_STEPS {
            return Err(Error::refused(
                Reason::ProtectedColumn,
                "the statement is too intricate to be masked",
            )
            .with_hint("Split it, or nest fewer recursive CTEs."));
        }
        Ok(())
    }

    pub(super) fn note(&mut self, value: &Value<'n>, purpose: Purpose) {
        self.uses.extend(value.sources.iter().map(|source| (*source, purpose)));
    }

    pub(super) fn touch(&mut self, value: &Value<'n>) {
        self.touched = std::mem::take(&mut self.touched).or(value);
    }

    /// A value made of every protected column, for what cannot be followed.
    pub(super) fn everything(&self) -> Value<'n> {
        let all = self.shapes.0.iter().flat_map(|(_, shape)| shape.protections());
        Value { sources: all.map(|(_, source)| source).collect(), ..Value::default() }.computed()
    }

    pub(super) fn range(&self, name: &str) -> Option<Row<'n>> {
        let scope = self
            .scopes
            .iter()
            .rev()
            .find(|scope| scope.ranges.iter().any(|(own, _)| *own == name))?;
        let mut row = Row::default();
        // Tables of one name in two schemas are told apart only by the schema.
        for (_, range) in scope.ranges.iter().filter(|(own, _)| *own == name) {
            row.append(range.clone());
        }
        Some(row)
    }

    /// What a star stands for.
    pub(super) fn star(&self, reference: &Reference<'_>) -> Row<'n> {
        let row = match reference.qualifiers.last() {
            Some(name) => self.range(name),
            None => self.scopes.last().map(|scope| scope.row.clone()),
        };
        row.unwrap_or_else(|| Row::open(self.unknown()))
    }

    /// The value of a name that nothing has. In a statement, PostgreSQL will say so.
    fn unknown(&self) -> Value<'n> {
        if self.is_view { self.everything() } else { Value::default() }
    }

    pub(super) fn resolve(&mut self, reference: &Reference<'_>) -> Result<Value<'n>> {
        self.spend(self.scopes.iter().map(|scope| scope.row.fields.len() / 8 + 1).sum())?;
        let value = match (reference.qualifiers.last(), reference.last) {
            (_, None) => self.whole(&self.star(reference), reference.offset),
            (None, Some(name)) => self.bare(name, reference.offset),
            (Some(range), Some(name)) => match self.range(range) {
                None => self.unknown(),
                Some(row) => match (row.find(name), &row.rest) {
                    (Some(value), _) => value,
                    _ if SYSTEM_COLUMNS.contains(&name) => Value::default(),
                    // In a statement it is most likely misspelt, and a function gets only masks.
                    (None, rest) if !self.is_view && !is_carrier(name) => {
                        rest.clone().unwrap_or_default()
                    }
                    // `t.f` is `f(t)`.
                    (None, _) => self.whole(&row, reference.offset),
                },
            },
        };
        self.see(&value, reference.offset);
        Ok(value)
    }

    pub(super) fn see(&mut self, value: &Value<'n>, offset: usize) {
        self.touch(value);
        self.seen.extend(value.origin.map(|origin| (origin.mention, Some(origin.column), offset)));
    }

    fn whole(&mut self, row: &Row<'n>, offset: usize) -> Value<'n> {
        let origin = row.values().find_map(|value| value.origin);
        self.seen.extend(origin.map(|origin| (origin.mention, None, offset)));
        row.whole()
    }

    fn bare(&mut self, name: &str, offset: usize) -> Value<'n> {
        // A scope whose columns are not all known may have it, or may leave it to an outer one.
        let mut possible: Option<Value<'n>> = None;
        for scope in self.scopes.iter().rev() {
            if let Some(value) = scope.row.find(name) {
                return match possible {
                    Some(possible) if !possible.sources.is_empty() => value.or(&possible),
                    _ => value,
                };
            }
            if let Some(rest) = &scope.row.rest {
                possible = Some(possible.unwrap_or_default().or(rest));
            }
        }
        match (self.range(name), possible) {
            (Some(row), possible) => self.whole(&row, offset).or(&possible.unwrap_or_default()),
            (None, Some(possible)) => possible,
            (None, None) if SYSTEM_COLUMNS.contains(&name) => Value::default(),
            (None, None) => self.unknown(),
        }
    }
}
