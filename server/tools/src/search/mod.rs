//! Search by vector, by keyword, by trigram and by their fusion; and the writing of vectors.
//!
//! Every search tool builds one [`Request`], and [`search`] answers it with one statement for each
//! query. Nothing is installed or stored in the database, and no setting outlasts a transaction.

mod compose;
mod frame;
mod keyword;
mod lexical;
mod plan;
mod report;
mod request;
mod run;
mod scope;
mod semantic;
mod source;
mod store;
mod table;
mod tools;
mod vector_execute;

pub use request::{
    Context, Fusion, Keywords, Lexical, MatchMode, QueryMode, Ranker, Ranking, Request, Semantic,
    Target,
};
pub use run::search;
pub use scope::{Filter, Operator};
pub use semantic::Metric;
pub use store::{Backfill, Chosen, Progress, Refusal, VectorWrite};
pub use table::Memory;
