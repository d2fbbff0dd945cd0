//! Transactions that change rows or definitions, within the operator's and the caller's bounds.

mod alone;
mod aside;
mod caps;
mod holders;
mod permission;
mod remote;
mod sweep;
mod tally;
mod upkeep;
mod writing;

pub use caps::MaxRows;
pub(crate) use permission::writes_disabled;
pub(crate) use tally::Tables;
pub(crate) use writing::Part;
pub use writing::Writing;
