//! A password that a program prints.

use super::{ask, write_with_mode};
use crate::support::*;

/// Counts its runs, and prints the file `token` on both streams.
const SCRIPT: &str = "#!/bin/sh\necho >>runs\ncat token >&2\ncat token\n";

/// A database, its role, a home with the script, and a URL without a password.
fn scene() -> (Database, String, Home, String) {
    let (db, home) = (Database::new(""), Home::new());
    let user = db.role("ALTER ROLE {role} PASSWORD 'first token'").name;
    write_with_mode(&home, "my tools/token.sh", SCRIPT, 0o700);
    home.write("token", "first token\n");
    let url = format!("postgresql://{user}@127.0.0.1:{}/{}", db.server.port(), db.name);
    (db, user, home, url)
}

#[test]
fn many_calls_run_it_once_and_a_refusal_runs_it_again() {
    let (db, user, home, url) = scene();
    let flags =
        ["serve", &url, "--password-command", "sh 'my tools/token.sh'", "--log-level", "trace"];
    let mut client = home.pgwright(&flags).env("PGPASSWORD", "unused").mcp();
    let mut crowd = |runs: usize| {
        let ids =
            [(); 6].map(|()| client.send_call("run_query", json!({"sql": "SELECT pg_sleep(0.1)"})));
        ids.into_iter().for_each(|id| drop(client.reply(id).text()));
        assert_eq!(home.read("runs").len(), runs);
    };
    crowd(1);
    db.execute(&format!("ALTER ROLE {user} PASSWORD 'second token'"));
    home.write("token", "second token\r\n");
    db.execute(&format!(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '{user}'"
    ));
    db.wait_for_backends(0, "true");
    crowd(2);
    assert_lacks(client.finish().stderr, " token");
}

#[test]
fn a_config_names_it_from_its_own_folder() {
    let (_db, user, home, url) = scene();
    let config =
        format!("connections: [{{name: a, dsn: '{url}', password_command: [./token.sh]}}]");
    let run = home.pgwright(&["serve", "--config", &home.write("my tools/c.yaml", config)]);
    assert_eq!(ask(run, "SELECT current_user"), Ok(json!(user)));
}

#[test]
fn a_failure_has_a_cause_and_shows_no_output() {
    let (_db, _, home, url) = scene();
    home.write("token", "s3cret");
    for (command, expected) in [
        ("sh -c 'cat token; cat token >&2; exit 3'", "failed (exit status: 3)"),
        ("sh -c 'cat token; echo; cat token'", "on one line"),
        ("true", "on one line"),
        ("yes s3cret", "printed over 65535 bytes"),
        ("no-such-program", "could not start `no-such-program`"),
        ("cat token", "password authentication failed"),
        // No shell reads it, so this is the password itself.
        ("echo $(touch made)", "password authentication failed"),
    ] {
        let said = home.pgwright(&["check", &url, "--password-command", command]).run().exits(1);
        assert_contains(&said, expected);
        assert_lacks(&said, "s3cret");
    }
    assert!(!home.root().join("made").exists());
}

#[test]
fn one_that_hangs_is_ended_with_what_it_started() {
    let (_db, _, home, url) = scene();
    let command = "sh -c 'sleep 600 & echo $! >pid; wait'";
    let said = home.pgwright(&["check", &url, "--password-command", command]).run().exits(1);
    assert_contains(said, "did not finish within 20 s");
    let pid = home.read("pid").trim().parse().unwrap();
    wait_until("its child to end", || !super::is_running(pid));
}
