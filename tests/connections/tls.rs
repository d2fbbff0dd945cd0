//! TLS against a real server. Every case also runs through psql, which must agree.

use std::process::Command;

use rcgen::{ExtendedKeyUsagePurpose, GeneralSubtree, NameConstraints, date_time_ymd};

use super::certificates::{Identity, authority, named};
use super::{ask, write_with_mode};
use crate::support::*;

const IS_ENCRYPTED: &str = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
const RSA_PSS: &str = include_str!("../fixtures/tls/rsa_pss.pem");
const UNTRUSTED: Outcome = Refused("chain does not lead to a root");
const WRONG_NAME: Outcome = Refused("does not match the host name");
const FULL: &str = "sslmode=verify-full sslrootcert=root.pem";

#[derive(Clone, Copy, Debug)]
enum Outcome {
    Encrypted,
    Plain,
    Refused(&'static str),
}
use Outcome::*;

/// A private server that goes by the name `db.test`, and a client's home that holds `root.pem`.
struct Scene {
    server: Server,
    root: Identity,
    home: Home,
    /// The oldest psql that knows every parameter used here is 17.
    has_modern_psql: bool,
}

impl Scene {
    fn new() -> Self {
        let server = Server::private(ClusterOptions::default());
        let roles = ["tls_only", "plain_only", "by_certificate", "by_scram"];
        let roles = roles.map(|role| format!("CREATE ROLE {role} LOGIN PASSWORD 'pw';"));
        server.run_script("postgres", &roles.concat()).unwrap();
        let (root, home) = (Identity::self_signed(authority("root")), Home::new());
        home.write("root.pem", &root.pem);
        home.write("other.pem", Identity::self_signed(authority("root")).pem);
        Self { has_modern_psql: server.version() >= 17, server, root, home }
    }

    fn serve(&self, identity: &Identity) {
        self.serve_with(&identity.pem, &identity.key.serialize_pem(), ClusterOptions::default());
    }

    fn serve_with(&self, certificate: &str, key: &str, options: ClusterOptions) {
        self.server.reconfigure(
            options
                .setting("ssl", "on")
                .setting("ssl_ca_file", "clients.crt")
                .file("server.crt", certificate.to_owned())
                .file("server.key", key.to_owned())
                .file("clients.crt", self.root.pem.clone())
                .hba("hostssl all tls_only all trust")
                .hba("hostnossl all plain_only all trust")
                .hba("hostssl all by_certificate all cert")
                .hba("host all tls_only,plain_only,by_certificate all reject"),
        );
    }

    fn conninfo(&self, parameters: &str) -> String {
        let (port, password) = (self.server.port(), self.server.password());
        format!(
            "host=db.test hostaddr=127.0.0.1 port={port} password={password} dbname=postgres \
             user=postgres connect_timeout=60 {parameters}"
        )
    }

    #[track_caller]
    fn expect(&self, parameters: &str, expected: Outcome) {
        let conninfo = self.conninfo(parameters);
        let roots = self.home.path("root.pem");
        let run = self.home.pgwright(&["serve", &conninfo]).env("SSL_CERT_FILE", &roots);
        let found = ask(run, IS_ENCRYPTED);
        let psql_says = match (expected, &found) {
            (Encrypted, Ok(Value::Bool(true))) => "t\n",
            (Plain, Ok(Value::Bool(false))) => "f\n",
            (Refused(cause), Err(error)) if error.contains(cause) => "",
            _ => panic!("{parameters}: expected {expected:?}, found {found:?}"),
        };
        if self.has_modern_psql {
            let mut psql = Command::new(Server::postgres().program("psql"));
            psql.args(["-XwAt", "-c", IS_ENCRYPTED, &conninfo]).current_dir(self.home.root());
            psql.env_clear().env("HOME", self.home.root()).env("SSL_CERT_FILE", roots);
            let output = psql.output().unwrap();
            assert_eq!(output.stdout, psql_says.as_bytes(), "psql, {parameters}: {output:?}");
        }
    }
}

#[test]
fn each_sslmode_means_what_it_means_to_libpq() {
    let scene = Scene::new();
    scene.expect("", Plain);
    scene.expect("sslmode=require", Refused("does not offer TLS"));

    let identity = scene.root.issue(named("unused.test", &["db.test", "*.pool.test", "127.0.0.1"]));
    scene.serve(&identity);
    scene.home.write("revoked.pem", scene.root.revoke(&identity));
    for (parameters, expected) in [
        ("sslmode=disable", Plain),
        ("sslmode=disable user=tls_only", Refused("pg_hba.conf")),
        ("sslmode=allow", Plain),
        ("sslmode=allow user=tls_only", Encrypted),
        ("", Encrypted),
        ("sslmode=prefer user=plain_only", Plain),
        ("sslmode=require", Encrypted),
        ("sslmode=require ssl_max_protocol_version=TLSv1.2", Encrypted),
        ("sslmode=require user=plain_only", Refused("pg_hba.conf")),
        ("sslmode=require sslrootcert=other.pem", UNTRUSTED),
        ("sslmode=verify-ca", Refused("needs a root certificate")),
        ("sslmode=verify-ca sslrootcert=gone.pem", Refused("cannot use gone.pem as sslrootcert")),
        ("sslmode=verify-ca sslrootcert=root.pem host=wrong.test", Encrypted),
        ("sslmode=verify-full sslrootcert=other.pem", UNTRUSTED),
        ("sslrootcert=system", Encrypted),
        ("sslrootcert=system host=wrong.test", WRONG_NAME),
    ] {
        scene.expect(parameters, expected);
    }
    for (parameters, expected) in [
        ("host=DB.test", Encrypted),
        ("host=127.0.0.1", Encrypted),
        ("host=a.pool.test", Encrypted),
        ("host=a.b.pool.test", WRONG_NAME),
        ("host=unused.test", WRONG_NAME),
        ("sslcrl=revoked.pem", Refused("revoked")),
    ] {
        scene.expect(&format!("{FULL} {parameters}"), expected);
    }
    if scene.has_modern_psql {
        scene.expect("sslmode=require sslnegotiation=direct", Encrypted);
    }
    scene.home.write(".postgresql/root.crt", &scene.root.pem);
    scene.expect("sslmode=verify-full", Encrypted);
}

#[test]
fn the_certificates_of_the_postgresql_manual_are_accepted() {
    let scene = Scene::new();
    let own_root = Identity::self_signed(authority("db.test"));
    scene.home.write("own.pem", &own_root.pem);
    scene.serve(&own_root);
    scene.expect("sslmode=require", Encrypted);
    scene.expect("sslmode=verify-full sslrootcert=own.pem", Encrypted);
    scene.expect(FULL, UNTRUSTED);

    scene.serve(&scene.root.issue(named("db.test", &[])));
    scene.expect(FULL, Encrypted);
    scene.expect(&format!("{FULL} host=wrong.test"), WRONG_NAME);

    let intermediate = scene.root.issue(authority("intermediate"));
    scene.serve(&intermediate.issue_version_1("db.test").chained_to(&intermediate));
    scene.expect(FULL, Encrypted);
    scene.expect(&format!("{FULL} ssl_max_protocol_version=TLSv1.2"), Encrypted);
    scene.expect("sslmode=verify-full sslrootcert=other.pem", UNTRUSTED);
}

#[test]
fn a_chain_that_openssl_refuses_is_refused() {
    let scene = Scene::new();
    let expired = |mut params: rcgen::CertificateParams| {
        params.not_after = date_time_ymd(2001, 1, 1);
        params
    };
    scene.serve(&scene.root.issue(expired(named("db.test", &["db.test"]))));
    scene.expect(FULL, Refused("expired on 2001-01-01"));
    scene.expect("sslmode=require", Encrypted);

    let mut for_clients = named("db.test", &[]);
    for_clients.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    scene.serve(&scene.root.issue(for_clients));
    scene.expect(FULL, UNTRUSTED);

    let mut confined = authority("confined");
    confined.name_constraints = Some(NameConstraints {
        permitted_subtrees: vec![GeneralSubtree::DnsName("elsewhere.test".into())],
        excluded_subtrees: Vec::new(),
    });
    for issuer in [named("no authority", &["a.test"]), expired(authority("expired")), confined] {
        let issuer = scene.root.issue(issuer);
        scene.serve(&issuer.issue_version_1("db.test").chained_to(&issuer));
        scene.expect(FULL, UNTRUSTED);
    }
}

#[test]
fn a_client_signs_in_by_certificate_or_with_channel_binding() {
    let scene = Scene::new();
    scene.serve(&scene.root.issue(named("db.test", &["db.test"])));
    let client = scene.root.issue(named("by_certificate", &["client.test"]));
    scene.home.write("client.pem", &client.pem);
    write_with_mode(&scene.home, "client.key", &client.key.serialize_pem(), 0o600);
    write_with_mode(&scene.home, "open.key", &client.key.serialize_pem(), 0o644);
    write_with_mode(&scene.home, "wrong.key", &scene.root.key.serialize_pem(), 0o600);
    for (parameters, expected) in [
        ("", Refused("Check sslcert and sslkey")),
        ("sslcert=client.pem sslkey=client.key", Encrypted),
        ("sslcert=client.pem sslkey=open.key", Refused("chmod 600")),
        ("sslcert=client.pem sslkey=wrong.key", Refused("not the key of the certificate")),
        ("sslcert=gone.pem", Refused("Check sslcert and sslkey")),
        ("sslcert=gone.pem user=postgres", Encrypted),
        ("sslcert=client.pem", Refused("has no private key")),
    ] {
        scene.expect(&format!("{FULL} user=by_certificate {parameters}"), expected);
    }
    let old = scene.root.issue_version_1("by_certificate");
    scene.home.write(".postgresql/postgresql.crt", &old.pem);
    write_with_mode(&scene.home, ".postgresql/postgresql.key", &old.key.serialize_pem(), 0o600);
    scene.expect("user=by_certificate", Encrypted);

    // Neither client finishes under `require` unless the server has checked the binding.
    let unbound = Refused("did not use channel binding");
    scene.expect("user=by_scram password=pw sslmode=require channel_binding=require", Encrypted);
    scene.expect("user=by_scram password=pw sslmode=disable channel_binding=require", unbound);
    scene.expect("sslmode=require channel_binding=require", unbound);
}

#[test]
fn keys_and_curves_that_openssl_has_are_encrypted_verified_and_bound() {
    let scene = Scene::new();
    let release: u32 = scene.server.database("").value("SHOW server_version_num").parse().unwrap();
    // Each file holds a key, its certificate and that of an authority with the same kind of key.
    for (pem, curve, versions) in [
        (include_str!("../fixtures/tls/p521.pem"), "secp521r1", &["TLSv1.2", "TLSv1.3"][..]),
        (RSA_PSS, "prime256v1", &["TLSv1.3"]),
    ] {
        scene.serve_with(pem, pem, ClusterOptions::default().setting("ssl_ecdh_curve", curve));
        scene.home.write("own.pem", &pem[pem.rfind("-----BEGIN").unwrap()..]);
        // Early releases of 14 cannot themselves bind to such a certificate.
        let is_faulty = pem == RSA_PSS && release < 140_008;
        let verified = if is_faulty { Refused("set channel_binding=disable") } else { Encrypted };
        for version in versions {
            let version = format!("ssl_max_protocol_version={version}");
            let bound = "user=by_scram password=pw channel_binding=require";
            scene.expect(&version, Encrypted);
            scene.expect(&format!("{version} {FULL} sslrootcert=own.pem {bound}"), verified);
        }
        scene.expect(FULL, UNTRUSTED);
    }
}

#[test]
fn the_rarer_ciphers_of_libpq_are_encrypted() {
    let scene = Scene::new();
    let identity = Identity::self_signed(named("db.test", &[]));
    let key = identity.key.serialize_pem();
    for (certificate, key, ciphers) in
        [(&*identity.pem, &*key, "ECDHE-ECDSA-AES256-SHA384"), (RSA_PSS, RSA_PSS, "HIGH")]
    {
        let options = ClusterOptions::default().setting("ssl_max_protocol_version", "TLSv1.2");
        scene.serve_with(certificate, key, options.setting("ssl_ciphers", ciphers));
        scene.expect("", Encrypted);
    }
}

#[test]
fn a_failure_of_tls_never_leads_to_plain_text() {
    let scene = Scene::new();
    let run = |command, parameters| scene.home.pgwright(&[command, &scene.conninfo(parameters)]);
    let unused = run("check", "sslrootcert=root.pem").run();
    assert_contains(unused.stderr, "is not encrypted, so sslrootcert has no effect");

    let identity = scene.root.issue(named("db.test", &["db.test"]));
    scene.serve(&identity);
    scene.home.write("revoked.pem", scene.root.revoke(&identity));
    scene.home.write("garbled.pem", "no certificate");
    for (parameters, cause) in [
        ("sslrootcert=other.pem", "chain does not lead to a root"),
        ("sslmode=prefer sslrootcert=root.pem sslcrl=revoked.pem", "revoked"),
        ("sslrootcert=garbled.pem", "cannot use garbled.pem"),
        ("sslcert=root.pem", "has no private key"),
    ] {
        assert_contains(ask(run("serve", parameters), IS_ENCRYPTED).unwrap_err(), cause);
        assert_contains(run("check", parameters).run().exits(1), cause);
    }
    scene.home.write(".postgresql/root.crt", scene.home.read("other.pem"));
    assert_contains(run("check", "").run().exits(1), "chain does not lead to a root");
}

#[test]
fn other_drivers_words_for_tls_never_ask_for_less() {
    let scene = Scene::new();
    let url = |scheme: &str, query: &str| {
        let (port, password) = (scene.server.port(), scene.server.password());
        format!("{scheme}://postgres:{password}@127.0.0.1:{port}/postgres?{query}")
    };
    let ask =
        |scheme, query| ask(scene.home.pgwright(&["serve", &url(scheme, query)]), IS_ENCRYPTED);
    let encrypted = [
        ("postgres", "sslmode=no-verify"),
        ("postgres", "sslmode=require&rejectUnauthorized=false"),
        ("postgres", "ssl=require"),
        ("postgres", r#"ssl={"rejectUnauthorized":false}"#),
        ("postgres", "ssl=1&sslmode=prefer"),
        ("postgres", "sslaccept=strict&sslcert=root.pem"),
        ("r2dbc:postgresql", "sslMode=require"),
        ("jdbc:postgresql", "ssl=true&sslrootcert=root.pem"),
        ("jdbc:postgresql", "ssl&sslfactory=org.postgresql.ssl.NonValidatingFactory"),
    ];
    for (scheme, query) in encrypted {
        assert_contains(ask(scheme, query).unwrap_err(), "does not offer TLS");
    }
    scene.serve(&scene.root.issue(named("db.test", &["127.0.0.1"])));
    for (scheme, query) in encrypted {
        assert_eq!(ask(scheme, query), Ok(json!(true)), "{query}");
    }
    for (scheme, query) in [
        ("postgres", "sslmode=require&rejectUnauthorized=true"),
        ("postgres", "sslmode=verify-full&ssl=true&rejectUnauthorized=false"),
        ("postgres", "sslmode=require&sslaccept=strict"),
        ("jdbc:postgresql", "ssl=true"),
    ] {
        assert_contains(ask(scheme, query).unwrap_err(), "certificate");
    }
}

#[test]
fn require_auth_means_what_it_means_to_libpq() {
    let scene = Scene::new();
    scene.serve(&Identity::self_signed(named("db.test", &[])));
    for (parameters, expected) in [
        ("require_auth=password", Encrypted),
        ("require_auth=md5,scram-sha-256", Refused("is `password`, which require_auth")),
        ("require_auth=!password sslmode=disable", Refused("is `password`")),
        ("require_auth=!password,!none user=by_scram password=pw", Encrypted),
        ("require_auth=scram-sha-256 user=tls_only", Refused("is `none`")),
        ("require_auth=none user=tls_only", Encrypted),
    ] {
        scene.expect(parameters, expected);
    }
}

#[test]
fn a_statement_is_cancelled_through_tls() {
    let scene = Scene::new();
    scene.serve(&Identity::self_signed(named("db.test", &[])));
    let db = scene.server.database("");
    let conninfo = scene.conninfo(&format!("sslmode=require dbname={}", db.name));
    let mut client = scene.home.pgwright(&["serve", &conninfo]).mcp();
    let id = client.send_call("run_query", json!({"sql": "SELECT pg_sleep(600)"}));
    db.wait_for_backends(1, "wait_event = 'PgSleep'");
    client.notify("notifications/cancelled", json!({"requestId": id}));
    wait_until("the cancel", || scene.server.log().contains("due to user request"));
    assert_eq!(client.query(IS_ENCRYPTED).rows(), json!([[true]]));
}

#[test]
fn a_config_written_for_pg_mcp_works_as_it_is() {
    let scene = Scene::new();
    scene.serve(&scene.root.issue(named("db.test", &["127.0.0.1"])));
    let db = scene.server.database("CREATE SCHEMA app; CREATE SCHEMA pii; CREATE TABLE pii.t ()");
    let Role { name: user, password } = db.reader();
    let (port, name) = (scene.server.port(), &db.name);
    let config = format!(
        "log_sql: hash   # a comment\n
defaults:
  statement_timeout_ms: 120000
  row_limit: 1000
  byte_limit: 1048576
  cell_limit: 8192

connections:
  - name: live
    description: Reports (read-only)
    dsn: postgresql://{user}@127.0.0.1:{port}/{name}?sslmode=require
    password: ${{LIVE_PASSWORD}}
    pool:
      min_size: 1
      max_size: 5
    allowed_schemas: [public, app]   # a comment

  - name: archive
    host: 127.0.0.1
    port: {port}
    database: {name}
    user: {user}
    password: ${{ARCHIVE_PASSWORD}}
    sslmode: verify-full
    sslrootcert: ./certs/ca.pem
"
    );
    let path = scene.home.write("my settings/config.yaml", config);
    scene.home.write("my settings/certs/ca.pem", &scene.root.pem);
    let run = |command| {
        let run = scene.home.pgwright(&[command]).env("PG_MCP_CONFIG", &path);
        run.env("LIVE_PASSWORD", &password).env("ARCHIVE_PASSWORD", &password)
    };
    assert_eq!(run("check").run().success().matches("[OK]").count(), 2);
    let mut client = run("serve").mcp();
    let mut query =
        |name, sql| client.call_json("run_query", json!({"connection": name, "sql": sql}));
    assert_eq!(query("live", IS_ENCRYPTED).rows(), json!([[true]]));
    assert_eq!(query("live", "TABLE pii.t").error_code(), "sql_rejected_by_policy");
    assert_eq!(query("archive", "SHOW statement_timeout").rows(), json!([["2min"]]));
}
