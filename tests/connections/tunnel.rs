//! The tunnel, through the system's `ssh` to a real `sshd` on loopback.

use std::net::TcpStream;
use std::process::Command;

use super::certificates::{Identity, authority, named};
use super::{ask, is_running, write_with_mode};
use crate::support::*;

/// An `sshd` that lets this user in by key, and a home whose `ssh` knows it as `bastion`.
struct Bastion {
    home: Home,
    port: u16,
    _sshd: Process,
}

impl Bastion {
    fn start() -> Self {
        let (home, port) = (Home::new(), free_port().unwrap());
        let keys = "for key in host own; do ssh-keygen -q -t ed25519 -N '' -f $key; done";
        home.shell(keys).run().success();
        let root = home.root().display();
        let config = format!(
            "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host\nAuthorizedKeysFile {root}/own.pub\n\
             StrictModes no\nPidFile none\nUsePAM no\nMaxStartups 10\nPermitOpen 127.0.0.1:*\n"
        );
        let config = home.write("sshd_config", config);
        // Under root it wants this empty folder, which the service would have made.
        _ = std::fs::create_dir_all("/run/sshd");
        let sshd = Process::spawn(Command::new("/usr/sbin/sshd").args(["-D", "-e", "-f", &config]));
        wait_until("sshd to listen", || TcpStream::connect(("127.0.0.1", port)).is_ok());

        home.write("known_hosts", format!("[127.0.0.1]:{port} {}", home.read("host.pub")));
        let config = format!(
            "Host bastion\nHostName 127.0.0.1\nPort {port}\nHost *\nIdentityFile {root}/own\n\
             IdentitiesOnly yes\nUserKnownHostsFile {root}/known_hosts\nStrictHostKeyChecking no\n"
        );
        // `ssh` finds its config by the user's entry, not by HOME.
        let config = home.write("ssh_config", config);
        let script =
            format!("#!/bin/sh\necho $$ >>{root}/pids\nexec /usr/bin/ssh -F {config} \"$@\"\n");
        write_with_mode(&home, "bin/ssh", &script, 0o700);
        Self { home, port, _sshd: sshd }
    }

    fn pgwright(&self, args: &[&str]) -> Pgwright {
        self.home.pgwright(args).env("PATH", format!("{}:/usr/bin:/bin", self.home.path("bin")))
    }

    /// Every `ssh` that still runs.
    fn tunnels(&self) -> Vec<u32> {
        let started = self.home.read("pids");
        started.lines().map(|pid| pid.parse().unwrap()).filter(|pid| is_running(*pid)).collect()
    }
}

#[test]
#[ignore = "needs sshd"]
fn it_carries_calls_and_cancels_heals_and_ends_with_pgwright() {
    let (bastion, db) = (Bastion::start(), Database::new(""));
    let mut client = bastion.pgwright(&["serve", &db.url(), "--ssh", "bastion"]).mcp();
    assert_eq!(client.query("SELECT 1").rows(), json!([[1]]));

    let id = client.send_call("run_query", json!({"sql": "SELECT pg_sleep(600), 'tunnelled'"}));
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    client.notify("notifications/cancelled", json!({"requestId": id}));
    db.wait_for_backends(0, "wait_event = 'PgSleep'");
    assert_eq!(client.query("SELECT 2").rows(), json!([[2]]));

    for pid in bastion.tunnels() {
        Command::new("kill").args(["-KILL", &pid.to_string()]).status().unwrap();
    }
    db.wait_for_backends(0, "true");
    assert_eq!(client.query("SELECT 3").rows(), json!([[3]]));

    assert!(!bastion.tunnels().is_empty());
    client.signal(Signal::SIGKILL);
    wait_until("every ssh to end", || bastion.tunnels().is_empty());
}

#[test]
#[ignore = "needs sshd"]
fn a_crowd_of_sessions_is_not_too_many_for_sshd() {
    let (bastion, db) = (Bastion::start(), Database::new(""));
    let config = format!(
        "connections: [{{name: a, dsn: '{}', ssh: bastion, pool: {{max_size: 24}}}}]",
        db.url_as(&db.reader())
    );
    let mut client =
        bastion.pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config).mcp();
    let ids =
        [(); 24].map(|()| client.send_call("run_query", json!({"sql": "SELECT pg_sleep(1)"})));
    ids.into_iter().for_each(|id| drop(client.reply(id).text()));
}

#[test]
#[ignore = "needs sshd"]
fn tls_through_it_verifies_the_servers_own_name() {
    let (bastion, root) = (Bastion::start(), Identity::self_signed(authority("root")));
    let own = root.issue(named("db.test", &["db.test"]));
    let options = ClusterOptions::default().setting("ssl", "on").file("server.crt", own.pem);
    let server = Server::private(options.file("server.key", own.key.serialize_pem()));
    bastion.home.write("root.pem", &root.pem);
    let connect = |host: &str| {
        let (port, password) = (server.port(), server.password());
        let config = format!(
            "connections: [{{name: a, allow_privileged_role: true, ssh: '127.0.0.1:{}', sslmode: verify-full,
               sslrootcert: root.pem, dsn: 'host={host} hostaddr=127.0.0.1 port={port} user=postgres password={password}'}}]",
            bastion.port
        );
        bastion.pgwright(&["serve", "--config", "c.yaml"]).file("c.yaml", config)
    };
    let mut client = connect("db.test").mcp();
    let id = client.send_call("run_query", json!({"sql": "SELECT pg_sleep(600)"}));
    let is_asleep = "SELECT FROM pg_stat_activity JOIN pg_stat_ssl USING (pid) WHERE ssl AND wait_event = 'PgSleep'";
    let db = server.database("");
    wait_until("the statement to run", || !db.rows(is_asleep).is_empty());
    client.notify("notifications/cancelled", json!({"requestId": id}));
    wait_until("the cancel", || server.log().contains("due to user request"));
    assert_contains(
        ask(connect("127.0.0.1"), "SELECT 1").unwrap_err(),
        "does not match the host name",
    );
}

#[test]
#[ignore = "needs sshd"]
fn it_fails_in_the_words_of_ssh_and_never_trusts_an_unknown_host() {
    let (bastion, db) = (Bastion::start(), Database::shared_demo());
    let check = |url: &str| bastion.pgwright(&["check", url, "--ssh", "bastion"]).run().exits(1);
    let closed = format!("postgresql://u@127.0.0.1:{}/d", free_port().unwrap());
    assert_contains(check(&closed), "Connection refused");

    let known = bastion.home.read("known_hosts");
    let changed = format!("[127.0.0.1]:{} {}", bastion.port, bastion.home.read("own.pub"));
    for hosts in [changed, String::new()] {
        bastion.home.write("known_hosts", &hosts);
        assert_contains(check(&db.url()), "Host key verification failed");
        assert_eq!(bastion.home.read("known_hosts"), hosts);
    }
    bastion.home.write("known_hosts", known);
    bastion.home.write("own.pub", "");
    assert_contains(check(&db.url()), "Permission denied");
}

#[test]
fn a_bastion_is_a_name_and_nothing_more() {
    for text in ["-v", "a b", "user@-v", "a;b", "user:password@host", ""] {
        let run = pgwright(&["check", "postgresql://u@db.test/d", &format!("--ssh={text}")]);
        assert_contains(run.run().exits(2), "`ssh` must be [user@]host[:port]");
    }
}
