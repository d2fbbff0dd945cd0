//! Runs a tool's statements as one write: planned, counted, approved, and then committed.

mod entry;
mod losses;
mod report;
mod run;
mod steps;

pub use crate::database::MaxRows;
pub use steps::Steps;
