//! What happens when the database, or the way to it, is not as on a good day.

mod connections;
mod encodings;
mod owners_limits;
pub(crate) mod session_state;
mod silence;
