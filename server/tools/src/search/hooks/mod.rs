//! The hooks: each turns its arguments into a request or a write.

mod arguments;
mod search_rows;
mod vector_execute;
