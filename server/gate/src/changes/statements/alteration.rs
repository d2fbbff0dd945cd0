//! One part of an `ALTER TABLE`, and the statements that could stand in its place.

use crate::changes::catalog::Relation;
use crate::changes::planner::Target;
use crate::changes::text::{Text, quoted};
use crate::tree::Node;

#[derive(Clone, Copy)]
pub(super) struct Alteration<'a> {
    pub target: Target,
    /// The `AlterTableCmd`.
    pub command: &'a Node<'a>,
    /// `ALTER TABLE` and the table's name.
    pub head: Text<'a>,
    /// Its own words.
    pub text: Text<'a>,
}

/// Whether an alteration can be had with less blocking.
pub(super) enum Safer {
    /// It does no long work.
    AsItIs,
    /// By these statements.
    By(Vec<String>),
    /// It does long work, and no statements spare that.
    Impossible,
}

impl Safer {
    /// For an alteration that cannot be improved.
    pub fn unless(is_long: bool) -> Self {
        if is_long { Self::Impossible } else { Self::AsItIs }
    }
}

impl Alteration<'_> {
    /// A statement that alters the same table.
    pub fn alter(&self, words: impl std::fmt::Display) -> String {
        format!("{} {words};", self.head)
    }

    /// Adds a check or a foreign key under a short lock, and then validates it under a weak one.
    pub fn validated(&self, name: &str, definition: impl std::fmt::Display) -> Vec<String> {
        let name = quoted(name);
        vec![
            self.alter(format_args!("ADD CONSTRAINT {name} {definition} NOT VALID")),
            self.alter(format_args!("VALIDATE CONSTRAINT {name}")),
        ]
    }

    /// Makes a column `NOT NULL` by way of a check that proves it.
    pub fn not_null(&self, table: &Relation, column: &str) -> Vec<String> {
        let check = table.choose_name(&[column.to_owned()], "not_null_check");
        let is_composite = table.column(column).is_some_and(|own| own.is_composite);
        let test = if is_composite { "IS DISTINCT FROM NULL" } else { "IS NOT NULL" };
        let column = quoted(column);
        let mut statements = self.validated(&check, format_args!("CHECK ({column} {test})"));
        statements.push(self.alter(format_args!("ALTER COLUMN {column} SET NOT NULL")));
        statements.push(self.alter(format_args!("DROP CONSTRAINT {}", quoted(&check))));
        statements
    }
}
