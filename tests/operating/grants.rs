//! The role that `grants` prints.

use std::process::Command;

use super::home_with;
use crate::support::*;

#[test]
fn the_role_passes_check_and_alone_stops_every_write() {
    let db = Database::new(
        r#"CREATE TABLE stock (id serial, qty int); INSERT INTO stock (qty) VALUES (7);
           CREATE SCHEMA "Odd $grants$ 'one"; CREATE TABLE "Odd $grants$ 'one".t AS SELECT 1;
           CREATE SCHEMA "Été"; CREATE TABLE "Été".t ()"#,
    );
    let owner = db.role("CREATE SCHEMA app AUTHORIZATION {role}");
    let (role, password) = (format!("{}\"'\nDROP TABLE stock; --", db.name), "it's a \\ :x");
    let place = format!("host=127.0.0.1 port={} dbname={}", db.server.port(), db.name);
    let lines = format!(
        "  user: {}\n  password: {}\n  denied_schemas: [été, \"$grants$'\"]",
        json!(role),
        json!(password)
    );
    let home = home_with(&place, &lines);
    let script = home.pgwright(&["grants", "shop", "--role", &role, "--password", password]).run();
    db.server.run_script(&db.name, &script.success()).unwrap();
    assert_contains(home.pgwright(&["check"]).run().success(), "the role can only read");

    // psql has no gate, and is told to make its transactions writable.
    let psql = |sql: &str| {
        let mut psql = Command::new(Server::postgres().program("psql"));
        psql.args(["-XwAt", "-U", &role, "-c", sql, &place]).env_clear();
        psql.env("PGPASSWORD", password).env("PGOPTIONS", "-c default_transaction_read_only=off");
        let output = psql.output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    db.execute(&format!("SET ROLE {}; CREATE TABLE app.later AS SELECT 2", owner.name));
    assert_eq!(psql("TABLE app.later"), "2\n");
    assert_eq!(psql(r#"TABLE "Odd $grants$ 'one".t"#), "1\n");
    for sql in [
        r#"TABLE "Été".t"#,
        "INSERT INTO stock VALUES (2, 2)",
        "UPDATE stock SET qty = 0",
        "DELETE FROM stock",
        "TRUNCATE stock",
        "SELECT nextval('stock_id_seq')",
        "CREATE TABLE app.mine ()",
    ] {
        assert_contains(psql(sql), "permission denied");
    }
    assert_eq!(psql("TABLE stock"), "1|7\n");
}

#[test]
fn the_role_reads_only_allowed_schemas_and_needs_no_config() {
    let db = Database::new("CREATE SCHEMA app; CREATE SCHEMA pii");
    let schemas_given = |home: Home, role: String| {
        let script = home.pgwright(&["grants", "shop", "--role", &role]).run().success();
        db.server.run_script(&db.name, &script).unwrap();
        db.value(&format!(
            "SELECT string_agg(name, ' ') FROM unnest('{{app,pii}}'::text[]) name
             WHERE has_schema_privilege('{role}', name, 'USAGE')"
        ))
    };
    let home = home_with(&db.url(), "  allowed_schemas: [APP]");
    assert_eq!(schemas_given(home, format!("{}_a", db.name)), "app");
    assert_eq!(schemas_given(Home::new(), format!("{}_b", db.name)), "app pii");
    assert_contains(pgwright(&["grants", "--role", "pg_mcp_ro"]).run().exits(2), "reserves");
}

#[test]
fn the_role_works_beside_extensions_that_grant_to_everyone() {
    // pg_cron keeps everyone out of its schema, and pg_net lets everyone in.
    let db = Database::new(
        "CREATE TABLE stock AS SELECT 1 AS qty;
         CREATE SCHEMA cron; CREATE TABLE cron.job_run_details (id int);
         GRANT SELECT, DELETE, UPDATE (id) ON cron.job_run_details TO PUBLIC;
         CREATE SCHEMA net; CREATE TABLE net.queue (id int); CREATE SEQUENCE net.queue_id;
         CREATE FUNCTION net.http_get() RETURNS int LANGUAGE sql AS 'SELECT 1';
         GRANT USAGE ON SCHEMA net TO PUBLIC; GRANT ALL ON net.queue, net.queue_id TO PUBLIC;
         ALTER EXTENSION plpgsql ADD TABLE net.queue; ALTER EXTENSION plpgsql ADD SEQUENCE net.queue_id",
    );
    let role = Role { name: format!("{}_reader", db.name), password: "pw".to_owned() };
    let script = pgwright(&["grants", "--role", &role.name, "--password", "pw"]).run().success();
    db.server.run_script(&db.name, &script).unwrap();
    let mut client = db.mcp_configured(&db.url_as(&role), "");
    assert_eq!(client.query("TABLE stock").rows(), json!([[1]]));
    assert_contains(client.query("SELECT net.http_get()").error(), "disallowed_function");
}

#[test]
fn a_right_of_everyone_comes_with_the_statement_that_revokes_it() {
    let db = Database::new(
        r#"CREATE TABLE "Open" (id int); GRANT SELECT, INSERT, DELETE ON "Open" TO PUBLIC;
           CREATE SCHEMA scratch; GRANT CREATE ON SCHEMA scratch TO PUBLIC"#,
    );
    let url = db.url_as(&db.reader());
    let hint = db.mcp_configured(&url, "").query("SELECT 1").error();
    let hint = serde_json::from_str::<Value>(&hint).unwrap()["error"]["hint"].clone();
    let revoke = hint.as_str().unwrap().split('`').nth(1).unwrap();
    assert_eq!(
        revoke,
        r#"REVOKE INSERT, DELETE ON "Open" FROM PUBLIC; REVOKE CREATE ON SCHEMA scratch FROM PUBLIC;"#
    );
    let home = home_with(&url, "");
    assert_contains(home.pgwright(&["check"]).run().exits(3), revoke);
    db.execute(revoke);
    assert_contains(home.pgwright(&["check"]).run().success(), "the role can only read");
}
