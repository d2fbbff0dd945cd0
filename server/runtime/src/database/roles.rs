//! What is known of the roles that a connection's calls may run as.

use std::collections::HashMap;

use crate::config::SessionRules;
use crate::database::timeouts::Timeouts;
use crate::result::Table;
use crate::sql::{Bind, Statement};
use crate::{Code, Error, Result};

/// The roles in `$1`, and under a null name the one that signed in. A role's settings for this
/// database come before its others.
const QUESTION: &str = "SELECT asked.name, r.rolsuper OR r.rolbypassrls,
    pg_catalog.pg_has_role(session_user, r.oid, 'MEMBER'),
    ARRAY(SELECT setting FROM pg_catalog.pg_db_role_setting s, pg_catalog.unnest(s.setconfig) AS setting
          WHERE s.setrole = r.oid AND setting ~ '^([a-z_]*_timeout|default_transaction_read_only)='
            AND s.setdatabase IN (0, (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()))
          ORDER BY s.setdatabase DESC)
    FROM pg_catalog.unnest($1::text[] || NULL::text) AS asked(name)
    JOIN pg_catalog.pg_roles r ON r.rolname = coalesce(asked.name, session_user)";

/// By name, with `None` for the role that signed in. Empty for a connection with no `session`.
#[derive(Clone, Debug, Default)]
pub(in crate::database) struct Roles(HashMap<Option<String>, Role>);

#[derive(Clone, Debug)]
pub(in crate::database) struct Role {
    bypasses_row_security: bool,
    is_granted: bool,
    /// From `ALTER ROLE … SET`, which PostgreSQL applies only to a role that signs in.
    pub timeouts: Timeouts,
    pub is_read_only: bool,
}

impl Roles {
    pub fn question(rules: &SessionRules) -> Statement {
        Statement::new(QUESTION, [Bind::array(rules.roles())]).unprepared()
    }

    pub fn read(answer: &Table) -> Result<Self> {
        let mut roles = HashMap::new();
        for row in answer.rows() {
            let settings: Vec<String> = row.get(3)?;
            let settings = settings.iter().filter_map(|setting| setting.split_once('='));
            let read_only = settings.clone().find(|(name, _)| name.ends_with("read_only"));
            let is_on = |value: &str| {
                ["on", "t", "y", "1"].iter().any(|on| value.to_lowercase().starts_with(on))
            };
            let role = Role {
                bypasses_row_security: row.get(1)?,
                is_granted: row.get(2)?,
                timeouts: Timeouts::among(settings),
                is_read_only: read_only.is_some_and(|(_, value)| is_on(value)),
            };
            roles.insert(row.get(0)?, role);
        }
        Ok(Self(roles))
    }

    /// A role that a call may take on.
    pub fn takeable(&self, name: &str) -> Result<&Role> {
        let Some(role) = self.0.get(&Some(name.to_owned())).filter(|role| role.is_granted) else {
            let message = format!(
                "the role `{name}` does not exist, or is not granted to the role that signs in"
            );
            return Err(Error::new(Code::ConfigError, message).with_hint(
                "The operator can GRANT it to that role, or take it out of `session.role`.",
            ));
        };
        if role.bypasses_row_security {
            let message =
                format!("the role `{name}` is a superuser or has BYPASSRLS, so no call runs as it");
            return Err(Error::new(Code::ConnectionUnsafe, message)
                .with_hint("The operator can take it out of `session.role`."));
        }
        Ok(role)
    }

    /// Fails if settings alone are to keep callers apart, under a role that no policy binds.
    pub fn check_signed_in(&self) -> Result<()> {
        if !self.0.get(&None).is_some_and(|role| role.bypasses_row_security) {
            return Ok(());
        }
        let message = "the connection's role is a superuser or has BYPASSRLS, so row security cannot keep its callers apart";
        Err(Error::new(Code::ConnectionUnsafe, message)
            .with_hint("The operator can set `session.role`, or `allow_privileged_role: true`."))
    }
}
