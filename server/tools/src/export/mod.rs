//! Writes a whole result to a file, in memory that does not grow with the result.

mod csv;
mod encoder;
mod file;
mod format;
mod jsonl;
mod meter;
mod outlet;
#[cfg(feature = "parquet")]
mod parquet;
mod run;
mod tool;

pub use file::Destination;
pub use outlet::to_file;
