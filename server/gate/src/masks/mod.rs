//! Hiding and masking: whatever statement is sent, it reads protected tables through their masks.
//!
//! A [`Shape`] is what a name means right now, with the protection of each column. [`protect`]
//! puts a masking subquery in the place of each protected table, so that nothing else in the
//! statement can reach a value, and refuses what that cannot make safe. A [`Watch`] travels ahead
//! of the statement, and stops it if its shape has changed.

mod catalogs;
mod ddl;
mod edits;
mod evidence;
mod fragments;
mod hidden;
mod inventory;
mod lens;
mod lookup;
mod names;
mod outputs;
mod own_tables;
mod rewrite;
mod selection;
pub(crate) mod settings;
mod shape;
mod trace;
mod verdict;
mod watch;
mod writes;

pub use catalogs::needs_shape;
pub use hidden::find_denied;
pub use inventory::{inventory, unneeded_columns};
pub use lens::{Lens, Viewpoint};
pub use lookup::{lookup, read_lookup};
pub use own_tables::OWN_SCHEMA;
pub use rewrite::{Rewrite, Subject, is_affected, position_of, protect};
pub use selection::KEY_SETTING;
pub use shape::{Name, Protection, Shape, Shapes};
pub use verdict::{refusal, row_security_notice, withhold_detail, withhold_value};
pub use watch::{Watch, row_security, stale_snapshot};
