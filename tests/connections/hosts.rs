//! Unix sockets, several hosts, and servers that come and go.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use super::ask;
use crate::support::*;

#[test]
fn a_unix_socket_ignores_sslmode() {
    let db = Database::new("");
    let url = format!("{}&sslmode=verify-full", db.server.socket_url(&db.name));
    let mut client = pgwright(&["serve", &url]).mcp();
    let sql = "SELECT inet_client_addr(), current_setting('application_name')";
    assert_eq!(client.query(sql).rows(), json!([[null, format!("pgwright/{}", client.pid())]]));
}

#[test]
fn several_hosts_are_tried_until_one_is_of_the_wanted_kind() {
    let primary = Server::private(ClusterOptions::default());
    let standby = primary.standby();
    let port_of = |servers: &[&Server], parameters: &str| {
        let hosts: Vec<_> = servers.iter().map(|s| format!("127.0.0.1:{}", s.port())).collect();
        let (password, hosts) = (primary.password(), hosts.join(","));
        let url = format!("postgresql://postgres:{password}@{hosts}/postgres?{parameters}");
        ask(pgwright(&["serve", &url]), "SELECT inet_server_port()")
    };
    for (wanted, expected, other) in [
        ("read-write", &primary, &standby),
        ("primary", &primary, &standby),
        ("read-only", &standby, &primary),
        ("standby", &standby, &primary),
        ("prefer-standby", &standby, &primary),
    ] {
        let found = port_of(&[other, expected], &format!("target_session_attrs={wanted}"));
        assert_eq!(found, Ok(json!(expected.port())), "{wanted}");
    }
    assert_eq!(port_of(&[&standby, &primary], ""), Ok(json!(standby.port())));

    let mut reached = BTreeSet::new();
    wait_until("both hosts to be chosen", || {
        reached
            .insert(port_of(&[&primary, &standby], "load_balance_hosts=random").unwrap().as_u64());
        reached.len() == 2
    });

    standby.stop().unwrap();
    let both = [&standby, &primary];
    assert_eq!(port_of(&both, "target_session_attrs=prefer-standby"), Ok(json!(primary.port())));
    let error = port_of(&both, "target_session_attrs=standby").unwrap_err();
    assert_contains(&error, "Check that PostgreSQL is running");
    assert_contains(&error, "the server is a primary");
}

#[test]
fn a_port_that_is_not_postgresql_gives_its_cause() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("postgresql://u@{}/d", listener.local_addr().unwrap());
    let silent = ask(pgwright(&["serve", &format!("{url}?connect_timeout=1")]), "SELECT 1");
    assert_contains(silent.unwrap_err(), "no answer within 1 s");

    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 512]).and_then(|_| stream.write(b"HTTP/1.1 400\r\n\r\n"));
        }
    });
    assert_contains(ask(pgwright(&["serve", &url]), "SELECT 1").unwrap_err(), "not PostgreSQL");
}

/// The first client is told that the server is starting, and the next waits for longer than a
/// host with another after it would be given.
#[test]
fn the_first_call_waits_for_a_server_that_has_to_wake() {
    let (db, listener) = (Database::shared_demo(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (port, own) = (db.server.port(), listener.local_addr().unwrap().port());
    std::thread::spawn(move || {
        let mut clients = listener.incoming().flatten();
        let mut first = clients.next().unwrap();
        let fields = b"SFATAL\0C57P03\0Mthe database system is starting up\0\0";
        let length = u32::try_from(fields.len() + 4).unwrap().to_be_bytes();
        assert!(first.read(&mut [0; 512]).unwrap() > 0);
        first.write_all(&[b"E", &length[..], fields].concat()).unwrap();

        let mut client = clients.next().unwrap();
        std::thread::sleep(Duration::from_secs(6));
        let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        std::io::copy(&mut server, &mut client)
    });
    let url = db.url().replace(&format!(":{port}/"), &format!(":{own}/"));
    assert_eq!(
        ask(pgwright(&["serve", &url]).env("PGSSLMODE", "disable"), "SELECT 1"),
        Ok(json!(1))
    );
}

#[test]
fn a_database_that_is_down_or_restarted_heals_by_itself() {
    let (steady, server) = (Database::new(""), Server::private(ClusterOptions::default()));
    let flaky = server.database("");
    let config = format!(
        "connections:\n- {{name: flaky, dsn: '{}', allow_privileged_role: true}}\n\
         - {{name: steady, dsn: '{}', allow_privileged_role: true}}",
        flaky.url(),
        steady.url()
    );
    server.stop().unwrap();
    let mut client = pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    assert!(client.tool_names().contains(&"run_query".to_owned()));
    let mut one =
        |name: &str| client.call_json("run_query", json!({"connection": name, "sql": "SELECT 1"}));
    assert_eq!(one("steady").rows(), json!([[1]]));
    assert_eq!(one("flaky").error_code(), "connection_unavailable");

    server.start().unwrap();
    assert_eq!(one("flaky").rows(), json!([[1]]));
    server.restart().unwrap();
    assert_eq!(one("flaky").rows(), json!([[1]]));
    flaky.execute(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity
         WHERE application_name LIKE 'pgwright/%'",
    );
    flaky.wait_for_backends(0, "true");
    assert_eq!(one("flaky").rows(), json!([[1]]));
}

#[test]
fn the_end_of_standard_input_leaves_no_backend() {
    let db = Database::new("");
    let mut client = db.mcp(&[]);
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));
    client.finish().success();
    db.wait_for_backends(0, "true");
}
