//! The tools that show sessions and their statements.

use super::*;

#[test]
fn sessions_of_this_database_are_shown_as_far_as_the_role_may_see() {
    let db = Database::new("CREATE TABLE stock (id int)");
    let (idle, busy, elsewhere) = (db.session(), db.session(), Database::shared_demo().session());
    let [idle_pid, busy_pid, other_pid] = [&idle, &busy, &elsewhere]
        .map(|session| session.value("SELECT pg_backend_pid()").parse::<i32>().unwrap());
    busy.execute("BEGIN; LOCK stock");
    let [mut superuser, mut reader] = clients_of(&db, &db.reader());
    let waiting = reader.send_call("run_query", json!({"sql": "TABLE stock"}));
    db.wait_for_backends(1, "wait_event_type = 'Lock'");

    let activity = superuser.call("get_database_activity", json!({}));
    let holder = row_where(&activity, "pid", busy_pid);
    assert_eq!([&holder["state"], &holder["query"]], ["idle in transaction", "BEGIN; LOCK stock"]);
    assert_eq!(
        row_where(&activity, "waiting_for", "Lock: relation")["blocked_by"],
        json!([busy_pid])
    );
    assert!(!activity.column("pid").as_array().unwrap().contains(&idle_pid.into()));
    let connections = superuser.call("list_active_connections", json!({}));
    assert_eq!(row_where(&connections, "pid", idle_pid)["state"], "idle");
    assert!(!connections.column("pid").as_array().unwrap().contains(&other_pid.into()));
    assert_eq!(notices(&activity) + &notices(&connections), "");

    let partial = reader.call("get_database_activity", json!({}));
    assert_lacks(partial.text(), "LOCK stock");
    assert_contains(notices(&partial), "pg_read_all_stats");
    let connections = reader.call("list_active_connections", json!({}));
    assert_eq!(row_where(&connections, "pid", idle_pid)["state"], Value::Null);
    assert_contains(notices(&connections), "pg_read_all_stats");
    busy.execute("ROLLBACK");
    reader.reply(waiting).text();
}

#[test]
fn a_password_in_a_statement_is_never_shown() {
    let db = Database::new("");
    let (role, session, mut client) = (db.role(""), db.session(), client_of(&db.url()));
    session.execute("BEGIN");
    for (sql, shown) in [
        (format!("ALTER ROLE {} PASSWORD 'hunter2'", role.name), "PASSWORD (the rest is hidden)"),
        (
            format!("ALTER ROLE {} password /* new */ $x1$hunter2$x1$", role.name),
            "password (the rest is hidden)",
        ),
        ("SELECT 'host=far password=hunter2'".to_owned(), "SELECT (the rest is hidden)"),
        ("SELECT 1 -- postgresql://me:hunter2@far".to_owned(), "postgresql://me: (the"),
        ("SELECT password FROM (SELECT 1 AS password) users".to_owned(), "password) users"),
    ] {
        session.execute(&sql);
        let text = client.call("get_database_activity", json!({})).text();
        assert_lacks(&text, "hunter2");
        assert_contains(&text, shown);
    }
}

#[test]
fn slow_queries_are_those_of_this_database() {
    let (db, other) = (Database::new("CREATE SCHEMA \"Ext\""), Database::new(""));
    let [mut superuser, mut reader] = clients_of(&db, &db.reader());
    let missing = superuser.call("get_slow_queries", json!({}));
    assert_eq!(missing.error_code(), "extension_missing");
    assert_contains(missing.error(), "CREATE EXTENSION");

    db.execute("CREATE EXTENSION pg_stat_statements SCHEMA \"Ext\"");
    other.execute("SELECT pg_sleep(0.2) AS elsewhere");
    db.execute("SELECT pg_sleep(0.1) AS here");
    let all = superuser.call("get_slow_queries", json!({"limit": 100}));
    let slow = row_where(&all, "query", "SELECT pg_sleep($1) AS here");
    assert!(slow["calls"] == 1 && slow["mean_time"].as_f64().unwrap() >= 100.0, "{slow}");
    assert!(
        all.column("mean_time").as_array().unwrap().iter().rev().map(Value::as_f64).is_sorted()
    );
    assert_lacks(all.text(), "elsewhere");

    let partial = reader.call("get_slow_queries", json!({}));
    assert_lacks(partial.text(), "AS here");
    assert_contains(notices(&partial), "pg_read_all_stats");
}

#[test]
fn slow_queries_hold_what_callers_ran_and_none_of_pgwrights_own() {
    let db = Database::new(
        "CREATE EXTENSION pg_stat_statements; CREATE TYPE mood AS ENUM ('calm');
         CREATE TABLE stock (id int PRIMARY KEY, mood mood); CREATE VIEW shelf AS TABLE stock",
    );
    // This role's statements alone are shown to it.
    let mut client = client_of(&db.url_as(&db.reader()));
    client.query("SELECT * FROM stock LIMIT 1").text();
    client.query("TABLE stok").error();
    for tool in ["health_report", "schema_map", "list_tables", "advise_indexes", "get_vacuum_info"]
    {
        client.call(tool, json!({})).text();
    }
    for tool in ["describe_table", "get_table_ddl", "get_table_stats", "table_stats"] {
        client.call(tool, json!({"table": "stock"})).text();
    }
    client.call("describe_view", json!({"view": "shelf"})).text();
    let shown = client.call("get_slow_queries", json!({"limit": 1000})).column("query");
    assert_eq!(shown, json!(["SELECT * FROM stock LIMIT $1"]));
}
