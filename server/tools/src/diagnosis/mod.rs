//! What is slow or wrong in a database, and what to do about it.

mod advice;
mod explain;
pub(crate) mod generic_plan;
mod health;
mod plan_notes;
mod slow;
