//! PgBouncer in transaction mode, with one backend that all callers share.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::faults::session_state::{MEDDLERS, assert_nothing_carries_over};
use crate::support::*;

const WITH_SETTINGS: &str = "
name: with_settings
description: Shows a setting of its own.
format: json
timeout_ms: 4321
settings: { work_mem: 77MB }
sql: SELECT current_setting('work_mem'), current_setting('statement_timeout')
";
const LEFT_BEHIND: &str = "SELECT name FROM pg_settings WHERE source = 'session'
        AND name NOT IN ('application_name', 'client_encoding')
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()";

pub(crate) struct PgBouncer {
    pub url: String,
    _process: Process,
    _home: Home,
}

impl PgBouncer {
    pub fn start(db: &Database, backends: usize) -> Self {
        let password = db.server.password().to_owned();
        Self::start_as(db, backends, &Role { name: "postgres".to_owned(), password })
    }

    pub fn start_as(db: &Database, backends: usize, Role { name, password }: &Role) -> Self {
        let (home, port) = (Home::new(), free_port().unwrap());
        let users = home.write("users.txt", format!(r#""{name}" "{password}""#));
        let config = format!(
            "[databases]\n{} = host=127.0.0.1 port={}\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = plain\nauth_file = {users}\n\
             pool_mode = transaction\ndefault_pool_size = {backends}\n",
            db.name,
            db.server.port()
        );
        let mut command = external("pgbouncer");
        // It refuses to run as root.
        if home.root().metadata().unwrap().uid() == 0 {
            command.args(["-u", "nobody"]);
        }
        let process = super::start(command.arg(home.write("pgbouncer.ini", config)), port);
        let url = format!("postgresql://{name}:{password}@127.0.0.1:{port}/{}", db.name);
        Self { url, _process: process, _home: home }
    }

    /// What another program sees through the pooler.
    fn psql(&self, sql: &str) -> String {
        let mut psql = Command::new(Server::postgres().program("psql"));
        Process::spawn(psql.args(["-XAtq", "-c", sql, &self.url])).finish().success()
    }
}

#[test]
#[ignore = "needs PgBouncer"]
fn every_toolset_works_and_leaves_nothing_behind() {
    let db = Database::demo();
    let pooler = PgBouncer::start(&db, 1);
    let examples =
        pgwright(&["spec", "test", "--built-in", "--allow-writes", "--url", &pooler.url]);
    let count: usize = crate::specs::built_in_specs().iter().map(|spec| spec.examples.len()).sum();
    assert_contains(examples.run().success(), &format!("{count} passed"));
    assert_eq!(pooler.psql(LEFT_BEHIND), "");
}

#[test]
#[ignore = "needs PgBouncer"]
fn no_setting_passes_from_one_caller_to_another() {
    let db = Database::new("CREATE SCHEMA other; CREATE TABLE stock AS SELECT 1 AS qty");
    let pooler = PgBouncer::start(&db, 1);
    let keys = "allow_privileged_role: true, search_path: [other], statement_timeout_ms: 1234";
    let mut particular = db.mcp_configured(&pooler.url, keys);
    let run = pgwright(&["serve", &pooler.url, "--allow-writes", "--tools", "spec.yaml"]);
    let mut plain = run.file("spec.yaml", WITH_SETTINGS).mcp();
    let settings = "SELECT current_schema(), current_setting('statement_timeout'), current_setting('work_mem')";
    for _ in 0..2 {
        assert_eq!(plain.call("with_settings", json!({})).rows(), json!([["77MB", "4321ms"]]));
        assert_eq!(particular.query(settings).rows(), json!([["other", "1234ms", "4MB"]]));
        assert_eq!(plain.query(settings).rows(), json!([["public", "30s", "4MB"]]));
        plain.call("execute", json!({"sql": "UPDATE stock SET qty = qty + 1"})).text();
        assert_eq!(pooler.psql(LEFT_BEHIND), "");
    }
    assert_eq!(pooler.psql("TABLE stock"), "3\n");

    // Nor does what another program leaves on the backend change how SQL is read.
    pooler.psql("SET bytea_output = escape; SET extra_float_digits = -10");
    let exact = plain.query(r"SELECT '\x00ff'::bytea, 0.123456789::float8").rows();
    assert_eq!(exact.to_string(), r#"[["\\x00ff",0.123456789]]"#);
}

#[test]
#[ignore = "needs PgBouncer"]
fn libpqs_time_zone_and_date_order_hold() {
    let db = Database::new("");
    let pooler = PgBouncer::start(&db, 1);
    let run = pgwright(&["serve", &pooler.url]).env("PGTZ", "Asia/Tokyo");
    let reply = run.env("PGDATESTYLE", "SQL, DMY").mcp().query("SELECT '1/2/2025'::timestamptz");
    assert_eq!(reply.rows(), json!([["2025-02-01T00:00:00+09:00"]]));
}

#[test]
#[ignore = "needs PgBouncer"]
fn calls_share_a_few_backends_and_can_be_cancelled() {
    let db = Database::new("");
    let pooler = PgBouncer::start(&db, 3);
    let server = pgwright(&["serve", &pooler.url]).http();
    let client = server.client();
    std::thread::scope(|scope| {
        for caller in 0..8 {
            let client = &client;
            scope.spawn(move || {
                for number in caller * 25..(caller + 1) * 25 {
                    let query = json!({"sql": "SELECT $1::int", "params": [number], "response_format": "json"});
                    assert_eq!(client.call("run_query", query).rows(), json!([[number]]));
                }
            });
        }
    });
    let call = client.send_query("SELECT pg_sleep(100)");
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    drop(call);
    db.wait_for_backends(0, "wait_event = 'PgSleep'");
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
}

#[test]
#[ignore = "needs PgBouncer"]
fn no_seed_sequence_or_prepared_statement_reaches_the_backends_next_user() {
    let db = Database::new(MEDDLERS);
    let pooler = PgBouncer::start(&db, 1);
    let mut client = db.mcp_configured(&pooler.url, "access: write");
    assert_nothing_carries_over(&db, &mut client);
    pooler.psql("INSERT INTO stock (qty) VALUES (1)");
    assert_contains(client.query("SELECT lastval()").error(), "55000");
}

#[test]
#[ignore = "needs PgBouncer"]
fn a_triggers_temporary_table_does_not_outlive_its_write() {
    let db = Database::new(
        "CREATE TABLE hits (id int);
        CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN CREATE TEMP TABLE scratch (); RETURN NULL; END';
        CREATE TRIGGER keep AFTER INSERT ON hits EXECUTE FUNCTION keep()",
    );
    let pooler = PgBouncer::start(&db, 1);
    let mut client = pgwright(&["serve", &pooler.url, "--allow-writes"]).mcp();
    client.call("execute", json!({ "sql": "INSERT INTO hits VALUES (1)" })).text();
    assert_eq!(pooler.psql("SELECT to_regclass('scratch') IS NULL").trim(), "t");
}
