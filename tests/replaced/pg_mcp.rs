//! pg-mcp.

use std::net::TcpListener;

use super::assert_has_columns;
use crate::support::*;

/// Its list of denied functions, and one more for each of its prefixes.
const DENIED: &str = "pg_read_file pg_read_binary_file pg_ls_dir pg_stat_file pg_ls_logdir pg_ls_waldir
    lo_export lo_import lo_put lo_get lo_from_bytea dblink dblink_exec dblink_send_query dblink_connect
    pg_advisory_lock pg_advisory_xact_lock pg_try_advisory_lock pg_advisory_unlock_all pg_notify
    pg_terminate_backend pg_cancel_backend pg_reload_conf pg_rotate_logfile pg_logical_emit_message
    set_config nextval setval pg_create_logical_replication_slot pg_drop_replication_slot
    pg_ls_tmpdir lo_unlink dblink_open";

/// A config whose connection `prod` reads the database, and has these further keys.
fn config(db: &Database, keys: &str) -> String {
    format!("connections:\n- {{name: prod, dsn: '{}', {keys}}}\n", db.url_as(&db.reader()))
}

fn configured(command: &str, config: &str) -> Pgwright {
    pgwright(&[command]).env("PG_MCP_CONFIG", "c.yaml").file("c.yaml", config)
}

#[test]
fn each_tool_takes_its_old_arguments_and_answers_in_markdown() {
    let config = config(Database::shared_demo(), "description: The shop, pool: {max_size: 3}");
    let mut client = configured("serve", &config).mcp();
    let (orders, page) = (
        json!({"schema": "public", "table": "orders"}),
        json!({"schema": "public", "limit": 500, "offset": 0}),
    );
    let tools = configured("serve", &config).args(&["--toolset", "all"]).mcp().tools();
    for (tool, arguments, shown) in [
        ("reconnect", &json!({}), "new_status: available"),
        ("list_schemas", &json!({"include_system": false}), "\n| reporting | postgres |"),
        ("list_tables", &page, "\n| orders | table | 240 |"),
        ("list_views", &page, "\n| customer_totals | view |"),
        (
            "describe_table",
            &orders,
            "| customer_id | public.customers(id) | NO ACTION | NO ACTION |",
        ),
        (
            "describe_view",
            &json!({"schema": "public", "view": "customer_totals"}),
            "view_status: ok",
        ),
        ("sample_rows", &orders, "rows_returned: 20\n"),
        ("run_query", &json!({"sql": "TABLE orders", "limit": 2}), "truncated_rows: true"),
        (
            "explain_query",
            &json!({"sql": "TABLE orders", "analyze": false}),
            "Seq Scan on public.orders",
        ),
        (
            "search_schema",
            &json!({"pattern": "%phone%", "kind": "all", "limit": 100}),
            "| column | public | phone | customers |",
        ),
        ("table_stats", &orders, "- approximate rows: 240\n"),
    ] {
        let mut arguments = arguments.clone();
        arguments["connection"] = "prod".into();
        let text = client.call(tool, arguments).text();
        assert!(
            text.starts_with("<!-- pgwright result\nconnection: prod\nduration_ms: "),
            "{text}"
        );
        assert_contains(text, shown);
        let hints = &tools.iter().find(|listed| listed["name"] == tool).unwrap()["annotations"];
        assert_eq!(
            json!([hints["readOnlyHint"], hints["openWorldHint"]]),
            json!([tool != "reconnect", false]),
            "{tool}"
        );
    }
    let connections = client.call_json("list_connections", json!({}));
    assert_has_columns(&connections, "name status pool description last_error");
    assert_eq!(connections.column("description"), json!(["The shop"]));
    assert_contains(connections.text(), "/3 open, 0 waiting");

    for table in ["", &"x".repeat(64), "a\u{1}b"] {
        let reply = client.call("describe_table", json!({"table": table}));
        assert_eq!(reply.error_code(), "invalid_parameter", "{table:?}");
    }
}

#[test]
fn each_function_that_it_denies_is_denied_to_a_role_that_only_reads() {
    let mut client = configured("serve", &config(Database::shared_demo(), "")).mcp();
    for name in DENIED.split_whitespace() {
        for sql in [format!("SELECT {name}()"), format!("SELECT pg_catalog.{name}()")] {
            assert_contains(client.query(&sql).error(), "disallowed_function");
        }
    }
}

#[test]
fn the_limits_of_its_config_hold() {
    let db = Database::new("");
    let config = config(&db, "")
        + "defaults: {row_limit: 30, byte_limit: 1024, cell_limit: '${CELL_LIMIT:-64}'}";
    let mut client = configured("serve", &config).mcp();
    assert_eq!(client.query("SELECT generate_series(1, 31)").json()["row_count"], 30);
    let cell = format!("{}…(truncated, 65 chars)", "x".repeat(64));
    assert_eq!(client.query("SELECT repeat('x', 65)").rows(), json!([[cell]]));
    let wide = client.query("SELECT repeat('x', 60) FROM generate_series(1, 30)");
    assert!(wide.text().len() <= 1024 && wide.json()["truncated"] == true);
}

#[test]
fn connect_timeout_ends_the_wait_for_a_silent_server() {
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = silent.local_addr().unwrap().port();
    let keys = format!("host: 127.0.0.1, port: {port}, database: d, user: u, connect_timeout: 1");
    let check = configured("check", &format!("connections: [{{name: prod, {keys}}}]"));
    assert_contains(check.run().exits(1), "no answer within 1 s");
}

#[test]
fn the_config_and_the_log_follow_the_xdg_variables_or_else_the_home_folder() {
    let config = config(Database::shared_demo(), "");
    for (is_set, config_folder, state_folder) in
        [(true, "settings", "state"), (false, ".config", ".local/state")]
    {
        let home = Home::new();
        home.write(&format!("{config_folder}/pgwright/config.yaml"), &config);
        let value = |folder| if is_set { home.path(folder) } else { String::new() };
        let run = home.pgwright(&["call", "list_schemas"]);
        let run = run.env("XDG_CONFIG_HOME", value(config_folder));
        run.env("XDG_STATE_HOME", value(state_folder)).run().success();
        let log = home.read(&format!("{state_folder}/pgwright/pgwright.log"));
        assert_contains(log, r#""tool":"list_schemas","connection":"prod""#);
    }
}
