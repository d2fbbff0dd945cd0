//! The tools that show what is in a table's columns.

mod columns;
mod find;
mod hits;
mod json;
mod pattern;
mod profile;
mod sample;
mod scan;
mod summary;
