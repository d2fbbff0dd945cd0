//! The signed record of a question, which a client carries to whichever replica gets the answer.
//!
//! Invariant: a ticket opens only for the call that it was made for, before it expires, and once in
//! each process.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::effect::Effect;
use crate::secret::{self, Key};
use crate::{Code, Error, Result, lock};

/// What a person was shown.
#[derive(Serialize, Deserialize)]
pub(in crate::engine) struct Ticket {
    /// Ties the audit line of a question to that of its answer.
    pub id: String,
    expires_ms: i64,
    /// A hash of the statements, since a spec can be edited while a person thinks.
    sql: String,
    pub effect: Effect,
}

/// The tickets that this process has opened and that have not expired, the oldest first.
#[derive(Default)]
pub(in crate::engine) struct Tickets(Mutex<BTreeSet<(i64, String)>>);

impl Ticket {
    pub fn new(effect: Effect, lifetime: Duration) -> Result<Self> {
        let lifetime_ms = i64::try_from(lifetime.as_millis()).map_err(Error::internal)?;
        let expires_ms = now_ms().saturating_add(lifetime_ms);
        Ok(Self { id: secret::generate()?, expires_ms, sql: sql_hash(&effect), effect })
    }

    /// The first respect in which a write goes beyond what was shown.
    pub fn excess_of(&self, effect: &Effect) -> Option<String> {
        // A question that showed no statement was about the call as a whole.
        if !self.sql.is_empty() && self.sql != sql_hash(effect) {
            return Some("the statements are not those that were shown".to_owned());
        }
        effect.excess_over(&self.effect)
    }

    /// As text that only [`Tickets::open`] with the same key and `call` accepts.
    pub fn seal(&self, key: &Key, call: &[u8]) -> Result<String> {
        let body = BASE64.encode(serde_json::to_vec(self).map_err(Error::internal)?);
        Ok(format!("{body}.{}", BASE64.encode(key.sign(&[body.as_bytes(), call]))))
    }
}

impl Tickets {
    /// Checks a ticket, and uses it up.
    pub fn open(&self, sealed: &str, key: &Key, call: &[u8]) -> Result<Ticket> {
        let signed = sealed.split_once('.').filter(|(body, signature)| {
            BASE64.decode(signature).is_ok_and(|mac| key.has_signed(&[body.as_bytes(), call], &mac))
        });
        let ticket: Ticket = signed
            .and_then(|(body, _)| serde_json::from_slice(&BASE64.decode(body).ok()?).ok())
            .ok_or_else(|| {
                refusal("was altered, is for another call or caller, or is from a server with another PGWRIGHT_SECRET")
            })?;
        let mut used = lock(&self.0);
        let now_ms = now_ms();
        *used = used.split_off(&(now_ms, String::new()));
        if ticket.expires_ms < now_ms {
            return Err(refusal("has expired"));
        }
        if !used.insert((ticket.expires_ms, ticket.id.clone())) {
            let message = "the approval has been used, so this call changed nothing";
            return Err(Error::new(Code::ApprovalDeclined, message).with_hint(
                "The call that used it may have committed. Check the data before you retry.",
            ));
        }
        Ok(ticket)
    }
}

fn refusal(cause: &str) -> Error {
    Error::new(Code::ApprovalDeclined, format!("the approval {cause}; nothing was changed"))
        .with_hint("Make the call afresh, and the person is asked again.")
}

fn sql_hash(effect: &Effect) -> String {
    let hashes = effect.statements.iter().map(|statement| Sha256::digest(statement.text()));
    let whole =
        hashes.reduce(|all, next| Sha256::new_with_prefix(all).chain_update(next).finalize());
    whole.map(|hash| BASE64.encode(hash)).unwrap_or_default()
}

fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::secret::Secret;

    #[test]
    fn no_change_to_a_ticket_goes_unnoticed() {
        let (key, tickets) = (Secret::new(None).key("test").unwrap(), Tickets::default());
        let effect = Effect { rows: 3, ..Effect::default() };
        let sealed =
            Ticket::new(effect, Duration::from_secs(600)).unwrap().seal(&key, b"call").unwrap();
        let mut random = fastrand::Rng::with_seed(5);
        for at in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered.replace_range(at..=at, &random.alphanumeric().to_string());
            assert!(altered == sealed || tickets.open(&altered, &key, b"call").is_err());
            assert!(tickets.open(&sealed[..at], &key, b"call").is_err());
        }
        assert!(tickets.open(&sealed, &key, b"another call").is_err());
        assert_eq!(tickets.open(&sealed, &key, b"call").unwrap().effect.rows, 3);
        assert!(tickets.open(&sealed, &key, b"call").is_err());
    }
}
