//! What the server is, and whether the role could change anything.

use super::roles::Roles;
use crate::Result;
use crate::config::ConnectionSettings;
use crate::gate::Exposure;
use crate::sql::Ident;

/// The findings of one inspection.
#[derive(Clone, Debug)]
pub struct Profile {
    /// As `server_version_num`.
    pub version: u32,
    /// As `version()`.
    pub banner: String,
    /// As `session_user`.
    pub role: String,
    /// As `current_database()`.
    pub database: String,
    /// The ways in which the role could change something, each completing "the role …".
    pub privileges: Vec<String>,
    /// Those that are installed.
    pub extensions: Vec<Extension>,
    /// Whether some operator or cast is defined by a volatile function.
    pub(super) has_volatile_operators: bool,
    /// Whether an extension lets everyone write to a table of its own, as pg_net does.
    pub(super) has_open_extension: bool,
    pub(super) roles: Roles,
    /// The statements that take the privileges away, if PUBLIC is the cause of them all.
    pub(super) revocations: Option<Vec<String>>,
}

/// An installed extension.
#[derive(Clone, Debug)]
pub struct Extension {
    /// As in `CREATE EXTENSION`.
    pub name: String,
    /// Where its objects are.
    pub schema: Ident,
    /// As it was installed, such as `0.8.1`.
    pub version: String,
}

impl Profile {
    /// Whether the role has any right beyond reading and what PostgreSQL gives to everyone.
    pub fn is_privileged(&self) -> bool {
        !self.privileges.is_empty()
    }

    /// Where a new role would have the same rights, the remedy. It completes "the operator can …".
    pub fn revocation(&self) -> Option<String> {
        let statements = self.revocations.as_ref()?.join(" ");
        Some(format!("take that from every role with `{statements}`"))
    }

    /// Fails unless every caller of a connection with a `session` can be kept to its own rows.
    pub fn check_session(&self, settings: &ConnectionSettings) -> Result<()> {
        let mut roles = settings.session.iter().flat_map(|rules| rules.roles()).peekable();
        if roles.peek().is_none() {
            return self.check_caller(None, settings);
        }
        roles.try_for_each(|role| self.check_caller(Some(role), settings))
    }

    /// The same for one role. `None` is the one that signed in.
    pub(super) fn check_caller(
        &self,
        role: Option<&str>,
        settings: &ConnectionSettings,
    ) -> Result<()> {
        match role {
            Some(role) => self.roles.takeable(role).map(drop),
            None if settings.refuse_unbound_role => self.roles.check_signed_in(),
            None => Ok(()),
        }
    }

    /// What the gate must guard against.
    pub(super) fn exposure(&self) -> Exposure {
        Exposure {
            is_privileged: self.is_privileged() || self.has_open_extension,
            has_volatile_operators: self.has_volatile_operators,
            has_shards: self.extension("citus").is_some(),
        }
    }

    /// Whether the server is Apache Cloudberry, or the Greenplum that it descends from.
    pub fn is_cloudberry(&self) -> bool {
        self.banner.contains("Cloudberry") || self.banner.contains("Greenplum")
    }

    /// An extension, if it is installed.
    pub fn extension(&self, name: &str) -> Option<&Extension> {
        self.extensions.iter().find(|extension| extension.name == name)
    }
}
