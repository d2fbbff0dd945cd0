//! Who a call is to PostgreSQL: the role and the settings that its caller's claims give it.

use serde_json::Value;

use crate::config::{Claims, RoleRule, SessionRules, SettingRule, claim};
use crate::{Code, Error, Result};

/// Tells the catalog's specs to leave out the estimates that count other callers' rows.
const CALLERS_DIFFER: &str = "pgwright.callers_differ";

/// The role and the settings of one caller.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub role: Option<String>,
    /// By name. They may be secret, so they travel as binds.
    pub settings: Vec<(String, String)>,
}

impl Identity {
    /// Fails unless the claims give everything that the rules ask for.
    pub fn of_caller(rules: &SessionRules, claims: Option<&Claims>) -> Result<Self> {
        let role = match &rules.role {
            None => None,
            Some(RoleRule::Fixed(role)) => Some(role.clone()),
            Some(RoleRule::Claimed { claim, allowed }) => {
                let role = required_claim(claims, claim)?.as_str();
                let role =
                    role.ok_or_else(|| malformed_claim(claim, "it must be one role's name"))?;
                let message = || {
                    format!("the claim `{claim}` names a role that this connection does not allow")
                };
                let known = allowed.iter().find(|known| *known == role);
                Some(known.ok_or_else(|| Error::new(Code::NotAuthorized, message()))?.clone())
            }
        };
        let value = |rule: &SettingRule| match rule {
            SettingRule::Fixed(value) => Ok(value.clone()),
            SettingRule::Claimed { claim: Some(name), .. } => match required_claim(claims, name)? {
                // PostgreSQL cannot tell an empty setting from one that was never made.
                Value::String(text) if text.is_empty() || text.contains('\0') => {
                    Err(malformed_claim(name, "it is empty, or holds a NUL"))
                }
                Value::String(text) => Ok(text.clone()),
                other => Ok(other.to_string()),
            },
            SettingRule::Claimed { .. } => {
                let claims = claims.ok_or_else(|| no_token("claims"))?;
                serde_json::to_string(claims).map_err(Error::internal)
            }
        };
        let settings = rules.settings.iter().map(|(name, rule)| Ok((name.clone(), value(rule)?)));
        let mark =
            rules.depends_on_claims().then(|| Ok((CALLERS_DIFFER.to_owned(), "on".to_owned())));
        Ok(Self { role, settings: settings.chain(mark).collect::<Result<_>>()? })
    }

    /// For the operator's own commands: the first role that a caller may have, and the fixed settings.
    pub fn of_operator(rules: &SessionRules) -> Self {
        let fixed = rules.settings.iter().filter_map(|(name, rule)| match rule {
            SettingRule::Fixed(value) => Some((name.clone(), value.clone())),
            SettingRule::Claimed { .. } => None,
        });
        Self { role: rules.roles().first().cloned(), settings: fixed.collect() }
    }
}

/// A claim without which the call is not authorized.
pub(crate) fn required_claim<'c>(claims: Option<&'c Claims>, name: &str) -> Result<&'c Value> {
    let claims = claims.ok_or_else(|| no_token(&format!("the claim `{name}`")))?;
    claim(claims, name).ok_or_else(|| {
        Error::new(
            Code::NotAuthorized,
            format!("the claim `{name}` is missing from the caller's verified token"),
        )
        .with_hint("No argument can supply it. The token's issuer must add it.")
    })
}

/// The refusal of a claim whose value is of the wrong kind. `fault` must not repeat that value.
pub(crate) fn malformed_claim(name: &str, fault: impl std::fmt::Display) -> Error {
    Error::new(Code::NotAuthorized, format!("the claim `{name}` is malformed: {fault}"))
        .with_hint("No argument can mend it. The token's issuer must.")
}

fn no_token(needed: &str) -> Error {
    Error::new(Code::NotAuthorized, format!("this call needs a verified token with {needed}"))
        .with_hint("Call over HTTP, signed in with the server's token issuer. Elsewhere the operator can pass --claim NAME=VALUE.")
}
