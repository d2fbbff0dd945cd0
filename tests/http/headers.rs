//! A database for each caller, named in `X-PG-*` headers.

use super::{ALLOW_LOOPBACK, AUDIT_LOG, WHERE_AM_I, configured, naming};
use crate::support::*;

#[test]
fn each_caller_reaches_its_own_database() {
    let (operators, first, second) =
        (Database::shared_demo(), Database::new(""), Database::new(""));
    let (one, two) = (first.reader(), second.reader());
    let server = operators.pgwright(&ALLOW_LOOPBACK).args(&["--log-level", "debug"]).http();
    let stateless = naming(&server.client(), &first, &one);
    // A session remembers the headers of `initialize`.
    let session = naming(&server.client(), &second, &two).session().without("X-PG");
    for _ in 0..2 {
        assert_eq!(stateless.query(WHERE_AM_I).rows(), json!([[first.name, one.name]]));
        assert_eq!(session.query(WHERE_AM_I).rows(), json!([[second.name, two.name]]));
        assert_eq!(server.client().query(WHERE_AM_I).rows(), json!([[operators.name, "postgres"]]));
    }
    first.wait_for_backends(1, "true");
    let wrong = stateless.with("X-PG-Password", "not-the-password").query(WHERE_AM_I);
    assert_eq!(wrong.error_code(), "connection_unavailable");

    let shown = format!("{}@127.0.0.1:{}/{}", one.name, first.server.port(), first.name);
    let by_name =
        server.client().call("run_query", json!({"sql": WHERE_AM_I, "connection": shown}));
    assert_eq!(by_name.error_code(), "unknown_connection");
    session.start("DELETE", "").response().is(200);
    second.wait_for_backends(0, "true");

    let audit = server.home().read(AUDIT_LOG);
    assert_contains(&audit, &shown);
    let said = audit + &server.stderr() + &wrong.error() + &stateless.get("/metrics").body;
    for password in [one.password.as_str(), &two.password, "not-the-password"] {
        assert_lacks(&said, password);
    }
}

#[test]
fn a_partial_or_wrong_set_is_an_error() {
    let db = Database::shared_demo();
    let server = db.pgwright(&ALLOW_LOOPBACK).http();
    let whole = naming(&server.client(), db, &db.reader());
    let socket = db.server.socket_folder().display().to_string();
    for (client, status, cause) in [
        (whole.without("X-PG-Host"), 400, "X-PG-Host is missing"),
        (whole.without("X-PG-User"), 400, "X-PG-User is missing"),
        (whole.without("X-PG-Password"), 400, "X-PG-Password is missing"),
        (whole.without("X-PG-Database"), 400, "X-PG-Database is missing"),
        (whole.with("X-PG-Password", ""), 400, "X-PG-Password is missing or empty"),
        (server.client().with("X-PG-Port", "1"), 400, "is missing"),
        (whole.with("X-PG-User", &"u".repeat(256)), 400, "X-PG-User is longer than 255"),
        (whole.with("X-PG-Password", &"p".repeat(8_193)), 400, "longer than 8192"),
        (whole.with("X-PG-Port", "70000"), 400, "not a port"),
        (whole.with("X-PG-Sslmode", "require"), 400, "no header `x-pg-sslmode`"),
        (whole.with("X-PG-Host", "localhost"), 403, "--allow-db-hosts"),
        (whole.with("X-PG-Host", &socket), 403, "--allow-db-hosts"),
        (whole.with("X-PG-Host", &format!("127.0.0.1,{socket}")), 403, "--allow-db-hosts"),
    ] {
        assert_contains(client.send_query(WHERE_AM_I).response().is(status), cause);
        assert_contains(client.initialize("2025-11-25").is(status), cause);
    }
    assert_eq!(whole.get("/health").json()["activeSessions"], 0);

    let another_port = format!("127.0.0.1:{}", db.server.port() - 1);
    for flags in [&[][..], &["--allow-db-hosts", &another_port]] {
        let closed = db.pgwright(flags).http();
        naming(&closed.client(), db, &db.reader()).send_query(WHERE_AM_I).response().is(403);
    }
}

#[test]
fn the_operators_password_never_stands_in() {
    let db = Database::shared_demo();
    let password = db.server.password();
    let server = db.pgwright(&ALLOW_LOOPBACK).env("PGPASSWORD", password).http();
    assert_eq!(server.client().query("SELECT 1").rows(), json!([[1]]));
    let guess = Role { name: "postgres".into(), password: "a-guess".into() };
    let refused = naming(&server.client(), db, &guess).query("SELECT 1");
    assert_contains(refused.error(), "28P01");
    assert_lacks(refused.error(), password);
}

#[test]
fn the_number_of_pools_is_bounded() {
    let db = Database::new("");
    let http = "allow_db_hosts: [127.0.0.1], max_caller_databases: 2";
    let server = configured(Database::shared_demo(), http).http();
    let roles = [db.reader(), db.reader(), db.reader()];
    let sessions = roles.each_ref().map(|role| naming(&server.client(), &db, role).session());
    for (session, role) in sessions.iter().zip(&roles).cycle().take(4) {
        assert_eq!(session.without("X-PG").query(WHERE_AM_I).rows(), json!([[db.name, role.name]]));
    }
    db.wait_for_backends(2, "true");
}
