//! Embeds text and stores the vectors.
//!
//! Invariant: no transaction is open while text is embedded, and each write is one statement.

mod backfill;
mod checks;
mod fill;
mod write;

pub use backfill::{Backfill, Progress};
pub use fill::{Cut, Refusal};
pub(super) use write::{Chosen, VectorWrite};
