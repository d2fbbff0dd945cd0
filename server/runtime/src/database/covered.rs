//! A batch behind its masks and watches, and what a failure in it means.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use pgwright_postgres::wire::{BatchError, Stage};

use super::retry::Failed;
use crate::gate::masks::{self, Name, Rewrite, Shapes};
use crate::gate::{self, Finding};
use crate::result::Table;
use crate::sql::Statement;

/// Statements as they are sent, and what must go just ahead of them.
#[derive(Default)]
pub(super) struct Covered<'s> {
    pub statements: Vec<Cow<'s, Statement>>,
    pub ahead: Vec<Statement>,
    /// How many went ahead.
    taken: usize,
    pub shapes: Shapes,
    pub rewrites: Vec<Option<Arc<Rewrite>>>,
    pub watched: Vec<Watched>,
    /// The places in `ahead` of what asks whether row security applies.
    pub row_security: Vec<usize>,
    /// Whether some shape was remembered or guessed.
    pub is_assumed: bool,
    pub has_ddl: bool,
}

/// One name in some statements.
pub(super) struct Watched {
    pub name: Name,
    /// Its description and its guard, in `ahead`.
    pub places: Range<usize>,
    /// The first of `statements` that holds it.
    pub statement: usize,
    /// Whether its guard asks about row security too.
    pub asks_row_security: bool,
}

impl<'s> Covered<'s> {
    /// Statements that need no mask.
    pub fn bare(statements: &'s [Statement]) -> Self {
        Self { statements: statements.iter().map(Cow::Borrowed).collect(), ..Self::default() }
    }

    /// Whether the statements use only everyday functions, on known relations that run no code.
    pub fn is_everyday(&self) -> bool {
        self.statements.iter().all(|statement| statement.checks.is_everyday)
            && self.watched.len() == self.shapes.0.len()
            && self.shapes.0.iter().all(|(_, shape)| !shape.runs_code)
    }

    /// What must go just ahead of the statements.
    pub fn take_ahead(&mut self) -> Vec<Statement> {
        self.taken = self.ahead.len();
        std::mem::take(&mut self.ahead)
    }

    /// The answers to what went ahead, among those to all that preceded the statements.
    pub fn answers_ahead<'t>(&self, before: &'t [Table]) -> &'t [Table] {
        before.get(before.len().saturating_sub(self.taken)..).unwrap_or_default()
    }

    /// The failure of a guard, a watch or one of `own`, which start at `start` in their batch.
    /// It is in terms of their authors' text.
    pub fn failure(&self, own: &[Statement], start: usize, failure: BatchError) -> Failed {
        let BatchError { index, stage, mut error } = failure;
        if stage == Stage::Unexpected {
            return outdated();
        } else if let Some(index) = index.checked_sub(start) {
            let mut finding = None;
            masks::withhold_value(&mut error, &self.shapes);
            if let Some((Some(rewrite), statement)) = self.rewrites.get(index).zip(own.get(index)) {
                error.position = error.position.and_then(|at| rewrite.position_in(statement, at));
                // A mask reads the columns that the role could read when it was last looked up.
                finding =
                    (error.has_sqlstate("42501") && self.is_assumed).then_some(Finding::Outdated);
            }
            return Failed { stage, statement: Some(index), error, finding };
        }
        let place = (index + self.taken).checked_sub(start);
        let described = |one: &&Watched| place.is_some() && one.places.clone().next() == place;
        match self.watched.iter().find(described) {
            // The statement itself would have failed in the same way, where it names the relation.
            Some(Watched { name, statement: index, .. }) => {
                error.position =
                    error.position.and_then(|_| masks::position_of(own.get(*index)?, name));
                Failed { stage, statement: Some(*index), ..error.into() }
            }
            None => Failed::of_guard(stage, error),
        }
    }
}

pub(super) fn outdated() -> Failed {
    Failed { finding: Some(Finding::Outdated), ..gate::outdated().into() }
}
