//! The config file's own keys for certificates.

use super::certificates::{Identity, authority, named};
use super::{ask, write_with_mode};
use crate::support::*;

#[test]
fn a_client_certificate_is_found_beside_the_config() {
    let root = Identity::self_signed(authority("root"));
    let [own, client] = ["server", "agent"].map(|name| root.issue(named(name, &["127.0.0.1"])));
    let server = Server::private(
        ClusterOptions::default()
            .setting("ssl", "on")
            .setting("ssl_ca_file", "clients.crt")
            .file("server.crt", own.pem)
            .file("server.key", own.key.serialize_pem())
            .file("clients.crt", root.pem.clone())
            .hba("hostssl all agent all cert"),
    );
    server.run_script("postgres", "CREATE ROLE agent LOGIN").unwrap();

    let home = Home::new();
    home.write("settings/ca.pem", &root.pem);
    home.write("settings/me.pem", &client.pem);
    write_with_mode(&home, "settings/me.key", &client.key.serialize_pem(), 0o600);
    let config = format!(
        "connections: [{{name: db, dsn: 'postgresql://agent@127.0.0.1:{}/postgres',
           sslmode: verify-full, sslrootcert: ca.pem, sslcert: ./me.pem, sslkey: me.key}}]",
        server.port()
    );
    let run = home.pgwright(&["serve", "--config", &home.write("settings/config.yaml", config)]);
    let sql = "SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
    assert_eq!(ask(run, sql), Ok(json!("/CN=agent")));
}
