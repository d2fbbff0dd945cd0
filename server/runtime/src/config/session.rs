//! A connection's `session`: the role and the settings under which each caller's statements run.

use indexmap::IndexMap;
use pgwright_language::Mistake;
use schemars::JsonSchema;
use serde::Deserialize;

use super::words::Words;
use crate::sql::Ident;

/// Settings that pgwright makes itself, or that would change who the caller is.
const RESERVED: [(&str, &str); 7] = [
    ("role", "use `session.role`"),
    ("session_authorization", "use `session.role`"),
    ("transaction_read_only", "use `access`"),
    ("default_transaction_read_only", "use `access`"),
    ("statement_timeout", "use `statement_timeout_ms`"),
    ("standard_conforming_strings", "remove it"),
    ("client_encoding", "remove it"),
];

/// The role and the settings of every statement of a call.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SessionRules {
    /// The role to take on: its name, or the claim that names it.
    pub role: Option<RoleRule>,
    /// PostgreSQL settings, such as those that row security reads. Each is a fixed value,
    /// `{ claim: NAME }`, or `{ claims: all }` for the whole token as JSON.
    #[serde(default)]
    pub settings: IndexMap<String, SettingRule>,
}

/// Where the role comes from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum RoleRule {
    /// The same role for every caller.
    Fixed(String),
    /// The role that a claim names.
    Claimed {
        /// The claim's name, or a path with dots.
        claim: String,
        /// The only roles that it may name.
        #[schemars(with = "Words")]
        allowed: Vec<String>,
    },
}

/// Where a setting's value comes from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum SettingRule {
    /// The same value for every caller.
    Fixed(String),
    /// One claim, or all of them.
    Claimed {
        /// The claim's name, or a path with dots.
        claim: Option<String>,
        /// `all` gives every claim, as one JSON object.
        #[schemars(extend("enum" = ["all"]))]
        claims: Option<String>,
    },
}

impl SessionRules {
    /// Every role that a call may take on.
    pub fn roles(&self) -> &[String] {
        match &self.role {
            None => &[],
            Some(RoleRule::Fixed(role)) => std::slice::from_ref(role),
            Some(RoleRule::Claimed { allowed, .. }) => allowed,
        }
    }

    /// Whether callers differ in what they may see.
    pub fn depends_on_claims(&self) -> bool {
        matches!(self.role, Some(RoleRule::Claimed { .. }))
            || self.settings.values().any(|rule| matches!(rule, SettingRule::Claimed { .. }))
    }

    /// The checks that the schema cannot make.
    pub(super) fn check(&self) -> Result<(), Mistake> {
        let invalid = |message: String, help| Err(Mistake::new("invalid_session", message, help));
        if self.role.is_some() && self.roles().is_empty() {
            return invalid(
                "`allowed` names no role".to_owned(),
                "list the roles that callers may have",
            );
        }
        // To PostgreSQL, `none` means the role that signed in.
        if let Some(role) =
            self.roles().iter().find(|role| *role == "none" || Ident::new(role).is_err())
        {
            return invalid(
                format!("`{role}` cannot be the name of a role"),
                "name a role that exists",
            );
        }
        for (name, rule) in &self.settings {
            if let Some((_, help)) = RESERVED.iter().find(|(own, _)| name.eq_ignore_ascii_case(own))
            {
                return invalid(format!("`session.settings` cannot set `{name}`"), help);
            }
            if name.split('.').any(|part| Ident::new(part).is_err()) {
                return invalid(
                    format!("`{name}` is not the name of a setting"),
                    "write it as in `app.tenant_id`",
                );
            }
            if matches!(rule, SettingRule::Claimed { claim, claims } if claim.is_some() == claims.is_some())
            {
                return invalid(
                    format!("`{name}` needs one source"),
                    "write `{ claim: NAME }` or `{ claims: all }`",
                );
            }
        }
        Ok(())
    }
}
