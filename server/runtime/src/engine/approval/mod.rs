//! A person's approval of a change: what is measured, what is shown, and what binds the two.

mod effect;
mod state;
mod ticket;
mod wording;

pub use effect::{Consent, Effect, TableEffect};
pub(super) use state::{Approval, Verdict};
pub(super) use ticket::{Ticket, Tickets};
pub(super) use wording::{Subject, confirmation, question};
