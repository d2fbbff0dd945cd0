//! Decides whether a write needs a person, and gets that person's answer.
//!
//! A write that needs one is measured and rolled back. Only then is the question put, so that no
//! lock is held while the person thinks. After a yes the whole call runs again, and commits only if
//! its effect is no greater than the one that was shown.

use std::time::Duration;

use pgwright_language::model::Access;

use super::approval::{self, Consent, Effect, Subject, Ticket, Verdict};
use super::client::{Answer, Answered, Asking, Question};
use super::parts::Call;
use crate::config::Approve;
use crate::secret::Key;
use crate::{Code, Error, Result, lock};

/// What follows from asking.
pub(super) enum Asked {
    Approved,
    /// The client takes the question away, and calls again.
    Later(Question),
}

impl Call {
    /// Whether [`Self::approval`] could need more of an effect than its total of rows.
    pub fn may_ask(&self) -> bool {
        let approval = lock(&self.route.approval);
        !approval.confirms.is_empty() || approval.ticket.is_some() || self.rule() != Approve::Never
    }

    /// Whether a write with this effect may be committed.
    ///
    /// On an error, roll back and give the error as the call's own. If a person can be asked, the
    /// engine does that, and after a yes it runs the call again from its start.
    pub fn approval(&self, effect: &Effect) -> Result<Consent> {
        let mut approval = lock(&self.route.approval);
        // Running the call again would repeat what it has committed, so only its first write can ask.
        let is_first = !self.route.has_sent_commit();
        if let Some(ticket) = approval.accepted().filter(|_| is_first) {
            let Some(excess) = ticket.excess_of(effect) else { return Ok(Consent::Approved) };
            approval.verdict = Some(Verdict::Exceeded);
            let message = format!(
                "the change has grown since it was approved: {excess}; nothing was changed"
            );
            return Err(Error::new(Code::ApprovalDeclined, message).with_hint(
                "Make the call afresh, and the person is shown its effect as it is now.",
            ));
        }
        let is_needed = match self.rule() {
            _ if self.caller.rehearses => false,
            _ if is_first && !approval.confirms.is_empty() => true,
            Approve::Writes => true,
            Approve::Destructive => effect.is_destructive(),
            Approve::Never => false,
        };
        if !is_needed {
            return Ok(Consent::NotAsked);
        }
        if !is_first {
            let message =
                "a later write of this call needs approval, and an earlier one has committed";
            return Err(Error::new(Code::ApprovalRequired, message)
                .with_hint("The tool's author can make the writes one transaction."));
        }
        if !self.can_ask() {
            let message = "a person must approve this call, and the client cannot ask one; nothing was changed";
            return Err(Error::new(Code::ApprovalRequired, message).with_hint(
                "Tell the user. They can make the call from a client that has MCP elicitation, or with `pgwright call` at a terminal.",
            ));
        }
        approval.wanted = Some(effect.clone());
        Err(Error::new(Code::ApprovalRequired, "a person must approve this call"))
    }

    /// Notes the spec's `confirm` for its write. A spec that only reads asks before it runs.
    pub(super) fn confirm(&self) -> Result<()> {
        let spec = self.spec();
        let Some(confirm) = &spec.confirm else { return Ok(()) };
        lock(&self.route.approval).confirms.push(approval::confirmation(confirm, &self.arguments));
        if spec.access == Access::Read && !spec.hints.destructive {
            self.approval(&Effect::default())?;
        }
        Ok(())
    }

    /// Takes up the answer that came with the call, if one did. Anything but a yes ends the call.
    pub(super) fn receive_answer(&self) -> Result<()> {
        let Asking::RoundTrip(Some(Answered { ticket, answer })) = &self.route.client.asking else {
            return Ok(());
        };
        let (key, call) = self.binding()?;
        let opened = self.engine.tickets.open(ticket, &key, &call);
        let mut approval = lock(&self.route.approval);
        approval.verdict = Some(Verdict::Invalid);
        approval.ticket = Some(opened?);
        approval.verdict = Some(Verdict::Given(*answer));
        self.require_yes(*answer)
    }

    /// Puts to a person the effect for which a write was stopped.
    pub(super) async fn ask(&self, effect: Effect) -> Result<Asked> {
        let connection = self.database.as_ref().map(|database| database.name());
        let confirms = std::mem::take(&mut lock(&self.route.approval).confirms);
        let subject = Subject { tool: &self.spec().name, connection, confirms: &confirms };
        let text = approval::question(&subject, &effect);
        let ticket = Ticket::new(effect, self.patience())?;
        let note = |ticket| {
            let mut approval = lock(&self.route.approval);
            (approval.ticket, approval.verdict) = (Some(ticket), Some(Verdict::Asked));
        };
        let Asking::Waiting(ask) = &self.route.client.asking else {
            let (key, call) = self.binding()?;
            let question = Question { text, ticket: ticket.seal(&key, &call)? };
            note(ticket);
            return Ok(Asked::Later(question));
        };
        note(ticket);
        let answer = tokio::time::timeout(self.patience(), ask(text)).await;
        let answer = answer.unwrap_or(Answer::Unanswered);
        lock(&self.route.approval).verdict = Some(Verdict::Given(answer));
        self.require_yes(answer).map(|()| Asked::Approved)
    }

    fn require_yes(&self, answer: Answer) -> Result<()> {
        let stop = "Do not try another way. Ask the user what they want.";
        let (cause, hint) = match answer {
            Answer::Accepted => return Ok(()),
            Answer::Declined => ("the person declined this call".to_owned(), stop),
            Answer::Dismissed => ("the person dismissed the question".to_owned(), stop),
            Answer::Unanswered => (
                format!(
                    "the client gave no person's answer within {} s",
                    self.patience().as_secs()
                ),
                "Tell the user, and call again when they are there to answer.",
            ),
        };
        Err(Error::new(Code::ApprovalDeclined, format!("{cause}; nothing was changed"))
            .with_hint(hint))
    }

    /// Unless the operator chose, a client that can ask does so for what is destructive.
    fn rule(&self) -> Approve {
        let of_connection = || self.database.as_ref()?.settings.approve;
        let unchosen = if self.can_ask() { Approve::Destructive } else { Approve::Never };
        self.route.client.approve.or_else(of_connection).unwrap_or(unchosen)
    }

    fn can_ask(&self) -> bool {
        !matches!(self.route.client.asking, Asking::Impossible)
    }

    fn patience(&self) -> Duration {
        self.engine.settings.approval_timeout
    }

    /// The key of tickets, and all that makes this call the same as one that was asked about.
    fn binding(&self) -> Result<(Key, Vec<u8>)> {
        let place = self.database.as_ref().map(|database| {
            let target = &database.settings.target;
            [database.name(), target.database(), target.user()]
        });
        let mut call =
            serde_json::json!([self.spec().name, self.arguments, self.caller.name, place]);
        // A client may write the keys of an object in any order.
        call.sort_all_objects();
        Ok((self.engine.secret().key("approval")?, call.to_string().into_bytes()))
    }
}
