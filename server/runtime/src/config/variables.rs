//! The families of variables that can describe a connection.

use crate::connect::{ParameterError, Parameters};

/// A variable, the libpq keyword that it sets, and its default.
type Member = (&'static str, &'static str, Option<&'static str>);

const URL: &str = "DATABASE_URL";
/// Laravel's `.env` has `DB_HOST` too, and says here which kind of database that is.
const DRIVER: &str = "DB_CONNECTION";

/// Laravel's names for two members. Without them, its `.env` would lead to `postgres` as `postgres`.
const SYNONYMS: [(&str, &str); 2] = [("DB_USER", "DB_USERNAME"), ("DB_NAME", "DB_DATABASE")];

const PG_MEMBERS: &[Member] = &[
    ("PG_HOST", "host", Some("localhost")),
    ("PG_PORT", "port", Some("5432")),
    ("PG_USER", "user", None),
    ("PG_PASSWORD", "password", None),
    ("PG_DATABASE", "dbname", None),
];

const DB_MEMBERS: &[Member] = &[
    ("DB_HOST", "host", Some("localhost")),
    ("DB_PORT", "port", Some("5432")),
    ("DB_USER", "user", Some("postgres")),
    ("DB_PASSWORD", "password", None),
    ("DB_NAME", "dbname", Some("postgres")),
];

/// libpq's variables that say which database is meant; the others only say how to reach it.
pub(super) const LIBPQ_LOCATORS: [&str; 6] =
    ["PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGSERVICE"];

pub(super) fn describes_connection(name: &str) -> bool {
    [URL, DRIVER].contains(&name)
        || SYNONYMS.iter().any(|(_, synonym)| *synonym == name)
        || PG_MEMBERS.iter().chain(DB_MEMBERS).any(|m| m.0 == name)
}

/// Variables that together describe one connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// `DATABASE_URL`.
    Url,
    /// `PG_HOST` and its kin, as mcp-postgres-pgvector names them.
    Pg,
    /// `DB_HOST` and its kin, as the Cloudberry MCP server names them.
    Db,
}

impl Family {
    pub(super) const IN_ORDER: [Self; 3] = [Self::Url, Self::Pg, Self::Db];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Url => URL,
            Self::Pg => "PG_*",
            Self::Db => "DB_*",
        }
    }

    fn members(self) -> &'static [Member] {
        match self {
            Self::Url => &[],
            Self::Pg => PG_MEMBERS,
            Self::Db => DB_MEMBERS,
        }
    }

    /// The first variable of this family that is set. A password alone names no database.
    pub(super) fn first_set(self, lookup: impl Fn(&str) -> Option<String>) -> Option<&'static str> {
        let members = self.members().iter().filter(|(_, keyword, _)| *keyword != "password");
        let mut names = members.map(|member| member.0).chain((self == Self::Url).then_some(URL));
        names.find(|name| lookup(name).is_some_and(|value| !value.is_empty()))
    }

    /// Why the values seem meant for another kind of database, if they do.
    pub(super) fn foreign_sign(
        self,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Option<&'static str> {
        match self {
            Self::Url => (!Parameters::is_connection_string(&lookup(URL)?))
                .then_some("it does not start with postgresql://"),
            Self::Pg => None,
            Self::Db => {
                let driver = lookup(DRIVER)?;
                (!driver.starts_with("pg") && !driver.starts_with("postgres"))
                    .then_some("DB_CONNECTION names another kind of database")
            }
        }
    }

    /// Reads the family. `.env` fills in the members that the process lacks.
    pub(super) fn parameters(
        self,
        lookup: impl Fn(&str) -> Option<String>,
    ) -> Result<Parameters, ParameterError> {
        if self == Self::Url {
            return Parameters::parse(&lookup(URL).unwrap_or_default());
        }
        let mut parameters = Parameters::default();
        for (name, keyword, default) in self.members() {
            let synonym = SYNONYMS.iter().find(|(member, _)| member == name);
            let value = lookup(name).or_else(|| lookup(synonym?.1));
            if let Some(value) = value.or(default.map(str::to_owned)) {
                parameters.set(keyword, value)?;
            }
        }
        Ok(parameters)
    }
}
