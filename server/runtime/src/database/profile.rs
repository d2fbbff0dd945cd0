//! What the server is, and whether the role could change anything.

use std::sync::Arc;
use std::time::Duration;

use super::transaction::Transaction;
use super::{Database, ScopedDatabase};
use crate::gate::Exposure;
use crate::sql::{Bind, Ident, Statement};
use crate::{Code, Error, Result};

/// The connection's own timeout may be too short for a large catalog.
const MIN_TIMEOUT: Duration = Duration::from_secs(30);

const SERVER: &str =
    "SELECT pg_catalog.current_setting('server_version_num'), pg_catalog.version(), session_user,
    pg_catalog.current_database(), pg_catalog.current_setting('is_superuser') = 'on'";

const EXTENSIONS: &str = "SELECT extname, (SELECT nspname FROM pg_catalog.pg_namespace WHERE oid = extnamespace), extversion
    FROM pg_catalog.pg_extension";

/// The functions behind the operators and casts that PostgreSQL does not ship. Most databases have
/// none, and a new backend takes half a millisecond longer to plan these as one join with `pg_proc`.
const OPERATOR_FUNCTIONS: &str =
    "SELECT oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= '16384'";
const CAST_FUNCTIONS: &str = "SELECT castfunc FROM pg_catalog.pg_cast WHERE oid >= '16384'";
const ANY_VOLATILE: &str =
    "SELECT FROM pg_catalog.pg_proc WHERE provolatile = 'v' AND oid = ANY ($1::oid[]) LIMIT 1";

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
    has_volatile_operators: bool,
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

    /// What the gate must guard against.
    pub(super) fn exposure(&self) -> Exposure {
        Exposure {
            is_privileged: self.is_privileged(),
            has_volatile_operators: self.has_volatile_operators,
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

impl ScopedDatabase {
    /// An extension that a tool cannot do without. One installed a moment ago is found.
    pub async fn require_extension(&self, name: &str) -> Result<Extension> {
        if let Some(extension) = self.profile().await?.extension(name) {
            return Ok(extension.clone());
        }
        self.shared.inspect().await?.extension(name).cloned().ok_or_else(|| {
            let preload = if name == "pg_stat_statements" {
                ", add it to shared_preload_libraries and restart"
            } else {
                ""
            };
            Error::new(
                Code::ExtensionMissing,
                format!("the extension `{name}` is not installed in this database"),
            )
            .with_hint(format!("The operator can run CREATE EXTENSION {name}{preload}."))
        })
    }
}

pub(super) async fn inspect(database: &Arc<Database>) -> Result<Profile> {
    let timeout = (database.settings.statement_timeout < MIN_TIMEOUT).then_some(MIN_TIMEOUT);
    let scoped = ScopedDatabase { timeout, ..database.for_operator() };
    let read =
        async |statements| Transaction::new(&scoped, None).await?.run(statements, true).await;
    let questions = [SERVER, EXTENSIONS, OPERATOR_FUNCTIONS, CAST_FUNCTIONS];
    let tables = read(questions.map(|sql| Statement::new(sql, []).unprepared()).into()).await?;
    let [server, extensions, operators, casts] = tables.as_slice() else {
        return Err(Error::internal("the inspection gave no result"));
    };
    let server = server.one()?;
    let privileges = if server.get(4)? {
        vec!["is a superuser".to_owned()]
    } else {
        let found = read(vec![Statement::new(include_str!("privileges.sql"), []).unprepared()])
            .await
            .and_then(super::only)?;
        found.rows().map(|row| row.get(0)).collect::<Result<_>>()?
    };
    let functions = operators.rows().chain(casts.rows()).filter_map(|row| row.text(0));
    let has_volatile_operators = !(operators.is_empty() && casts.is_empty()) && {
        let oids = Bind::array(functions);
        let found = read(vec![Statement::new(ANY_VOLATILE, [oids]).unprepared()]).await?;
        !super::only(found)?.is_empty()
    };
    let extensions = extensions
        .rows()
        .map(|row| Ok(Extension { name: row.get(0)?, schema: row.get(1)?, version: row.get(2)? }));
    Ok(Profile {
        version: server.get(0)?,
        banner: server.get(1)?,
        role: server.get(2)?,
        database: server.get(3)?,
        privileges,
        extensions: extensions.collect::<Result<_>>()?,
        has_volatile_operators,
    })
}
