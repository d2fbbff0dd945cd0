//! What is slow or wrong in a database, and what to do about it.

mod advice;
mod explain;
mod health;
mod plan_notes;
mod slow;
