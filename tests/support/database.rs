//! A database for one test, and roles in it.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;

use super::session::{APPLICATION, Rows};
use super::{Client, Pgwright, Server, Session, pgwright, wait_until};

const SAMPLE: &str = include_str!("../../server/pgwright/src/commands/demo/sample.sql");
const CASES: &str = include_str!("../fixtures/cases/setup.sql");

/// A database with a name of its own. Its SQL methods each run as the superuser in a new session.
pub struct Database {
    pub name: String,
    pub server: Server,
}

/// A role that can log in over TCP with SCRAM.
pub struct Role {
    pub name: String,
    pub password: String,
}

impl Database {
    /// A new database on the shared server, filled by these statements.
    #[track_caller]
    pub fn new(sql: &str) -> Self {
        Server::shared().database(sql)
    }

    /// A new database holding the demo's sample data.
    pub fn demo() -> Self {
        Self::new(SAMPLE)
    }

    /// The demo's sample data, for tests that change nothing.
    pub fn shared_demo() -> &'static Self {
        static SHARED: LazyLock<Database> = LazyLock::new(Database::demo);
        &SHARED
    }

    /// A new database holding `fixtures/cases/setup.sql`.
    pub fn cases() -> Self {
        // Copying is much quicker than installing PostGIS again.
        static TEMPLATE: LazyLock<Database> = LazyLock::new(|| Database::new(CASES));
        Server::shared().copy(&TEMPLATE.name)
    }

    /// `fixtures/cases/setup.sql`, for tests that change nothing.
    pub fn shared_cases() -> &'static Self {
        static SHARED: LazyLock<Database> = LazyLock::new(Database::cases);
        &SHARED
    }

    /// The same database on a standby of its server.
    pub fn on(&self, standby: &Server) -> Self {
        Self { name: self.name.clone(), server: standby.clone() }
    }

    /// The superuser's URL, over TCP and with the password.
    pub fn url(&self) -> String {
        self.url_with(pgwright_bootstrap::SUPERUSER, self.server.password())
    }

    /// A role's URL, over TCP and with the password.
    pub fn url_as(&self, role: &Role) -> String {
        self.url_with(&role.name, &role.password)
    }

    fn url_with(&self, user: &str, password: &str) -> String {
        format!("postgresql://{user}:{password}@127.0.0.1:{}/{}", self.server.port(), self.name)
    }

    /// A new role, set up by statements in which `{role}` stands for its name.
    #[track_caller]
    pub fn role(&self, sql: &str) -> Role {
        let (name, password) = (unique("role"), unique("secret"));
        let setup = sql.replace("{role}", &name);
        self.execute(&format!("CREATE ROLE {name} LOGIN PASSWORD '{password}'; {setup}"));
        Role { name, password }
    }

    /// A new role that may read every table and write none.
    pub fn reader(&self) -> Role {
        self.role("GRANT pg_read_all_data TO {role}")
    }

    /// The binary with these arguments, and this database as `DATABASE_URL`.
    pub fn pgwright(&self, args: &[&str]) -> Pgwright {
        pgwright(args).env("DATABASE_URL", self.url())
    }

    /// An initialized client of `pgwright serve`, with these flags, connected as the superuser.
    #[track_caller]
    pub fn mcp(&self, flags: &[&str]) -> Client {
        self.pgwright(&["serve"]).args(flags).mcp()
    }

    /// A client whose config holds one connection, `db`, with this URL and these further keys.
    #[track_caller]
    pub fn mcp_configured(&self, url: &str, keys: &str) -> Client {
        let config = format!("connections: [{{ name: db, dsn: '{url}', {keys} }}]");
        pgwright(&["serve", "--config", "config.yaml"]).file("config.yaml", config).mcp()
    }

    /// A session that stays open, for a transaction or a lock.
    pub fn session(&self) -> Session {
        Session::open(&self.server, &self.name)
    }

    /// See [`Session::execute`].
    #[track_caller]
    pub fn execute(&self, sql: &str) {
        self.session().execute(sql);
    }

    /// See [`Session::rows`].
    #[track_caller]
    pub fn rows(&self, sql: &str) -> Rows {
        self.session().rows(sql)
    }

    /// See [`Session::value`].
    #[track_caller]
    pub fn value(&self, sql: &str) -> String {
        self.session().value(sql)
    }

    /// Waits until exactly this many of the product's sessions in this database meet a condition
    /// on `pg_stat_activity`, such as `wait_event = 'PgSleep'` or `true`.
    #[track_caller]
    pub fn wait_for_backends(&self, count: usize, condition: &str) {
        let session = self.session();
        let sql = format!(
            "SELECT count(*) = {count} FROM pg_stat_activity WHERE datname = current_database()
             AND backend_type = 'client backend' AND application_name <> '{APPLICATION}' AND ({condition})"
        );
        wait_until(&format!("{count} backends where {condition}"), || session.value(&sql) == "t");
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // Only the shared server lives long enough to fill a disk. No test need wait for this.
        if self.server.is_shared() {
            let sql = format!("DROP DATABASE {} WITH (FORCE)", self.name);
            thread::spawn(move || Session::open(Server::shared(), "postgres").try_rows(&sql));
        }
    }
}

impl Server {
    /// A new database on this server, filled by these statements.
    #[track_caller]
    pub fn database(&self, sql: &str) -> Database {
        let database = self.copy("template0");
        database.execute(sql);
        database
    }

    fn copy(&self, template: &str) -> Database {
        let name = unique("db");
        Session::open(self, "postgres")
            .execute(&format!("CREATE DATABASE {name} TEMPLATE {template}"));
        Database { name, server: self.clone() }
    }
}

/// All have one length, so that none is the start of another.
fn unique(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    format!("{prefix}_{:05}", NEXT.fetch_add(1, Ordering::Relaxed))
}
