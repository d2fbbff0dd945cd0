//! The search tools: each turns its arguments into a request or a write.

mod arguments;
mod searches;
mod vector_execute;
