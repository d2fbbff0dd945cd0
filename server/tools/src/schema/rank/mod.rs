//! Finds the tables that a question needs.
//!
//! A question's words are matched with those of each table, and the tables are then chosen one at a
//! time, for the words that they add and for how they join those already chosen.

mod candidate;
mod choose;
mod index;
mod likeness;
mod meaning;
mod question;
mod scores;
mod synonyms;

pub(super) use candidate::importance;
pub(super) use choose::{Ranked, choose};
pub(super) use index::Index;
pub(super) use meaning::Vectors;
pub(super) use question::Question;
pub(super) use scores::Scores;
