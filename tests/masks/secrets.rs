//! Passwords in other sessions' SQL and in settings.

use super::assert_discreet;
use crate::support::*;

#[test]
fn a_secret_setting_is_masked_and_any_other_is_shown() {
    let db = Database::new("");
    db.execute(&format!(
        "ALTER DATABASE {0} SET app.jwt_secret = 'zq51'; ALTER DATABASE {0} SET app.region = 'north';
        CREATE FOREIGN DATA WRAPPER api; CREATE SERVER shop FOREIGN DATA WRAPPER api OPTIONS (api_key 'zq53', region 'south');
        CREATE FOREIGN TABLE feed () SERVER shop OPTIONS (password 'zq54'); ALTER FOREIGN DATA WRAPPER api OPTIONS (token 'zq55');
        CREATE VIEW overrides AS SELECT setconfig FROM pg_db_role_setting;
        ALTER DATABASE {0} SET app.source = 'postgres://u:zq52@h/d'",
        db.name
    ));
    let mut client = db.mcp(&[]);
    for sql in [
        "SHOW app.jwt_secret",
        "SHOW \"APP.Jwt_Secret\"",
        "SHOW ALL",
        "SELECT current_setting('app.jwt_secret'), current_setting('app.source', true)",
        "SELECT pg_catalog.current_setting('app.' || name) FROM unnest(ARRAY['jwt_secret']) name",
        "SELECT current_setting('app.jwt_secret')::int",
        "SELECT * FROM current_setting('app.jwt_secret')",
        "SELECT ('app.jwt_secret'::text).current_setting",
        "SELECT name.current_setting FROM unnest(ARRAY['app.jwt_secret']) name",
        "SELECT s FROM pg_db_role_setting s",
        "TABLE pg_foreign_server",
        "TABLE pg_foreign_table",
        "TABLE pg_foreign_data_wrapper",
        "TABLE information_schema.foreign_table_options",
        "TABLE information_schema.foreign_data_wrapper_options",
        "TABLE overrides",
        "TABLE information_schema.foreign_server_options",
        "SELECT unnest(setconfig) FROM pg_db_role_setting",
    ] {
        assert_discreet(&client.query(sql), sql);
    }
    assert_eq!(client.query("SHOW app.jwt_secret").rows(), json!([["[masked]"]]));
    assert_eq!(client.query("SHOW app.region").rows(), json!([["north"]]));
    let sql = "SELECT current_setting('app.region'), current_setting('app.absent', true), current_setting('block_size')";
    assert_eq!(client.query(sql).rows(), json!([["north", null, "8192"]]));
    assert_contains(client.query("TABLE pg_db_role_setting").text(), "app.region=north");
    assert_contains(
        client.query("TABLE information_schema.foreign_server_options").text(),
        "south",
    );
    assert_contains(client.query("SHOW ALL").text(), "application_name");
}

#[test]
fn a_password_in_a_statement_or_in_the_servers_own_settings_is_cut() {
    let server = Server::private(ClusterOptions::default());
    let db = server.database("CREATE EXTENSION pg_stat_statements");
    db.execute("ALTER SYSTEM SET primary_conninfo = 'host=upstream password=zq51'");
    db.execute("SELECT pg_reload_conf()");
    wait_until("the setting is read", || db.value("SHOW primary_conninfo").contains("zq51"));
    let (admin, other) = (db.session(), db.session());
    admin.execute("CREATE ROLE someone PASSWORD 'zq52'");
    other.execute("SELECT 'in plain sight'");
    let mut client = db.mcp(&["--toolset", "all"]);
    for sql in [
        "SHOW primary_conninfo",
        "SELECT current_setting('primary_conninfo')",
        "SELECT * FROM pg_settings WHERE name LIKE 'primary%'",
        "SELECT query FROM pg_stat_activity",
        "SELECT to_jsonb(a) FROM pg_stat_activity a",
        "SELECT * FROM pg_stat_statements WHERE query LIKE 'CREATE%' OR query LIKE 'ALTER%'",
    ] {
        let reply = client.query(sql);
        assert!(!reply.is_error(), "{sql}: {}", reply.any_text());
        assert_discreet(&reply, sql);
    }
    assert_eq!(
        client.query("SELECT count(*) FROM pg_stat_statements WHERE query ~ 'z[q]52'").rows(),
        json!([[0]])
    );
    let slowest = client.call("get_slow_queries", json!({ "limit": 1000 }));
    assert_contains(slowest.text(), "CREATE ROLE someone PASSWORD");
    assert_discreet(&slowest, "get_slow_queries");
    let activity = client.query("SELECT query FROM pg_stat_activity").text();
    assert_contains(&activity, "CREATE ROLE someone PASSWORD");
    assert_contains(&activity, "in plain sight");
    for sql in [
        "SELECT * FROM pg_stat_get_activity(NULL)",
        "SELECT * FROM pg_stat_statements(true)",
        "SELECT pg_show_all_settings()",
    ] {
        assert_contains(client.query(sql).error(), "disallowed_function");
    }
}

#[test]
fn under_rules_or_tenants_no_value_shows_in_another_sessions_sql() {
    let db = Database::new("CREATE TABLE people (email text); CREATE EXTENSION pg_stat_statements");
    let role = db.role("GRANT pg_read_all_stats TO {role}");
    let other = db.session();
    other.execute("BEGIN");
    other.execute("SELECT 1 AS errand FROM people WHERE email = 'zq51'");
    let config = format!(
        "connections: [{{ name: db, dsn: '{}', session: {{ settings: {{ app.tenant: {{ claim: tenant }} }} }} }}]",
        db.url_as(&role)
    );
    let tenants =
        pgwright(&["serve", "--config", "c.yaml", "--claim", "tenant=1"]).file("c.yaml", config);
    for (command, hidden) in
        [(db.pgwright(&["serve", "--mask", "people.email=email"]), "zq51"), (tenants, "errand")]
    {
        let mut client = command.args(&["--toolset", "all"]).mcp();
        let activity = client
            .query("SELECT state, query FROM pg_stat_activity WHERE datname = current_database()")
            .text();
        assert_contains(&activity, "idle in transaction");
        assert_lacks(activity, hidden);
        for tool in [
            "list_active_connections",
            "get_database_activity",
            "health_report",
            "get_slow_queries",
            "advise_indexes",
        ] {
            assert_lacks(client.call(tool, json!({})).text(), hidden);
        }
    }
}

#[test]
fn what_reaches_past_a_clusters_coordinator_is_refused() {
    let mut client = Database::shared_cases().mcp(&[]);
    for (sql, reason) in [
        ("SELECT * FROM run_command_on_workers('select 1')", "disallowed_function"),
        ("SELECT run_command_on_shards('t', 'select 1 from %s')", "disallowed_function"),
        ("SELECT master_run_on_worker('{}', '{}', '{}', false)", "disallowed_function"),
        ("SELECT * FROM gp_dist_random('t')", "disallowed_function"),
        ("SELECT * FROM \"GP_Dist_Random\"('t')", "disallowed_function"),
        ("TABLE pg_dist_authinfo", "disallowed_schema"),
        ("TABLE pg_catalog.pg_password_history", "disallowed_schema"),
        ("TABLE pg_wright.hidden_tables", "disallowed_schema"),
    ] {
        assert_contains(client.query(sql).error(), reason);
    }
}
