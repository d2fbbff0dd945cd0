//! What a call tells the renderer.

use std::time::Duration;

use pgwright_language::model::Format;

use crate::config::Limits;

/// The circumstances of a call that a reply mentions or obeys.
#[derive(Clone, Copy, Debug)]
pub struct Presentation<'c> {
    /// The form of the reply.
    pub format: Format,
    /// How much it may hold.
    pub limits: Limits,
    /// The name that the preamble gives.
    pub connection: Option<&'c str>,
    /// How long the call has taken.
    pub duration: Duration,
    /// The call's `offset`, if the tool takes one.
    pub offset: Option<u64>,
    /// Whether the caller can be told to write SQL.
    pub takes_sql: bool,
}

impl Presentation<'_> {
    /// For a text that is not the reply of a whole call.
    pub(crate) fn new(format: Format, limits: Limits) -> Self {
        Self {
            format,
            limits,
            connection: None,
            duration: Duration::ZERO,
            offset: None,
            takes_sql: false,
        }
    }
}
