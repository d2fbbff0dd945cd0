//! How far one call has come in getting its approval.

use super::effect::Effect;
use super::ticket::Ticket;
use crate::engine::client::Answer;

#[derive(Default)]
pub(in crate::engine) struct Approval {
    /// The `confirm` of each spec that the call has entered, with its arguments in place.
    pub confirms: Vec<String>,
    /// What a write was stopped for, until a person is asked about it.
    pub wanted: Option<Effect>,
    /// What was put to a person.
    pub ticket: Option<Ticket>,
    pub verdict: Option<Verdict>,
}

/// What the audit log says of an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine) enum Verdict {
    /// The question is out.
    Asked,
    Given(Answer),
    /// The ticket was altered, had expired or had been used.
    Invalid,
    /// It was accepted, and then the effect was greater.
    Exceeded,
}

impl Approval {
    /// What a person has approved.
    pub fn accepted(&self) -> Option<&Ticket> {
        self.ticket.as_ref().filter(|_| self.verdict == Some(Verdict::Given(Answer::Accepted)))
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Asked => "asked",
            Self::Given(Answer::Accepted) => "accepted",
            Self::Given(Answer::Declined) => "declined",
            Self::Given(Answer::Dismissed) => "dismissed",
            Self::Given(Answer::Unanswered) => "unanswered",
            Self::Invalid => "invalid",
            Self::Exceeded => "exceeded",
        }
    }
}
