//! What a change will do, told without running it: its locks, its work and what it destroys.
//!
//! Like the guards, it does no I/O. It gives the statements that ask the catalog, and reads their
//! answers.

mod catalog;
mod facts;
mod locks;
mod plan;
mod planner;
mod planning;
mod shape;
mod statements;
mod syntax;
mod text;
mod transaction;

pub use locks::{Holder, Lock};
pub use plan::{Blocking, LARGE_TABLE_ROWS, Loss, Size, Step, Touch, Work, list};
pub use planning::Planning;
pub use shape::{Alone, Shape, Target};
pub(crate) use syntax::is_on;
pub use syntax::table_name;
