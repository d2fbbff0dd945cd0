//! `pgwright demo` and `serve --demo`.

use std::io::{ErrorKind, Read};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use crate::support::*;

fn with_postgres(args: &[&str]) -> Pgwright {
    pgwright(args).env("PGWRIGHT_PG_BIN", Server::postgres().bin())
}

/// The folder of the private server, from the URL that pgwright announces.
fn server_folder(process: &Process) -> PathBuf {
    let line = process.wait_for_stderr("the sample database is at");
    line.split(['=', '&']).nth(1).unwrap().into()
}

#[test]
fn the_demo_shows_real_calls_and_a_line_that_works() {
    let mut demo = with_postgres(&["demo"]).spawn();
    let folder = server_folder(&demo);
    let shown = demo.finish().success();
    assert!(!folder.exists());
    assert_contains(&shown, "| Bicycles | 34013.00 |");
    assert_contains(&shown, "| 9007199254740993 | 335.7142857142857143 |");
    assert_contains(&shown, "Did you mean `customers`");
    assert_contains(&shown, "sql_rejected_by_policy");

    let line = shown.lines().find(|line| line.contains("claude mcp add pgwright-demo")).unwrap();
    let (_, command) = line.split_once("--env ").unwrap();
    let mut shell = Command::new("/bin/sh");
    shell.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", demo.home().root());
    let script = format!("exec env {}", command.replacen(" -- ", " ", 1));
    let mut client = Client::new(Process::spawn(shell.args(["-c", &script])));
    client.initialize("2025-06-18").result();
    assert_eq!(client.query("SELECT count(*) FROM articles").rows(), json!([[30]]));
}

#[test]
fn the_demo_passes_its_options_on() {
    let spec = "name: mine\ndescription: One row.\nsql: SELECT 1 AS n\n";
    let demo = with_postgres(&["--tools", "demo", "demo", "--toolset", "none"]);
    let shown = demo.file("demo/mine.yaml", spec).run().success();
    assert_contains(&shown, "tools/list\n\nmine\n");
    assert_contains(&shown, "serve --demo --tools demo --toolset none");
}

#[test]
fn the_demo_is_private_and_ignores_the_users_own_database() {
    let other = Database::new("");
    let mut client = with_postgres(&["serve", "--demo"])
        .env("DATABASE_URL", other.url())
        .env("PGHOSTADDR", "127.0.0.1")
        .env("PGPORT", other.server.port().to_string())
        .env("PGDATA", "/nonexistent")
        .env("PGOPTIONS", "-c search_path=elsewhere")
        .mcp();
    let sql = "SELECT current_user, current_setting('listen_addresses'), count(*) FROM orders";
    assert_eq!(client.query(sql).rows(), json!([["reader", "", 240]]));

    let folder = server_folder(&client);
    client.finish().success();
    assert!(!folder.exists());
}

#[test]
fn no_signal_leaves_the_server_behind() {
    for (args, signal) in [
        (&["demo"][..], Signal::SIGINT),
        (&["serve", "--demo"], Signal::SIGTERM),
        (&["serve", "--demo"], Signal::SIGKILL),
    ] {
        // `demo` may finish its tour before the witness arrives, and is then started again.
        let (mut process, folder, mut witness) = wait_for("a server that still runs", || {
            let process = with_postgres(args).spawn();
            let folder = server_folder(&process);
            let witness = UnixStream::connect(folder.join(".s.PGSQL.5432")).ok()?;
            Some((process, folder, witness))
        });
        witness.set_nonblocking(true).unwrap();
        process.signal(signal);
        process.wait();
        assert!(!folder.exists(), "{args:?} after {signal}");
        let is_open =
            witness.read(&mut [0]).is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        assert!(!is_open, "PostgreSQL outlives {args:?} after {signal}");
    }
}

#[test]
fn the_demo_says_what_it_cannot_use() {
    let missing = pgwright(&["demo"]).env("PGWRIGHT_PG_BIN", "/nonexistent").run().exits(2);
    assert_contains(
        missing,
        "PGWRIGHT_PG_BIN must name PostgreSQL's bin folder: /nonexistent has no initdb",
    );
    let both = with_postgres(&["serve", "--demo", "postgresql:///shop"]).run().exits(2);
    assert_contains(both, "neither a URL nor --config");
}

#[test]
#[ignore = "needs conda-forge"]
fn the_download_survives_an_interruption_and_a_race() {
    // Not a `Home`: the user who runs PostgreSQL for root must be able to enter it.
    let cache = tempfile::Builder::new().prefix("cache with spaces").tempdir_in("/tmp").unwrap();
    let start = || pgwright(&["demo"]).env("PGWRIGHT_CACHE", cache.path()).online().spawn();
    let mut interrupted = start();
    let announced = interrupted.wait_for_stderr("from conda-forge into");
    let prefix = PathBuf::from(announced.split_once(" into ").unwrap().1);
    wait_until("the first files", || prefix.join("lib").exists());
    interrupted.signal(Signal::SIGINT);
    interrupted.wait().exits(130);

    let outputs = [start(), start()].map(|mut demo| demo.finish().exits(0));
    assert_eq!(outputs.iter().filter(|output| output.contains("Installing")).count(), 1);
    outputs.iter().for_each(|output| assert_contains(output, "| Bicycles | 34013.00 |"));
}
