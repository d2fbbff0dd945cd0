//! Pgpool-II in front of a primary and a standby. It greets with a real backend's process id, and
//! sends reads to either server.

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

const WITH_SETTINGS: &str = "{ name: in_other, description: d, format: json, timeout_ms: 4321,
  settings: { search_path: other }, sql: \"SELECT home, timeout FROM t, app.how\" }";

/// Gives the process, and the URL that leads through it.
fn pgpool(home: &Home, db: &Database, standby: &Server, more: &str) -> (Process, String) {
    let (port, folder) = (free_port().unwrap(), home.root().display());
    let mut config = format!(
        "backend_clustering_mode = 'streaming_replication'\nlisten_addresses = '127.0.0.1'\n\
         port = {port}\npcp_listen_addresses = ''\npcp_port = {port}\nnum_init_children = 4\n\
         socket_dir = '{folder}'\nunix_socket_directories = '{folder}'\npcp_socket_dir = '{folder}'\n\
         pid_file_name = '{folder}/pid'\nlogdir = '{folder}'\npool_passwd = ''\n\
         load_balance_mode = on\nsr_check_period = 0\nsr_check_user = 'postgres'\n\
         sr_check_password = '{}'\nlog_min_messages = fatal\n{more}\n",
        db.server.password()
    );
    for (node, (server, weight)) in [(&db.server, 1), (standby, 3)].into_iter().enumerate() {
        config += &format!(
            "backend_hostname{node} = '127.0.0.1'\nbackend_port{node} = {}\nbackend_weight{node} = {weight}\n",
            server.port()
        );
    }
    let passwords = home.write("pcp.conf", "");
    std::fs::set_permissions(&passwords, PermissionsExt::from_mode(0o600)).unwrap();
    let mut command = external("pgpool");
    command.args(["-n", "-F", &passwords, "-f", &home.write("pgpool.conf", config)]);
    let url = db.url().replace(&format!(":{}/", db.server.port()), &format!(":{port}/"));
    (super::start(&mut command, port), url)
}

#[test]
#[ignore = "needs Pgpool-II"]
fn settings_hold_on_whichever_server_answers() {
    let primary = Server::private(ClusterOptions::default());
    let db = primary.database(
        "CREATE TABLE t AS SELECT 'public' AS home; CREATE SCHEMA app; CREATE SCHEMA other;
         CREATE TABLE app.t AS SELECT 'app' AS home; CREATE TABLE other.t AS SELECT 'other' AS home;
         CREATE VIEW app.how AS SELECT current_setting('statement_timeout') AS timeout, current_setting('port') AS port",
    );
    let standby = primary.standby();
    // A function call would bring a guard, which Pgpool-II sends to the primary.
    let where_and_how = "SELECT * FROM t, how";
    for (more, pooler) in [
        ("", false),
        ("statement_level_load_balance = on\ndisable_load_balance_on_write = off", false),
        ("", true),
    ] {
        let home = Home::new();
        let (mut pgpool, url) = pgpool(&home, &db, &standby, more);
        let config = format!(
            "{{ tools: t.yaml, connections: [{{ name: db, dsn: '{url}', access: write, pooler: {pooler},
               search_path: [app], statement_timeout_ms: 9000 }}] }}"
        );
        let (mut on_standby, mut sessions) = (0, 0);
        // With `pooler`, each transaction starts with a statement that keeps it on the primary.
        while sessions < 2 || !pooler && on_standby < 8 {
            let run = pgwright(&["serve", "--config", "c.yaml"]).file("t.yaml", WITH_SETTINGS);
            let mut client = run.file("c.yaml", &config).mcp();
            for _ in 0..2 {
                let row = client.query(where_and_how).rows()[0].clone();
                assert_eq!((&row[0], &row[1]), (&json!("app"), &json!("9s")), "{more} {pooler}");
                on_standby += usize::from(row[2] == json!(standby.port().to_string()));
                assert_eq!(client.call("in_other", json!({})).rows(), json!([["other", "4321ms"]]));
                client.call("execute", json!({ "sql": "UPDATE t SET home = home" })).text();
            }
            client.call("health_report", json!({})).text();
            sessions += 1;
            assert!(sessions < 60, "no read reached the standby with {more} {pooler}");
        }
        pgpool.signal(Signal::SIGINT);
        pgpool.wait();
    }
}
