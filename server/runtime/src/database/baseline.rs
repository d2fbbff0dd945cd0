//! What a session is like before pgwright changes anything.

use super::timeouts::{self, Timeouts};
use crate::Result;
use crate::result::Table;
use crate::sql::{Bind, Statement};

const QUESTION: &str = "SELECT pg_catalog.pg_backend_pid() = $1,
    pg_catalog.current_setting('server_encoding') = 'SQL_ASCII',
    pg_catalog.strpos(pg_catalog.version(), '-linux') > 0
        AND pg_catalog.current_setting('client_connection_check_interval', true) IS NOT NULL,
    ARRAY(SELECT coalesce(pg_catalog.current_setting(name, true), '0')
          FROM pg_catalog.unnest($2::text[]) AS name)";

/// The server's answer to [`Baseline::question`].
pub(super) struct Baseline {
    /// Whether the backend is the one that greeted us. Through most poolers it is not.
    pub is_greeter: bool,
    /// Whether the database stores bytes, and converts no text.
    pub is_sql_ascii: bool,
    /// Whether the server can notice that a running statement's client has gone.
    pub checks_clients: bool,
    /// From the server, the database, the role and the connection's `options`.
    pub timeouts: Timeouts,
}

impl Baseline {
    pub fn question(announced_pid: i32) -> Statement {
        let binds = [Bind::integer(announced_pid.into()), Bind::array(timeouts::NAMES)];
        Statement::new(QUESTION, binds).unprepared()
    }

    pub fn read(answer: &Table) -> Result<Self> {
        let row = answer.one()?;
        let values: Vec<String> = row.get(3)?;
        let settings = timeouts::NAMES.into_iter().zip(values.iter().map(String::as_str));
        Ok(Self {
            is_greeter: row.get(0)?,
            is_sql_ascii: row.get(1)?,
            checks_clients: row.get(2)?,
            timeouts: Timeouts::among(settings),
        })
    }
}
