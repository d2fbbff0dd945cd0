//! What goes around a call's statements in a batch: the opening, the guards and the closing.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use super::control::{self, Extent};
use super::covered::Covered;
use super::timeouts;
use super::transaction::Transaction;
use crate::result::Table;
use crate::sql::Statement;
use crate::{Code, Error, Result, gate};

/// Statements that are ready to be sent, some of them made for this batch.
pub(super) type Batch<'s> = Vec<Cow<'s, Statement>>;

impl Transaction<'_> {
    /// What must run ahead of a batch: `BEGIN` for the first, and the settings wherever they may not hold.
    pub fn opening<'s>(&self, several: bool) -> Result<Batch<'s>> {
        let (settings, is_direct) = (self.settings()?, self.lease.direct);
        let mut opening = Vec::new();
        let local = match self.begun {
            Some(_) if !self.writes => return Ok(opening),
            // A trigger may have changed a setting, and the locks that a write holds have a deadline.
            Some(begun) => {
                let left = self.statement_timeout().checked_sub(begun.elapsed());
                let overdue = || Error::new(Code::QueryTimeout, "the write ran out of time");
                settings.pin_transaction(true, Some(left.ok_or_else(overdue)?))?
            }
            None => {
                if self.lease.is_open() {
                    opening.push(Cow::Borrowed(&*control::ROLLBACK));
                }
                if is_direct && !self.lease.pooled().is_pinned {
                    opening.extend(settings.pin_session()?.into_iter().map(Cow::Owned));
                }
                opening.push(Cow::Borrowed(match (self.writes, several) {
                    (true, _) if settings.role.is_some_and(|role| role.is_read_only) => {
                        &*control::BEGIN_READ
                    }
                    (true, _) => &*control::BEGIN_WRITE,
                    (false, true) => &*control::BEGIN_SNAPSHOT,
                    (false, false) => &*control::BEGIN_READ,
                }));
                // Through a pooler nothing of ours lasts, and the backend comes as its last user left it.
                opening.extend((!is_direct).then(|| Cow::Borrowed(&*control::DISCARD_SEQUENCES)));
                settings.pin_transaction(!is_direct, None)?
            }
        };
        opening.extend(local.into_iter().map(Cow::Owned));
        if self.writes {
            let limit = timeouts::milliseconds(self.lock_timeout());
            opening.push(Cow::Owned(control::set(Extent::Transaction, timeouts::LOCK, &limit)?));
        }
        Ok(opening)
    }

    /// Whether a batch may run on a snapshot that is older than its locks.
    pub fn may_keep_snapshot(&self, several: bool) -> bool {
        let mut own = self.database.local_settings.iter();
        several
            || self.writes
            || self.begun.is_some()
            || own.any(|(name, _)| name.eq_ignore_ascii_case("transaction_isolation"))
    }

    /// The gate's guards, and then what the masks need.
    pub fn guards<'s>(&self, statements: &[Statement], covered: &mut Covered<'_>) -> Batch<'s> {
        let (settings, exposure) = (&self.database.settings, self.profile.exposure());
        let guards = statements.iter().flat_map(|statement| {
            gate::guards(&statement.checks, &settings.policy, &settings.allowed_functions, exposure)
        });
        let is_late = self.begun.is_some();
        let guards = guards.chain(covered.take_ahead());
        guards.map(|guard| Cow::Owned(if is_late { guard.unprepared() } else { guard })).collect()
    }

    /// Whether a whole read can run no code of the database's own, and so leaves nothing to remove.
    pub fn is_inert(&self, covered: &Covered<'_>) -> bool {
        self.begun.is_none()
            && self.lease.direct
            && !self.may_run_others_code()
            && covered.is_everyday()
    }

    pub fn may_run_others_code(&self) -> bool {
        self.profile.has_volatile_operators
            || self.database.shared.shapes.has_met_policies.load(Ordering::Relaxed)
    }

    /// Ends a read, and removes what a function or a view may have left in the session.
    pub fn closing<'s>(&self, statements: &[Statement], is_inert: bool) -> Batch<'s> {
        let mut closing = Vec::new();
        match self.begun.is_none() && statements.iter().all(Statement::is_own) {
            _ if is_inert => {}
            true => closing.push(Cow::Borrowed(&*control::UNLOCK)),
            false => {
                closing.extend(control::tidying(self.lease.direct).into_iter().map(Cow::Owned))
            }
        }
        closing.push(Cow::Borrowed(&*control::ROLLBACK));
        closing
    }

    pub fn note_closing(&mut self, tables: &[Table]) {
        self.lease.soiled |= tables.iter().any(control::is_prepared_left);
    }
}
