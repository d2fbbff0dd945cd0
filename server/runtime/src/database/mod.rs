//! One configured connection: its pool, what is known of its server, and its transactions.

mod advice;
mod baseline;
mod connector;
mod control;
mod identity;
mod inspection;
mod lease;
mod names;
mod opening;
mod planning;
mod pool;
mod profile;
mod rate;
mod reading;
mod retry;
mod scoped;
mod shared;
mod suggest;
mod timeouts;
mod transaction;
mod types;
mod write;

pub(crate) use identity::{malformed_claim, required_claim};
pub use names::{Relation, RelationColumn, Schema, pick_column};
pub use pgwright_postgres::result::only;
pub use pool::PoolUse;
pub use profile::{Extension, Profile};
pub use reading::Reading;
pub use scoped::{ScopeKey, ScopedDatabase};
pub use shared::{Database, Status};
pub use write::{MaxRows, Writing};
pub(crate) use write::{Part, Tables, writes_disabled};
