//! Search by vector, by keyword, by trigram and by their fusion; and the writing of vectors.
//!
//! Every search tool uses `search_rows`, whose hook builds a `Request`, and `run` answers it with one statement for each query.
//! Nothing is installed or stored in the database, and no setting outlasts a transaction.

mod compose;
mod frame;
mod hooks;
mod keyword;
mod lexical;
pub(crate) mod memory;
mod plan;
mod questions;
mod report;
mod request;
mod run;
mod scope;
mod semantic;
mod source;
mod store;
mod table;
mod vector;

pub use memory::Memory;
pub use request::Target;
pub use store::{Backfill, Cut, Progress, Refusal};
pub use table::Context;
